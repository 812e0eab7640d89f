package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.compare.UnsettledCases;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class CombinationTest {
  private static final String PLAN_TEMPLATE =
      "{server: [nio+pool:10, nio+virtual], service-pool: [10, 20, 40], service-wait: 5ms,"
          + " connections: [%s], buffer: 256, rounds: auto}";

  private static long getPoolSize(Cell cell) {
    return cell.get(Axis.SERVICE_POOL).orElseThrow();
  }

  /** Ten threads use at most ten connections, and the database serves at most 20. */
  private static Results simulatePools(String connectionCounts) {
    return SyntheticRuns.of(
        PLAN_TEMPLATE.formatted(connectionCounts),
        (round, contender, cell) ->
            SyntheticRuns.createOkResult(
                cell,
                (100.0 + 10 * round) * Math.min(getPoolSize(cell), contender == 0 ? 10 : 20)
                    - getPoolSize(cell) / 4.0));
  }

  private static Results filterTrials(Results results, Predicate<Trial> filter) {
    return new Results(
        results.run(), results.trials().stream().filter(filter).toList(), Optional.empty());
  }

  /** Returns the trials of {@code fullRun} that {@code --rounds auto} would have measured. */
  private static Results applyStoppingRule(Results fullRun) {
    Results results = filterTrials(fullRun, trial -> trial.round() <= Sweep.MIN_SEQUENTIAL_ROUNDS);
    for (int round = Sweep.MIN_SEQUENTIAL_ROUNDS + 1;
        round <= Sweep.MAX_SEQUENTIAL_ROUNDS;
        round++) {
      int nextRound = round;
      List<Trial> storedTrials = results.trials();
      List<Cell> cells =
          UnsettledCases.listCases(fullRun.run().plan(), results, false).stream()
              .map(Case::cells)
              .flatMap(List::stream)
              .toList();
      results =
          filterTrials(
              fullRun,
              trial ->
                  storedTrials.contains(trial)
                      || (trial.round() == nextRound && cells.contains(trial.cell())));
    }
    return results;
  }

  @Test
  void headlineNamesBestCombinationAndThoseLevelWithIt() throws IOException {
    Report report = new Report(simulatePools("200"));

    assertThat(report.formatAdvice())
        .isEqualTo(
            "The best combination is nio+virtual with service pool 20, level with nio+virtual with"
                + " service pool 40. nio+virtual with service pool 20 is 2.0 times as fast as 4"
                + " other combinations.");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @Test
  void combinationsAreRankedWithinEachTraffic() {
    assertThat(new Report(simulatePools("100, 200")).formatAdvice())
        .contains(
            "With 100 connections, the best combination is nio+virtual with service pool 20",
            "With 200 connections, the best combination is nio+virtual with service pool 20");
  }

  @Test
  void driftDoesNotFavourCaseWithMoreRounds() {
    // The machine gets faster in every round, and only the largest pool has the later rounds.
    Results results =
        filterTrials(
            simulatePools("200"), trial -> trial.round() <= 3 || getPoolSize(trial.cell()) == 40);

    assertThat(new Report(results).formatAdvice())
        .startsWith("The best combination is nio+virtual with service pool 20, level with");
  }

  @Test
  void casesContinueUntilBestCombinationIsSettled() {
    // The servers of each case are equal in every round. The two larger pools differ noisily.
    Results fullRun =
        SyntheticRuns.of(
            PLAN_TEMPLATE.formatted(200),
            (round, _, cell) ->
                SyntheticRuns.createOkResult(
                    cell,
                    getPoolSize(cell) == 40
                        ? 2400 + 150 * (round % 3)
                        : 100.0 * getPoolSize(cell)));
    Results firstRounds = filterTrials(fullRun, trial -> trial.round() <= 3);

    assertThat(UnsettledCases.listCases(fullRun.run().plan(), firstRounds, false))
        .extracting(benchmarkCase -> getPoolSize(benchmarkCase.cells().getFirst()))
        .containsExactly(20L, 40L);
    assertThat(new Report(applyStoppingRule(fullRun)).formatAdvice())
        .contains("is nio+pool:10 with service pool 40, level with");
  }

  @Test
  void equalCombinationsRarelyGetAWinnerUnderAutoRounds() {
    Random random = new Random(1);
    int runCount = 100;
    int winnerCount = 0;
    for (int i = 0; i < runCount; i++) {
      double[] driftByRound = random.doubles(Sweep.MAX_SEQUENTIAL_ROUNDS + 1, 1e4, 2e4).toArray();
      Results fullRun =
          SyntheticRuns.of(
              PLAN_TEMPLATE.formatted(200),
              (round, _, cell) ->
                  SyntheticRuns.createOkResult(
                      cell, driftByRound[round] * Math.exp(0.08 * random.nextGaussian())));
      if (new Report(applyStoppingRule(fullRun)).formatAdvice().contains("best combination")) {
        winnerCount++;
      }
    }

    // At a true rate of 5%, more than 10 of 100 has a probability of about 1%.
    assertThat(winnerCount).isLessThanOrEqualTo(10);
  }
}
