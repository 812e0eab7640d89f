package dev.socketbench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.PhaseTimes;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class PhaseTimerTest {
  @Test
  void attributesEachIntervalToOnePhaseOnce() {
    AtomicLong nanos = new AtomicLong(-5);
    PhaseTimer timer = new PhaseTimer(nanos::get);
    long phaseNanos = 1;
    for (RunPhase phase : RunPhase.values()) {
      timer.enterPhase(phase);
      nanos.addAndGet(phaseNanos);
      phaseNanos *= 2;
    }

    assertThat(timer.takeTimes()).isEqualTo(new PhaseTimes(1 + 32, 2, 4, 8, 16, 64));
    nanos.addAndGet(7);
    assertThat(timer.takeTimes()).isEqualTo(PhaseTimes.ofReport(7));
  }
}
