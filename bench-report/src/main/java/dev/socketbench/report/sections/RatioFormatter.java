package dev.socketbench.report.sections;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;

/** Formats ratios for tables. {@link MetricDifference} formats them for sentences. */
public final class RatioFormatter {
  private RatioFormatter() {}

  /** Returns a table value such as "within 5%", "+32% (26 to 38)" or "unclear (-4% to +9%)". */
  public static String formatVerdict(RatioEstimate estimate) {
    Interval ratio = estimate.getRatio();
    if (!estimate.hasEnoughRounds()) {
      return "about " + formatSignedPercent(ratio.value());
    }
    return switch (estimate.getVerdict()) {
      case EQUIVALENT -> "within 5%";
      case UNPROVEN ->
          ratio.isInformative()
              ? "unclear (%s to %s)"
                  .formatted(formatSignedPercent(ratio.low()), formatSignedPercent(ratio.high()))
              : "unclear";
      case HIGHER, LOWER ->
          "%s (%s to %s)"
              .formatted(
                  formatSignedPercent(ratio.value()),
                  toPercentChange(ratio.low()),
                  toPercentChange(ratio.high()));
    };
  }

  /** Formats {@code ratio} as a signed percentage, such as "+32%". */
  public static String formatSignedPercent(double ratio) {
    return (toPercentChange(ratio) > 0 ? "+" : "") + Units.formatPercent(ratio - 1);
  }

  private static long toPercentChange(double ratio) {
    return Math.round(100 * (ratio - 1));
  }
}
