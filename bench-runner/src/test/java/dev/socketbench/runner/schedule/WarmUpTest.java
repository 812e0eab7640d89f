package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import java.util.List;
import java.util.Map;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarmUpTest {
  /**
   * Simulates a warm-up of {@code lengthNanos} with {@code jitMillisBySession} of compilation in
   * each session.
   */
  private static WarmUp simulateWarmUp(long lengthNanos, IntToLongFunction jitMillisBySession) {
    return simulateWarmUp(WarmUp.ServerKind.MODEL, lengthNanos, true, jitMillisBySession, 1, 1);
  }

  private static WarmUp simulateWarmUp(
      WarmUp.ServerKind serverKind,
      long lengthNanos,
      boolean isExplicit,
      IntToLongFunction jitMillisBySession,
      long requestsPerSession,
      long sessionNanos) {
    WarmUp warmUp = new WarmUp(new WarmUpKind(List.of(), lengthNanos, isExplicit), 3, serverKind);
    for (int sessionIndex = 0; !warmUp.isComplete(); sessionIndex++) {
      Usage serverUsage =
          new Usage(
              1,
              1,
              new Usage.CpuTime(1L, null, null, null),
              Usage.ContextSwitches.UNKNOWN,
              Usage.Memory.UNKNOWN,
              new Usage.JvmActivity(0L, 0L, jitMillisBySession.applyAsLong(sessionIndex), null),
              null,
              null);
      warmUp.addMeasurement(
          new Measurement(
              Measurement.Termination.OK,
              new Measurement.Traffic(1, requestsPerSession, sessionNanos, null, null),
              Measurement.Connections.NONE,
              serverUsage,
              null,
              Measurement.Sessions.NONE,
              null,
              null),
          warmUp.getSessionLength().nanos(),
          true);
    }
    return warmUp;
  }

  @Test
  void warmUpExtendsUntilJitIsIdle() {
    assertThat(simulateWarmUp(2_000_000_000L, sessionIndex -> 0).getElapsedNanos())
        .isEqualTo(2_000_000_000L);
    WarmUp slowWarmUp = simulateWarmUp(2_000_000_000L, sessionIndex -> sessionIndex < 12 ? 100 : 1);
    assertThat(slowWarmUp.getElapsedNanos()).isEqualTo(4_000_000_000L);
    assertThat(slowWarmUp.isJitIdle()).isTrue();
  }

  @Test
  void warmUpStopsAtFiveTimesDurationAndReportsActiveJit() {
    WarmUp unfinishedWarmUp = simulateWarmUp(2_000_000_000L, sessionIndex -> 100);

    assertThat(unfinishedWarmUp.getElapsedNanos()).isEqualTo(10_000_000_000L);
    assertThat(unfinishedWarmUp.isJitIdle()).isFalse();
    assertThat(simulateWarmUp(0, sessionIndex -> 100).getElapsedNanos()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "20000,   0,  1000, true", // A fast machine needs only the minimum.
    "20000,  80, 10500, true", // Compilation continues far beyond five times the minimum.
    "500,     0,  5000, true", // On a slow machine the JIT is silent before 20,000 requests.
    "500,    80, 10500, true",
    "1000,   20,  3125, true", // The quiet sessions must include 5,000 requests.
    "20000, 999, 60000, false"
  })
  void defaultWarmUpLastsUntilServerIsCompiled(
      long requestsPerSession,
      int compilingSessionCount,
      long expectedMillis,
      boolean expectedJitIdle) {
    WarmUp warmUp =
        simulateWarmUp(
            WarmUp.ServerKind.MODEL,
            1_000_000_000L,
            false,
            sessionIndex -> sessionIndex < compilingSessionCount ? 100 : 0,
            requestsPerSession,
            1);

    assertThat(warmUp.getElapsedNanos()).isEqualTo(expectedMillis * 1_000_000);
    assertThat(warmUp.isJitIdle()).isEqualTo(expectedJitIdle);
  }

  @ParameterizedTest
  @CsvSource({
    "5000,  250,  2000", // Fast work is hot within --warmup.
    "1000,  250,  5000", // A silent JIT has not yet seen enough calls.
    "200,   250, 10000",
    "50,    250,  2000", // It would still be cold at the limit.
    "200,  6000, 12000" // Sessions that wait long for their replies count in full.
  })
  void userWorkWarmUpReachesCompileThreshold(
      long requestsPerSession, long sessionMillis, long expectedMillis) {
    WarmUp workWarmUp =
        simulateWarmUp(
            WarmUp.ServerKind.WORK,
            2_000_000_000L,
            false,
            sessionIndex -> 0,
            requestsPerSession,
            sessionMillis * 1_000_000);

    assertThat(workWarmUp.getElapsedNanos()).isEqualTo(expectedMillis * 1_000_000);
  }

  @Test
  void slowTailIsTakenFromTheLastSessionsOnly() {
    WarmUp warmUp = new WarmUp(new WarmUpKind(List.of(), 1, false), 1, WarmUp.ServerKind.WORK);
    Measurement measurement = Measurement.ofOutcome(Outcome.OK, "");
    warmUp.addMeasurement(
        measurement.withWarnings(
            List.of(Warning.of(WarningType.SLOW_TAIL, Map.of("slowestNanos", 7e7)))),
        1,
        true);
    for (int i = 0; i < 4; i++) {
      assertThat(warmUp.getSlowTailNanos()).isEqualTo(70_000_000);
      warmUp.addMeasurement(measurement, 1, true);
    }

    assertThat(warmUp.getSlowTailNanos()).isZero();
  }

  @Test
  void workWarmUpKeepsConnectionCount() {
    Plan plan = PlanFile.parse("{work: a.Query, connections: 200, buffer: 8k, rounds: 1}", "plan");
    Batch batch = RoundScheduler.listRemainingBatches(plan, 1, List.of()).get(0);

    assertThat(
            WarmUpCells.listWarmUpCases(batch.cases().get(0), batch).stream().flatMap(List::stream))
        .isNotEmpty()
        .allMatch(cell -> cell.getConnectionCount() == 200);
  }

  @Test
  void warmUpKeepsLargeServerBuffer() {
    Batch batch =
        RoundScheduler.listRemainingBatches(
                PlanFile.parse("{buffer: 64, server-buffer: 64k, rounds: 1}", "plan"), 1, List.of())
            .get(0);

    assertThat(
            WarmUpCells.listWarmUpCases(batch.cases().get(0), batch).stream().flatMap(List::stream))
        .isNotEmpty()
        .allMatch(cell -> cell.getServerBufferBytes() == 65_536);
  }

  @Test
  void warmUpCellsAreBoundedAndCannotDeadlock() {
    Plan plan =
        PlanFile.parse(
            "{connections: [1, 4, 9, 16000], buffer: [1, 5k, 16m], pipeline: [1, 1000],"
                + " socket-buffer: [auto, 1k], rounds: 1}",
            "plan");
    Batch batch = RoundScheduler.listRemainingBatches(plan, 1, List.of()).get(0);

    assertThat(
            WarmUpCells.listWarmUpCases(batch.cases().get(0), batch).stream().flatMap(List::stream))
        .isNotEmpty()
        .allMatch(cell ->
            cell.getConnectionCount() <= 64
                && cell.getBufferBytes() * cell.get(PIPELINE) <= 65_536
                && !cell.exceedsSocketBuffer(2));
  }
}
