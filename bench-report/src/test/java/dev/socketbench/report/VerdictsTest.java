package dev.socketbench.report;

import static dev.socketbench.experiment.plan.Axis.SERVER;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.sections.CrossoverSection;
import dev.socketbench.report.sections.OverviewSection;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.Verdict;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class VerdictsTest {
  private static final int RUN_COUNT = 2000;
  private static final Plan TWELVE_COMPARISON_PLAN = Plan.of(new SettingValues());

  private final Random random = new Random(20_091_129);

  private double sampleNoise() {
    return 0.05 * random.nextGaussian();
  }

  @Test
  void falsePositiveRateIsBoundedForEqualContenders() {
    int falsePositiveCount = 0;
    for (int runIndex = 0; runIndex < RUN_COUNT; runIndex++) {
      double[] driftByRound =
          DoubleStream.iterate(0, level -> level + sampleNoise()).limit(7).toArray();
      double[] jvmOffsets = DoubleStream.generate(this::sampleNoise).limit(21).toArray();
      Analysis analysis =
          Analysis.of(
              SyntheticRuns.of(
                  TWELVE_COMPARISON_PLAN,
                  (round, contender, cell) ->
                      SyntheticRuns.createOkResult(
                          cell,
                          1e4
                              * Math.exp(
                                  driftByRound[round]
                                      + jvmOffsets[3 * round + contender]
                                      + sampleNoise()))));
      if (runIndex == 0) {
        assertThat(analysis.listComparisons()).hasSize(6 * 3 * Metric.CELL_METRICS.size());
      }
      falsePositiveCount += hasWinner(analysis) ? 1 : 0;
    }
    System.out.println("False winners: " + falsePositiveCount + " of " + RUN_COUNT);
    assertThat(falsePositiveCount).isLessThanOrEqualTo(130);
  }

  @Test
  void detectsThirtyPercentDifferenceInOneCell() {
    Cell fasterCell = Cell.DEFAULT.with(SERVER, "nio");
    int detectionCount = 0;
    for (int runIndex = 0; runIndex < RUN_COUNT; runIndex++) {
      Analysis analysis =
          Analysis.of(
              SyntheticRuns.of(
                  TWELVE_COMPARISON_PLAN,
                  (round, contender, cell) ->
                      SyntheticRuns.createOkResult(
                          cell,
                          (cell.equals(fasterCell) ? 1.3e4 : 1e4) * Math.exp(sampleNoise()))));
      detectionCount +=
          analysis.getThroughputComparisons().compareAllWithBaseline().stream()
                  .anyMatch(comparison ->
                      comparison.getVerdict() == Verdict.HIGHER
                          && comparison.getCell().getCell().equals(fasterCell))
              ? 1
              : 0;
    }
    System.out.println("True differences found: " + detectionCount + " of " + RUN_COUNT);
    assertThat(detectionCount).isGreaterThanOrEqualTo(1800);
  }

  @Test
  void confidenceLevelMatchesBenjaminiHochberg() {
    // With 5 degrees of freedom the p-values are 0.001, 0.024, 0.030 and 0.36. The second is below
    // its threshold of 0.025, and the third below 0.0375.
    List<Mean> means = Stream.of(6.87, 3.2, 3.0, 1.0).map(t -> new Mean(0.1 * t, 0.1, 5)).toList();
    ConfidenceLevel confidenceLevel = ConfidenceLevel.of(means.stream(), 0.05);
    assertThat(means.stream().map(confidenceLevel::computeRatioInterval).map(Verdict::of))
        .containsExactly(Verdict.HIGHER, Verdict.HIGHER, Verdict.HIGHER, Verdict.UNPROVEN);
  }

  @Test
  void equivalenceTakesPrecedenceAndRoundingPreservesVerdict() {
    assertThat(Verdict.of(new Interval(1.02, 1.01, 1.03))).isEqualTo(Verdict.EQUIVALENT);
    assertThat(IntervalFormatter.formatRatioWithBounds(new Interval(1.1, 1.0004, 1.2)))
        .isEqualTo("1.10 (1.0004 to 1.20)");
  }

  @Test
  void skippedBaselineFallsBackToNextContender() {
    Results results =
        SyntheticRuns.of(
            TWELVE_COMPARISON_PLAN,
            (round, contender, cell) ->
                contender == 0
                    ? Measurement.ofOutcome(Outcome.SKIPPED, "no")
                    : SyntheticRuns.createOkResult(cell, 1e4 * contender + round));
    assertThat(OverviewSection.buildConclusion(Analysis.of(results)).toText())
        .contains("netty is 2.0 times as fast as nio");
  }

  @Test
  void crossoverIsReportedWithChartLink() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio], buffer: 8k}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                    cell,
                    (contender == 0 ? 1e4 : cell.getConnectionCount() < 64 ? 5e3 : 2e4)
                        * Math.exp(sampleNoise() / 5)));
    assertThat(CrossoverSection.describeCrossovers(Analysis.of(results)))
        .containsExactly("Between 8 connections and 64 connections, nio overtakes blocking.");
    String chartId = "chart-throughput";
    assertThat(new Report(results).renderAs(ReportFormat.HTML))
        .contains("overtakes blocking. <a href=\"#" + chartId + "\">", "id=\"" + chartId + "\"");
  }

  @Test
  void unprovenVerdictReportsRequiredRounds() {
    Results results =
        SyntheticRuns.of(
            "{server: [nio, nio]}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                    cell, 1e4 * Math.exp(contender * (round % 2 - 0.5) / 5)));
    assertThat(OverviewSection.buildConclusion(Analysis.of(results)).toText())
        .contains("Overall nio #2 is", "too noisy to rely on")
        .containsPattern("About \\d\\d rounds");
  }

  private static boolean hasWinner(Analysis analysis) {
    Grid grid = analysis.listMeasuredGrids().get(0);
    return analysis
            .getThroughputComparisons()
            .streamEstimates(grid)
            .anyMatch(comparison -> comparison.getVerdict().hasWinner())
        || analysis.getThroughputComparisons().compareHeadToHead(grid).stream()
            .anyMatch(comparison -> comparison.getVerdict().hasWinner());
  }

  /**
   * Twelve noisy cases with equal contenders, plus {@code stableCaseCount} low-variance cases with
   * the small ratio {@code trueRatio}.
   */
  @ParameterizedTest
  @CsvSource({"6, 1.02", "12, 1.02", "12, 1.045", "12, 1.07"})
  void smallDifferencesDoNotInflateFalseDiscoveryRate(int stableCaseCount, double trueRatio) {
    String connections =
        IntStream.rangeClosed(1, 12 + stableCaseCount)
            .mapToObj(String::valueOf)
            .collect(joining(", "));
    Plan plan =
        PlanFile.parse(
            "{server: [blocking, nio], buffer: 8k, connections: [" + connections + "]}", "plan");
    int runCount = 500;
    double falseDiscoveryRateSum = 0;
    for (int runIndex = 0; runIndex < runCount; runIndex++) {
      Analysis analysis =
          Analysis.of(
              SyntheticRuns.of(
                  plan,
                  (round, contender, cell) ->
                      SyntheticRuns.createOkResult(
                          cell,
                          1e4
                              * (cell.getConnectionCount() <= 12
                                  ? Math.exp(2 * sampleNoise())
                                  : (contender == 1 ? trueRatio : 1)
                                      * Math.exp(sampleNoise() / 25)))));
      List<Comparison> winningComparisons =
          analysis.getThroughputComparisons().compareAllWithBaseline().stream()
              .filter(comparison -> comparison.getVerdict().hasWinner())
              .toList();
      falseDiscoveryRateSum +=
          (double)
                  winningComparisons.stream()
                      .filter(
                          comparison -> comparison.getCell().getCell().getConnectionCount() <= 12)
                      .count()
              / Math.max(1, winningComparisons.size());
    }
    System.out.println(
        "Share of false winners beside "
            + stableCaseCount
            + " at "
            + trueRatio
            + ": "
            + falseDiscoveryRateSum / runCount);
    assertThat(falseDiscoveryRateSum / runCount).isLessThan(0.055);
  }

  @Test
  void everyPairHasEstimateOrReason() {
    Analysis analysis =
        Analysis.of(
            SyntheticRuns.of(
                "{server: [blocking, nio], versus: workload, workload: [echo, ack, connect],"
                    + " connections: 8, buffer: 1k}",
                (round, contender, cell) ->
                    cell.get(SERVER).equals("nio") && contender == 0
                        ? SyntheticRuns.createDeadlockResult()
                        : SyntheticRuns.createOkResult(cell, 1e4)));

    assertThat(analysis.listComparisons())
        .filteredOn(comparison -> comparison.metric() == Metric.SPEED)
        .extracting(comparison -> ReasonFormatter.describeNoVerdict(comparison).orElse("compared"))
        .containsExactly(
            "compared",
            "echo measured throughput in MiB/s, and connect measured throughput in connections/s",
            "ack measured throughput in MiB/s, and connect measured throughput in connections/s",
            "echo deadlocked",
            "echo measured throughput in MiB/s, and connect measured throughput in connections/s",
            "ack measured throughput in MiB/s, and connect measured throughput in connections/s");
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "CI", matches = "true", disabledReason = "it is slow")
  void precisionStoppingRuleAddsNoFalsePositives() {
    Plan plan = PlanFile.parse("{precision: 15%, rounds: 40, buffer: 8k}", "plan");
    int runCount = RUN_COUNT;
    int falsePositiveCount = 0;
    long totalRoundCount = 0;
    for (int runIndex = 0; runIndex < runCount; runIndex++) {
      double[] driftByRound =
          DoubleStream.iterate(0, level -> level + sampleNoise()).limit(41).toArray();
      double[] jvmOffsets = DoubleStream.generate(this::sampleNoise).limit(123).toArray();
      Results results =
          SyntheticRuns.of(
              plan,
              (round, contender, cell) ->
                  SyntheticRuns.createOkResult(
                      cell,
                      1e4
                          * Math.exp(
                              driftByRound[round]
                                  + jvmOffsets[3 * round + contender]
                                  + sampleNoise() / 2)));
      Analysis analysis;
      int round = 4;
      do {
        analysis =
            Analysis.of(
                new Results(
                    results.run(), results.trials().subList(0, 9 * ++round), Optional.empty()));
      } while (round < 40 && !analysis.listImpreciseSweeps().isEmpty());
      totalRoundCount += round;
      falsePositiveCount += hasWinner(analysis) ? 1 : 0;
    }
    System.out.println(
        "With --precision: "
            + falsePositiveCount
            + " of "
            + runCount
            + ", rounds "
            + totalRoundCount);
    assertThat(totalRoundCount)
        .as("the stopping rule is at work")
        .isBetween(7L * runCount, 20L * runCount);
    assertThat(falsePositiveCount).isLessThanOrEqualTo(runCount * 65 / 1000);
  }

  @Test
  void reportsCpuAndP99AtEqualThroughput() throws IOException {
    JsonNode json =
        SyntheticRuns.renderJson(
            SyntheticRuns.of(
                "{server: [blocking, nio], connections: 8, buffer: 8k}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell,
                        1e4 + round,
                        (contender == 0 ? 9000 : 6000) + round,
                        contender == 0 ? 10e6 : 96e6)));

    assertThat(
            Stream.of("comparisons", "cpuComparisons", "latencyComparisons")
                .map(name -> json.at("/" + name + "/0/verdict").asString()))
        .containsExactly("equivalent", "lower", "higher");
    assertThat(json.path("answer").asString())
        .contains("within 5% of blocking", "% higher for nio");
    assertThat(json.path("recommendation").asString())
        .contains("no difference to throughput", "33% less server CPU", "% higher p99 latency");
  }

  @Test
  void singleP99OutlierIsUnproven() {
    Analysis analysis =
        Analysis.of(
            SyntheticRuns.of(
                "{server: [blocking, nio], connections: 8, buffer: 8k}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell, 1e4, 1e4, contender == 1 && round == 1 ? 1e9 : 1e6)));

    assertThat(analysis.getP99Comparisons().compareAllWithBaseline())
        .extracting(Comparison::getVerdict)
        .containsOnly(Verdict.UNPROVEN);
  }

  @Test
  void onlyUnsharedVarianceIsUnpredictable() {
    Analysis analysis =
        Analysis.of(
            SyntheticRuns.of(
                "{connections: 8, buffer: 8k}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell,
                        (round == 2 ? 2e3 : 1e4) * (contender == 2 && round == 3 ? 0.2 : 1))));

    assertThat(analysis.listCells())
        .extracting(CellSummary::getStatus)
        .containsExactly("ok", "ok", "UP");
  }

  @Test
  void overallComparisonListsExcludedCells() throws IOException {
    JsonNode json =
        SyntheticRuns.renderJson(
            SyntheticRuns.of(
                "{server: [blocking, nio], connections: 8}",
                (round, contender, cell) ->
                    contender == 1 && cell.getBufferBytes() > 8192
                        ? SyntheticRuns.createDeadlockResult()
                        : SyntheticRuns.createOkResult(cell, 1e4 * (1 + contender) + round)));

    assertThat(json.path("answer").asString())
        .contains("leave out 1 comparison", "64 KiB messages, server nio");
    assertThat(json.at("/comparisons/1/leftOut/0/bufferBytes").asInt()).isEqualTo(65_536);
  }
}
