package dev.socketbench.report.sections;

import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * The direction and size of a contender's difference from a reference. Every sentence that states a
 * ratio takes its wording from this record.
 *
 * @param isCapacity whether throughput was measured as the capacity under {@code --slo}
 * @param ratios one ratio per case, all below or all above 1, which are formatted as a range
 */
public record MetricDifference(Metric metric, boolean isCapacity, List<Interval> ratios) {
  /** Throughput ratios that round to +100% or more are formatted as a multiplier. */
  private static final double MIN_MULTIPLIER_RATIO = 1.995;

  public static MetricDifference of(Grid grid, Metric metric, RatioEstimate estimate) {
    return of(grid, metric, List.of(estimate.getRatio()));
  }

  static MetricDifference of(Grid grid, Metric metric, List<Interval> ratios) {
    return new MetricDifference(metric, grid.getSweep().findSlo().isPresent(), ratios);
  }

  /** Creates a throughput difference that belongs to no sweep. */
  public static MetricDifference ofThroughput(RatioEstimate estimate) {
    return new MetricDifference(Metric.SPEED, false, List.of(estimate.getRatio()));
  }

  boolean isIncrease() {
    return ratios.getFirst().value() >= 1;
  }

  /** Returns text such as "is 10% to 45% faster than nio". */
  public String formatPredicate(String referenceName) {
    return getVerb() + " " + formatComparison(referenceName);
  }

  /**
   * Returns text such as "is also 10% faster than nio" or "also has 10% more capacity than nio".
   */
  String formatAdditionalPredicate(String referenceName) {
    return isSpeed()
        ? "is also " + formatComparison(referenceName)
        : "also " + formatPredicate(referenceName);
  }

  private String getVerb() {
    return isSpeed()
        ? "is"
        : metric == Metric.SERVER_CPU || metric == Metric.TOTAL_CPU ? "uses" : "has";
  }

  private boolean isSpeed() {
    return metric == Metric.SPEED && !isCapacity;
  }

  /** Returns text such as "10% faster than nio" or "2.3 times the capacity of nio". */
  String formatComparison(String referenceName) {
    if (metric == Metric.SPEED
        && ratios.stream().anyMatch(ratio -> ratio.value() >= MIN_MULTIPLIER_RATIO)) {
      return formatRange(MetricDifference::formatMultiplier)
          + (isCapacity ? " times the capacity of " : " times as fast as ")
          + referenceName;
    }
    return formatQuantity() + " than " + referenceName;
  }

  /** Returns text such as "15% to 32% less server CPU per request". */
  String formatQuantity() {
    return switch (metric) {
      case SPEED ->
          isCapacity
              ? formatChange("less", "more") + " capacity"
              : formatChange("slower", "faster");
      case SERVER_CPU -> formatChange("less", "more") + " server CPU per request";
      case TOTAL_CPU -> formatChange("less", "more") + " server CPU in total";
      case P50 -> formatChange("lower", "higher") + " p50 latency";
      case P99 -> formatChange("lower", "higher") + " p99 latency";
    };
  }

  /** Returns text such as "15% to 32% less". */
  String formatChange(String decreaseLabel, String increaseLabel) {
    return formatRange(ratio -> Units.formatPercent(Math.abs(ratio.value() - 1)))
        + " "
        + (isIncrease() ? increaseLabel : decreaseLabel);
  }

  private static String formatMultiplier(Interval ratio) {
    return ratio.value() < 10
        ? String.format(Locale.ROOT, "%.1f", ratio.value())
        : IntervalFormatter.formatRatioValue(ratio);
  }

  private String formatRange(Function<Interval, String> formatter) {
    Comparator<Interval> distanceComparator = comparingDouble(ratio -> Math.abs(ratio.value() - 1));
    String smallestText = formatter.apply(Collections.min(ratios, distanceComparator));
    String largestText = formatter.apply(Collections.max(ratios, distanceComparator));
    return smallestText.equals(largestText) ? smallestText : smallestText + " to " + largestText;
  }
}
