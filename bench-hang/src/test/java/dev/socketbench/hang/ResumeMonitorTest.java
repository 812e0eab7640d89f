package dev.socketbench.hang;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResumeMonitorTest {
  private final ResumeMonitor monitor = new ResumeMonitor(Duration.ofSeconds(2));

  private static List<ThreadWait> createWaits(ThreadWait.Kind kind, String switchCount) {
    return List.of(new ThreadWait("7", switchCount, kind));
  }

  @Test
  void addsNoDelayWithoutTimedWaits() {
    assertThat(monitor.getRequiredStallMillis(List.of(), List.of())).isZero();
  }

  @Test
  void timedWaitAddsBoundedDelay() {
    List<ThreadWait> timedWaits = createWaits(ThreadWait.Kind.TIMED, "1");
    assertThat(monitor.getRequiredStallMillis(timedWaits, timedWaits)).isEqualTo(10_000);
  }

  @Test
  void sleepExtendsDelayUntilFirstExpiry() {
    List<ThreadWait> sleepWaits = createWaits(ThreadWait.Kind.SLEEP, "1");
    assertThat(monitor.getRequiredStallMillis(sleepWaits, sleepWaits)).isEqualTo(60_000);
    assertThat(monitor.getRequiredStallMillis(sleepWaits, createWaits(ThreadWait.Kind.SLEEP, "2")))
        .isEqualTo(10_000);
  }
}
