package dev.socketbench.report.analysis;

import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.RoundSamples;
import java.util.List;
import java.util.stream.Stream;

/**
 * Ranks combinations of server settings, such as thread model and pool size, under one traffic.
 *
 * <p>Cells of different cases are paired by round. Under {@code --rounds auto} their round counts
 * can differ, so a ratio uses only the rounds that both cells have. Which rounds those are depends
 * only on earlier rounds, so the sequential intervals stay valid.
 *
 * @param throughputComparisons the family of all pairs of combinations in the run
 */
public record CombinationRanking(
    Grid grid, Ranking ranking, MetricComparisons throughputComparisons) {
  /** The axes on which a value is a choice. The others describe the traffic or the work. */
  public static final List<Axis<?>> SETTING_AXES =
      List.of(
          Axis.SERVER,
          Axis.SERVICE_POOL,
          Axis.SERVER_JVM,
          Axis.SERVER_JAVA,
          Axis.SERVER_LOOPS,
          Axis.SERVER_BUFFER);

  /** The number of pairs grows with the square of the number of combinations. */
  private static final int MAX_COMBINATIONS = 64;

  /** Returns a ranking for each traffic of each sweep that has a list of server settings. */
  static List<CombinationRanking> listRankings(List<Grid> grids) {
    List<CellPair> pairs =
        grids.stream().flatMap(grid -> streamGroups(grid).flatMap(grid::streamPairs)).toList();
    MetricComparisons throughput = MetricComparisons.ofPairs(Metric.SPEED, pairs);
    MetricComparisons cpu = MetricComparisons.ofPairs(Metric.SERVER_CPU, pairs);
    return grids.stream()
        .flatMap(grid ->
            streamGroups(grid)
                .map(cells -> Ranking.of(grid, cells, throughput, cpu))
                .map(ranking -> new CombinationRanking(grid, ranking, throughput)))
        .toList();
  }

  private static Stream<List<CellSummary>> streamGroups(Grid grid) {
    if (!SETTING_AXES.contains(grid.getComparedAxis())
        || grid.getVaryingAxes().stream().noneMatch(SETTING_AXES::contains)
        || grid.getVaryingAxes().contains(Axis.RATE)
        // A total over requests with connections of their own cannot rank the combinations.
        || (grid.hasRequestVerdicts()
            && grid.getCells().stream().anyMatch(cell -> !cell.getCell().hasUniformConnections()))
        || grid.getSweep().isSearch()) {
      return Stream.empty();
    }
    return grid.groupCells(SETTING_AXES.toArray(Axis<?>[]::new)).stream()
        .filter(cells -> cells.size() <= MAX_COMBINATIONS);
  }

  /**
   * Returns the fastest winner, or else the fastest leader, of which there must be one. Only the
   * rounds that they all have count, so that the machine's drift does not choose it.
   */
  public CellSummary findBest() {
    List<CellSummary> candidates =
        ranking.wins().isEmpty() ? ranking.leaders() : ranking.listWinners();
    RoundSamples average =
        RoundSamples.computeAverage(
            candidates.stream().map(cell -> cell.computeLogSamples(Metric.SPEED)).toList());
    return candidates.stream()
        .max(
            comparingDouble(cell ->
                cell.computeLogSamples(Metric.SPEED)
                    .minus(average)
                    .computeMean()
                    .map(Mean::value)
                    .orElse(0.0)))
        .orElseThrow();
  }

  public Comparison compareWithBest(CellSummary cell) {
    return throughputComparisons.comparePair(grid.createPair(cell, findBest()));
  }

  /** Returns the leaders other than the best. */
  public List<CellSummary> listRivals() {
    return ranking.leaders().stream().filter(cell -> cell != findBest()).toList();
  }
}
