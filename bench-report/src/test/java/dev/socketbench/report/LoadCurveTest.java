package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticMixes;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadCurveTest {
  private static final String PLAN_TEMPLATE =
      "{server: [%s], connections: %s, buffer: 1k, rate: [1000, 2000, 4000, 8000], rounds: %s}";

  private static Report createReport(String servers, SyntheticRuns.MeasurementGenerator generator) {
    return new Report(SyntheticRuns.of(PLAN_TEMPLATE.formatted(servers, 64, 4), generator));
  }

  private static long getRate(Cell cell) {
    return cell.get(Axis.RATE).orElseThrow();
  }

  /** Simulates a server that answers in 1 ms up to {@code capacity}, and in 200 ms above it. */
  private static Measurement simulateServer(Cell cell, double capacity) {
    return getRate(cell) <= capacity
        ? SyntheticRuns.createOkResult(cell, (double) getRate(cell), 1e4, 1e6)
        : SyntheticRuns.createOkResult(cell, capacity, 1e4, 2e8);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {"3000; between 2,000 and 4,000", "9000; not reached at 8,000", "500; below 1,000"})
  void headlineBracketsKneeOfOneServer(double capacity, String expectedKnee) throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                PLAN_TEMPLATE.formatted("nio", 1000, 4),
                (_, _, cell) -> simulateServer(cell, capacity)));

    assertThat(report.formatAdvice())
        .startsWith("The latency knee is " + expectedKnee + " requests/s. ");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void severalServersShareOneLatencyChart(@TempDir Path chartDirectory) throws IOException {
    Report report =
        createReport(
            "blocking, nio, netty",
            (_, contender, cell) -> simulateServer(cell, contender == 1 ? 9000 : 3000));
    report.writeCharts(chartDirectory);

    assertThat(report.formatAdvice())
        .startsWith(
            "The latency knee is not reached at 8,000 requests/s for nio; between 2,000 and 4,000"
                + " requests/s for blocking and netty.");
    assertThat(report.renderSummary(TextStyle.PLAIN)).contains("p99 latency by rate");
    assertThat(chartDirectory.toFile().list())
        .containsExactlyInAnyOrder(
            "chart-p99-latency-against-load.svg",
            "chart-throughput.svg",
            "chart-throughput-relative-to-blocking.svg",
            "chart-server-cpu-per-request.svg");
    assertThat(Files.readString(chartDirectory.resolve("chart-p99-latency-against-load.svg")))
        .contains("milliseconds, on a log scale", "requests/s offered");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "2000; 9000; not reached at 8,000",
        "8000; 9000; not reached at 4,000",
        "4000; 5000; between 2,000 and 8,000"
      })
  void pauseInOneRoundIsNotAKnee(long pausedRate, double capacity, String expectedKnee) {
    Report report =
        createReport(
            "nio",
            (round, _, cell) ->
                round == 2 && getRate(cell) == pausedRate
                    ? SyntheticRuns.createOkResult(cell, (double) pausedRate, 1e4, 5e7)
                    : simulateServer(cell, capacity));

    assertThat(report.formatAdvice()).startsWith("The latency knee is " + expectedKnee);
  }

  @Test
  void failedTrialIsNotAKnee() {
    Report report =
        createReport(
            "nio",
            (_, _, cell) ->
                getRate(cell) == 8000
                    ? Measurement.ofOutcome(Outcome.ERROR, "killed")
                    : simulateServer(cell, 9000));

    assertThat(report.formatAdvice())
        .startsWith("The latency knee is not reached at 4,000")
        .contains("failed with an error at 8,000 requests/s");
  }

  @Test
  void connectionLimitIsNotTheServersKnee() {
    Report report =
        new Report(
            SyntheticRuns.of(
                PLAN_TEMPLATE.formatted("nio", 3, 4), (_, _, cell) -> simulateServer(cell, 3000)));

    assertThat(report.formatAdvice())
        .startsWith("The latency knee is not reached at 2,000")
        .contains("needs more --connections");
  }

  @Test
  void slowRequestsOfMixDoNotHideKneeOfFastOne() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                "{server: [old, new], workload: http, buffer: 64k, client: nio, connections: 1000,"
                    + " rate: [1000, 2000], rounds: 4, mix: [{name: item, request: GET /a},"
                    + " {name: quote, request: GET /b, connections: 400}]}",
                (_, contender, cell) ->
                    SyntheticMixes.createOkResult(
                        cell,
                        1e4,
                        SyntheticMixes.createRequest(
                            (double) getRate(cell),
                            contender == 0 && getRate(cell) == 2000 ? 2e7 : 1e6),
                        SyntheticMixes.createRequest(4000, 1e8))));

    assertThat(report.formatAdvice())
        .startsWith(
            "The latency knee is not reached at 2,000 requests/s for 'item' on new; between 1,000"
                + " and 2,000 requests/s for 'item' on old.");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void closedLoopInListOfRatesIsLeftOffTheCurve() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                "{server: [nio, netty], connections: 64, buffer: 1k, rate: [1000, 4000, none]}",
                (_, _, cell) ->
                    cell.get(Axis.RATE).isPresent()
                        ? simulateServer(cell, 3000)
                        : SyntheticRuns.createOkResult(cell, 3000, 1e4, 2e7)));

    assertThat(report.renderSummary(TextStyle.PLAIN)).contains("between 1,000 and 4,000");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void kneeOfOneRoundIsProvisional() {
    Report report =
        new Report(
            SyntheticRuns.of(
                PLAN_TEMPLATE.formatted("nio", 64, 1), (_, _, cell) -> simulateServer(cell, 3000)));

    assertThat(report.formatAdvice()).startsWith("So far the latency knee is between");
  }
}
