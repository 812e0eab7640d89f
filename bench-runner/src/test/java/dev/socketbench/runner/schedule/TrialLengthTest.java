package dev.socketbench.runner.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.plan.Sweep;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TrialLengthTest {
  private static Sweep parseSweep(String settings) {
    String yaml = "{server: nio, client: nio, connections: 1, buffer: 64, " + settings + "}";
    return PlanValidator.validatePlan(PlanFile.parse(yaml, "plan"), List.of("nio"), 1 << 30)
        .listSweeps()
        .getFirst();
  }

  @ParameterizedTest
  @CsvSource({
    "'slo: p99=1s', 10000, 500",
    "'slo: p99=1s', 100, 1300",
    "'slo: p999=1s', 1000, 1300",
    "'slo: p999=1s', 10, 10000",
    "'slo: p999=1s, trial-timeout: 8s', 10, 4000",
    "'slo: p99=1s, duration: 100ms', 100, 100",
    "'rounds: 1', 100, 500"
  })
  void capacityProbeHasEnoughRequestsForItsPercentile(
      String settings, long rate, long expectedMillis) {
    Cell probeCell = Cell.DEFAULT.with(Axis.RATE, OptionalLong.of(rate));

    assertThat(TrialLength.of(parseSweep(settings), probeCell).nanos())
        .isEqualTo(MILLISECONDS.toNanos(expectedMillis));
  }

  @ParameterizedTest
  @CsvSource({
    "'rounds: 1', 10, 500",
    "'rounds: 1', 100, 2000",
    "'rounds: 1', 5000, 10000",
    "'duration: 1s', 100, 1000"
  })
  void defaultDurationCoversTwentySlowRequests(
      String settings, long tailMillis, long expectedMillis) {
    assertThat(
            TrialLength.ofSlowTail(parseSweep(settings), MILLISECONDS.toNanos(tailMillis)).nanos())
        .isEqualTo(MILLISECONDS.toNanos(expectedMillis));
  }

  @ParameterizedTest
  @CsvSource({
    "'workload: stream, rtt: 40ms', 8000",
    "'workload: stream, rtt: 1ms', 500",
    "'workload: stream, rtt: 40ms, duration: 1s', 1000",
    "'workload: echo, rtt: 40ms', 500"
  })
  void defaultDurationOfStreamOutlastsSlowStart(String settings, long expectedMillis) {
    assertThat(TrialLength.of(parseSweep(settings)).nanos())
        .isEqualTo(MILLISECONDS.toNanos(expectedMillis));
  }
}
