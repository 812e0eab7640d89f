package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.sections.EnvironmentSection;
import dev.socketbench.report.stats.Interval;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DisplayValuesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          116385   | 109100  | 124150   | 116,000 (109,000 to 124,000)
          72074    | 66000   | 78700    | 72,000 (66,000 to 79,000)
          98.4     | 92.1    | 105.2    | 98 (92 to 105)
          9.9971   | 9.95    | 10.04    | 10.0 (9.95 to 10.0)
          0.000413 | 0.00041 | 0.000416 | 0.000413 (0.000410 to 0.000416)
          12.34    | 0.512   | 297.4    | 12 (0.51 to 300)
          65380    | 0       | Infinity | ~65,000
          2.01     | 1e-9    | 1e9      | ~2.0
          """)
  void precisionDependsOnIntervalWidth(double value, double low, double high, String expectedText) {
    assertThat(DisplayValue.of(new Interval(value, low, high)).formatWithBounds())
        .isEqualTo(expectedText);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1.00004 | 0.991  | 1.012 | 1.00 (0.99 to 1.01)
          1.004   | 1.0012 | 1.007 | 1.004 (1.001 to 1.01)
          6.234   | 5.481  | 7.09  | 6.2 (5.5 to 7.1)
          """)
  void ratioRoundingPreservesVerdict(double value, double low, double high, String expectedText) {
    assertThat(IntervalFormatter.formatRatioWithBounds(new Interval(value, low, high)))
        .isEqualTo(expectedText);
  }

  @Test
  void reportOrdersRecommendationWinnersAndRatios() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio, netty], connections: [1, 8, 64], buffer: 8k}",
            (round, contender, cell) ->
                cell.getConnectionCount() == 64 && contender == 2
                    ? SyntheticRuns.createDeadlockResult()
                    : SyntheticRuns.createOkResult(
                        cell,
                        (1e4 + round)
                            * (contender == 1 ? (cell.getConnectionCount() == 8 ? 2 : 1) : 1),
                        contender == 1 ? 4e3 : 5e3,
                        1e5));
    assertThat(new Report(results).renderAs(ReportFormat.MD))
        .containsSubsequence(
            "Use nio.",
            "The winners on throughput",
            "| 8 KiB | a tie: nio uses 20% less CPU than blocking | nio: 2.0 times as fast as"
                + " blocking, 20% less CPU | no clear winner: nio uses 20% less CPU than blocking;"
                + " netty deadlocked |",
            "Throughput relative to blocking",
            "- [Throughput](#throughput)",
            "## Throughput");
  }

  @Test
  void manyCasesAreSummarizedAsRangeOrCount() throws IOException {
    String planYaml =
        "{server: [blocking, nio], connections: [1, 2, 3, 4, 5, 6], buffer: [1k, 2k, 3k, 4k, 5k,"
            + " 6k, 7k, 8k]}";
    Function<Predicate<Cell>, Results> runFactory =
        cellFilter ->
            SyntheticRuns.of(
                planYaml,
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell, (1e4 + round) * (contender == 1 && cellFilter.test(cell) ? 2 : 1)));
    assertThat(
            SyntheticRuns.renderJson(runFactory.apply(cell -> cell.getConnectionCount() > 2))
                .path("recommendation")
                .asString())
        .startsWith("Use nio. With 3 to 6 connections, nio is");
    assertThat(
            SyntheticRuns.renderJson(
                    runFactory.apply(cell ->
                        (cell.getConnectionCount() + cell.getBufferBytes() / 1024) % 2 == 0))
                .path("recommendation")
                .asString())
        .startsWith("Use nio. In 24 of the 48 cases, nio is");
  }

  @Test
  void recommendationReportsDeadlocksAndOverallResult() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio], connections: 1, buffer: [1k, 2k, 16m], rounds: 4}",
            (round, contender, cell) ->
                cell.getBufferBytes() > 4096
                    ? SyntheticRuns.createDeadlockResult()
                    : SyntheticRuns.createOkResult(
                        cell,
                        contender == 0
                            ? 1e4
                            : (round + cell.getBufferBytes() / 1024) % 2 == 0 ? 1e4 : 4e4));
    assertThat(SyntheticRuns.renderJson(results).path("recommendation").asString())
        .contains("Over all cases together, nio is ")
        .endsWith("With 16 MiB messages, every server deadlocked.");
  }

  @Test
  void outlierRoundAppearsInTailLatency() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: nio, connections: 1, buffer: 8k, rounds: 200}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, 1e4, 5e3, round == 3 ? 9e6 : 1e5));
    assertThat(new Report(results).renderAs(ReportFormat.MD))
        .contains("| 100 us | 100 us | 100 us | 9.0 ms | 9.0 ms | 9.0 ms |");
  }

  @Test
  void differingWorkersAreLabeledByCell() {
    RunInfo runInfo =
        new RunInfo(
            "1",
            "now",
            null,
            "",
            1,
            PlanFile.parse("{rounds: 1}", "plan"),
            List.of(),
            List.of(
                new Environment("server", "local", Map.of("java", "17"), List.of("server nio")),
                new Environment(
                    "server",
                    "local",
                    Map.of("java", "25"),
                    List.of("server nio, server-java jdk25")),
                new Environment("client", "local", Map.of("java", "17"), List.of("client nio"))),
            List.of());
    assertThat(
            MarkdownRenderer.renderDocument(
                new Document("", "", List.of(), EnvironmentSection.buildBlocks(runInfo))))
        .contains(
            "| server | server nio | 17 |",
            "| server | server nio, server-java jdk25 | 25 |",
            "| client | all | 17 |");
  }
}
