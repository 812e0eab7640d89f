package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.runner.RunPhase;
import dev.socketbench.runner.Runner;
import dev.socketbench.runner.schedule.DurationEstimator.RoundEstimate;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ProgressPrinterTest {
  private static final Results RESULTS =
      SyntheticRuns.of(
          "{server: [blocking, nio], connections: 8, buffer: 8k, rounds: 3}",
          (round, contender, cell) ->
              SyntheticRuns.createOkResult(cell, 1000 + 300 * contender + round, 1e4, 1e6));
  private static final Trial TRIAL = RESULTS.trials().getFirst();
  private static final Plan AUTO_PLAN = PlanFile.parse("{server: [blocking, nio]}", "plan");

  /** Three rounds with 10 s of sessions each, and an unknown setup time. */
  private static final List<RoundEstimate> ROUNDS =
      Collections.nCopies(3, new RoundEstimate(1, OptionalDouble.empty(), 10));

  private static final Runner.RunEstimate ESTIMATE = new Runner.RunEstimate(6, 3, ROUNDS, Map.of());

  private final StringWriter output = new StringWriter();
  private final AtomicLong elapsedSeconds = new AtomicLong();

  private ProgressPrinter createPrinter(Plan plan, boolean logsEachTrial) {
    return new ProgressPrinter(
        plan,
        ESTIMATE,
        () -> Analysis.of(RESULTS),
        new PrintWriter(output, true),
        logsEachTrial,
        () -> Duration.ofSeconds(elapsedSeconds.get()));
  }

  private void simulatePhase(ProgressPrinter printer, int round, RunPhase phase, int seconds) {
    printer.onPhaseEntered(round, phase);
    for (int i = 0; i < seconds; i++) {
      printer.printStatus();
      elapsedSeconds.incrementAndGet();
    }
  }

  private static Trial createWarmUpSession(long bufferBytes, double throughput) {
    var cell = TRIAL.cell().with(Axis.BUFFER, bufferBytes);
    return new Trial(
        1, "", 0, cell, false, SyntheticRuns.createOkResult(cell, throughput, 1e4, 1e6));
  }

  /** Returns the rows that a terminal shows after it has interpreted the output. */
  private List<String> renderScreen() {
    List<String> rows = new ArrayList<>();
    Pattern.compile("\033\\[(\\d+)A|\033\\[[?\\d]*[a-zJ]|([^\033\r\n]*)\r?\n")
        .matcher(output.toString())
        .results()
        .forEach(match -> {
          if (match.group(1) != null) {
            rows.subList(rows.size() - Integer.parseInt(match.group(1)), rows.size()).clear();
          } else if (match.group(2) != null) {
            rows.add(match.group(2));
          }
        });
    return rows;
  }

  @Test
  void logsDuringLongPhasesAndOnceTimeIsKnown() {
    ProgressPrinter printer = createPrinter(RESULTS.run().plan(), false);
    simulatePhase(printer, 1, RunPhase.STARTING, 30);
    printer.onWarmUpSession(createWarmUpSession(1 << 20, 100));
    printer.onWarmUpSession(createWarmUpSession(1 << 20, 900));
    printer.onWarmUpSession(createWarmUpSession(8192, 5));
    simulatePhase(printer, 1, RunPhase.WARMING_UP, 30);
    simulatePhase(printer, 1, RunPhase.MEASURING, 1);
    simulatePhase(printer, 1, RunPhase.TIMING, 30);

    assertThat(output.toString().lines())
        .containsExactly(
            "[0:25] Round 1 of 3: starting (0 trials done)",
            "[0:50] Round 1 of 3: warming up (0 trials done); 1. blocking: 900 requests/s (at first"
                + " 100)",
            "[1:00] Round 1 of 3: measuring (0 trials done, about 2 min 30 s left)",
            "[1:25] Round 1 of 3: measuring (0 trials done, about 2 min 20 s left)");
  }

  @Test
  void autoRoundsShowUpperBoundAfterFirstRound() {
    ProgressPrinter printer = createPrinter(AUTO_PLAN, false);
    simulatePhase(printer, 1, RunPhase.WARMING_UP, 10);
    simulatePhase(printer, 1, RunPhase.MEASURING, 10);
    simulatePhase(printer, 1, RunPhase.STOPPING, 0);
    printer.onRoundCompleted(1);
    simulatePhase(printer, 2, RunPhase.STARTING, 20);

    assertThat(output.toString().lines())
        .containsExactly(
            "[0:10] Round 1 of at most 3: measuring (0 trials done, up to about 50 s left)",
            "[0:35] Round 2 of at most 3: starting (0 trials done, at most 35 s left)");
  }

  @Test
  void initialEstimateExcludesUnknownWarmUp() {
    assertThat(ProgressPrinter.formatEstimate(AUTO_PLAN, ESTIMATE))
        .startsWith("At most 6 trials, estimated time 30 s plus the servers' start and warm-up");
  }

  @Test
  void detailsModeLogsEachTrialAndLongPhases() {
    ProgressPrinter printer = createPrinter(RESULTS.run().plan(), true);
    simulatePhase(printer, 1, RunPhase.STARTING, 30);
    Collections.nCopies(7, TRIAL).forEach(printer::onTrialStored);

    assertThat(output.toString().lines())
        .hasSize(8)
        .last()
        .asString()
        .startsWith("[7/7] round 1, ");
  }

  @Test
  void terminalReplacesProvisionalTableAndErasesItOnClose() {
    try (ProgressPrinter printer = createPrinter(RESULTS.run().plan(), false)) {
      printer.enableLiveDisplay(40);
      for (int round = 1; round <= 2; round++) {
        simulatePhase(printer, round, RunPhase.MEASURING, 2);
        simulatePhase(printer, round, RunPhase.STOPPING, 0);
        printer.onRoundCompleted(round);
      }
      printer.onWarmUpSession(createWarmUpSession(1 << 20, 100));
      simulatePhase(printer, 3, RunPhase.WARMING_UP, 1);

      assertThat(renderScreen()).allMatch(row -> row.length() <= 40);
      assertThat(String.join("\n", renderScreen()))
          .startsWith("Provisional results after round 2")
          .containsOnlyOnce("Round ")
          .contains("baseline", "Round 3 of 3: warming up", "1. blocking: 100 requests/s");
    }
    assertThat(renderScreen()).isEmpty();
  }

  @Test
  void updateThreadRedrawsOnlyStatusLine() {
    try (ProgressPrinter printer = createPrinter(RESULTS.run().plan(), false)) {
      printer.enableLiveDisplay(80);
      simulatePhase(printer, 1, RunPhase.STOPPING, 0);
      printer.onRoundCompleted(1);
      simulatePhase(printer, 2, RunPhase.MEASURING, 1);
      printer.startUpdates();

      await().until(() -> output.toString().contains("[0:01] Round 2 of 3: measuring"));
    }
    assertThat(output.toString()).containsOnlyOnce("Provisional");
  }
}
