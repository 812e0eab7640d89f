package dev.socketbench.report.sections;

import static dev.socketbench.experiment.text.TextUtils.formatList;
import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.RequestTables.formatMean;
import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.RequestComparisons;
import dev.socketbench.report.analysis.RequestPairs;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Words the conclusion of a mix from the verdicts of its requests, and never from their total. */
final class RequestRecommendation {
  private static final int MAX_FINDINGS = 6;

  private final Grid grid;
  private final RequestComparisons requestComparisons;

  /** The comparisons of stable cells that can have a verdict, with each pair of contenders once. */
  private final List<Comparison> comparisons;

  /** For each request and pair, the main comparison by which {@code getCell()} is the better. */
  private final List<Comparison> advantages = new ArrayList<>();

  RequestRecommendation(Analysis analysis, Grid grid) {
    this.grid = grid;
    requestComparisons = analysis.getRequestComparisons();
    comparisons =
        requestComparisons.compareAllPairs(grid).stream()
            .filter(comparison ->
                comparison.noVerdictReason().isEmpty()
                    && comparison.hasEnoughRounds()
                    && comparison.getCell().isStable()
                    && comparison.getReference().isStable())
            .toList();
    List<Comparison> allAdvantages =
        comparisons.stream()
            .filter(comparison -> comparison.isDecisive() && !isCpu(comparison))
            .map(this::orientToBetterSide)
            .toList();
    for (List<Comparison> group : Groups.groupByKey(allAdvantages, Comparison::pair).values()) {
      advantages.add(Collections.min(group, comparingInt(RequestRecommendation::getPriority)));
    }
  }

  private Comparison orientToBetterSide(Comparison comparison) {
    boolean isBetter =
        (comparison.getVerdict() == Verdict.HIGHER) == (comparison.metric() == Metric.SPEED);
    return isBetter ? comparison : requestComparisons.swapSides(comparison);
  }

  /** A throughput that is shared says least about one request, so its latencies precede it. */
  private static int getPriority(Comparison comparison) {
    return isSharedThroughput(comparison)
        ? RequestPairs.METRICS.size()
        : RequestPairs.METRICS.indexOf(comparison.metric());
  }

  private static boolean isSharedThroughput(Comparison comparison) {
    return comparison.metric() == Metric.SPEED && RequestPairs.sharesConnections(comparison.pair());
  }

  private static boolean isCpu(Comparison comparison) {
    return comparison.getCell().findRequestName().isEmpty();
  }

  /**
   * States the largest advantage of the contender that the fewest others beat, its largest
   * disadvantage and its CPU use. It is empty if no request could be compared.
   */
  Optional<String> buildHeadline() {
    if (comparisons.isEmpty()) {
      return Optional.empty();
    } else if (advantages.isEmpty()) {
      return Optional.of(describeNoAdvantage());
    }
    Comparison advantage =
        Collections.max(
            advantages,
            comparingLong((Comparison comparison) -> -countBetterContenders(comparison.getCell()))
                .thenComparing(comparison -> comparison.metric() != Metric.P99)
                .thenComparingDouble(RequestRecommendation::getMagnitude));
    Optional<Comparison> disadvantage =
        streamAdvantagesOver(advantage.getCell())
            .max(comparingDouble(RequestRecommendation::getMagnitude))
            .map(requestComparisons::swapSides);
    String prefix =
        disadvantage.isEmpty()
            ? ""
            : "No %s is best throughout: ".formatted(grid.getComparedAxis().getName());
    return Optional.of(
        prefix
            + describeContender(grid, advantage.getCell())
            + " "
            + describeDifference(advantage)
            + describeDedicatedRequests(advantage.getCell())
            + disadvantage.map(comparison -> ", but " + describeDifference(comparison)).orElse("")
            + findCpuDifference(advantage).map(", and uses "::concat).orElse("")
            + ".");
  }

  private Stream<Comparison> streamAdvantagesOver(CellSummary cell) {
    return advantages.stream()
        .filter(
            advantage -> advantage.getReference().getContenderIndex() == cell.getContenderIndex());
  }

  private long countBetterContenders(CellSummary cell) {
    return streamAdvantagesOver(cell)
        .map(advantage -> advantage.getCell().getContenderIndex())
        .distinct()
        .count();
  }

  private static double getMagnitude(Comparison comparison) {
    return Math.abs(comparison.estimate().orElseThrow().logRatio().value());
  }

  private String describeNoAdvantage() {
    List<Comparison> plannedComparisons = requestComparisons.compareAllPairs(grid);
    boolean isTie =
        plannedComparisons.stream()
            .filter(comparison -> !isCpu(comparison) && comparison.metric() != Metric.P99)
            .allMatch(comparison ->
                comparison.getVerdict() == Verdict.EQUIVALENT && comparison.hasEnoughRounds());
    return isTie
        ? "The choice makes no difference to the throughput or the p50 latency of any request."
        : "No clear difference in any request yet.";
  }

  /** Returns a predicate such as "serves 'item' 90 times as fast as platform". */
  private String describeDifference(Comparison comparison) {
    String referenceName = describeContender(grid, comparison.getReference());
    String requestText =
        isSharedThroughput(comparison) ? "the weighted requests" : quoteName(comparison.getCell());
    String predicate =
        comparison.metric() == Metric.SPEED
            ? "serves %s %s"
                .formatted(requestText, getDifference(comparison).formatComparison(referenceName))
            : "answers %s with a %s of %s against %s for %s"
                .formatted(
                    requestText,
                    getMetricName(comparison),
                    formatMean(comparison.getCell(), comparison.metric()),
                    formatMean(comparison.getReference(), comparison.metric()),
                    referenceName);
    return predicate + describeCase(comparison);
  }

  /** Returns text such as " while 'quote' is busy", for the other requests with own connections. */
  private static String describeDedicatedRequests(CellSummary request) {
    List<String> names =
        request.getCell().get(Axis.MIX).getEntries().stream()
            .filter(entry ->
                !entry.isWeighted() && !request.findRequestName().equals(Optional.of(entry.name())))
            .map(entry -> TextUtils.quoteValue(entry.name()))
            .toList();
    return names.isEmpty()
        ? ""
        : " while " + formatList(names) + (names.size() == 1 ? " is" : " are") + " busy";
  }

  private Optional<String> findCpuDifference(Comparison advantage) {
    return Optional.of(requestComparisons.comparePair(advantage.pair().toWholeMix()).getLast())
        .filter(Comparison::isDecisive)
        .map(comparison -> getDifference(comparison).formatQuantity());
  }

  /** Returns a line for each request, or CPU use, that differs from the baseline's. */
  List<String> buildFindings() {
    List<Comparison> differences =
        comparisons.stream()
            .filter(comparison ->
                comparison.isDecisive()
                    && comparison.getReference().getContenderIndex() == grid.getBaselineIndex())
            .sorted(comparing(RequestRecommendation::isCpu))
            .toList();
    List<String> findings = new ArrayList<>();
    for (List<Comparison> group : Groups.groupByKey(differences, Comparison::pair).values()) {
      if (findings.size() == MAX_FINDINGS) {
        findings.add("The full report has the other differences.");
        break;
      }
      findings.add(describeRequest(group));
    }
    return findings;
  }

  /** {@code differences} are the decisive comparisons of one pair, with any throughput first. */
  private String describeRequest(List<Comparison> differences) {
    Comparison first = differences.getFirst();
    String contenderName = describeContender(grid, first.getCell());
    String referenceName = describeContender(grid, first.getReference());
    if (isCpu(first)) {
      return "%s %s%s."
          .formatted(
              contenderName,
              getDifference(first).formatPredicate(referenceName),
              describeCase(first));
    }
    String latenciesText =
        formatList(
            differences.stream()
                .filter(comparison -> comparison.metric() != Metric.SPEED)
                .map(comparison ->
                    "a %s of %s against %s"
                        .formatted(
                            getMetricName(comparison),
                            formatMean(comparison.getCell(), comparison.metric()),
                            formatMean(comparison.getReference(), comparison.metric())))
                .toList());
    String predicate =
        first.metric() == Metric.SPEED
            ? getDifference(first).formatPredicate(referenceName)
                + (differences.size() > 1 ? ", with " + latenciesText : "")
            : "has " + latenciesText + " for " + referenceName;
    return "For %s%s, %s %s."
        .formatted(quoteName(first.getCell()), describeCase(first), contenderName, predicate);
  }

  private String describeCase(Comparison comparison) {
    return grid.getVaryingAxes().isEmpty()
        ? ""
        : " (" + describeAxisValues(grid, comparison.getCell(), grid.getVaryingAxes()) + ")";
  }

  /**
   * Describes a mix that has nothing to be compared with, such as "'item' ran at 77 requests/s".
   */
  static String describeThroughputs(CellSummary cell) {
    return formatList(
        cell.listRequests().stream()
            .map(request ->
                "%s ran at %s requests/s (p50 %s)"
                    .formatted(
                        quoteName(request),
                        formatMean(request, Metric.SPEED),
                        formatMean(request, Metric.P50)))
            .toList());
  }

  private static String quoteName(CellSummary request) {
    return TextUtils.quoteValue(request.findRequestName().orElseThrow());
  }

  private String getMetricName(Comparison comparison) {
    return MetricFormatter.getDisplayName(comparison.metric(), grid.getSweep());
  }

  private MetricDifference getDifference(Comparison comparison) {
    return MetricDifference.of(grid, comparison.metric(), comparison.estimate().orElseThrow());
  }
}
