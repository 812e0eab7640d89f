package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.compare.UnsettledCases;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.fixture.SyntheticRuns.MeasurementGenerator;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.Verdict;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.ToDoubleBiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Simulates runs of {@code --rounds auto} through the real stopping rule and analysis. */
class AutoRoundsTest {
  private static final String ONE_CASE = "server: [blocking, nio], connections: 1, buffer: 8k";
  private static final String TWO_CASES =
      "server: [blocking, nio], connections: [1, 2], buffer: 8k";
  private static final String SIX_CASES =
      "server: [blocking, nio], connections: [1, 2, 3, 4, 5, 6], buffer: 8k";
  private static final Usage SERVER_USAGE =
      SyntheticRuns.createOkResult(Cell.DEFAULT, 1, 1e4, 1e6).server();

  /** The round after which a simulated run is past its time limit. */
  private static final int LAST_ROUND = 12;

  private final Random random = new Random(34);

  static Plan parsePlan(String settings) {
    return PlanFile.parse("{" + settings + "}", "plan")
        .withDefault(Options.ROUNDS, OptionalLong.empty());
  }

  static Analysis simulateRun(Plan plan, MeasurementGenerator generator) {
    RunInfo runInfo = new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of());
    Sweep sweep = plan.listSweeps().getFirst();
    List<Trial> trials = new ArrayList<>();
    Results results = new Results(runInfo, trials, Optional.empty());
    List<Case> cases = sweep.listCases();
    for (int round = 1; !cases.isEmpty(); round++) {
      for (Case benchmarkCase : cases) {
        for (int i = 0; i < benchmarkCase.cells().size(); i++) {
          Cell cell = benchmarkCase.cells().get(i);
          trials.add(
              new Trial(
                  round,
                  "",
                  i,
                  cell,
                  benchmarkCase.sameClient(),
                  generator.generateMeasurement(round, i, cell)));
        }
      }
      if (round >= sweep.getMinRoundCount()) {
        cases = UnsettledCases.listCases(plan, results, round >= LAST_ROUND);
      }
    }
    return Analysis.of(results);
  }

  /** {@code noise} is the standard deviation of one round's log ratio. */
  private MeasurementGenerator createGenerator(
      double noise, ToDoubleBiFunction<Integer, Cell> trueSpeed) {
    return (_, contender, cell) ->
        createResult(
            cell,
            trueSpeed.applyAsDouble(contender, cell)
                * Math.exp(noise / Math.sqrt(2) * random.nextGaussian()));
  }

  private MeasurementGenerator createGenerator(double noise, double trueRatio) {
    return createGenerator(noise, (contender, _) -> contender == 0 ? 1 : trueRatio);
  }

  private static Measurement createResult(Cell cell, double speed) {
    return SyntheticRuns.createOkResult(cell, 1e4 * speed, null, SERVER_USAGE);
  }

  /** The first case has a steady gap of 50%, and the second stays just short of a verdict. */
  private static Measurement generateSteadyAndNoisy(int round, int contender, Cell cell) {
    double ratio =
        cell.get(Axis.CONNECTIONS) == 1 ? 1.5 + 0.001 * round : round % 2 == 0 ? 0.96 : 0.79;
    return createResult(cell, contender == 0 ? 1 : ratio);
  }

  private static List<Ranking> listRankings(Analysis analysis) {
    return analysis.getRankings(analysis.getPlannedGrids().getFirst());
  }

  private static List<Integer> listRoundCounts(Analysis analysis) {
    return listRankings(analysis).stream()
        .map(ranking -> ranking.cells().getFirst().getTrials().size())
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"0.05, 200, 40000", "0.0025, 8, 1000000"})
  void repeatedTestsStayWithinSignificanceLevel(double alpha, int maxRounds, int runCount) {
    double[] criticalValues = new double[maxRounds + 1];
    for (int n = 3; n <= maxRounds; n++) {
      criticalValues[n] = new Mean(0, 1, n - 1).toSequential(n).computeHalfWidth(2 * alpha);
    }
    SplittableRandom samples = new SplittableRandom(34);
    int errorCount = 0;
    for (int run = 0; run < runCount; run++) {
      double sum = 0;
      double sumOfSquares = 0;
      for (int n = 1; n <= maxRounds; n++) {
        double sample = samples.nextGaussian();
        sum += sample;
        sumOfSquares += sample * sample;
        if (n >= 3
            && sum > criticalValues[n] * Math.sqrt((n * sumOfSquares - sum * sum) / (n - 1))) {
          errorCount++;
          break;
        }
      }
    }
    System.out.printf(
        "Errors at %s over %d rounds: %d of %d%n", alpha, maxRounds, errorCount, runCount);
    assertThat((double) errorCount / runCount).isBetween(0.8 * alpha, alpha);
  }

  @ParameterizedTest
  @CsvSource({
    "'" + ONE_CASE + "', 1000",
    "'server: [blocking, nio, netty], connections: [1, 2], buffer: 8k', 400"
  })
  void equalContendersRarelyHaveWinner(String settings, int runCount) {
    Plan plan = parsePlan(settings);
    long winnerCount =
        IntStream.range(0, runCount)
            .filter(_ ->
                listRankings(simulateRun(plan, createGenerator(0.2, 1))).stream()
                    .anyMatch(ranking -> !ranking.wins().isEmpty()))
            .count();

    System.out.printf("Runs of equal contenders with a winner: %d of %d%n", winnerCount, runCount);
    assertThat((double) winnerCount / runCount).isLessThanOrEqualTo(0.05);
  }

  @Test
  void fewWinnersAreFalseAmongMixedGaps() {
    double[] trueRatios = {1.5, 1.07, 1.02, 1, 1, 1};
    ToDoubleBiFunction<Integer, Cell> trueSpeed =
        (contender, cell) ->
            contender == 0 ? 1 : trueRatios[cell.get(Axis.CONNECTIONS).intValue() - 1];
    Plan plan = parsePlan(SIX_CASES);
    int winCount = 0;
    int falseWinCount = 0;
    for (int run = 0; run < 300; run++) {
      for (Ranking ranking : listRankings(simulateRun(plan, createGenerator(0.1, trueSpeed)))) {
        for (CellSummary winner : ranking.listWinners()) {
          winCount++;
          falseWinCount +=
              trueSpeed.applyAsDouble(winner.getContenderIndex(), winner.getCell()) > 1 ? 0 : 1;
        }
      }
    }

    System.out.printf("False winners among mixed gaps: %d of %d%n", falseWinCount, winCount);
    assertThat(winCount).isGreaterThan(290);
    assertThat((double) falseWinCount / winCount).isLessThanOrEqualTo(0.05);
  }

  @ParameterizedTest
  @CsvSource({"1.3, 0.04, 0.99, 3.5", "1.1, 0.04, 0.95, 6", "1.1, 0.08, 0.4, 6"})
  void findsTrueWinner(double trueRatio, double noise, double minPower, double maxMeanRounds) {
    List<Analysis> runs = simulateRuns(200, ONE_CASE, createGenerator(noise, trueRatio));
    double power = computeWinnerFraction(runs);
    double meanRounds =
        runs.stream().mapToInt(run -> listRoundCounts(run).getFirst()).average().orElseThrow();

    System.out.printf(
        "Ratio %s, noise %s: power %s in %s rounds, and %s in six%n",
        trueRatio,
        noise,
        power,
        meanRounds,
        computeWinnerFraction(
            simulateRuns(200, ONE_CASE + ", rounds: 6", createGenerator(noise, trueRatio))));
    assertThat(power).isGreaterThanOrEqualTo(minPower);
    assertThat(meanRounds).isLessThan(maxMeanRounds);
  }

  private static List<Analysis> simulateRuns(
      int runCount, String settings, MeasurementGenerator generator) {
    Plan plan = parsePlan(settings);
    return IntStream.range(0, runCount).mapToObj(_ -> simulateRun(plan, generator)).toList();
  }

  private static double computeWinnerFraction(List<Analysis> runs) {
    return (double)
            runs.stream().filter(run -> !listRankings(run).getFirst().wins().isEmpty()).count()
        / runs.size();
  }

  private static long countStatus(List<Analysis> runs, GateStatus status) {
    return runs.stream()
        .filter(run -> Requirement.of(run).orElseThrow().getStatus() == status)
        .count();
  }

  @Test
  void buildAtGateLimitRarelyPasses() {
    List<Analysis> runs =
        simulateRuns(1000, ONE_CASE + ", require: 10%", createGenerator(0.03, 0.9));
    long passCount = countStatus(runs, GateStatus.MET);

    System.out.printf("Passes at the limit: %d of 1000%n", passCount);
    assertThat(passCount).isLessThanOrEqualTo(50);
  }

  @Test
  void slowerBuildUsuallyFailsGateInThreeRounds() {
    List<Analysis> runs =
        simulateRuns(200, ONE_CASE + ", require: 10%", createGenerator(0.02, 0.81));
    long threeRoundCount =
        runs.stream().filter(run -> listRoundCounts(run).getFirst() == 3).count();

    System.out.printf("Failures in three rounds: %d of 200%n", threeRoundCount);
    assertThat(countStatus(runs, GateStatus.FAILED)).isEqualTo(200);
    assertThat(threeRoundCount).isGreaterThan(100);
  }

  @Test
  void onlyUnsettledCaseContinuesAndOverallUsesCompleteRounds() throws IOException {
    Analysis analysis = simulateRun(parsePlan(TWO_CASES), AutoRoundsTest::generateSteadyAndNoisy);
    Grid grid = analysis.getPlannedGrids().getFirst();
    OverallComparison overall = analysis.getThroughputComparisons().compareOverall(grid).getFirst();

    assertThat(listRoundCounts(analysis)).containsExactly(3, 8);
    assertThat(analysis.getThroughputComparisons().compareWithBaseline(grid))
        .extracting(Comparison::getVerdict)
        .containsExactly(Verdict.HIGHER, Verdict.UNPROVEN);
    assertThat(overall.excludedCells()).isEmpty();
    assertThat(overall.estimate().roundCount()).isEqualTo(3);
    Report report = new Report(analysis.getResults());
    assertThat(report.renderAs(ReportFormat.TEXT)).contains("Use nio.");
    SyntheticRuns.assertEveryFormatIsValid(report);
  }

  @ParameterizedTest
  @CsvSource({
    "'" + TWO_CASES + ", rounds: 5', 5, 5",
    "'" + TWO_CASES + ", precision: 1%', 12, 12",
    "'" + TWO_CASES + ", require: 5%', 3, 12",
    "'server: nio, connections: [1, 2], buffer: 8k', 6, 6"
  })
  void otherSettingsDetermineRoundCounts(String settings, int steadyRounds, int noisyRounds) {
    assertThat(
            listRoundCounts(
                simulateRun(parsePlan(settings), AutoRoundsTest::generateSteadyAndNoisy)))
        .containsExactly(steadyRounds, noisyRounds);
  }

  @Test
  void caseEndsWhenRoundLimitCannotSettleIt() {
    Analysis analysis =
        simulateRun(
            parsePlan(ONE_CASE),
            (round, contender, cell) ->
                createResult(cell, contender == 0 ? 1 : Math.pow(1.2, round - 2)));

    assertThat(listRoundCounts(analysis)).containsExactly(3);
  }

  @Test
  void addedRoundsDoNotHideFailedTrial() {
    Analysis analysis =
        simulateRun(
            parsePlan(TWO_CASES),
            (round, contender, cell) ->
                round == 4 && contender == 1
                    ? Measurement.ofOutcome(Outcome.ERROR, "killed")
                    : generateSteadyAndNoisy(round, contender, cell));

    assertThat(listRoundCounts(analysis)).containsExactly(3, 4);
    assertThat(analysis.listFailures()).hasSize(1);
  }

  @Test
  void caseThatBecomesUnsettledAgainDoesNotExtendRun() {
    for (int i = 0; i < 40; i++) {
      Analysis analysis = simulateRun(parsePlan(SIX_CASES), createGenerator(0.05, 1.07));

      assertThat(analysis.getResults().trials())
          .allMatch(trial -> trial.round() <= Sweep.MAX_SEQUENTIAL_ROUNDS);
    }
  }

  @Test
  void failedTrialEndsOnlyItsOwnCase() {
    Analysis analysis =
        simulateRun(
            parsePlan(TWO_CASES),
            (round, contender, cell) ->
                round == 2 && cell.getConnectionCount() == 1
                    ? Measurement.ofOutcome(Outcome.ERROR, "killed")
                    : generateSteadyAndNoisy(round, contender, cell));

    assertThat(listRoundCounts(analysis).getLast()).isGreaterThan(3);
  }

  @Test
  void lossInThreeRoundsDoesNotPassBetweenRuns() {
    Results baseline = simulateDriftingRun(1);
    OptionalDouble tolerance = OptionalDouble.of(0.1);

    assertThat(
            new RunDifference(baseline, simulateDriftingRun(0.87), 0.95, tolerance, false)
                .getStatus())
        .isEqualTo(GateStatus.UNPROVEN);
    assertThat(
            new RunDifference(baseline, simulateDriftingRun(0.95), 0.95, tolerance, false)
                .getStatus())
        .isEqualTo(GateStatus.MET);
  }

  /** The machine's speed drifts between the rounds, while the ratio settles in three. */
  private static Results simulateDriftingRun(double speed) {
    return simulateRun(
            parsePlan(ONE_CASE),
            (round, contender, cell) ->
                createResult(cell, speed * (1 + contender) * Math.pow(1.06, round)))
        .getResults();
  }

  @Test
  void storedRunKeepsSequentialIntervals(@TempDir Path outputDirectory) throws IOException {
    Results results =
        simulateRun(parsePlan(ONE_CASE), AutoRoundsTest::generateSteadyAndNoisy).getResults();
    try (ResultDirectory resultDirectory = ResultDirectory.create(outputDirectory, results.run())) {
      for (Trial trial : results.trials()) {
        resultDirectory.appendTrial(trial);
      }
    }
    Interval ratio =
        Analysis.of(Results.read(outputDirectory))
            .getThroughputComparisons()
            .compareAllWithBaseline()
            .getFirst()
            .estimate()
            .orElseThrow()
            .getRatio();

    // Student's t with two degrees of freedom is 6.965 at 40% of 5%, and 4.303 at 5%.
    double standardError = 0.001 / 1.502 / Math.sqrt(3);
    assertThat(Math.log(ratio.high() / ratio.value()) / standardError).isBetween(6.9, 7.0);
  }
}
