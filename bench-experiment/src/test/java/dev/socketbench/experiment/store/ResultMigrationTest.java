package dev.socketbench.experiment.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.TemplateChecker;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.experiment.value.Content;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class ResultMigrationTest {
  private static ObjectNode migrateTrial(String json, String clientModelId) {
    ObjectNode trialNode = (ObjectNode) Json.MAPPER.readTree(json);
    ResultMigration.migrateTrial(trialNode, Cell.DEFAULT.with(Axis.CLIENT, clientModelId), false);
    return trialNode;
  }

  @ParameterizedTest
  @CsvSource({
    "virtual, {}, true",
    "netty, {}, false",
    "blocking-free, {}, absent",
    "netty, {\"clientBlocks\": true}, true"
  })
  void absentBlockingFlagFollowsFromBuiltInModel(
      String clientModelId, String json, String expectedValue) {
    assertThat(migrateTrial(json, clientModelId).path("clientBlocks").asString("absent"))
        .isEqualTo(expectedValue);
  }

  @Test
  void droppedConnectionsBecomeDroppedRequests() {
    String json =
        """
        {"warnings": [{"code": "dropped-requests", "figures": {"connections": 3}},
                      {"code": "starved", "figures": {"connections": 4}}]}
        """;
    assertThat(migrateTrial(json, "nio").findValuesAsString("requests")).containsExactly("3");
  }

  @ParameterizedTest
  @CsvSource({"'slice: auto', 6", "'rounds: auto', auto"})
  void planWithoutRoundsHadSix(String yaml, String expectedValue) {
    assertThat(migratePlan(yaml).getValues().get(Options.ROUNDS))
        .isEqualTo(Options.ROUNDS.parse(expectedValue));
  }

  @ParameterizedTest
  @CsvSource({"'rounds: 1', off", "'slice: auto', auto"})
  void planWithoutSliceWasNotSliced(String yaml, String expectedValue) {
    assertThat(migratePlan(yaml).getValues().get(Options.SLICE))
        .isEqualTo(Options.SLICE.parse(expectedValue));
  }

  private static Plan migratePlan(String yaml) {
    Plan plan = PlanFile.parse(yaml, "plan");
    RunInfo runInfo = new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of());
    return ResultMigration.migrateRun(runInfo).plan();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "body: 'Hi {{name}}'",
        "body: '@file'",
        "header: 'Accept: {{uuid}}'",
        "request: '/{{id}}'"
      })
  void runWithoutPhaseTimesHadNoPlaceholders(String yaml) {
    Plan plan = PlanFile.parse(yaml, "plan");
    RunInfo runInfo =
        new RunInfo(
            "1.1.0", "now", null, "", 1, plan, List.of(), List.of(), List.of(), null, List.of());
    Plan migratedPlan = ResultMigration.migrateRun(runInfo).plan();

    new TemplateChecker(_ -> "", _ -> new Content("{{name}}", false).readBytes())
        .checkPlan(migratedPlan);
    assertThat(migratedPlan.getValues().get(Options.PLACEHOLDERS)).isFalse();
    assertThat(migratePlan(yaml).getValues().get(Options.PLACEHOLDERS)).isTrue();
  }
}
