package dev.socketbench.report.analysis;

import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Splits {@code pair} by the requests of its mix. Each part is an ordinary {@link CellPair}, so the
 * same statistics, gates and formatters apply to it.
 */
public record RequestPairs(CellPair pair) {
  /** The metrics that each request has, in display order. */
  public static final List<Metric> METRICS = List.of(Metric.SPEED, Metric.P50, Metric.P99);

  /** With fewer replies in a trial, under 100 of them determine its p99. */
  public static final int MIN_P99_REPLIES = 10_000;

  /** Returns a pair for each request, or none unless both sides are whole cells of one mix. */
  public List<CellPair> listPairs() {
    List<CellSummary> requests = pair.cell().listRequests();
    if (requests.isEmpty() || !getMix().equals(pair.reference().getCell().get(Axis.MIX))) {
      return List.of();
    }
    List<CellPair> pairs = new ArrayList<>();
    for (int i = 0; i < requests.size(); i++) {
      pairs.add(pair.withCells(requests.get(i), pair.reference().listRequests().get(i)));
    }
    return pairs;
  }

  /** Under {@code --slo} only the capacity has a verdict, since the loads differ. */
  public boolean hasVerdicts() {
    return !listPairs().isEmpty() && pair.cell().getSweep().findSlo().isEmpty();
  }

  /** Applies {@code comparator} to each metric of each request, and last to the server's CPU. */
  public List<Comparison> compareRequests(BiFunction<CellPair, Metric, Comparison> comparator) {
    if (!hasVerdicts()) {
      return List.of();
    }
    List<Comparison> comparisons = new ArrayList<>();
    for (CellPair requestPair : listPairs()) {
      METRICS.forEach(metric -> comparisons.add(comparator.apply(requestPair, metric)));
    }
    comparisons.add(
        comparator.apply(pair, hasDifferentProportions() ? Metric.TOTAL_CPU : Metric.SERVER_CPU));
    return comparisons;
  }

  /**
   * Returns whether the two sides completed the requests in different proportions. Their totals
   * then average different work, and cannot be compared.
   */
  public boolean hasDifferentProportions() {
    if (!hasVerdicts()
        || (pair.cell().getCell().hasUniformConnections()
            && pair.reference().getCell().hasUniformConnections())) {
      return false;
    }
    DoubleSummaryStatistics ratios =
        listPairs().stream().mapToDouble(RequestPairs::computeThroughputRatio).summaryStatistics();
    return ratios.getMax() > Verdict.MARGIN * ratios.getMin();
  }

  /**
   * Returns the pairs in which a gate tests {@code metric}. Without a mix, that is {@code pair}.
   */
  public List<CellPair> listGatedPairs(Metric metric) {
    if (!hasVerdicts()) {
      return Metric.CELL_METRICS.contains(metric) ? List.of(pair) : List.of();
    }
    return switch (metric) {
      case SPEED -> listThroughputPairs();
      case P50, P99 -> listPairs();
      // CPU time cannot be attributed to a request. Dividing all of it by the request whose
      // throughput rose most gives a lower bound on the ratio of CPU time for equal work.
      case SERVER_CPU ->
          hasDifferentProportions()
              ? listPairs().stream()
                  .max(comparingDouble(RequestPairs::computeThroughputRatio))
                  .stream()
                  .toList()
              : List.of(pair);
      case TOTAL_CPU -> List.of();
    };
  }

  /**
   * Requests that share connections have one throughput. Separate tests would attribute a slow
   * request's loss to each of them.
   */
  private List<CellPair> listThroughputPairs() {
    List<CellPair> pairs = new ArrayList<>(listPairs());
    if (pairs.removeIf(RequestPairs::sharesConnections)) {
      pairs.addFirst(
          pair.withCells(
              pair.cell().selectWeightedRequests(), pair.reference().selectWeightedRequests()));
    }
    return pairs;
  }

  /** Whether the request of {@code requestPair} alternates with others on its connections. */
  public static boolean sharesConnections(CellPair requestPair) {
    RequestMix mix = requestPair.cell().getCell().get(Axis.MIX);
    String name = requestPair.cell().findRequestName().orElse("");
    return !requestPair.cell().isOpenLoop()
        && mix.countWeightedRequests() > 1
        && mix.getEntries().stream()
            .anyMatch(entry -> entry.isWeighted() && entry.name().equals(name));
  }

  /**
   * Returns whether a gate needs proof that {@code metric} is within its limit in {@code
   * gatedPair}. It needs none of a lower bound on CPU time, which would prove nothing, or of a rare
   * request's p99, which is too noisy to prove even for identical servers.
   */
  public boolean requiresProof(CellPair gatedPair, Metric metric) {
    if (gatedPair.equals(pair)) {
      return true;
    }
    double maxReplyCount =
        listPairs().stream().mapToDouble(RequestPairs::computeMeanReplyCount).max().orElseThrow();
    return metric == Metric.P99
        ? computeMeanReplyCount(gatedPair) >= Math.min(MIN_P99_REPLIES, maxReplyCount)
        : metric != Metric.SERVER_CPU;
  }

  private static double computeMeanReplyCount(CellPair requestPair) {
    return Stream.of(requestPair.cell(), requestPair.reference())
        .mapToDouble(side ->
            side.getOkResults().stream()
                .mapToLong(Measurement::getExchangeCount)
                .average()
                .orElse(0))
        .min()
        .orElseThrow();
  }

  private static double computeThroughputRatio(CellPair requestPair) {
    return requestPair
        .cell()
        .getThroughput()
        .flatMap(mean ->
            requestPair.reference().getThroughput().map(other -> mean.value() / other.value()))
        .orElse(1.0);
  }

  private RequestMix getMix() {
    return pair.cell().getCell().get(Axis.MIX);
  }
}
