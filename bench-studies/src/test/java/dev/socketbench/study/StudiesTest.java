package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.study.evidence.PublishedDataReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class StudiesTest {
  private static final SettingValues ONE_CORE_OPTIONS =
      new SettingValues().parseOption(CORES, List.of("1"));

  /**
   * Returns a model in which blocking has {@code speedupFactor} times the throughput of other
   * servers, and deadlocks at 128 KiB and above.
   */
  private static SyntheticRuns.MeasurementGenerator createBlockingSpeedupGenerator(
      double speedupFactor, double noise) {
    return (round, contender, cell) -> {
      boolean isBlocking = cell.get(SERVER).equals("blocking");
      return isBlocking && cell.getBufferBytes() >= 131_072
          ? SyntheticRuns.createDeadlockResult()
          : SyntheticRuns.createOkResult(
              cell,
              1e4 * (isBlocking ? speedupFactor * Math.exp(round % 2 == 0 ? noise : -noise) : 1));
    };
  }

  @ParameterizedTest
  @CsvSource({
    "1.3, 0.01, holds, fails",
    "0.8, 0.01, fails, holds",
    "1.0, 0.01, fails, holds",
    "1.05, 0.02, inconclusive, inconclusive",
    "1.1, 0.4, inconclusive, inconclusive"
  })
  void paperVerdictsDependOnSpeedupAndNoise(
      double speedupFactor,
      double noise,
      String expectedFewThreadsVerdict,
      String expected64ThreadsVerdict)
      throws IOException {
    assertThat(
            SyntheticStudies.getVerdicts(
                SyntheticStudies.createReport(
                    "paper",
                    ONE_CORE_OPTIONS,
                    createBlockingSpeedupGenerator(speedupFactor, noise))))
        .containsEntry("blocking-faster-at-few-threads", expectedFewThreadsVerdict)
        .containsEntry("gap-closes-by-64-threads", expected64ThreadsVerdict)
        .containsEntry("blocking-deadlocks", "holds")
        .containsEntry("nio-unpredictable-above-8704", "fails")
        .containsEntry("more-cores-help", "untestable");
  }

  @Test
  void singleRoundIsInconclusiveAndMissingCellsAreUntestable() throws IOException {
    SettingValues options =
        new SettingValues()
            .parseOption(Options.ROUNDS, List.of("1"))
            .parseOption(CONNECTIONS, List.of("1,4"));
    assertThat(
            SyntheticStudies.getVerdicts(
                SyntheticStudies.createReport(
                    "paper", options, createBlockingSpeedupGenerator(2, 0))))
        .containsEntry("blocking-faster-at-few-threads", "inconclusive")
        .containsEntry("gap-closes-by-64-threads", "untestable");
  }

  @Test
  void timingTablesShowPublishedAndScaledMeasuredTimes() throws IOException {
    // At 10,000 exchanges of 8 KiB per second, 100 MiB takes 1,280 ms.
    assertThat(
            SyntheticStudies.createReport(
                    "paper", ONE_CORE_OPTIONS, createBlockingSpeedupGenerator(1, 0))
                .renderAs(ReportFormat.MD))
        .contains(
            "| 8192 | ours | 1280 (1280) | 1280 (5120) |",
            "| 24576 | ours | \\~427 (427) |",
            "| 8192 | Table I | 5346 (5346) | 2999 (11996) |",
            "Table VI:");
  }

  @Test
  void agreementReportsFittedCellsSeparately() throws IOException {
    Map<List<Long>, Double> publishedMillisByCell =
        PublishedDataReader.readRows("paper-tables.csv").stream()
            .filter(row -> row.path("table").asString().equals("III"))
            .collect(
                toMap(
                    row -> List.of(row.path("buffer_bytes").asLong(), row.path("threads").asLong()),
                    row -> row.path("per_thread_ms").asDouble(0)));
    JsonNode json =
        SyntheticRuns.renderJson(
            SyntheticStudies.createReport(
                "paper",
                ONE_CORE_OPTIONS,
                (round, contender, cell) -> {
                  double publishedMillis =
                      publishedMillisByCell.getOrDefault(
                          List.of(cell.get(BUFFER), cell.get(CONNECTIONS)), 1000.0);
                  double measuredMillis =
                      publishedMillis * (cell.getConnectionCount() == 1 ? 1.3 : 0.9);
                  return cell.getBufferBytes() > 65_536
                      ? SyntheticRuns.createDeadlockResult()
                      : SyntheticRuns.createOkResult(
                          cell, (100 << 20) * 1000.0 / measuredMillis / cell.getBufferBytes());
                }));

    assertThat(json.path("agreement").toString())
        .contains(
            "\"cells\":48,\"sameOutcome\":42,\"medianErrorPercent\":10.0",
            "\"fittedMedianErrorPercent\":30.0,\"otherMedianErrorPercent\":10.0");
    assertThat(json.path("agreements").findValuesAsString("table"))
        .containsExactly("I", "III", "II", "IV");
  }

  @Test
  void failedClaimReportsCauseOnlyWithEvidence() throws IOException {
    Report reportWithoutWarnings =
        SyntheticStudies.createReport(
            "paper", ONE_CORE_OPTIONS, createBlockingSpeedupGenerator(1, 0));
    Report reportWithDelays =
        SyntheticStudies.createReport(
            "paper",
            ONE_CORE_OPTIONS,
            (round, contender, cell) ->
                cell.getBufferBytes() == 32_768
                    ? SyntheticRuns.createOkResult(cell, 25)
                        .withWarnings(List.of(Warning.of(WarningType.CRAWL, Map.of())))
                    : SyntheticRuns.createOkResult(cell, 1e4));

    assertThat(SyntheticRuns.renderJson(reportWithoutWarnings).at("/findings/0/text").asString())
        .endsWith("The trials show no cause.");
    assertThat(getBufferScalingFindingText(reportWithDelays))
        .containsPattern(
            "Cause: (\\d+) of \\1 trials at 32,768 bytes spent most of their time waiting");
  }

  private static String getBufferScalingFindingText(Report report) throws IOException {
    return SyntheticRuns.renderJson(report)
        .path("findings")
        .valueStream()
        .filter(
            finding -> finding.path("id").asString().equals("larger-buffers-help-up-to-a-point"))
        .findFirst()
        .orElseThrow()
        .path("text")
        .asString();
  }

  @ParameterizedTest
  @CsvSource({
    "crawl, waited on TCP's timers",
    "busy-machine, other processes kept the machine busy"
  })
  void failureCauseIsDerivedFromWarning(String warningCode, String expectedCause)
      throws IOException {
    Warning warning =
        Warning.of(
            WarningType.of(warningCode),
            Map.of("tcpTimers", 9.0, "slowExchanges", 9.0, "fullWindows", 1.0));
    Report report =
        SyntheticStudies.createReport(
            "paper",
            ONE_CORE_OPTIONS,
            (round, contender, cell) ->
                cell.getBufferBytes() == 32_768
                    ? SyntheticRuns.createOkResult(cell, 25).withWarnings(List.of(warning))
                    : SyntheticRuns.createOkResult(cell, 1e4));

    assertThat(getBufferScalingFindingText(report)).contains(expectedCause);
  }

  @ParameterizedTest
  @CsvSource({"0.1, wait on round trips", "0.9, the CPU time per byte"})
  void cpuTimeIsCauseOnlyAtHighUtilization(double cpuUtilization, String expectedCause)
      throws IOException {
    Report report =
        SyntheticStudies.createReport(
            "paper",
            ONE_CORE_OPTIONS,
            (round, contender, cell) -> {
              double exchangesPerSecond = 1e5 / Math.sqrt((double) cell.getBufferBytes()) + round;
              return SyntheticRuns.withClientUsageFromServer(
                  SyntheticRuns.createOkResult(
                      cell,
                      exchangesPerSecond,
                      cpuUtilization / 2 * 1e9 / exchangesPerSecond,
                      1e5));
            });

    assertThat(getBufferScalingFindingText(report)).containsPattern("Cause: [^:]*" + expectedCause);
  }

  @Test
  void serviceStudyReportsCapacityAndDifferencePerLayer() throws IOException {
    Plan plan =
        PlanFile.parse(Study.findByName("service").orElseThrow().readPlanYaml(false), "service")
            .withOverrides(new SettingValues().parseOption(SERVER, List.of("blocking,nio")));
    Results results =
        SyntheticRuns.of(
            plan,
            "service",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                    cell, 1000 + contender * (cell.usesTls() ? 0 : 1000) + round));
    List<Trial> trials =
        results.trials().stream()
            .map(trial ->
                trial.sweep().equals("capacity")
                    ? trial.withResult(
                        SyntheticRuns.createCapacityResult(
                            trial.cell(), 1000 + 500L * trial.contender(), 1))
                    : trial)
            .toList();

    assertThat(
            SyntheticRuns.renderJson(
                    Study.createReport(new Results(results.run(), trials, Optional.empty())))
                .path("recommendation")
                .asString())
        .contains(
            "from 1,000 (blocking) to 1,500 (nio)",
            "nio has 50% more capacity than blocking",
            "With no TLS, work or waiting, nio is 2.0 times as fast as blocking",
            "With TLS, no server clearly differs from blocking",
            "With TLS, 30us of CPU work and a 1ms wait");
  }

  static Stream<String> listStudyNames() {
    return Study.ALL_STUDIES.stream().map(Study::getName);
  }

  @ParameterizedTest
  @MethodSource("listStudyNames")
  void noClaimHoldsWithoutTrials(String studyName) throws IOException {
    Report skippedReport =
        SyntheticStudies.createReport(
            studyName,
            ONE_CORE_OPTIONS,
            (round, contender, cell) -> Measurement.ofOutcome(Outcome.SKIPPED, "no"));
    SyntheticRuns.assertEveryFormatIsValid(skippedReport);
    assertThat(SyntheticStudies.getVerdicts(skippedReport).values()).allMatch("untestable"::equals);
    Report errorReport =
        SyntheticStudies.createReport(
            studyName,
            ONE_CORE_OPTIONS,
            (round, contender, cell) -> Measurement.ofOutcome(Outcome.ERROR, "no"));
    SyntheticRuns.assertEveryFormatIsValid(errorReport);
    assertThat(SyntheticStudies.getVerdicts(errorReport).values()).doesNotContain("holds");
    SyntheticRuns.assertEveryFormatIsValid(
        SyntheticStudies.createReport(
            studyName, ONE_CORE_OPTIONS, createBlockingSpeedupGenerator(1.2, 0.1)));
  }

  @Test
  void unfittedRoundIsReportedAndMakesFitInconclusive() throws IOException {
    Report report =
        SyntheticStudies.createReport(
            "latency",
            new SettingValues(),
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                    cell,
                    round == 1
                        ? 1e4 + cell.getBufferBytes()
                        : 1e9 / (50_000 + round + cell.getExchangeBytes())));

    assertThat(SyntheticStudies.getVerdicts(report)).containsEntry("the-line-fits", "inconclusive");
    assertThat(report.renderAs(ReportFormat.MD)).contains("leaves out 1 of 12 rounds");
  }

  static Stream<Path> listStoredRuns() throws IOException {
    try (Stream<Path> results = Files.list(Path.of("../results"));
        Stream<Path> examples = Files.list(Path.of("../examples"))) {
      return Stream.concat(results, examples.map(example -> example.resolve("result")))
          .filter(directory -> Files.exists(directory.resolve("run.json")))
          .toList()
          .stream();
    }
  }

  @ParameterizedTest
  @MethodSource("listStoredRuns")
  void storedReportMatchesRegeneratedReport(Path directory) throws IOException {
    assertThat(Study.createReport(Results.read(directory)).renderAs(ReportFormat.MD))
        .isEqualToNormalizingNewlines(Files.readString(directory.resolve("report.md")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"quick", "paper-full"})
  void storedChartMatchesRegeneratedChart(String resultName, @TempDir Path outputDirectory)
      throws IOException {
    Path directory = Path.of("../results", resultName);
    Study.createReport(Results.read(directory)).writeCharts(outputDirectory);
    assertThat(directory.toFile().list((_, fileName) -> fileName.endsWith(".svg")))
        .singleElement()
        .satisfies(fileName ->
            assertThat(directory.resolve(fileName))
                .hasSameTextualContentAs(outputDirectory.resolve(fileName), UTF_8));
  }
}
