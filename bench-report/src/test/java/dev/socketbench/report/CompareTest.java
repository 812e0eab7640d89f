package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.report.compare.GateResult;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.NumberDifference;
import dev.socketbench.report.compare.NumberFile;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class CompareTest {
  private static final double[] MINISTAT_SAMPLE_A = {50, 200, 150, 400, 750, 400, 150};
  private static final double[] MINISTAT_SAMPLE_B = {150, 400, 720, 500, 930};
  private static final String PLAN_YAML = "{server: nio, connections: 1, buffer: [8k, 64k]}";
  private static final OptionalDouble TEN_PERCENT_TOLERANCE = OptionalDouble.of(0.1);

  @TempDir Path tempDirectory;

  @Test
  void reproducesMinistatExample() {
    assertThat(
            toJsonTree(
                    new NumberDifference(
                        MINISTAT_SAMPLE_A, MINISTAT_SAMPLE_B, 0.95, OptionalDouble.empty(), false))
                .path("proven")
                .asBoolean())
        .isFalse();
    JsonNode json =
        toJsonTree(
            new NumberDifference(
                MINISTAT_SAMPLE_A, MINISTAT_SAMPLE_B, 0.8, OptionalDouble.empty(), false));
    assertThat(json.path("proven").asBoolean()).isTrue();
    assertThat(json.path("difference").asDouble()).isCloseTo(240, within(1e-9));
    assertThat(json.path("halfWidth").asDouble()).isCloseTo(212.2, within(0.05));
    assertThat(json.path("pooledStandardDeviation").asDouble()).isCloseTo(264.159, within(0.001));
  }

  private static JsonNode toJsonTree(GateResult difference) {
    return Json.MAPPER.valueToTree(difference.toJson());
  }

  @Test
  void doubledValuesFailOnlyWhenLowerIsBetter() {
    double[] baselineValues = {10, 10.1, 9.9, 10};
    double[] candidateValues = {20, 20.1, 19.9, 20};
    NumberDifference timeDifference =
        new NumberDifference(baselineValues, candidateValues, 0.95, TEN_PERCENT_TOLERANCE, true);
    NumberDifference rateDifference =
        new NumberDifference(baselineValues, candidateValues, 0.95, TEN_PERCENT_TOLERANCE, false);

    assertThat(timeDifference.evaluateRequirement(0.1).getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(timeDifference.getStatus()).isEqualTo(GateStatus.FAILED);
    assertThat(rateDifference.evaluateRequirement(0.1).getStatus()).isEqualTo(GateStatus.MET);
    assertThat(rateDifference.toDocument().conclusion().toText())
        .contains("B is higher than A", "--lower-is-better");
  }

  private static final String TWO_SWEEP_PLAN_YAML =
      "{server: nio, connections: 8, buffer: 1k, sweeps: [{name: plain}, {name: bound, slo:"
          + " p99=10ms}]}";

  /** The same cell is in both sweeps: once as MiB/s, and once as a capacity. */
  private static Results createTwoSweepRun(double capacityFactor) {
    Results plainRun =
        SyntheticRuns.of(
            TWO_SWEEP_PLAN_YAML,
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 9e4 + round));
    return new Results(
        plainRun.run(),
        plainRun.trials().stream()
            .map(trial ->
                trial.sweep().equals("plain")
                    ? trial
                    : trial.withResult(
                        SyntheticRuns.createCapacityResult(
                            trial.cell(), Math.round(capacityFactor * (1e4 + trial.round())), 0)))
            .toList(),
        Optional.empty());
  }

  @Test
  void sweepsAndUnitsAreNeverMixed() {
    JsonNode comparisons =
        toJsonTree(
                new RunDifference(
                    createTwoSweepRun(1),
                    createTwoSweepRun(0.6),
                    0.95,
                    TEN_PERCENT_TOLERANCE,
                    false))
            .path("comparisons");

    assertThat(comparisons.findValuesAsString("unit")).containsExactly("MiB/s", "requests/s");
    assertThat(comparisons.findValuesAsString("statusB")).containsOnly("ok");
    assertThat(comparisons.at("/0/ratio").asDouble()).isCloseTo(1, within(1e-3));
    assertThat(comparisons.at("/1/ratio").asDouble()).isCloseTo(0.6, within(1e-3));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ", slo: p99=50ms"})
  void capacityComparisonRequiresSameSlo(String sloOption) {
    String planPrefix = "{server: nio, connections: 8, buffer: 1k";
    SyntheticRuns.MeasurementGenerator capacityGenerator =
        (round, contender, cell) -> SyntheticRuns.createCapacityResult(cell, 5000, 0);
    Results baselineRun =
        SyntheticRuns.of(
            planPrefix + sloOption + "}",
            sloOption.isEmpty()
                ? (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e3)
                : capacityGenerator);
    Results candidateRun = SyntheticRuns.of(planPrefix + ", slo: p99=10ms}", capacityGenerator);

    assertThatThrownBy(
            () -> new RunDifference(baselineRun, candidateRun, 0.95, TEN_PERCENT_TOLERANCE, false))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("not comparable", "B measured capacity under --slo p99=10ms");
    assertThat(Requirement.ofTwoRuns(baselineRun, candidateRun, 0.1, 0.95, false).getStatus())
        .isEqualTo(GateStatus.UNPROVEN);
  }

  @Test
  void numberFileAcceptsCommentsBlankLinesCrlfAndBom() throws IOException {
    assertThat(
            NumberFile.readNumbers(
                Files.writeString(
                    tempDirectory.resolve("a"), "\ufeff# ms\r\n1.5\r\n\r\n -2e3 # odd\r\n.5")))
        .containsExactly(1.5, -2000, 0.5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"NaN", "1,5", "5d", "0x10", "1 2", "1e999"})
  void invalidNumberIsReportedWithLineNumber(String text) throws IOException {
    Path file = Files.writeString(tempDirectory.resolve("a"), "1\n\n" + text + "\n2\n");
    assertThatThrownBy(() -> NumberFile.readNumbers(file))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("a:3: '" + text + "'");
  }

  private static boolean hasRegression(SyntheticRuns.MeasurementGenerator candidateGenerator) {
    Results baselineRun =
        SyntheticRuns.of(
            PLAN_YAML,
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1000 + round));
    return new RunDifference(
                baselineRun,
                SyntheticRuns.of(PLAN_YAML, candidateGenerator),
                0.95,
                TEN_PERCENT_TOLERANCE,
                false)
            .getStatus()
        == GateStatus.FAILED;
  }

  @Test
  void regressionMustBeSignificantAndExceedTolerance() {
    assertThat(
            hasRegression(
                (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 800 + round)))
        .isTrue();
    assertThat(
            hasRegression(
                (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 930 + round)))
        .isFalse();
    assertThat(
            hasRegression((round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, round % 2 == 0 ? 500 : 1400)))
        .isFalse();
  }

  @Test
  void newDeadlockIsRegression() {
    assertThat(
            hasRegression((round, contender, cell) ->
                round == 1 && cell.getBufferBytes() > 8192
                    ? SyntheticRuns.createDeadlockResult()
                    : SyntheticRuns.createOkResult(cell, 2000)))
        .isTrue();
  }

  @Test
  void reportsEnvironmentDifferences() {
    SyntheticRuns.MeasurementGenerator constantGenerator =
        (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1000);
    GateResult difference =
        new RunDifference(
            SyntheticRuns.of(PLAN_YAML, constantGenerator),
            SyntheticRuns.of("{server: nio, jvm-option: -Xint}", constantGenerator),
            0.95,
            TEN_PERCENT_TOLERANCE,
            false);
    assertThat(TextRenderer.renderDocument(difference.toDocument()))
        .contains("JVM options: none in A, -Xint in B", "4 only in B");
  }
}
