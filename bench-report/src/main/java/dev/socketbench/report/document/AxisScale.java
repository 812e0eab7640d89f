package dev.socketbench.report.document;

import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** A numeric axis: a range that contains all plotted values, and its ticks. */
record AxisScale(double min, double max, boolean isLogarithmic, List<Double> ticks) {
  private static final int MAX_TICKS = 6;

  /** If a whisker exceeds this multiple of the maximum value, the scale becomes logarithmic. */
  private static final double MAX_LINEAR_WHISKER_RATIO = 3;

  /** Points closer than this fraction of an axis cannot be told apart. */
  private static final double MIN_POINT_DISTANCE = 1.0 / 30;

  /**
   * Creates an x axis for {@code values}, which are its ticks. It is linear, unless a logarithmic
   * one separates more of them.
   */
  static AxisScale ofPositions(List<Double> values) {
    List<Double> ticks = values.stream().sorted().toList();
    AxisScale linear = new AxisScale(0, ticks.getLast(), false, ticks);
    AxisScale logarithmic = new AxisScale(ticks.getFirst(), ticks.getLast(), true, ticks);
    return ticks.getFirst() > 0 && logarithmic.countSeparateTicks() > linear.countSeparateTicks()
        ? logarithmic
        : linear;
  }

  private int countSeparateTicks() {
    int count = 0;
    double previous = Double.NEGATIVE_INFINITY;
    for (double tick : ticks) {
      if (normalizeValue(tick) - previous >= MIN_POINT_DISTANCE) {
        previous = normalizeValue(tick);
        count++;
      }
    }
    return count;
  }

  /** Returns {@code title} with a note if the axis is logarithmic. */
  String formatTitle(String title) {
    return isLogarithmic ? title + ", on a log scale" : title;
  }

  /** Creates the value axis of {@code chart}. */
  static AxisScale of(Chart chart) {
    List<DisplayValue> displayValues = chart.streamValues().toList();
    DoubleSummaryStatistics valueStatistics =
        displayValues.stream()
            .flatMap(value -> value.interval().stream())
            .mapToDouble(Interval::value)
            .summaryStatistics();
    double maxValue = valueStatistics.getMax();
    displayValues.stream()
        .flatMap(value -> value.findBounds().stream())
        .flatMapToDouble(value -> DoubleStream.of(value.low(), value.high()))
        .forEach(valueStatistics);
    if (chart.kind() == Chart.Kind.RATIOS) {
      DoubleStream.of(0.9, 1.1).forEach(valueStatistics);
    }
    return chart.logScale() || valueStatistics.getMax() > MAX_LINEAR_WHISKER_RATIO * maxValue
        ? createLogarithmicScale(valueStatistics.getMin(), valueStatistics.getMax())
        : createLinearScale(valueStatistics.getMax());
  }

  static AxisScale createLinearScale(double max) {
    double step = computeStep(max);
    double axisMax = step * Math.ceil(max / step);
    return new AxisScale(0, axisMax, false, listMultiples(step, 0, axisMax));
  }

  private static AxisScale createLogarithmicScale(double minValue, double maxValue) {
    double margin = Math.max(1.02, Math.pow(maxValue / minValue, 0.06));
    double min = minValue / margin;
    double max = maxValue * margin;
    double decadeCount = Math.log10(max / min);
    if (decadeCount < 0.8) {
      return new AxisScale(min, max, true, listMultiples(computeStep(max - min), min, max));
    }
    List<Double> ticks = new ArrayList<>();
    int stride = 1 + (int) (decadeCount / (MAX_TICKS + 1));
    for (int power = stride * Math.floorDiv((int) Math.floor(Math.log10(min)), stride);
        power <= Math.log10(max);
        power += stride) {
      for (int digit :
          decadeCount < 2 ? List.of(1, 2, 5) : decadeCount < 3.5 ? List.of(1, 3) : List.of(1)) {
        ticks.add(digit * Math.pow(10, power));
      }
    }
    return new AxisScale(
        min, max, true, ticks.stream().filter(tick -> min <= tick && tick <= max).toList());
  }

  /** Returns the tick step for {@code span}: 1, 2 or 5 times a power of ten. */
  private static double computeStep(double span) {
    double power = Math.pow(10, Math.floor(Math.log10(span / MAX_TICKS)));
    return DoubleStream.of(1, 2, 5)
        .map(digit -> digit * power)
        .filter(step -> span / step <= MAX_TICKS)
        .findFirst()
        .orElse(10 * power);
  }

  private static List<Double> listMultiples(double step, double min, double max) {
    return LongStream.rangeClosed((long) Math.ceil(min / step), (long) (max / step + 1e-9))
        .mapToObj(i -> i * step)
        .toList();
  }

  /** Maps {@code value} to the range from 0 at {@code min} to 1 at {@code max}. */
  double normalizeValue(double value) {
    return isLogarithmic ? Math.log(value / min) / Math.log(max / min) : value / max;
  }

  static String formatTick(double tick) {
    return String.format(Locale.ROOT, "%,.9f", tick).replaceFirst("\\.?0+$", "");
  }
}
