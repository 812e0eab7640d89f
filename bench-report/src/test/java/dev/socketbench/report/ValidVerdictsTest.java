package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A winner, a tie and a bottleneck are named only on valid evidence. */
class ValidVerdictsTest {
  private static final String PLAN_TEMPLATE =
      "{server: [blocking, nio], client: nio, connections: 8, buffer: 1k, rounds: %d}";

  private static Report createReport(SyntheticRuns.MeasurementGenerator generator) {
    return new Report(SyntheticRuns.of(PLAN_TEMPLATE.formatted(6), generator));
  }

  @Test
  void fasterServerWithEmptyRepliesDoesNotWin() throws IOException {
    Report report =
        createReport((round, contender, cell) ->
            SyntheticRuns.withReplies(
                SyntheticRuns.createOkResult(cell, 1000 * (1 + contender) + round),
                contender == 0 ? 500 : 40,
                Replies.NONE));

    assertThat(report.formatAdvice())
        .startsWith("No winner can be named.")
        .contains("the replies differ in size");
    assertThat(report.renderSummary(TextStyle.PLAIN)).contains("not judged", "--different-replies");
    assertThat(SyntheticRuns.renderJson(report).path("comparisons").findValuesAsString("verdict"))
        .containsOnly("unproven");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @ParameterizedTest
  @CsvSource({
    "1, Use nio.",
    "5, blocking was not warm in 5 of 6 rounds",
    "6, No winner can be named."
  })
  void winnerMustBeSignificantInWarmRounds(int coldRoundCount, String expectedAdvice) {
    List<Warning> coldWarnings = List.of(Warning.of(WarningType.UNSETTLED, Map.of()));
    Report report =
        createReport((round, contender, cell) ->
            SyntheticRuns.createOkResult(cell, 1000 * (1 + contender) + round)
                .withWarnings(
                    contender == 0 && round <= coldRoundCount ? coldWarnings : List.of()));

    assertThat(report.formatAdvice()).contains(expectedAdvice);
  }

  /** At 10,000 requests per second, 97 us of CPU time per request is 97% utilization. */
  @ParameterizedTest
  @CsvSource({
    "60, 40, true, Use nio. nio uses 33% less server CPU per request than blocking",
    "60, 60, true, The choice makes no difference",
    "97, 97, false, The choice makes no difference"
  })
  void cpuTimeDeterminesWinnerWhenClientBound(
      double baselineCpuMicros, double cpuMicros, boolean isClientBound, String expectedAdvice)
      throws IOException {
    Report report =
        createReport((round, contender, cell) ->
            SyntheticRuns.createOkResult(
                    cell, 1e4 + round, 1000 * (contender == 0 ? baselineCpuMicros : cpuMicros), 1e6)
                .withWarnings(
                    List.of(Warning.of(WarningType.CLIENT_BOUND, Map.of("clientShare", 1.0)))));

    assertThat(report.formatAdvice()).startsWith(expectedAdvice);
    assertThat(report.renderAs(ReportFormat.MD).contains("client was the bottleneck"))
        .isEqualTo(isClientBound);
  }

  @ParameterizedTest
  @CsvSource({"0", "1"})
  void retriedRoundWithSharedDriftIsNotUnpredictable(int failedContender) throws IOException {
    SyntheticRuns.MeasurementGenerator generator =
        (round, contender, cell) ->
            round == 2 && contender == failedContender
                ? Measurement.ofOutcome(Outcome.ERROR, "killed")
                : SyntheticRuns.createOkResult(cell, round < 4 ? 1000 : 4000);
    Results retriedRun =
        new Results(
            SyntheticRuns.of(PLAN_TEMPLATE.formatted(6), generator).run(),
            SyntheticRuns.of(PLAN_TEMPLATE.formatted(7), generator).trials(),
            Optional.empty());

    assertThat(SyntheticRuns.renderJson(retriedRun).path("cells").findValuesAsString("status"))
        .containsOnly("ok");
  }

  @Test
  void tomcatIsLimitedByItsCpuOrItsThreadCount() throws IOException {
    Results results = Results.read(Path.of("src/test/resources/tomcat"));

    assertThat(SyntheticRuns.renderJson(results).path("cells").findValuesAsString("limitedBy"))
        .containsExactly("server CPU", "server CPU", "server concurrency limit", "server CPU");
  }

  @ParameterizedTest
  @CsvSource({"off, FAILED", "on, MET"})
  void gateComparesRepliesOfDifferentUrls(String differentReplies, GateStatus expectedStatus) {
    Results results =
        SyntheticRuns.of(
            "{server: ['http://a/v1/items', 'http://b/v2/items'], workload: http, request: /, buffer: 64k, connections: 8, different-replies: '%s'}"
                .formatted(differentReplies),
            (round, contender, cell) ->
                SyntheticRuns.withReplies(
                    SyntheticRuns.createOkResult(cell, 1000 * (1 + contender) + round),
                    contender == 0 ? 500 : 40,
                    Replies.NONE));

    assertThat(Requirement.ofSingleRun(Analysis.of(results), 0.1, 0.95).getStatus())
        .isEqualTo(expectedStatus);
    assertThat(new Report(results).formatAdvice()).startsWith("Use http://b/v2/items");
  }
}
