package dev.socketbench.runner.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoundSchedulerTest {
  private static final Plan PLAN =
      PlanFile.parse("{server: [nio, netty], connections: [1, 2, 3, 4], rounds: 3}", "plan");

  private static List<Trial> createTrials(List<Batch> batches) {
    return batches.stream()
        .flatMap(batch ->
            batch.cases().stream()
                .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
                .map(cell ->
                    new Trial(
                        batch.round(),
                        "",
                        0,
                        cell,
                        false,
                        Measurement.ofOutcome(Outcome.SKIPPED, ""))))
        .toList();
  }

  private static List<Cell> listCellOrder(long seed) {
    return createTrials(RoundScheduler.listRemainingBatches(PLAN, seed, List.of())).stream()
        .map(Trial::cell)
        .toList();
  }

  @Test
  void seedDeterminesOrder() {
    assertThat(listCellOrder(1))
        .hasSize(48)
        .isEqualTo(listCellOrder(1))
        .isNotEqualTo(listCellOrder(2));
  }

  @Test
  void incompleteRoundIsRepeatedWithNewNumber() {
    List<Trial> allTrials = createTrials(RoundScheduler.listRemainingBatches(PLAN, 1, List.of()));

    assertThat(RoundScheduler.listRemainingBatches(PLAN, 1, allTrials.subList(0, 20)))
        .extracting(Batch::round)
        .containsExactly(3, 4);
    assertThat(RoundScheduler.listRemainingBatches(PLAN, 1, allTrials)).isEmpty();
  }

  @Test
  void longCasesAreSplitIntoGroups() {
    Plan plan =
        PlanFile.parse("{server: [nio, netty], buffer: 8k, duration: 3s, rounds: 1}", "plan");

    assertThat(RoundScheduler.listRemainingBatches(plan, 1, List.of()).get(0).groupCases())
        .extracting(List::size)
        .containsExactly(2, 1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "client: nio | true",
        "client: same | false",
        "versus: buffer | false",
        "slice: off | false",
        "idle: 1000 | false",
        "server: nio | false"
      })
  void clientIsSharedOnlyInSlicedServerComparison(String setting, boolean expectedShared) {
    assertThat(
            BatchJvms.of(PlanFile.parse(setting, "plan").listSweeps().get(0).listCases().get(0))
                .sharedClient())
        .isEqualTo(expectedShared);
  }
}
