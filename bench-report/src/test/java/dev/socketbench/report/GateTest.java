package dev.socketbench.report;

import static dev.socketbench.report.fixture.SyntheticRuns.withReplies;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests that {@code --require} and the regression check have no false passes. */
class GateTest {
  private static final String PLAN_YAML =
      "{server: nio, connections: 1, buffer: [8k, 64k], rounds: 7}";
  private static final String PAIRED_PLAN_PREFIX =
      "{server: [blocking, nio], connections: 1, buffer: 8k, require: 10%, rounds: ";
  private static final SyntheticRuns.MeasurementGenerator STABLE_GENERATOR =
      (round, contender, cell) ->
          SyntheticRuns.createOkResult(cell, 1000 + round, 1e4 + round, 1e6);

  private final Random random = new Random(16);

  /** Returns a run whose second cell has {@code outcome} in the first {@code roundCount} rounds. */
  private static Results createRunWithOutcome(Outcome outcome, int roundCount) {
    return SyntheticRuns.of(
        PLAN_YAML,
        (round, contender, cell) ->
            cell.getBufferBytes() > 8192 && round <= roundCount
                ? Measurement.ofOutcome(outcome, "no")
                : STABLE_GENERATOR.generateMeasurement(round, contender, cell));
  }

  private static Results filterTrials(Results results, Predicate<Trial> filter) {
    return new Results(
        results.run(), results.trials().stream().filter(filter).toList(), Optional.empty());
  }

  private static RunDifference compareRuns(Results baselineRun, Results candidateRun) {
    return new RunDifference(baselineRun, candidateRun, 0.95, OptionalDouble.of(0.1), false);
  }

  static Stream<Arguments> createFaultCases() {
    Results passingRun = SyntheticRuns.of(PLAN_YAML, STABLE_GENERATOR);
    return Stream.of(
        Arguments.of("skipped", passingRun, createRunWithOutcome(Outcome.SKIPPED, 7)),
        Arguments.of(
            "missing",
            passingRun,
            filterTrials(passingRun, trial -> trial.cell().getBufferBytes() == 8192)),
        Arguments.of("missing", passingRun, filterTrials(passingRun, trial -> false)),
        Arguments.of(
            "corrupt",
            createRunWithOutcome(Outcome.DEADLOCK, 7),
            createRunWithOutcome(Outcome.CORRUPT, 1)),
        Arguments.of(
            "did not finish 6 of 7",
            createRunWithOutcome(Outcome.TIMEOUT, 1),
            createRunWithOutcome(Outcome.TIMEOUT, 6)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("createFaultCases")
  void bothGatesFailAndReportCell(
      String expectedReason, Results baselineRun, Results candidateRun) {
    Requirement requirement = Requirement.ofTwoRuns(baselineRun, candidateRun, 0.1, 0.95, false);

    assertThat(compareRuns(baselineRun, candidateRun).getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(requirement.getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(
            Stream.of(compareRuns(baselineRun, candidateRun).toDocument(), requirement.toDocument())
                .map(MarkdownRenderer::renderDocument))
        .allSatisfy(text -> assertThat(text).containsPattern("buffer 64 KiB.*" + expectedReason));
  }

  @Test
  void singleHundredfoldSlowerRoundPassesNeitherGate() {
    Results baselineRun = SyntheticRuns.of(PLAN_YAML, STABLE_GENERATOR);
    Results candidateRun =
        filterTrials(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 10, 1e4, 1e6)),
            trial -> trial.round() == 1);

    assertThat(compareRuns(baselineRun, candidateRun).getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(Requirement.ofTwoRuns(baselineRun, candidateRun, 0.1, 0.95, false).getStatus())
        .isEqualTo(GateStatus.UNPROVEN);
  }

  @ParameterizedTest
  @CsvSource({"4.7, 1, 4.70 times the server CPU per request", "1, 10, times the p99 latency"})
  void regressionInAnyMetricFailsBothGates(
      double cpuFactor, double p99Factor, String expectedReason) {
    Results baselineRun = SyntheticRuns.of(PLAN_YAML, STABLE_GENERATOR);
    Results candidateRun =
        SyntheticRuns.of(
            PLAN_YAML,
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, 1000 + round, cpuFactor * 1e4, p99Factor * 1e6));

    assertThat(compareRuns(baselineRun, candidateRun).getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(MarkdownRenderer.renderDocument(compareRuns(baselineRun, candidateRun).toDocument()))
        .contains(expectedReason);
    assertThat(Requirement.ofTwoRuns(baselineRun, candidateRun, 0.1, 0.95, false).getStatus())
        .isEqualTo(GateStatus.FAILED);
  }

  @Test
  void smallerPlanOrExtraTimeoutNeitherRegressesNorPasses() {
    Results baselineRun = createRunWithOutcome(Outcome.TIMEOUT, 1);
    Results smallerRun =
        SyntheticRuns.of("{server: nio, connections: 1, buffer: 8k}", STABLE_GENERATOR);

    assertThat(Stream.of(smallerRun, createRunWithOutcome(Outcome.TIMEOUT, 2), baselineRun))
        .noneMatch(
            candidateRun -> compareRuns(baselineRun, candidateRun).getStatus() == GateStatus.FAILED)
        .extracting(candidateRun ->
            Requirement.ofTwoRuns(baselineRun, candidateRun, 0.1, 0.95, false).getStatus())
        .containsExactly(GateStatus.FAILED, GateStatus.UNPROVEN, GateStatus.MET);
  }

  private static Requirement createPairedRequirement(
      int roundCount, SyntheticRuns.MeasurementGenerator generator) {
    return Requirement.of(
            Analysis.of(SyntheticRuns.of(PAIRED_PLAN_PREFIX + roundCount + "}", generator)))
        .orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "6, 1, 1, 1, MET",
    "3, 1, 1, 1, UNPROVEN",
    "6, 0.8, 1, 1, FAILED",
    "6, 1, 1.2, 1, FAILED",
    "6, 1, 1, 3, FAILED",
    "6, 2, 0.5, 0.5, MET"
  })
  void evaluatesEveryMetric(
      int roundCount,
      double throughputFactor,
      double cpuFactor,
      double p99Factor,
      GateStatus expectedStatus) {
    Requirement requirement =
        createPairedRequirement(
            roundCount,
            (round, contender, cell) ->
                contender == 0
                    ? STABLE_GENERATOR.generateMeasurement(round, 0, cell)
                    : SyntheticRuns.createOkResult(
                        cell, 1000 * throughputFactor, 1e4 * cpuFactor, 1e6 * p99Factor));

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
    assertThat(requirement.findUndecidedCells())
        .hasSize(expectedStatus == GateStatus.UNPROVEN ? 1 : 0);
  }

  @Test
  void undecidableConditionRequestsNoMoreRounds() {
    SyntheticRuns.MeasurementGenerator skippedBaselineGenerator =
        (round, contender, cell) ->
            contender == 0
                ? Measurement.ofOutcome(Outcome.SKIPPED, "no")
                : STABLE_GENERATOR.generateMeasurement(round, 1, cell);
    SyntheticRuns.MeasurementGenerator missingCpuGenerator =
        (round, contender, cell) ->
            contender == 0
                ? STABLE_GENERATOR.generateMeasurement(round, 0, cell)
                : SyntheticRuns.createOkResult(cell, 1000, SyntheticRuns.encodeLatency(1e6), null);

    assertThat(
            Stream.of(
                    skippedBaselineGenerator,
                    missingCpuGenerator,
                    (round, contender, cell) -> SyntheticRuns.createDeadlockResult())
                .map(generator -> createPairedRequirement(6, generator)))
        .allMatch(requirement ->
            requirement.getStatus() == GateStatus.UNPROVEN
                && requirement.findUndecidedCells().isEmpty());
  }

  @ParameterizedTest
  @EnumSource(names = {"SKIPPED", "DEADLOCK", "EXHAUSTED", "TIMEOUT"})
  void unfinishedCaseIsUnprovenAndReported(Outcome outcome) {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio], connections: 1, buffer: [8k, 64k]}",
            (round, contender, cell) ->
                cell.getBufferBytes() > 8192
                    ? Measurement.ofOutcome(outcome, "no")
                    : STABLE_GENERATOR.generateMeasurement(round, 0, cell));

    for (Requirement requirement :
        List.of(
            Requirement.ofSingleRun(Analysis.of(results), 0.1, 0.95),
            Requirement.ofTwoRuns(results, results, 0.1, 0.95, false))) {
      assertThat(requirement.getStatus()).isEqualTo(GateStatus.UNPROVEN);
      assertThat(MarkdownRenderer.renderDocument(requirement.toDocument()))
          .contains("buffer 64 KiB: unproven (not compared");
    }
  }

  @Test
  void roundsWithoutCapacityFailGate() {
    String plan =
        "{server: [blocking, nio], connections: 8, buffer: 64, slo: p99=10ms, rounds: 12}";
    Results passingRun =
        SyntheticRuns.of(
            plan,
            (round, contender, cell) -> SyntheticRuns.createCapacityResult(cell, 1000 + round, 0));
    Results failingRun =
        SyntheticRuns.of(
            plan,
            (round, contender, cell) ->
                SyntheticRuns.createCapacityResult(
                    cell, contender == 1 && round > 4 ? 0 : 1000 + round, 0));

    Requirement metRequirement = Requirement.ofSingleRun(Analysis.of(passingRun), 0.1, 0.95);
    assertThat(metRequirement.describeResult())
        .contains("capacity is proven to be at most 10% worse");
    assertThat(Requirement.ofSingleRun(Analysis.of(failingRun), 0.1, 0.95).getStatus())
        .isEqualTo(GateStatus.FAILED);
    assertThat(compareRuns(passingRun, failingRun).getStatus()).isEqualTo(GateStatus.FAILED);
  }

  /**
   * Six rounds are planned, and the contender's trial in {@code failedRound} has {@code outcome}.
   */
  @ParameterizedTest
  @CsvSource({
    "ERROR, 3, 7, MET",
    "ERROR, 3, 6, FAILED",
    "ERROR, 7, 7, FAILED",
    "ERROR, 7, 8, MET",
    "CORRUPT, 3, 7, FAILED"
  })
  void successfullyRetriedRoundDoesNotFailGate(
      Outcome outcome, int failedRound, int storedRoundCount, GateStatus expectedStatus) {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            contender == 1 && round == failedRound
                ? Measurement.ofOutcome(outcome, "no")
                : STABLE_GENERATOR.generateMeasurement(round, 0, cell);
    Analysis analysis =
        Analysis.of(
            new Results(
                SyntheticRuns.of(PAIRED_PLAN_PREFIX + "6}", generator).run(),
                SyntheticRuns.of(PAIRED_PLAN_PREFIX + storedRoundCount + "}", generator).trials(),
                Optional.empty()));

    assertThat(Requirement.of(analysis).orElseThrow().getStatus()).isEqualTo(expectedStatus);
    assertThat(analysis.listFailures()).hasSize(expectedStatus == GateStatus.MET ? 0 : 1);
  }

  @Test
  void tableShowsValuesRatioAndRoundCount() {
    Requirement requirement =
        createPairedRequirement(
            6,
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, contender == 0 ? 12_800 : 6400, 1e4, 1e6));

    assertThat(TextRenderer.renderDocument(requirement.toDocument()))
        .containsPattern("nio +throughput +100 MiB/s +50.0 MiB/s +0.50 \\(.*\\) +6 +failed");
  }

  /** The worst case: one metric exactly at the tolerance, tested after each of 30 rounds. */
  @Test
  @EnabledIfEnvironmentVariable(named = "CI", matches = "true", disabledReason = "it is slow")
  void falsePassRateAtToleranceIsBelowAlpha() {
    int runCount = 1000;
    int passCount = 0;
    Plan plan = PlanFile.parse(PAIRED_PLAN_PREFIX + "30}", "plan");
    Usage serverUsage = STABLE_GENERATOR.generateMeasurement(1, 0, Cell.DEFAULT).server();
    for (int runIndex = 0; runIndex < runCount; runIndex++) {
      Results results =
          SyntheticRuns.of(
              plan,
              (round, contender, cell) ->
                  SyntheticRuns.createOkResult(
                      cell,
                      (contender == 0 ? 1000 : 900) * Math.exp(0.05 * random.nextGaussian()),
                      null,
                      serverUsage));
      GateStatus status = GateStatus.UNPROVEN;
      for (int round = 1; round <= 30 && status == GateStatus.UNPROVEN; round++) {
        status =
            Requirement.of(
                    Analysis.of(
                        new Results(
                            results.run(),
                            results.trials().subList(0, 2 * round),
                            Optional.empty())))
                .orElseThrow()
                .getStatus();
      }
      passCount += status == GateStatus.MET ? 1 : 0;
    }
    System.out.println("False passes: " + passCount + " of " + runCount);
    assertThat(passCount).isBetween(1, runCount / 20);
  }

  @ParameterizedTest
  @CsvSource({"true, FAILED", "false, MET"})
  void serverCrashFailsGateDespiteSuccessfulRetry(
      boolean serverCrashed, GateStatus expectedStatus) {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            contender == 1 && round == 3
                ? Measurement.of(
                    new Measurement.Termination(Outcome.ERROR, "exited", null, serverCrashed))
                : STABLE_GENERATOR.generateMeasurement(round, 0, cell);
    Results retriedRun =
        new Results(
            SyntheticRuns.of(PAIRED_PLAN_PREFIX + "6}", generator).run(),
            SyntheticRuns.of(PAIRED_PLAN_PREFIX + "7}", generator).trials(),
            Optional.empty());

    assertThat(Requirement.of(Analysis.of(retriedRun)).orElseThrow().getStatus())
        .isEqualTo(expectedStatus);
  }

  @Test
  void errorReplyFailsGateDespiteSuccessfulRetry() {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            contender == 1 && round == 3
                ? withReplies(Measurement.ofOutcome(Outcome.ERROR, "500"), 0, Replies.ofErrors(1))
                : STABLE_GENERATOR.generateMeasurement(round, 0, cell);
    Results retriedRun =
        new Results(
            SyntheticRuns.of(PAIRED_PLAN_PREFIX + "6}", generator).run(),
            SyntheticRuns.of(PAIRED_PLAN_PREFIX + "7}", generator).trials(),
            Optional.empty());

    assertThat(Requirement.of(Analysis.of(retriedRun)).orElseThrow().getStatus())
        .isEqualTo(GateStatus.FAILED);
  }

  @ParameterizedTest
  @CsvSource({"0, 0, MET", "0, 3, FAILED", "3, 3, MET", "24, 280, FAILED", "280, 24, MET"})
  void failureRatesAreCompared(
      long baselineFailureCount, long candidateFailureCount, GateStatus expectedStatus) {
    Requirement requirement =
        createPairedRequirement(
            6,
            (round, contender, cell) ->
                withReplies(
                    STABLE_GENERATOR.generateMeasurement(round, 0, cell),
                    100,
                    new Replies(
                        Map.of(),
                        0,
                        3,
                        3,
                        contender == 0 ? baselineFailureCount : candidateFailureCount,
                        0,
                        null,
                        null)));

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
  }

  @Test
  void differentReplySizesFailUnlessTheyAreExpected() {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            withReplies(
                STABLE_GENERATOR.generateMeasurement(round, 0, cell),
                contender == 0 ? 500 : 40,
                Replies.NONE);
    Requirement relaxedRequirement =
        Requirement.of(
                Analysis.of(
                    SyntheticRuns.of(PAIRED_PLAN_PREFIX + "6, different-replies: on}", generator)))
            .orElseThrow();

    assertThat(MarkdownRenderer.renderDocument(createPairedRequirement(6, generator).toDocument()))
        .contains("failed (the replies differ in size: 40.0 B from nio, and 500 B from blocking)");
    assertThat(relaxedRequirement.getStatus()).isEqualTo(GateStatus.MET);
    assertThat(relaxedRequirement.describeResult())
        .endsWith(
            "Also checked: no crash, no higher failure rate and warm servers. Not checked: statuses"
                + " and reply sizes.");
  }

  @ParameterizedTest
  @CsvSource({"200, 2000, MET", "100, 1667, FAILED", "98, 0, FAILED"})
  void bodiesAreComparedWithoutTheirHeaders(
      double replyBytes, long bodyBytes, GateStatus expectedStatus) {
    Requirement requirement =
        createPairedRequirement(
            6,
            (round, contender, cell) ->
                withReplies(
                    STABLE_GENERATOR.generateMeasurement(round, 0, cell),
                    contender == 0 ? 100 : replyBytes,
                    new Replies(Map.of(), 0, 0, 0, 0, 0, contender == 0 ? 2000 : bodyBytes, null)));

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
  }

  @ParameterizedTest
  @CsvSource({
    "0, 40, off, FAILED, nio replied with an empty body to 240 of",
    "40, 0, off, FAILED, blocking replied with an empty body to 240 of",
    "40, 40, off, MET, Also checked",
    ", 40, off, MET, Also checked",
    "0, 40, on, MET, Not checked: statuses and reply sizes"
  })
  void emptyBodyRatesAreComparedIfRecorded(
      @Nullable Long baselineCount,
      Long candidateCount,
      String differentReplies,
      GateStatus expectedStatus,
      String expectedText) {
    Results results =
        SyntheticRuns.of(
            PAIRED_PLAN_PREFIX + "6, different-replies: " + differentReplies + "}",
            (round, contender, cell) ->
                withReplies(
                    STABLE_GENERATOR.generateMeasurement(round, 0, cell),
                    100,
                    new Replies(
                        Map.of(),
                        0,
                        0,
                        0,
                        0,
                        0,
                        2000L,
                        contender == 0 ? baselineCount : candidateCount)));
    Requirement requirement = Requirement.of(Analysis.of(results)).orElseThrow();

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
    assertThat(MarkdownRenderer.renderDocument(requirement.toDocument())).contains(expectedText);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true  | true  | MET      | proven in throughput, server CPU per request or p99 latency.
          true  | false | UNPROVEN | is unknown
          false | true  | MET      | proven in throughput or p99 latency.
          false | false | MET      | proven in throughput or p99 latency.
          """)
  void regressionCheckRequiresCpuTimeOfAddressMeteredInBaseline(
      boolean isBaselineMetered,
      boolean isCandidateMetered,
      GateStatus expectedStatus,
      String expectedText) {
    RunDifference difference =
        compareRuns(createAddressRun(isBaselineMetered), createAddressRun(isCandidateMetered));

    assertThat(difference.getStatus()).isEqualTo(expectedStatus);
    assertThat(MarkdownRenderer.renderDocument(difference.toDocument())).contains(expectedText);
  }

  private static Results createAddressRun(boolean isMetered) {
    return SyntheticRuns.of(
        "{server: 'tcp://127.0.0.1:1', connections: 1, buffer: 8k, rounds: 6}",
        (round, contender, cell) ->
            isMetered
                ? STABLE_GENERATOR.generateMeasurement(round, contender, cell)
                : SyntheticRuns.createOkResult(
                    cell, 1000 + round, SyntheticRuns.encodeLatency(1e6), null));
  }

  @Test
  void crashInCompleteRunFailsGateAndIsReported() {
    Results passingRun = SyntheticRuns.of(PAIRED_PLAN_PREFIX + "6}", STABLE_GENERATOR);
    List<Trial> trials = new ArrayList<>(passingRun.trials());
    trials.add(trials.get(1).withResult(Measurement.ofOutcome(Outcome.ERROR, "SIGSEGV")));
    Report report = new Report(new Results(passingRun.run(), trials, Optional.empty()));

    assertThat(report.findRequirement().orElseThrow().getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(report.renderSummary(TextStyle.PLAIN)).contains("error in round 1: SIGSEGV");
  }

  @ParameterizedTest
  @CsvSource({
    "0.5, 0, 1, MET, 0",
    "0.5, 0, 3, UNPROVEN, 1",
    "0.5, 0, 6, UNPROVEN, 0",
    "0, 0.5, 6, MET, 0"
  })
  void gateRequiresFourWarmRounds(
      double serverFraction,
      double clientFraction,
      int coldRoundCount,
      GateStatus expectedStatus,
      int undecidedSweepCount) {
    Warning compilingWarning =
        Warning.of(
            WarningType.COMPILING,
            Map.of("serverShare", serverFraction, "clientShare", clientFraction));
    Requirement requirement =
        createPairedRequirement(
            6,
            (round, contender, cell) ->
                STABLE_GENERATOR
                    .generateMeasurement(round, 0, cell)
                    .withWarnings(
                        contender == 0 && round <= coldRoundCount
                            ? List.of(compilingWarning)
                            : List.of()));

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
    assertThat(requirement.findUndecidedCells()).hasSize(undecidedSweepCount);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          blocking, nio                          | false | is unproven
          tcp://127.0.0.1:1, tcp://127.0.0.1:2   | false | Not checked: the CPU time
          tcp://127.0.0.1:1, tcp://127.0.0.1:2   | true  | is unproven
          """)
  void unknownCpuTimeIsAllowedOnlyForAnAddressThatLimitsThroughput(
      String servers, boolean isClientBound, String expectedText) {
    List<Warning> warnings =
        isClientBound ? List.of(Warning.of(WarningType.CLIENT_BOUND, Map.of())) : List.of();
    Results results =
        SyntheticRuns.of(
            "{server: [%s], client: nio, connections: 1, buffer: 8k}".formatted(servers),
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                        cell, 1000.0 + round, SyntheticRuns.encodeLatency(1e6), null)
                    .withWarnings(warnings));

    assertThat(Requirement.ofSingleRun(Analysis.of(results), 0.1, 0.95).describeResult())
        .contains(expectedText);
  }

  @Test
  void gateAndSummaryShowSameP99AndCpuTime() {
    String summary =
        new Report(
                SyntheticRuns.of(
                    PAIRED_PLAN_PREFIX + "6}",
                    (round, contender, cell) ->
                        SyntheticRuns.createOkResult(
                            cell,
                            1000,
                            (1 + contender) * round * 1e4,
                            (1 + contender) * round * 4e6)))
            .renderSummary(TextStyle.PLAIN);

    assertThat(summary)
        .containsPattern("baseline +35 us +24.1 ms")
        .containsPattern("p99 latency +24.1 ms")
        .containsPattern("CPU/request +35 us");
  }

  @ParameterizedTest
  @CsvSource({"true, MET", "false, UNPROVEN"})
  void clientBoundGateRequiresServerCpuTime(boolean hasCpuTime, GateStatus expectedStatus) {
    Warning clientBoundWarning = Warning.of(WarningType.CLIENT_BOUND, Map.of("clientShare", 1.0));
    Requirement requirement =
        createPairedRequirement(
            6,
            (round, contender, cell) ->
                (hasCpuTime
                        ? STABLE_GENERATOR.generateMeasurement(round, 0, cell)
                        : SyntheticRuns.createOkResult(
                            cell, 1000.0 + round, SyntheticRuns.encodeLatency(1e6), null))
                    .withWarnings(List.of(clientBoundWarning)));

    assertThat(requirement.getStatus()).isEqualTo(expectedStatus);
    assertThat(requirement.findUndecidedCells()).isEmpty();
  }
}
