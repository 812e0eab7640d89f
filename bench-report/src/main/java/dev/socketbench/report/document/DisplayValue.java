package dev.socketbench.report.document;

import dev.socketbench.report.stats.Interval;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;

/**
 * A value with its confidence interval and marks. Tables and charts share it, so that they show
 * identical values.
 *
 * @param placeholder the text to show if {@code interval} is empty
 */
public record DisplayValue(
    Optional<Interval> interval, String placeholder, boolean isRatio, List<Mark> marks) {
  public static DisplayValue of(Interval mean) {
    return new DisplayValue(Optional.of(mean), "", false, listMarks(mean));
  }

  public static DisplayValue ofRatio(Interval ratio) {
    return new DisplayValue(Optional.of(ratio), "", true, listMarks(ratio));
  }

  /**
   * Creates a ratio that has no verdict, without the {@code NO_INTERVAL} mark at any round count.
   */
  public static DisplayValue ofUnmarkedRatio(Interval ratio) {
    return new DisplayValue(Optional.of(ratio), "", true, List.of());
  }

  /** Creates a value without a confidence interval, such as a percentile or one probe's result. */
  public static DisplayValue ofScalar(double value) {
    return new DisplayValue(
        Optional.of(Interval.createUnboundedInterval(value)), "", false, List.of());
  }

  /** Creates a value with a zero-width interval, such as a limit, a rate or a published result. */
  public static DisplayValue ofExact(double value) {
    return of(new Interval(value, value, value));
  }

  public static DisplayValue ofPlaceholder(String placeholder) {
    return new DisplayValue(Optional.empty(), placeholder, false, List.of());
  }

  private static List<Mark> listMarks(Interval interval) {
    return interval.isInformative() ? List.of() : List.of(Mark.NO_INTERVAL);
  }

  public DisplayValue withMarks(Collection<Mark> additionalMarks) {
    Set<Mark> allMarks = new TreeSet<>(marks);
    allMarks.addAll(additionalMarks);
    return new DisplayValue(interval, placeholder, isRatio, List.copyOf(allMarks));
  }

  public DisplayValue scaleValue(double factor) {
    return new DisplayValue(
        interval.map(estimate -> estimate.scaleByFactor(factor)), placeholder, isRatio, marks);
  }

  /** Returns the interval if it is informative and has non-zero width. */
  Optional<Interval> findBounds() {
    return interval.filter(
        estimate -> estimate.isInformative() && estimate.low() < estimate.high());
  }

  /**
   * Formats {@code number}, the value or a bound, with the precision that the interval supports.
   */
  String formatNumber(double number) {
    return isRatio
        ? IntervalFormatter.formatRatioNumber(interval.orElseThrow(), number)
        : IntervalFormatter.formatNumber(interval.orElseThrow(), number);
  }

  /** Formats the value with its marks, such as "~150,000*". */
  public String formatValue() {
    return formatValue("");
  }

  /** Formats the value with {@code unit} and its marks, such as "1.46x*". */
  public String formatValue(String unit) {
    return formatWithMarks(estimate -> formatNumber(estimate.value()) + unit);
  }

  /** Formats the value with its bounds and marks, such as "1.46 (1.40 to 1.52)*". */
  public String formatWithBounds() {
    return formatWithMarks(
        isRatio ? IntervalFormatter::formatRatioWithBounds : IntervalFormatter::formatWithBounds);
  }

  /** Formats a value in nanoseconds as a duration, such as "~4.8 ms". */
  public String formatTime() {
    return formatWithMarks(IntervalFormatter::formatTime);
  }

  /** Converts this to a table value whose text is from {@code formatter}. */
  public Table.Value toTableValue(Function<DisplayValue, String> formatter) {
    return Table.Value.of(formatter.apply(this), marks);
  }

  private String formatWithMarks(Function<Interval, String> formatter) {
    if (interval.isEmpty()) {
      return placeholder;
    }
    String text = formatter.apply(interval.get());
    for (Mark mark : marks) {
      text = mark.annotateValue(text);
    }
    return text;
  }
}
