package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the one-screen summary that is printed after a run. */
class BriefTest {
  private static final TextStyle NARROW_STYLE = new TextStyle(80, false);
  private static final SyntheticRuns.MeasurementGenerator FASTER_SECOND_CONTENDER_GENERATOR =
      (round, contender, cell) ->
          SyntheticRuns.createOkResult(
              cell, (1e4 + 50 * round * contender) * (contender == 1 ? 1.3 : 1), 8e3, 1e5);

  private static String renderSummary(String planYaml, TextStyle style) {
    return new Report(SyntheticRuns.of(planYaml, FASTER_SECOND_CONTENDER_GENERATOR))
        .renderSummary(style);
  }

  @Test
  void summaryConcludesForEachSweep() {
    Report report =
        new Report(
            SyntheticRuns.of(
                "{server: [blocking, nio], buffer: 1k, rounds: 4, sweeps: [{name: light,"
                    + " connections: 1}, {name: heavy, connections: 64}]}",
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(
                        cell,
                        (1000.0 + round)
                            * ((contender == 0) == (cell.getConnectionCount() == 1) ? 2 : 1))));

    assertThat(report.renderSummary(TextStyle.PLAIN))
        .contains("Use blocking.", "In 'heavy': Use nio.");
  }

  @Test
  void summaryMentionsOmittedSweeps() {
    String sweepsYaml = "sweeps: [{name: few, connections: 1}, {name: many, connections: 64}]";
    assertThat(
            renderSummary(
                "{server: [blocking, nio], buffer: 8k, " + sweepsYaml + "}", NARROW_STYLE))
        .containsIgnoringWhitespaces(
            "The table and headline cover only 'few'. The full report has 1 more group of tests.");
    assertThat(renderSummary("{server: [blocking, nio], buffer: 8k}", NARROW_STYLE))
        .doesNotContain("covers only");
  }

  @Test
  void summaryShowsTableBeforeRecommendation() {
    String summaryText =
        renderSummary("{server: [blocking, nio], connections: 8, buffer: 8k}", NARROW_STYLE);

    assertThat(summaryText)
        .containsSubsequence(
            "Throughput relative to blocking",
            "78.1 MiB/s",
            "baseline",
            "+32% (",
            "Use nio.",
            "  - nio is 32% faster");
    assertThat(summaryText.lines()).hasSizeLessThanOrEqualTo(12);
  }

  @ParameterizedTest
  @ValueSource(ints = {60, 80, 120})
  void summaryFitsTerminalWidthAndHeight(int columnCount) {
    for (String planYaml :
        List.of(
            "{rounds: 6}",
            "{rounds: 1}",
            "{server: nio}",
            "{server: [a, b, c, d, e, f]}",
            "{connections: [1,2,3,4,5,6,7,8,9]}")) {
      assertThat(renderSummary(planYaml, new TextStyle(columnCount, false)).lines())
          .as(planYaml)
          .allMatch(line -> line.length() <= columnCount)
          .hasSizeLessThan(30);
    }
  }

  @Test
  void colorPreservesTextAndAlignment() {
    String coloredSummary = renderSummary("{rounds: 6}", new TextStyle(80, true));

    assertThat(coloredSummary).contains("\u001b[32m+32%");
    assertThat(coloredSummary.replaceAll("\u001b\\[\\d+m", ""))
        .isEqualTo(renderSummary("{rounds: 6}", NARROW_STYLE));
  }

  @Test
  void summaryShowsFailureCause() {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio], connections: 8, buffer: 8k}",
            (round, contender, cell) ->
                contender == 1
                    ? Measurement.ofOutcome(Outcome.ERROR, "connection refused")
                    : SyntheticRuns.createOkResult(cell, 1e4));

    assertThat(new Report(results).renderSummary(NARROW_STYLE))
        .contains("! error: connection refused (6 trials");
  }
}
