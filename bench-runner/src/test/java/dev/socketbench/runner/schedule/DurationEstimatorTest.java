package dev.socketbench.runner.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.runner.schedule.DurationEstimator.RoundEstimate;
import java.util.List;
import org.junit.jupiter.api.Test;

class DurationEstimatorTest {
  private static List<RoundEstimate> estimateRounds(String options) {
    Plan plan =
        PlanFile.parse(
            "{rounds: 2, connections: 1, buffer: 1k, duration: 10s, " + options + "}", "plan");
    return DurationEstimator.estimateRounds(
        RoundScheduler.listRemainingBatches(plan, 1, List.of()), plan.getValues(), _ -> true);
  }

  @Test
  void estimatesEachRoundOfModels() {
    assertThat(estimateRounds("server: [blocking, nio], warmup: 30s"))
        .hasSize(2)
        .allSatisfy(round -> {
          assertThat(round.setupSeconds()).hasValue(60);
          assertThat(round.sessionSeconds()).isBetween(20.0, 30.0);
        });
  }

  @Test
  void programSetupIsUnknown() {
    assertThat(estimateRounds("server: [nio, a], program: ['a=./start.sh {port}']"))
        .hasSize(2)
        .allMatch(round -> round.setupSeconds().isEmpty());
  }
}
