package dev.socketbench.experiment.trial;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MachineCpuTest {
  @Test
  void stealIsFractionOfNonIdleTime() {
    assertThat(new MachineCpu(750_000_000, 250_000_000).getStealFraction()).isEqualTo(0.25);
  }
}
