package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Verifies that a study's summary states only what its trials support. */
class HeadlinesTest {
  private static SettingValues createRoundsOption(int roundCount) {
    return new SettingValues().parseOption(Options.ROUNDS, List.of(String.valueOf(roundCount)));
  }

  /**
   * Returns a model in which nio's speedup is 1.04 at 64 connections with a service wait, 1 at one
   * connection, and {@code speedupFactor} otherwise.
   */
  private static SyntheticRuns.MeasurementGenerator createNioSpeedupGenerator(
      double speedupFactor) {
    return (round, contender, cell) -> {
      double speedup =
          cell.hasServiceWait() && cell.getConnectionCount() == 64 ? 1.04 : speedupFactor;
      boolean isFaster = cell.get(SERVER).equals("nio") && cell.getConnectionCount() > 1;
      return SyntheticRuns.createOkResult(cell, isFaster ? 1e4 * speedup + round : 1e4);
    };
  }

  @Test
  void scaleDistinguishesSmallFromLargeSpeedup() {
    assertThat(
            SyntheticStudies.createReport(
                    "scale", new SettingValues(), createNioSpeedupGenerator(1.63))
                .formatAdvice())
        .startsWith(
            "With 64 active connections and immediate replies, nio is 63% faster than blocking.")
        .contains(
            "With 1 active connection, nio is within 5% of blocking.",
            "nio is level with blocking (+4%, and a gap under 5% is ignored).",
            "With 1,000 active connections and a server that waits 5ms before each reply, nio is"
                + " 63% faster");
    assertThat(
            SyntheticStudies.createReport(
                    "scale", new SettingValues(), createNioSpeedupGenerator(1.04))
                .formatAdvice())
        .startsWith("nio does not clearly overtake blocking");
  }

  @Test
  void scaleRecommendsNoServerAfterThreeRounds() {
    assertThat(
            SyntheticStudies.createReport(
                    "scale", createRoundsOption(3), createNioSpeedupGenerator(2))
                .formatAdvice())
        .startsWith("Too few rounds");
  }

  @Test
  void scaleDoesNotCompareLowerBoundP99() throws IOException {
    List<Warning> truncationWarnings =
        List.of(Warning.of(WarningType.UNFAIR, Map.of("cutAtNanos", 1e6)));
    Report report =
        SyntheticStudies.createReport(
            "scale",
            new SettingValues(),
            (round, contender, cell) ->
                cell.get(SERVER).equals("nio") && cell.get(RATE).isPresent()
                    ? SyntheticRuns.createOkResult(cell, 1e4, 1e4, 1e6)
                        .withWarnings(truncationWarnings)
                    : SyntheticRuns.createOkResult(cell, 1e4, 1e4, 5e6));

    assertThat(SyntheticStudies.getVerdicts(report))
        .containsEntry("nio-has-the-shorter-tail", "inconclusive");
    assertThat(report.renderAs(ReportFormat.MD)).doesNotContain("times nio's");
  }

  @Test
  void headlineReportsInsufficientRoundCount() {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            SyntheticRuns.createOkResult(
                cell, cell.get(TRANSPORT) == Transport.UNIX ? 1.3e5 + round : 1e5);

    assertThat(
            SyntheticStudies.createReport("unix", createRoundsOption(3), generator).formatAdvice())
        .contains("30% faster than TCP, but that rests on only 3 rounds of measurement.")
        .doesNotContain("Try");
    assertThat(
            SyntheticStudies.createReport("unix", createRoundsOption(4), generator).formatAdvice())
        .contains("30% faster than TCP.", "Try");
  }

  @Test
  void wanReportsLargestTestedBufferAndLossConditions() {
    SyntheticRuns.MeasurementGenerator windowLimitedGenerator =
        (round, contender, cell) -> {
          double windowBytesPerSecond =
              cell.get(SOCKET_BUFFER).orElse(1 << 30) * 1e9 / cell.get(RTT);
          return SyntheticRuns.createOkResult(
              cell,
              Math.min(windowBytesPerSecond, 115e6) / (1 + cell.get(LOSS)) / cell.getBufferBytes());
        };

    assertThat(
            SyntheticStudies.createReport("wan", new SettingValues(), windowLimitedGenerator)
                .formatAdvice())
        .containsOnlyOnce("is merely the largest size tried")
        .contains("4 MiB is merely", "random packet drops on an emulated link (1gbit, rtt 10ms)");
  }
}
