package dev.socketbench.report;

import static dev.socketbench.report.AutoRoundsTest.parsePlan;
import static dev.socketbench.report.AutoRoundsTest.simulateRun;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.RequestTraffic;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticMixes;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.fixture.SyntheticRuns.MeasurementGenerator;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Verdicts, headlines and gates for the requests of a mix, on seeded synthetic runs. */
class RequestVerdictsTest {
  private static final String PROGRAMS = "server: [old, new], ";
  private static final String WEIGHTED_MIX =
      "workload: http, buffer: 64k, client: nio, connections: 16, mix: [{name: item, request: GET"
          + " /item, weight: 19}, {name: order, request: POST /order, weight: 1}]";
  private static final String DEDICATED_MIX =
      "workload: http, buffer: 64k, client: nio, connections: 8, mix: [{name: item, request: GET"
          + " /item}, {name: quote, request: GET /quote, connections: 400}]";
  private static final String THREAD_MODELS = "server: [platform, virtual], " + DEDICATED_MIX;

  private final Random random = new Random(35);

  private double addNoise(double value, double deviation) {
    return value * Math.exp(deviation * random.nextGaussian());
  }

  /** Returns a request with 1% of noise in its throughput and its p50. */
  private RequestTraffic createRequest(double perSecond, double p50Millis, double p99Millis) {
    Histogram histogram = new Histogram(2);
    histogram.recordValueWithCount(Math.round(addNoise(1e6 * p50Millis, 0.01)), 98);
    histogram.recordValueWithCount(Math.round(1e6 * p99Millis), 2);
    RequestTraffic request = SyntheticMixes.createRequest(addNoise(perSecond, 0.01), 1);
    return new RequestTraffic(
        request.exchanges(),
        request.exchangesPerSecond(),
        HistogramCodec.encodeHistogram(histogram),
        request.bytes(),
        request.replyBytes(),
        request.replies());
  }

  /** The p99 of the rare request is ten times as noisy as that of the frequent one. */
  private Measurement createWeightedResult(Cell cell, double p50Factor, double p99Factor) {
    double perSecond = 10_000 / (0.95 + 0.05 * p50Factor);
    return SyntheticMixes.createOkResult(
        cell,
        addNoise(5e4, 0.01),
        createRequest(0.95 * perSecond, 1, addNoise(4, 0.02)),
        createRequest(0.05 * perSecond, p50Factor, addNoise(8 * p99Factor, 0.2)));
  }

  private MeasurementGenerator createOrderRegression(double p50Factor, double p99Factor) {
    return (_, contender, cell) ->
        contender == 0
            ? createWeightedResult(cell, 1, 1)
            : createWeightedResult(cell, p50Factor, p99Factor);
  }

  private Measurement createDedicatedResult(
      Cell cell, double itemsPerSecond, double quotesPerSecond, double busyCpus) {
    double itemMillis = 8e3 / itemsPerSecond;
    double quoteMillis = 400e3 / quotesPerSecond;
    return SyntheticMixes.createOkResult(
        cell,
        addNoise(1e9 * busyCpus / (itemsPerSecond + quotesPerSecond), 0.01),
        createRequest(itemsPerSecond, itemMillis, addNoise(2 * itemMillis, 0.01)),
        createRequest(quotesPerSecond, quoteMillis, addNoise(1.2 * quoteMillis, 0.01)));
  }

  private Report createThreadModelReport(double virtualQuotesPerSecond) {
    return new Report(
        SyntheticRuns.of(
            "{" + THREAD_MODELS + "}",
            (_, contender, cell) ->
                contender == 0
                    ? createDedicatedResult(cell, 77, 2000, 1)
                    : createDedicatedResult(cell, 7100, virtualQuotesPerSecond, 1.3)));
  }

  private static List<Analysis> simulateRuns(
      int runCount, String settings, MeasurementGenerator generator) {
    return IntStream.range(0, runCount)
        .mapToObj(_ -> simulateRun(parsePlan(settings), generator))
        .toList();
  }

  private static int countRounds(Analysis analysis) {
    return analysis.listCells().getFirst().getTrials().size();
  }

  private static Requirement evaluateGate(Results results) {
    return Requirement.ofSingleRun(Analysis.of(results), 0.1, 0.95);
  }

  @Test
  void headlineNamesRequestAndItsCost() throws IOException {
    Report report = createThreadModelReport(3900);

    assertThat(report.formatAdvice())
        .containsPattern(
            "^virtual serves 'item' 9\\d\\.\\d times as fast as platform while 'quote' is busy, and"
                + " uses (29|30|31)% more server CPU in total\\.")
        .containsPattern("For 'quote', virtual is 9\\d% faster than platform, with a p50");
    assertThat(report.renderSummary(TextStyle.PLAIN))
        .containsPattern("item +requests/s +7\\d\\.\\d +7,\\d+ +9\\d.* to .* faster")
        .containsPattern("quote +p50 +\\d+ ms +10\\d ms +0\\.5\\d .* lower");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void headlineReportsRequestsWithDifferentWinners() {
    assertThat(createThreadModelReport(1000).formatAdvice())
        .startsWith("No server is best throughout: virtual serves 'item' 9")
        .containsPattern(", but serves 'quote' (49|50|51)% slower than platform, and uses");
  }

  @Test
  void exportsHaveEachRequestAndNoVerdictOnTotal() throws IOException {
    Report report = createThreadModelReport(3900);
    JsonNode json = SyntheticRuns.renderJson(report);

    assertThat(json.at("/cells/0/requests/item/exchangesPerSecond").asDouble())
        .isBetween(75.0, 79.0);
    assertThat(json.at("/cells/0/requests/quote/latencyMicros/p50").asDouble())
        .isBetween(195e3, 205e3);
    assertThat(json.at("/requestComparisons/0/request").asString()).isEqualTo("item");
    assertThat(json.at("/requestComparisons/0/low").asDouble()).isBetween(85.0, 93.0);
    assertThat(json.at("/comparisons/0/verdict").asString()).isEqualTo("unproven");
    assertThat(json.at("/cpuComparisons/0/reason").asString()).contains("different proportions");
    assertThat(json.at("/answer").asString()).startsWith("virtual serves 'item'");
    assertThat(SyntheticRuns.renderCsv(report).subList(3, 6))
        .extracting(row -> row.get("requestName"), row -> row.get("verdict"))
        .containsExactly(tuple("", "unproven"), tuple("item", "faster"), tuple("quote", "faster"));
    assertThat(report.renderAs(ReportFormat.JMH)).contains("quote: p50 latency");
  }

  @Test
  void singleServerIsReportedByRequest() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                "{server: only, " + DEDICATED_MIX + "}",
                (_, _, cell) -> createDedicatedResult(cell, 77, 2000, 1)));

    assertThat(report.formatAdvice()).startsWith("'item' ran at 7").contains("'quote' ran at");
    assertThat(report.renderSummary(TextStyle.PLAIN)).containsPattern("only +quote +[12],\\d+ ");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void regressionInRareRequestFailsGateAndIsNamed() {
    // Throughput falls by 2.4%, and no percentile of the total moves.
    for (Analysis run :
        simulateRuns(
            10, PROGRAMS + WEIGHTED_MIX + ", require: 10%", createOrderRegression(1.5, 1))) {
      Requirement requirement = Requirement.of(run).orElseThrow();
      assertThat(requirement.describeResult())
          .isEqualTo("The requirement of 10% failed for the p50 latency of 'order'.");
      assertThat(countRounds(run)).isLessThanOrEqualTo(4);
      assertThat(MarkdownRenderer.renderDocument(requirement.toDocument(), Optional.empty()))
          .containsPattern("p50 latency of .*order.*failed")
          .containsPattern("p50 latency of .*item.*(met|unproven)");
    }
  }

  @Test
  void tailRegressionInRareRequestFailsGate() {
    for (Analysis run :
        simulateRuns(10, PROGRAMS + WEIGHTED_MIX + ", require: 10%", createOrderRegression(1, 4))) {
      assertThat(Requirement.of(run).orElseThrow().describeResult())
          .isEqualTo("The requirement of 10% failed for the p99 latency of 'order'.");
    }
  }

  @Test
  void sharedThroughputIsNotAttributedToOtherRequest() {
    Results results =
        SyntheticRuns.of("{" + PROGRAMS + WEIGHTED_MIX + "}", createOrderRegression(6, 1));

    assertThat(evaluateGate(results).describeResult())
        .endsWith("for the p50 latency of 'order' and the throughput of 'item + order'.");
    assertThat(new Report(results).formatAdvice()).startsWith("old answers 'order' with a p50");
  }

  @Test
  void identicalServersPassGateInFewRounds() {
    List<Analysis> runs =
        simulateRuns(100, PROGRAMS + WEIGHTED_MIX + ", require: 10%", createOrderRegression(1, 1));
    List<GateStatus> statuses =
        runs.stream().map(run -> Requirement.of(run).orElseThrow().getStatus()).toList();
    double meanRounds =
        runs.stream().mapToInt(RequestVerdictsTest::countRounds).average().orElseThrow();

    System.out.printf(
        "Identical servers: %s in %s rounds%n",
        statuses.stream().filter(GateStatus.MET::equals).count(), meanRounds);
    assertThat(statuses).doesNotContain(GateStatus.FAILED);
    assertThat(statuses).filteredOn(GateStatus.MET::equals).hasSizeGreaterThanOrEqualTo(90);
    assertThat(meanRounds).isLessThan(5.5);
  }

  @Test
  void gateFailsOnCpuOnlyIfNoChangeOfProportionsExplainsIt() {
    String plan = "{" + PROGRAMS + DEDICATED_MIX + "}";
    // An item costs 10 us and a quote 500 us, so twice the quotes raise the mean by 50%.
    Requirement moreQuotes =
        evaluateGate(
            SyntheticRuns.of(
                plan,
                (_, contender, cell) ->
                    createDedicatedResult(
                        cell, 10_000, 1000 + 1000 * contender, 0.6 + 0.5 * contender)));
    Requirement moreCpu =
        evaluateGate(
            SyntheticRuns.of(
                plan,
                (_, contender, cell) ->
                    createDedicatedResult(
                        cell, 10_000, 1000 + 200 * contender, 0.6 + 0.6 * contender)));

    assertThat(moreQuotes.getStatus()).isEqualTo(GateStatus.MET);
    assertThat(moreQuotes.describeResult()).contains("no regression is seen: server CPU");
    assertThat(moreCpu.describeResult()).contains("failed for the total server CPU per 'quote'");
  }

  @Test
  void compareNamesRegressedRequest() {
    String plan = "{server: app, " + WEIGHTED_MIX + "}";
    RunDifference difference =
        new RunDifference(
            SyntheticRuns.of(plan, (_, _, cell) -> createWeightedResult(cell, 1, 1)),
            SyntheticRuns.of(plan, (_, _, cell) -> createWeightedResult(cell, 1.5, 1)),
            0.95,
            OptionalDouble.of(0.1),
            false);

    assertThat(difference.getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(MarkdownRenderer.renderDocument(difference.toDocument(), Optional.empty()))
        .containsPattern("regression: 1\\.\\d+ times the p50 latency of .*order");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void differentRepliesToOneRequestInvalidateAllVerdicts(boolean differsInStatus)
      throws IOException {
    // The rare request changes the mean size of all replies by only 2.5%.
    Results results =
        SyntheticRuns.of(
            "{" + PROGRAMS + WEIGHTED_MIX + "}",
            (_, contender, cell) ->
                SyntheticMixes.createOkResult(
                    cell,
                    5e4,
                    createRequest(9500 * (1 + contender), 1, 4),
                    SyntheticMixes.createRequest(
                        500 * (1 + contender),
                        1e6,
                        differsInStatus ? 200 + contender : 200,
                        differsInStatus ? 100 : 100 - 50 * contender)));
    Report report = new Report(results);

    assertThat(report.formatAdvice())
        .startsWith("No winner can be named.")
        .contains(differsInStatus ? "'order' requests" : "the 'order' replies differ in size");
    assertThat(evaluateGate(results).getStatus()).isEqualTo(GateStatus.FAILED);
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void differentProportionsOfSameRepliesAreValid() {
    Results results =
        SyntheticRuns.of(
            "{" + THREAD_MODELS + "}",
            (_, contender, cell) ->
                SyntheticMixes.createOkResult(
                    cell,
                    5e4,
                    SyntheticMixes.createRequest(
                        addNoise(contender == 0 ? 77 : 7100, 0.01), 1e6, 200, 50),
                    SyntheticMixes.createRequest(addNoise(2000, 0.01), 2e8, 201, 5000)));

    assertThat(new Report(results).formatAdvice()).startsWith("virtual serves 'item'");
  }

  @Test
  void equalServersRarelyDifferInAnyRequest() {
    MeasurementGenerator generator =
        (_, _, cell) ->
            SyntheticMixes.createOkResult(
                cell,
                addNoise(5e4, 0.1),
                createRequest(addNoise(5000, 0.1), addNoise(1, 0.1), addNoise(4, 0.2)),
                createRequest(addNoise(2000, 0.1), addNoise(200, 0.1), addNoise(800, 0.2)));
    long winnerCount =
        simulateRuns(300, PROGRAMS + DEDICATED_MIX, generator).stream()
            .filter(run ->
                run
                    .getRequestComparisons()
                    .compareAllPairs(run.getPlannedGrids().getFirst())
                    .stream()
                    .anyMatch(Comparison::isDecisive))
            .count();

    System.out.printf("Runs of equal servers with a difference: %d of 300%n", winnerCount);
    assertThat(winnerCount).isLessThanOrEqualTo(15);
  }

  @Test
  void automaticRoundsContinueUntilEachRequestIsSettled() {
    Analysis run =
        simulateRun(
            parsePlan(PROGRAMS + WEIGHTED_MIX),
            (round, contender, cell) ->
                SyntheticMixes.createOkResult(
                    cell,
                    5e4,
                    SyntheticMixes.createRequest(9500, 1e6),
                    SyntheticMixes.createRequest(
                        500, contender == 0 ? 1e6 : round % 2 == 0 ? 1.6e6 : 1.2e6)));

    assertThat(countRounds(run)).isBetween(4, 7);
    assertThat(new Report(run.getResults()).formatAdvice()).startsWith("old answers 'order'");
  }

  @Test
  void unclearGapInOneRequestIsNotCalledLightLoad() {
    Results results =
        SyntheticRuns.of(
            "{" + PROGRAMS + WEIGHTED_MIX + "}",
            (round, contender, cell) ->
                SyntheticMixes.createOkResult(
                    cell,
                    1e3,
                    SyntheticMixes.createRequest(1900, 1e7),
                    SyntheticMixes.createRequest(
                        100, contender == 0 ? 2e7 : round % 2 == 0 ? 6e7 : 1.5e7)));

    assertThat(new Report(results).formatAdvice())
        .isEqualTo("No clear difference in any request yet.");
  }

  @Test
  void precisionAppliesToEachRequest() {
    Analysis run =
        simulateRun(
            parsePlan(THREAD_MODELS + ", precision: 5%"),
            (_, contender, cell) ->
                createDedicatedResult(cell, contender == 0 ? 77 : 7100, 2000, 1));

    assertThat(run.listImpreciseSweeps()).isEmpty();
  }
}
