package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Slices;
import dev.socketbench.experiment.trial.WarmUpTraffic;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests that metrics biased by the measurement method are marked, and limit the verdict. */
class MeasurementCaveatsTest {
  private static final String PLAN_YAML =
      "{server: [blocking, nio], connections: 64, buffer: 8k, require: 10%, rounds: 6}";

  private static Report createStarvationReport(int unfairContenderIndex, double p99Ratio) {
    Warning unfairWarning =
        Warning.of(WarningType.UNFAIR, Map.of("connections", 60.0, "cutAtNanos", 2e7));
    return new Report(
        SyntheticRuns.of(
            PLAN_YAML,
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(
                        cell, 1e4 + round, 1e4, contender == 0 ? 2e7 : 2e7 * p99Ratio)
                    .withWarnings(
                        contender == unfairContenderIndex ? List.of(unfairWarning) : List.of())));
  }

  @ParameterizedTest
  @CsvSource({
    "-1, 0.5, MET, lower",
    "1, 0.5, UNPROVEN, unproven",
    "1, 1, UNPROVEN, unproven",
    "1, 1.07, UNPROVEN, higher",
    "1, 2, FAILED, higher",
    "0, 0.5, MET, lower",
    "0, 2, UNPROVEN, unproven"
  })
  void latencyLowerBoundSupportsOnlyWorseVerdict(
      int unfairContenderIndex, double p99Ratio, GateStatus expectedStatus, String expectedVerdict)
      throws IOException {
    Report report = createStarvationReport(unfairContenderIndex, p99Ratio);
    assertThat(report.findRequirement().orElseThrow().getStatus()).isEqualTo(expectedStatus);
    assertThat(
            SyntheticRuns.renderJson(report)
                .path("latencyComparisons")
                .findValuesAsString("verdict"))
        .containsExactly(expectedVerdict, expectedVerdict);
  }

  @Test
  void latencyLowerBoundIsMarked() throws IOException {
    Report report = createStarvationReport(1, 1);
    assertThat(report.renderAs(ReportFormat.TEXT)).contains(">=20.1 ms", "unfair:", "lower bound");
    assertThat(
            SyntheticRuns.renderJson(report)
                .path("cells")
                .findValuesAsString("latencyIsLowerBound"))
        .containsExactly("false", "true");
  }

  private static String renderReport(IntFunction<Measurement.Sessions> sessionsByRound)
      throws IOException {
    return new Report(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) -> {
                  Measurement measurement = SyntheticRuns.createOkResult(cell, 1e4 + round);
                  return new Measurement(
                      measurement.ending(),
                      measurement.traffic(),
                      measurement.connections(),
                      null,
                      null,
                      sessionsByRound.apply(round),
                      List.of(),
                      null);
                }))
        .renderAs(ReportFormat.MD);
  }

  @Test
  void reportsMixedSlicedAndUnslicedTrials() throws IOException {
    Slices slices = new Slices(new long[2], new long[2], new long[2]);
    assertThat(
            renderReport(round -> new Measurement.Sessions(round == 2 ? null : slices, null, null)))
        .contains("Sliced and unsliced trials are pooled");
    assertThat(
            renderReport(
                round -> new Measurement.Sessions(slices, new WarmUpTraffic(0, false, 1, 0), null)))
        .doesNotContain("Caveats");
  }
}
