package dev.socketbench.report.analysis;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The statistics of a run, as a pure function of its stored trials. They are computed lazily, so
 * this class is not thread-safe.
 */
public final class Analysis {
  /** With fewer rounds, the sample variance is too often underestimated to stop a run. */
  private static final int MIN_PRECISE_ROUNDS = 5;

  private final Results results;
  private final PeerTrialIndex peerTrialIndex;
  private final List<Grid> plannedGrids;
  private final Map<Metric, MetricComparisons> comparisonsByMetric = new EnumMap<>(Metric.class);
  private final Map<Grid, List<Ranking>> rankingsByGrid = new HashMap<>();
  private final Lazy<List<CombinationRanking>> combinationRankings =
      new Lazy<>(() -> CombinationRanking.listRankings(listMeasuredGrids()));

  private final Lazy<RequestComparisons> requestComparisons =
      new Lazy<>(() -> new RequestComparisons(getPlannedGrids()));

  private Analysis(Results results) {
    List<Sweep> sweeps = results.run().plan().listSweeps();
    Map<String, List<Trial>> trialsBySweep =
        results.trials().stream().collect(groupingBy(Trial::sweep));
    this.results = results;
    this.peerTrialIndex = new PeerTrialIndex(sweeps, results.trials());
    this.plannedGrids =
        sweeps.stream()
            .map(sweep ->
                new Grid(
                    sweep, trialsBySweep.getOrDefault(sweep.name(), List.of()), peerTrialIndex))
            .toList();
  }

  public static Analysis of(Results results) {
    return new Analysis(results);
  }

  public Results getResults() {
    return results;
  }

  /** A grid for each sweep of the plan, measured or not. */
  public List<Grid> getPlannedGrids() {
    return plannedGrids;
  }

  /** The grids that have trials. */
  public List<Grid> listMeasuredGrids() {
    return plannedGrids.stream().filter(grid -> !grid.getCells().isEmpty()).toList();
  }

  public List<CellSummary> listCells() {
    return plannedGrids.stream().flatMap(grid -> grid.getCells().stream()).toList();
  }

  /** Aggregates {@code trials}, which must not be empty, into one cell summary. */
  public CellSummary summarizeTrials(List<Trial> trials) {
    return new CellSummary(
        peerTrialIndex.getSweep(trials.getFirst()),
        CellSummary.CellKey.of(trials.getFirst()),
        trials,
        peerTrialIndex);
  }

  /** Every metric, for every pair of contenders in every case of the plan and every request. */
  public List<Comparison> listComparisons() {
    return plannedGrids.stream()
        .flatMap(Grid::streamPairs)
        .flatMap(pair ->
            Stream.concat(
                Metric.CELL_METRICS.stream()
                    .map(metric -> getComparisons(metric).comparePair(pair)),
                getRequestComparisons().comparePair(pair).stream()
                    .filter(comparison -> comparison.getCell().findRequestName().isPresent())))
        .toList();
  }

  public MetricComparisons getComparisons(Metric metric) {
    return comparisonsByMetric.computeIfAbsent(
        metric, _ -> new MetricComparisons(metric, plannedGrids));
  }

  public RequestComparisons getRequestComparisons() {
    return requestComparisons.get();
  }

  /** Returns the throughput estimates against the baseline: for a mix, those of its requests. */
  public Stream<RatioEstimate> streamThroughputEstimates(Grid grid) {
    return grid.hasRequestVerdicts()
        ? getRequestComparisons().compareWithBaseline(grid).stream()
            .filter(comparison -> comparison.metric() == Metric.SPEED)
            .flatMap(comparison -> comparison.estimate().stream())
        : getThroughputComparisons().streamEstimates(grid);
  }

  public MetricComparisons getThroughputComparisons() {
    return getComparisons(Metric.SPEED);
  }

  public MetricComparisons getCpuComparisons() {
    return getComparisons(Metric.SERVER_CPU);
  }

  public MetricComparisons getP99Comparisons() {
    return getComparisons(Metric.P99);
  }

  /** The ranking in each of a grid's cases that has trials. */
  public List<Ranking> getRankings(Grid grid) {
    return rankingsByGrid.computeIfAbsent(
        grid,
        _ ->
            grid.getAllCases().stream()
                .filter(cells -> cells.stream().anyMatch(cell -> !cell.getTrials().isEmpty()))
                .map(cells ->
                    Ranking.of(grid, cells, getThroughputComparisons(), getCpuComparisons()))
                .toList());
  }

  /** Returns a ranking for each traffic of {@code grid}, if it has a list of server settings. */
  public List<CombinationRanking> listCombinationRankings(Grid grid) {
    return combinationRankings.get().stream().filter(ranking -> ranking.grid() == grid).toList();
  }

  /** Returns the failed trials, except those whose round was retried successfully. */
  public List<Trial> listFailures() {
    return listCells().stream()
        .flatMap(cell -> cell.listCountedTrials().stream())
        .filter(trial -> trial.result().getOutcome().isFailure())
        .toList();
  }

  /**
   * Returns the grid with the most paired rounds, or empty if no pair is comparable. Under {@code
   * --rounds auto} that number depends on noise, so such a grid counts as having the default.
   */
  public Optional<Grid> findMainGrid() {
    return plannedGrids.stream()
        .filter(Grid::hasRatios)
        .max(
            comparingInt(grid ->
                grid.getSweep().isSequential() ? Sweep.DEFAULT_ROUNDS : grid.getMaxPairedRounds()));
  }

  /**
   * Returns the throughput estimates of {@code grid} that have not reached {@code --precision},
   * regardless of their verdicts.
   */
  public List<RatioEstimate> listImpreciseEstimates(Grid grid) {
    var precisionPercent = results.run().plan().getValues().findValue(Options.PRECISION);
    if (precisionPercent.isEmpty()) {
      return List.of();
    }
    double maxFactor = 1 + precisionPercent.get().doubleValue() / 100;
    return streamThroughputEstimates(grid)
        .filter(estimate ->
            estimate.roundCount() < MIN_PRECISE_ROUNDS
                || estimate.getRatio().high() > estimate.getRatio().value() * maxFactor)
        .toList();
  }

  /**
   * Returns the sweeps that need another round. The precision must also hold without the last
   * round: stopping at the first narrow interval would raise the false positive rate.
   */
  public List<Sweep> listImpreciseSweeps() {
    int lastRound = results.trials().stream().mapToInt(Trial::round).max().orElse(0);
    List<Trial> earlierTrials =
        results.trials().stream().filter(trial -> trial.round() < lastRound).toList();
    Lazy<Analysis> previousAnalysis =
        new Lazy<>(() -> of(new Results(results.run(), earlierTrials, Optional.empty())));
    return IntStream.range(0, plannedGrids.size())
        .filter(i -> isImprecise(i) || previousAnalysis.get().isImprecise(i))
        .mapToObj(i -> plannedGrids.get(i).getSweep())
        .toList();
  }

  private boolean isImprecise(int gridIndex) {
    return !listImpreciseEstimates(plannedGrids.get(gridIndex)).isEmpty();
  }
}
