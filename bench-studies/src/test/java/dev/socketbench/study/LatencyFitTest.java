package dev.socketbench.study;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LatencyFitTest {
  @Test
  void fitRecoversKnownParametersFromNoisyTimes() {
    Random random = new Random(20_091_129);
    double[] messageBytes = IntStream.range(0, 700).mapToDouble(i -> Math.pow(10, i % 7)).toArray();
    double[] exchangeNanos =
        Arrays.stream(messageBytes)
            .map(size -> (250_000 + size / 11.77e6 * 1e9) * Math.exp(0.05 * random.nextGaussian()))
            .toArray();

    LatencyFit fit = LatencyFit.of(messageBytes, exchangeNanos).orElseThrow();

    assertThat(fit.latencyNanos()).isCloseTo(250_000, withinPercentage(2));
    assertThat(fit.bytesPerSecond()).isCloseTo(11.77e6, withinPercentage(2));
    assertThat(fit.getHalfBandwidthBytes()).isCloseTo(2942, withinPercentage(3));
    assertThat(fit.rmsError()).isCloseTo(0.05, within(0.01));
  }
}
