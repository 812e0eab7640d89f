package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CapacityTest {
  private static final String PLAN_YAML =
      "{server: [blocking, nio], connections: 8, buffer: 64, slo: p99=10ms}";

  @Test
  void verdictsAndRecommendationUseCapacity() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) ->
                    SyntheticRuns.createCapacityResult(
                        cell, 1000L * (1 + contender) + round, contender)));
    JsonNode json = SyntheticRuns.renderJson(report);

    assertThat(json.at("/cells/1/capacityPerSecond").asDouble()).isCloseTo(2003.5, within(0.1));
    assertThat(json.path("cells").findValuesAsString("limitedBy"))
        .containsExactly("the bound", "server CPU");
    assertThat(json.path("recommendation").asString())
        .contains("Use nio.", "2.0 times the capacity of blocking")
        .doesNotContain("CPU");
    assertThat(json.path("latencyComparisons")).isEmpty();
    assertThat(json.path("cpuComparisons").findValuesAsString("verdict")).containsOnly("unproven");
    assertThat(report.renderAs(ReportFormat.MD))
        .contains(
            "Capacity in requests/s with p99 within 10ms", "| nio | 2,000 (1,950 to 2,060) |");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void contenderMissingSloHasNoCapacityOrRatio() throws IOException {
    Report report =
        new Report(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) ->
                    SyntheticRuns.createCapacityResult(cell, 1000L * contender, 0)));
    JsonNode json = SyntheticRuns.renderJson(report);

    assertThat(json.at("/cells/0/capacityPerSecond").isNull()).isTrue();
    assertThat(json.path("comparisons")).isEmpty();
    assertThat(json.path("answer").asString())
        .contains(
            "1,000 requests/s, with server nio", "No request rate met --slo with server blocking");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void contenderMeetingSloIntermittentlyIsNotRecommended() throws IOException {
    JsonNode json =
        SyntheticRuns.renderJson(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) ->
                    SyntheticRuns.createCapacityResult(
                        cell, contender == 0 ? 1000 : round == 1 ? 0 : 2000 + round, 0)));

    assertThat(json.at("/cells/1/status").asString()).isEqualTo("UP");
    assertThat(json.path("recommendation").asString())
        .startsWith("Use blocking.")
        .contains("nio ran unpredictably");
  }

  @Test
  void constantCapacityHasNonZeroIntervalWidth() throws IOException {
    JsonNode json =
        SyntheticRuns.renderJson(
            SyntheticRuns.of(
                PLAN_YAML,
                (round, contender, cell) -> SyntheticRuns.createCapacityResult(cell, 4000, 0)));

    assertThat(json.at("/cells/0/capacityPerSecondLow").asDouble()).isBetween(3850.0, 3920.0);
    assertThat(json.at("/cells/0/capacityPerSecondHigh").asDouble()).isBetween(4080.0, 4150.0);
    assertThat(json.at("/comparisons/0/low").asDouble()).isLessThan(0.98);
  }
}
