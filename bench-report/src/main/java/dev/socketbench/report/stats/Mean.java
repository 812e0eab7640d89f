package dev.socketbench.report.stats;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.statistics.descriptive.DoubleStatistics;
import org.apache.commons.statistics.descriptive.Statistic;
import org.apache.commons.statistics.distribution.TDistribution;

/**
 * An estimated mean, or a difference of two means, with the parameters of its t-test.
 *
 * @param alphaFraction the fraction of a significance level that the test may use: 1 if the sample
 *     count was fixed in advance, and otherwise that of {@link AlphaSpending}
 */
public record Mean(
    double value, double standardError, double degreesOfFreedom, double alphaFraction) {
  /**
   * Caches critical values of Student's t by degrees of freedom and alpha. Each requires a
   * numerical search, and a large report reuses a few.
   */
  private static final Map<List<Double>, Double> CRITICAL_VALUES = new ConcurrentHashMap<>();

  /** A mean whose sample count was fixed in advance. */
  public Mean(double value, double standardError, double degreesOfFreedom) {
    this(value, standardError, degreesOfFreedom, 1);
  }

  /** The mean of one or more independent samples. */
  public static Mean of(double... samples) {
    DoubleStatistics statistics =
        DoubleStatistics.of(EnumSet.of(Statistic.MEAN, Statistic.VARIANCE), samples);
    return new Mean(
        statistics.getAsDouble(Statistic.MEAN),
        Math.sqrt(statistics.getAsDouble(Statistic.VARIANCE) / samples.length),
        samples.length - 1);
  }

  /** The difference from a mean of other, unpaired samples, by Welch's method. */
  public Mean minus(Mean other) {
    double minAlphaFraction = Math.min(alphaFraction, other.alphaFraction);
    if (!hasInterval() || !other.hasInterval()) {
      return new Mean(value - other.value, 0, 0, minAlphaFraction);
    }
    double variance = standardError * standardError;
    double otherVariance = other.standardError * other.standardError;
    double welchDegreesOfFreedom =
        variance + otherVariance == 0
            ? degreesOfFreedom + other.degreesOfFreedom
            : (variance + otherVariance)
                * (variance + otherVariance)
                / (variance * variance / degreesOfFreedom
                    + otherVariance * otherVariance / other.degreesOfFreedom);
    return new Mean(
        value - other.value,
        Math.sqrt(variance + otherVariance),
        welchDegreesOfFreedom,
        minAlphaFraction);
  }

  public Mean negate() {
    return new Mean(-value, standardError, degreesOfFreedom, alphaFraction);
  }

  /**
   * Returns this mean of {@code roundCount} rounds, as one of a series that is tested after each.
   */
  public Mean toSequential(int roundCount) {
    return new Mean(value, standardError, degreesOfFreedom, AlphaSpending.getFraction(roundCount));
  }

  boolean isSequential() {
    return alphaFraction < 1;
  }

  /** Returns whether there are enough samples to estimate the variance. */
  public boolean hasInterval() {
    return degreesOfFreedom > 0;
  }

  /** Returns the two-sided p-value for the null hypothesis that the mean is zero. */
  public double computePValue() {
    if (standardError == 0) {
      return value == 0 ? 1 : 0;
    }
    double tailProbability =
        TDistribution.of(degreesOfFreedom).survivalProbability(Math.abs(value) / standardError);
    return Math.min(1, 2 * tailProbability / alphaFraction);
  }

  /** Returns the half-width of the confidence interval at significance level {@code alpha}. */
  public double computeHalfWidth(double alpha) {
    double testAlpha = alpha * alphaFraction;
    return standardError
        * CRITICAL_VALUES.computeIfAbsent(
            List.of(degreesOfFreedom, testAlpha),
            _ -> TDistribution.of(degreesOfFreedom).inverseSurvivalProbability(testAlpha / 2));
  }

  /** Converts this mean of logarithms to a confidence interval on the original scale. */
  public Interval toExponentialInterval(double alpha) {
    if (!hasInterval()) {
      return Interval.createUnboundedInterval(Math.exp(value));
    }
    double halfWidth = computeHalfWidth(alpha);
    return new Interval(Math.exp(value), Math.exp(value - halfWidth), Math.exp(value + halfWidth));
  }

  /**
   * Returns this mean with the standard error of a fixed {@code sampleCount} at the same variance.
   */
  public Mean withSampleCount(int sampleCount) {
    return new Mean(
        value, standardError * Math.sqrt((degreesOfFreedom + 1) / sampleCount), sampleCount - 1);
  }
}
