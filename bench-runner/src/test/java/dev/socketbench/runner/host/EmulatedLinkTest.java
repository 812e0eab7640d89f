package dev.socketbench.runner.host;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EmulatedLinkTest {
  @ParameterizedTest
  @CsvSource({"1000000, 3076", "100000000, 3076", "1000000000, 16384", "10000000000, 163840"})
  void burstScalesWithRateWithMinimumOfTwoFrames(long bitsPerSecond, long expectedBytes) {
    assertThat(EmulatedLink.computeBurstBytes(bitsPerSecond)).isEqualTo(expectedBytes);
  }
}
