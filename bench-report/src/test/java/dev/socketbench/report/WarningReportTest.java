package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class WarningReportTest {

  private static Report createReport(String nodelay, IntFunction<Warning> warningByRound) {
    return new Report(
        Analysis.of(
            SyntheticRuns.of(
                "{server: [blocking, nio], client: nio, connections: 1, buffer: 1k, rounds: 4, nodelay: %s}"
                    .formatted(nodelay),
                (round, contender, cell) ->
                    SyntheticRuns.createOkResult(cell, 25)
                        .withWarnings(List.of(warningByRound.apply(round))))),
        Optional.empty());
  }

  private static Warning createTcpDelayWarning(double slowestNanos, double otherServerFlag) {
    return Warning.of(
        WarningType.CRAWL,
        Map.of(
            "slowestNanos",
            slowestNanos,
            "slowExchanges",
            9.0,
            "tcpTimers",
            9.0,
            "otherServer",
            otherServerFlag));
  }

  @Test
  void aggregatedWarningShowsWorstTrialValues() throws IOException {
    assertThat(
            createReport("off", round -> createTcpDelayWarning(round == 3 ? 317e6 : 94.4e6, 0))
                .renderAs(ReportFormat.MD))
        .contains("up to 317 ms", "(8 trials; figures from the worst")
        .doesNotContain("94.4");
  }

  @ParameterizedTest
  @CsvSource({"off, 0, TCP timers", "on, 0, waiting", "off, 1, waiting"})
  void delayedAcksAloneAreNotAttributedToTcpTimers(
      String nodelay, double otherServerFlag, String expectedBottleneck) throws IOException {
    Report report = createReport(nodelay, round -> createTcpDelayWarning(44e6, otherServerFlag));

    assertThat(SyntheticRuns.renderJson(report).at("/cells/0/limitedBy").asString())
        .isEqualTo(expectedBottleneck);
    assertThat(report.renderAs(ReportFormat.MD).contains("The cause is TCP"))
        .isEqualTo(expectedBottleneck.equals("TCP timers"));
  }

  @Test
  void unknownCodeKeepsItsStoredMessage() throws IOException {
    Warning warning = new Warning("from-later-release", Map.of("share", 0.5), "It was 50% late.");

    assertThat(createReport("on", _ -> warning).renderAs(ReportFormat.MD))
        .contains("from-later-release: It was 50% late.");
  }

  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "UNKNOWN")
  void everyTypeHasText(WarningType warningType) throws IOException {
    Warning warning = Warning.of(warningType, Map.of("share", 0.5));

    assertThat(createReport("on", _ -> warning).renderAs(ReportFormat.MD))
        .containsPattern(warningType.getCode() + ": \\S")
        .doesNotContain("%s");
  }

  @Test
  void busyMachineIsReportedAsBottleneck() throws IOException {
    Report report =
        createReport(
            "on",
            round ->
                Warning.of(WarningType.BUSY_MACHINE, Map.of("share", 0.2 * round, "cpus", 2.0)));

    assertThat(SyntheticRuns.renderJson(report).at("/cells/0/limitedBy").asString())
        .isEqualTo("busy machine");
    assertThat(report.renderAs(ReportFormat.MD))
        .contains("The machine was busy in 8 of 8 trials", "took 80% of the 2 CPUs", "database");
  }
}
