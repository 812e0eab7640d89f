package dev.socketbench.report.document;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Verdict;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;
import java.util.function.DoubleFunction;
import java.util.function.DoublePredicate;
import java.util.stream.DoubleStream;

/** Formats an interval with no more digits than its width supports. */
public final class IntervalFormatter {
  /** A digit is printed if the half-width is less than this multiple of the digit's place value. */
  private static final double MAX_HALF_WIDTH_IN_DIGIT_UNITS = 35.5;

  /** The relative half-width assumed when formatting a value without bounds. */
  private static final double ASSUMED_HALF_WIDTH = 0.1;

  private IntervalFormatter() {}

  /** Such as "61 us (58 us to 64 us)". */
  public static String formatWithBounds(Interval interval, DoubleFunction<String> numberFormatter) {
    return numberFormatter.apply(interval.value())
        + (interval.isBounded()
            ? " ("
                + numberFormatter.apply(interval.low())
                + " to "
                + numberFormatter.apply(interval.high())
                + ")"
            : "");
  }

  /** Such as "116,000 (109,000 to 124,000)". */
  public static String formatWithBounds(Interval interval) {
    return formatWithBounds(interval, number -> formatNumber(interval, number));
  }

  /** The value or a bound, with three significant digits, or two where the interval is wide. */
  public static String formatNumber(Interval interval, double number) {
    return formatDecimal(number, chooseDecimals(interval, number));
  }

  private static int chooseDecimals(Interval interval, double number) {
    if (number <= 0 || !Double.isFinite(number)) {
      return 0;
    }
    double halfWidth =
        interval.low() > 0
            ? (interval.high() - interval.low()) / 2
            : ASSUMED_HALF_WIDTH * interval.value();
    double supportedDecimals = Math.ceil(Math.log10(MAX_HALF_WIDTH_IN_DIGIT_UNITS / halfWidth)) - 1;
    return (int)
        Math.max(countDecimals(number, 2), Math.min(countDecimals(number, 3), supportedDecimals));
  }

  private static int countDecimals(double number, int significantDigits) {
    BigDecimal roundedNumber = BigDecimal.valueOf(number).round(new MathContext(significantDigits));
    return significantDigits - roundedNumber.precision() + roundedNumber.scale();
  }

  private static BigDecimal roundToDecimals(double number, int decimals) {
    return BigDecimal.valueOf(number).setScale(decimals, RoundingMode.HALF_UP);
  }

  private static String formatDecimal(double number, int decimals) {
    return String.format(
        Locale.ROOT, "%,." + Math.max(0, decimals) + "f", roundToDecimals(number, decimals));
  }

  /** The value as a time in nanoseconds, such as "4.8 ms". */
  public static String formatTime(Interval interval) {
    int unitIndex = (int) Math.min(3, Math.log10(Math.max(1, interval.value())) / 3);
    Interval scaledInterval = interval.scaleByFactor(Math.pow(1000, -unitIndex));
    return formatNumber(scaledInterval, scaledInterval.value())
        + " "
        + List.of("ns", "us", "ms", "s").get(unitIndex);
  }

  /** Such as "1.18 (1.09 to 1.27)". */
  public static String formatRatioWithBounds(Interval interval) {
    return interval.low() == 0
            || (interval.isBounded()
                && (interval.isInformative() || interval.low() > 1 || interval.high() < 1))
        ? formatWithBounds(interval, number -> formatRatioNumber(interval, number))
        : formatRatioValue(interval) + " (very wide)";
  }

  public static String formatRatioValue(Interval interval) {
    return formatRatioNumber(interval, interval.value());
  }

  /**
   * The value or a bound of a ratio. Rounding must not seem to change the verdict, so a bound keeps
   * its side of 1 and of the 5% margins, and the value stays between the bounds.
   */
  public static String formatRatioNumber(Interval interval, double number) {
    return formatPreservingThresholds(
        number,
        number < 0.1
            ? countDecimals(number, 2)
            // A sentence gives such a value as a whole percentage, and the two must agree.
            : number == interval.value() && interval.value() < 2
                ? 2
                : Math.min(2, chooseDecimals(interval, number)),
        threshold ->
            number != interval.value()
                || threshold < interval.low()
                || threshold > interval.high());
  }

  /** A ratio that has no interval. */
  public static String formatRatio(double value) {
    return value >= 10
        ? Units.formatDecimal(value)
        : formatPreservingThresholds(value, 2, threshold -> true);
  }

  private static String formatPreservingThresholds(
      double number, int minDecimals, DoublePredicate isRelevantThreshold) {
    for (int decimals = minDecimals; ; decimals++) {
      double roundedNumber = roundToDecimals(number, decimals).doubleValue();
      if (decimals >= 6
          || DoubleStream.of(0, 1 / Verdict.MARGIN, 1, Verdict.MARGIN)
              .filter(isRelevantThreshold)
              .allMatch(threshold ->
                  Double.compare(roundedNumber, threshold) == Double.compare(number, threshold))) {
        return formatDecimal(number, decimals);
      }
    }
  }

  /** Such as "99.6%". */
  public static String formatLevel(ConfidenceLevel level) {
    return BigDecimal.valueOf(100)
            .subtract(BigDecimal.valueOf(100 * level.alpha()).round(new MathContext(2)))
            .stripTrailingZeros()
            .toPlainString()
        + "%";
  }
}
