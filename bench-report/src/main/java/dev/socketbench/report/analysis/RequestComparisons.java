package dev.socketbench.report.analysis;

import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.List;
import java.util.stream.Stream;

/**
 * A run's comparisons of the requests of its mixes. Any of them can decide the headline, so all
 * requests and metrics share one confidence level, which controls the false discovery rate.
 */
public final class RequestComparisons {
  private final List<Grid> grids;
  private final ConfidenceLevel level;

  RequestComparisons(List<Grid> grids) {
    this.grids = grids;
    level =
        ConfidenceLevel.of(
            grids.stream()
                .flatMap(Grid::streamPairs)
                .flatMap(pair -> comparePair(pair, ConfidenceLevel.UNADJUSTED))
                .flatMap(comparison -> comparison.estimate().stream())
                .map(RatioEstimate::logRatio),
            Interval.ALPHA);
  }

  public ConfidenceLevel getConfidenceLevel() {
    return level;
  }

  /** See {@link RequestPairs#compareRequests}. */
  public List<Comparison> comparePair(CellPair pair) {
    return comparePair(pair, level).toList();
  }

  private static Stream<Comparison> comparePair(CellPair pair, ConfidenceLevel confidenceLevel) {
    return new RequestPairs(pair)
        .compareRequests((part, metric) -> part.compare(metric, confidenceLevel)).stream();
  }

  /** Compares each contender with the baseline, case by case. */
  public List<Comparison> compareWithBaseline(Grid grid) {
    return grid.streamBaselinePairs().flatMap(pair -> comparePair(pair, level)).toList();
  }

  /** Compares each pair of contenders once, case by case. */
  public List<Comparison> compareAllPairs(Grid grid) {
    return grid.streamPairs().flatMap(pair -> comparePair(pair, level)).toList();
  }

  /**
   * Whether any two of {@code cells}, which are one case, differ by over 5% in a request. A gap in
   * p99 is usual between equal servers, so it counts only if it is decisive.
   */
  boolean hasRequestGap(List<CellSummary> cells) {
    return grids.stream()
        .filter(grid -> grid.getSweep().name().equals(cells.getFirst().getSweep().name()))
        .flatMap(grid -> grid.streamPairs(cells))
        .flatMap(pair -> comparePair(pair, level))
        .filter(comparison -> comparison.getCell().findRequestName().isPresent())
        .filter(comparison -> comparison.metric() != Metric.P99 || comparison.isDecisive())
        .flatMap(comparison -> comparison.estimate().stream())
        .anyMatch(estimate -> !Verdict.isWithinMargin(estimate.logRatio()));
  }

  /** Returns {@code comparison} with its two sides exchanged. */
  public Comparison swapSides(Comparison comparison) {
    return comparison.pair().swapSides().compare(comparison.metric(), level);
  }
}
