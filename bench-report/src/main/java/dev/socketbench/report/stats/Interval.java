package dev.socketbench.report.stats;

import java.util.stream.DoubleStream;

/** A positive quantity and its bounds. From a single sample they are zero and infinity. */
public record Interval(double value, double low, double high) {
  /** The significance level of a single interval, without a {@link ConfidenceLevel} correction. */
  public static final double ALPHA = 0.05;

  /**
   * An interval with a larger {@code high / low} is treated as unbounded: its bounds could have
   * hundreds of digits.
   */
  private static final double MAX_BOUNDS_RATIO = 1e12;

  private static final double MAX_DISPLAYED_BOUNDS_RATIO = 1e4;

  /** The geometric mean of positive samples, with its 95% interval. */
  public static Interval of(DoubleStream samples) {
    return Mean.of(samples.map(Math::log).toArray()).toExponentialInterval(ALPHA);
  }

  public static Interval createUnboundedInterval(double value) {
    return new Interval(value, 0, Double.POSITIVE_INFINITY);
  }

  public boolean isBounded() {
    return high / low < MAX_BOUNDS_RATIO;
  }

  /** Returns whether the interval is narrow enough to print or draw. */
  public boolean isInformative() {
    return high / low < MAX_DISPLAYED_BOUNDS_RATIO;
  }

  public Interval scaleByFactor(double factor) {
    return new Interval(value * factor, low * factor, high * factor);
  }

  public Interval toReciprocal() {
    return new Interval(1 / value, 1 / high, 1 / low);
  }
}
