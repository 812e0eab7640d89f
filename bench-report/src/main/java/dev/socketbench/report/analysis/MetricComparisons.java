package dev.socketbench.report.analysis;

import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A run's comparisons of one metric: every pair of contenders in every case, and each contender
 * overall. They share one confidence level, which controls the false discovery rate. They are
 * computed on demand, since 32 contenders form 496 pairs.
 */
public final class MetricComparisons {
  /** With more contenders, a table of all pairs is too long to read. */
  private static final int MAX_PAIRWISE_CONTENDERS = 8;

  private final Metric metric;
  private final List<Grid> grids;
  private final ConfidenceLevel level;

  MetricComparisons(Metric metric, List<Grid> grids) {
    this(metric, grids, grids.stream().flatMap(Grid::streamPairs));
  }

  /** Returns a family of only {@code pairs}, whose cells can be in different cases. */
  static MetricComparisons ofPairs(Metric metric, List<CellPair> pairs) {
    return new MetricComparisons(metric, List.of(), pairs.stream());
  }

  private MetricComparisons(Metric metric, List<Grid> grids, Stream<CellPair> pairs) {
    this.metric = metric;
    this.grids = grids;
    ConfidenceLevel defaultLevel = ConfidenceLevel.UNADJUSTED;
    Stream<RatioEstimate> estimates =
        Stream.concat(
            pairs.flatMap(pair -> pair.compare(metric, defaultLevel).estimate().stream()),
            grids.stream()
                .flatMap(grid -> compareOverall(grid, defaultLevel))
                .map(OverallComparison::estimate));
    this.level = ConfidenceLevel.of(estimates.map(RatioEstimate::logRatio), Interval.ALPHA);
  }

  public Metric getMetric() {
    return metric;
  }

  public ConfidenceLevel getConfidenceLevel() {
    return level;
  }

  public Comparison comparePair(CellPair pair) {
    return pair.compare(metric, level);
  }

  /** Each contender against the baseline, case by case. */
  public List<Comparison> compareWithBaseline(Grid grid) {
    return grid.streamBaselinePairs().map(this::comparePair).toList();
  }

  /** Compares each contender with the baseline in every sweep. */
  public List<Comparison> compareAllWithBaseline() {
    return grids.stream().flatMap(grid -> compareWithBaseline(grid).stream()).toList();
  }

  /**
   * Returns the comparisons that exclude the baseline. Above {@code MAX_PAIRWISE_CONTENDERS},
   * returns only those that include each case's fastest contender.
   */
  public List<Comparison> compareHeadToHead(Grid grid) {
    boolean listsAllPairs = grid.getContenderNames().size() <= MAX_PAIRWISE_CONTENDERS;
    List<Comparison> comparisons = new ArrayList<>();
    for (List<CellSummary> cells : grid.getAllCases()) {
      List<CellSummary> fastestCells = Ranking.sortByThroughput(cells).stream().limit(1).toList();
      grid.streamPairs(cells)
          .filter(pair ->
              listsAllPairs
                  || fastestCells.contains(pair.cell())
                  || fastestCells.contains(pair.reference()))
          .filter(pair -> pair.reference().getContenderIndex() != grid.getBaselineIndex())
          .forEach(pair -> comparisons.add(comparePair(pair)));
    }
    return comparisons;
  }

  /** Each contender against the baseline, over the sweep's cases together. */
  public List<OverallComparison> compareOverall(Grid grid) {
    return compareOverall(grid, level).toList();
  }

  private Stream<OverallComparison> compareOverall(Grid grid, ConfidenceLevel confidenceLevel) {
    return grid.getContenderNames().keySet().stream()
        .filter(contender -> contender != grid.getBaselineIndex())
        .flatMap(
            contender -> OverallComparison.of(grid, metric, contender, confidenceLevel).stream());
  }

  /** The estimates against the baseline: those of the cases, and the overall ones. */
  public Stream<RatioEstimate> streamEstimates(Grid grid) {
    return Stream.concat(
        compareWithBaseline(grid).stream().flatMap(comparison -> comparison.estimate().stream()),
        compareOverall(grid, level).map(OverallComparison::estimate));
  }

  /**
   * Estimates the median round count that the unproven comparisons need for a verdict. Empty if
   * none has an interval.
   */
  public OptionalInt estimateRequiredRounds() {
    List<Mean> unprovenLogRatios =
        grids.stream()
            .flatMap(this::streamEstimates)
            .filter(estimate -> estimate.getVerdict() == Verdict.UNPROVEN)
            .map(RatioEstimate::logRatio)
            .filter(Mean::hasInterval)
            .toList();
    // About 100 evenly spaced samples are enough to estimate the median.
    int samplingStep = 1 + unprovenLogRatios.size() / 100;
    int[] roundCounts =
        IntStream.range(0, unprovenLogRatios.size())
            .filter(i -> i % samplingStep == 0)
            .map(i -> level.estimateRequiredRounds(unprovenLogRatios.get(i)))
            .sorted()
            .toArray();
    return roundCounts.length == 0
        ? OptionalInt.empty()
        : OptionalInt.of(roundCounts[(roundCounts.length - 1) / 2]);
  }
}
