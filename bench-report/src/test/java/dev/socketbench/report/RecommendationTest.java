package dev.socketbench.report;

import static dev.socketbench.experiment.plan.Axis.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.sections.OverviewSection;
import dev.socketbench.report.sections.Recommendation;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.Test;

class RecommendationTest {
  /**
   * Returns the recommendation for servers with the given {@code throughputByCell} and {@code
   * noise}, and CPU time inversely proportional to throughput.
   */
  private static Optional<String> buildRecommendation(
      String planYaml, double noise, ToDoubleFunction<Cell> throughputByCell) {
    return Recommendation.buildConclusion(
            Analysis.of(
                SyntheticRuns.of(
                    planYaml,
                    (round, contender, cell) -> {
                      double exchangesPerSecond =
                          throughputByCell.applyAsDouble(cell)
                              * Math.exp(noise * ((round + contender) % 2 - 0.5));
                      return exchangesPerSecond == 0
                          ? SyntheticRuns.createDeadlockResult()
                          : SyntheticRuns.createOkResult(
                              cell, exchangesPerSecond, 1e9 / exchangesPerSecond, 1e5);
                    })))
        .map(Conclusion::toText);
  }

  private static boolean hasServer(Cell cell, String serverName) {
    return cell.get(SERVER).equals(serverName);
  }

  @Test
  void reportsWinnerCasesRatioCpuCostAndTies() {
    assertThat(
            buildRecommendation(
                "{rounds: 6}",
                0.001,
                cell ->
                    cell.getConnectionCount() == 1 || hasServer(cell, "blocking")
                        ? 1e4
                        : hasServer(cell, "nio") ? 1.5e4 : 1.2e4))
        .contains(
            "Use nio. With 8 or 64 connections, nio is 50% faster than blocking, with 33% less"
                + " server CPU per request. nio is also 25% faster than netty. With 1 connection,"
                + " throughput is the same, to within 5%.");
  }

  @Test
  void contenderNameAtStartOfSentenceIsNotCapitalized() {
    String planYaml =
        "{program: 'throughput=srv {port}', server: [nio, throughput], connections: 8, buffer: 8k}";
    assertThat(
            buildRecommendation(planYaml, 0.001, cell -> hasServer(cell, "nio") ? 1e4 : 1.5e4)
                .orElseThrow())
        .startsWith("Use throughput. throughput is 50% faster than nio");
  }

  @Test
  void reportsRunnerUpWithLowerP99() {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            SyntheticRuns.createOkResult(
                cell,
                List.of(1e4, 3.3e4, 3e4, 5e3).get(contender)
                    * (1 + 0.001 * ((round + contender) % 2)),
                1e4,
                hasServer(cell, "netty") ? 25e6 : 100e6);

    assertThat(
            Recommendation.buildConclusion(
                    Analysis.of(SyntheticRuns.of("{connections: 8, buffer: 8k}", generator)))
                .orElseThrow()
                .toText())
        .startsWith("Use nio.")
        .endsWith("But netty has 75% lower p99 latency than nio.");
    // In this order netty is the slowest, and no runner-up.
    String planYaml = "{server: [blocking, nio, async, netty], connections: 8, buffer: 8k}";
    assertThat(
            Recommendation.buildConclusion(Analysis.of(SyntheticRuns.of(planYaml, generator)))
                .orElseThrow()
                .toText())
        .startsWith("Use nio.")
        .doesNotContain("p99");
  }

  @Test
  void reportsWinnerWhenBaselineFails() {
    assertThat(
            buildRecommendation(
                    "{connections: [1, 64], buffer: 8k}",
                    0.001,
                    cell ->
                        cell.getConnectionCount() == 1
                            ? 1e4
                            : hasServer(cell, "blocking")
                                ? 0
                                : hasServer(cell, "nio") ? 1e4 : 1.67e4)
                .orElseThrow())
        .startsWith("Use netty. With 64 connections, netty is 67% faster than nio")
        .endsWith("With 64 connections, blocking deadlocked.");
  }

  @Test
  void secondComparisonDoesNotSplitMainFinding() {
    assertThat(
            buildRecommendation(
                "{connections: [8, 64], buffer: 8k}",
                0.001,
                cell ->
                    hasServer(cell, "blocking")
                        ? 1e4
                        : hasServer(cell, "netty") && cell.getConnectionCount() == 64
                            ? 1.25e4
                            : 1.5e4))
        .contains(
            "Use nio. In both cases, nio is 50% faster than blocking, with 33% less server CPU per"
                + " request. With 64 connections, nio is also 20% faster than netty.");
  }

  @Test
  void tieRequiresPairwiseEquivalence() {
    assertThat(
            buildRecommendation(
                    "{rounds: 6}",
                    0.001,
                    cell ->
                        hasServer(cell, "nio") ? 0.96e4 : hasServer(cell, "netty") ? 1.04e4 : 1e4)
                .orElseThrow())
        .startsWith("Use netty. In all 6 cases, netty is 8% faster than nio")
        .endsWith("blocking measured within 5% of netty.");
  }

  @Test
  void listsFastestContenderBeforeEquivalentOnes() {
    assertThat(
            buildRecommendation(
                    "{server: [blocking, nio, netty, async]}",
                    0.001,
                    cell ->
                        hasServer(cell, "blocking")
                            ? 1e4
                            : hasServer(cell, "async") ? 1.54e4 : 1.5e4)
                .orElseThrow())
        .startsWith("Use async, nio or netty. In all 6 cases, async is 54% faster than blocking")
        .endsWith("nio and netty measured within 5% of async.");
  }

  @Test
  void recommendationRequiresMinimumRoundCount() {
    Analysis twoRoundAnalysis =
        Analysis.of(
            SyntheticRuns.of(
                "{server: [blocking, nio], rounds: 2}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell, 1e4 * (1 + contender), 1e4, contender == 0 ? 1e6 : 0.82e6)));

    assertThat(Recommendation.buildConclusion(twoRoundAnalysis)).isEmpty();
    assertThat(OverviewSection.buildConclusion(twoRoundAnalysis).toText())
        .contains("too few to name a winner")
        .doesNotContain("p99", "faster");
  }

  @Test
  void insignificantDifferenceHasNoWinner() {
    assertThat(
            buildRecommendation("{rounds: 6}", 0.5, cell -> hasServer(cell, "nio") ? 1.2e4 : 1e4))
        .get(InstanceOfAssertFactories.STRING)
        .startsWith("No clear difference in throughput yet. About ");
    assertThat(buildRecommendation("{rounds: 1}", 0, cell -> hasServer(cell, "nio") ? 5e4 : 1e4))
        .isEmpty();
  }

  @Test
  void differenceBelowFivePercentHasNoWinner() {
    assertThat(
            buildRecommendation(
                    "{server: [blocking, nio], rounds: 6}",
                    0.015,
                    cell -> hasServer(cell, "nio") ? 1.04e4 : 1e4)
                .orElseThrow())
        .contains("In all 6 cases, no server is clearly ahead");
  }

  @Test
  void nonRectangularCaseSetIsListedExactly() {
    assertThat(
            buildRecommendation(
                    "{server: [blocking, nio]}",
                    0.001,
                    cell ->
                        hasServer(cell, "nio")
                                && (cell.getConnectionCount() == 64
                                    || (cell.getConnectionCount() == 8
                                        && cell.getBufferBytes() == 8192))
                            ? 2e4
                            : 1e4)
                .orElseThrow())
        .contains("With 8 connections and 8 KiB messages, or with 64 connections, nio is");
  }

  @Test
  void deadlockedContenderIsNotEquivalent() {
    assertThat(
            buildRecommendation("{rounds: 6}", 0.001, cell -> hasServer(cell, "netty") ? 0 : 1e4)
                .orElseThrow())
        .startsWith("Use blocking or nio.")
        .endsWith("In all 6 cases, netty deadlocked.");
  }
}
