package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.node.ObjectNode;

@Isolated("it changes the default locale")
class FormatsTest {
  private static final String INJECTION_PAYLOAD =
      "=1+1 </script><img src=x> [a](http://b) | *c* \u001b[2J";

  static Stream<Results> createEdgeCaseRuns() {
    return Stream.of(
        SyntheticRuns.of(
            "{rounds: 1}", (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e4)),
        SyntheticRuns.of(
            "{rounds: 2}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, 1e4 * (1 + round * contender))),
        SyntheticRuns.of(
            "{rounds: 3}", (round, contender, cell) -> SyntheticRuns.createDeadlockResult()),
        SyntheticRuns.of(
            "{versus: connections, connections: [1, 1]}",
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e4)),
        SyntheticRuns.of(
            "{workload: connect, exchanges: 0}",
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e4)),
        SyntheticRuns.of(
            "{rounds: 1, connections: [1,2,3,4,5,6,7,8,9,10,11,12,13,14], java: ["
                + "j".repeat(150)
                + ", k], nodelay: [on, off]}",
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e9)),
        new Results(
            SyntheticRuns.of(
                    "{rounds: 1}", (round, contender, cell) -> SyntheticRuns.createDeadlockResult())
                .run(),
            List.of(),
            Optional.empty()));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("createEdgeCaseRuns")
  void allFormatsAreValidForEdgeCases(Results results) throws IOException {
    SyntheticRuns.assertEveryFormatIsValid(new Report(results));
  }

  @Test
  void deadlockedTrialIsCountedSeparately() throws IOException {
    JsonNode cellJson =
        SyntheticRuns.renderJson(
                SyntheticRuns.of(
                    "{server: nio, connections: 1, buffer: 1m, rounds: 5}",
                    (round, contender, trialCell) ->
                        round == 3
                            ? SyntheticRuns.createDeadlockResult()
                            : SyntheticRuns.createOkResult(trialCell, 100)))
            .at("/cells/0");
    assertThat(cellJson.path("mibPerSecond").asDouble()).isEqualTo(100);
    assertThat(cellJson.path("status").asString()).isEqualTo("UP");
    assertThat(cellJson.at("/outcomes/deadlock").asInt()).isEqualTo(1);
    assertThat(cellJson.at("/latencyMicros/p50").isNull()).isTrue();
  }

  @Test
  void longJmhNamesAreShortenedAndStayDistinct() throws IOException {
    String path = "/" + "a".repeat(1000);
    Results results =
        SyntheticRuns.of(
            "{server: 'http://localhost', workload: http, connections: 1, buffer: 1k, rounds: 1, request: [%s1, %s2]}"
                .formatted(path, path),
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e4, 5e3, 1e6));
    JsonNode benchmarks =
        new ObjectMapper().readTree(new Report(results).renderAs(ReportFormat.JMH));

    assertThat(benchmarks.findValuesAsString("benchmark"))
        .hasSize(6)
        .doesNotHaveDuplicates()
        .allMatch(name -> name.length() <= 1024);
  }

  @Test
  void jmhExportHasRequiredFieldsAndTimeScores() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: [nio, nio, netty], connections: 8, buffer: 1k, rounds: 1}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, contender == 2 ? 2e4 : 1e4, 5e3, 1e6));
    JsonNode benchmarks =
        new ObjectMapper().readTree(new Report(results).renderAs(ReportFormat.JMH));

    assertThat(benchmarks.findValuesAsString("benchmark")).hasSize(9).doesNotHaveDuplicates();
    assertThat(benchmarks.findValuesAsString("scoreUnit")).containsOnly("us/op");
    assertThat(benchmarks.findValues("score"))
        .extracting(score -> Math.round(score.doubleValue()))
        .startsWith(100L, 5L)
        .containsSequence(50L, 5L);
    for (JsonNode benchmark : benchmarks) {
      assertThat(
              Stream.of(
                  "/forks",
                  "/threads",
                  "/measurementIterations",
                  "/primaryMetric/scoreError",
                  "/primaryMetric/scoreConfidence/0",
                  "/primaryMetric/scoreConfidence/1"))
          .allMatch(field -> benchmark.at(field).isNumber());
      assertThat(benchmark.path("secondaryMetrics").isObject()).isTrue();
    }
  }

  @Test
  void userTextIsEscaped() throws IOException {
    Plan plan = Plan.of(new SettingValues().parseOption(Options.LABEL, List.of(INJECTION_PAYLOAD)));
    Report report =
        new Report(
            SyntheticRuns.of(
                plan,
                (round, contender, cell) ->
                    Measurement.ofOutcome(Outcome.ERROR, INJECTION_PAYLOAD)));
    assertThat(report.renderAs(ReportFormat.HTML))
        .doesNotContain("<img src=x>")
        .contains("&lt;/script&gt;&lt;img");
    assertThat(report.renderAs(ReportFormat.MD))
        .contains("\\</script\\>\\<img src=x\\> \\[a\\](http\\://b) \\| \\*c\\*")
        .doesNotContain("<img src=x>");
    assertThat(report.renderAs(ReportFormat.TEXT)).doesNotContain("\u001b");
    assertThat(SyntheticRuns.renderCsv(report).get(0))
        .containsEntry("label", "'" + INJECTION_PAYLOAD.replace('\u001b', ' '))
        .containsEntry("message", "'" + INJECTION_PAYLOAD.replace('\u001b', ' '));
  }

  @ParameterizedTest
  @ValueSource(strings = {"de-DE", "ar-EG", "tr-TR"})
  void machineFormatsAreTheSameInEveryLocale(String languageTag) throws IOException {
    Results results =
        SyntheticRuns.of(
            "{rounds: 3}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, 12_345.6 + 99 * round * contender));
    String expectedOutput =
        new Report(results).renderAs(ReportFormat.CSV)
            + new Report(results).renderAs(ReportFormat.JSON);
    Locale originalLocale = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag(languageTag));
    try {
      assertThat(
              new Report(results).renderAs(ReportFormat.CSV)
                  + new Report(results).renderAs(ReportFormat.JSON))
          .isEqualTo(expectedOutput);
    } finally {
      Locale.setDefault(originalLocale);
    }
  }

  @Test
  void everyJsonFieldOfCellHasCsvColumn() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                "{rounds: 1}", (_, _, cell) -> SyntheticRuns.createOkResult(cell, 1e4)));
    Map<String, String> row = SyntheticRuns.renderCsv(report).getFirst();
    SyntheticRuns.renderJson(report)
        .path("cells")
        .path(0)
        .forEachEntry((name, value) -> {
          if (value.isObject()) {
            String prefix = name.equals("cell") ? "" : name + ".";
            value.propertyNames().forEach(field -> assertThat(row).containsKey(prefix + field));
          } else {
            assertThat(row).containsKey(name);
          }
        });
  }

  @Test
  void readsFormatVersionOneCompletely() throws IOException {
    Results results = Results.read(Path.of("src/test/resources/format-1"));
    SyntheticRuns.assertEveryFormatIsValid(new Report(results));
    assertThat(results.trials()).hasSize(12);
    assertThat(results.run().environments())
        .extracting(Environment::side)
        .containsExactly("server", "client");
    assertThat(
            PlanFile.readPlan(Path.of("src/test/resources/format-1/plan.yaml"))
                .withDefault(Options.SLICE, SliceLength.OFF)
                .getValues()
                .toArguments())
        .isEqualTo(results.run().plan().getValues().toArguments());
    JsonNode cells = SyntheticRuns.renderJson(results).path("cells");
    JsonNode expectedCells =
        new ObjectMapper().readTree(new File("src/test/resources/format-1/expected-cells.json"));
    // Ignores axes and metrics that were added after format 1.
    List<String> axisNames =
        expectedCells.at("/0/cell").propertyStream().map(Map.Entry::getKey).toList();
    cells.forEach(cell -> ((ObjectNode) cell.get("cell")).retain(axisNames));
    List<String> fieldNames = expectedCells.get(0).propertyStream().map(Map.Entry::getKey).toList();
    cells.forEach(cell -> ((ObjectNode) cell).retain(fieldNames));
    assertThat(cells).isEqualTo(expectedCells);
    assertThat(new Report(results).renderAs(ReportFormat.TEXT))
        .contains("Kernel receive queue", "waiting to write a reply");
  }
}
