package dev.socketbench.report.compare;

import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.stats.Mean;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import org.apache.commons.statistics.descriptive.Median;
import org.jspecify.annotations.Nullable;

/** Two sets of numbers, compared as ministat does: by Student's t with a pooled variance. */
public final class NumberDifference implements GateResult {
  private final Summary baselineSummary;
  private final Summary candidateSummary;
  private final double confidence;
  private final OptionalDouble tolerance;
  private final boolean lowerIsBetter;
  private final double pooledDeviation;
  private final Mean difference;
  private final double halfWidth;

  private record Summary(
      int count, double min, double max, double median, double mean, double deviation) {
    static Summary of(double[] numbers) {
      double[] sortedNumbers = Arrays.stream(numbers).sorted().toArray();
      Mean mean = Mean.of(numbers);
      return new Summary(
          sortedNumbers.length,
          sortedNumbers[0],
          sortedNumbers[sortedNumbers.length - 1],
          Median.withDefaults().evaluate(sortedNumbers),
          mean.value(),
          mean.standardError() * Math.sqrt(sortedNumbers.length));
    }

    double getSumOfSquares() {
      return (count - 1) * deviation * deviation;
    }

    List<String> toRow(String name) {
      return List.of(
          name,
          String.valueOf(count),
          formatNumber(min, 8),
          formatNumber(max, 8),
          formatNumber(median, 8),
          formatNumber(mean, 8),
          formatNumber(deviation, 8));
    }
  }

  /**
   * Compares the numbers.
   *
   * @param confidence as a fraction
   * @param tolerance the fraction by which B may be worse than A, if that is to be checked
   */
  public NumberDifference(
      double[] baselineValues,
      double[] candidateValues,
      double confidence,
      OptionalDouble tolerance,
      boolean lowerIsBetter) {
    this.lowerIsBetter = lowerIsBetter;
    this.baselineSummary = Summary.of(baselineValues);
    this.candidateSummary = Summary.of(candidateValues);
    this.confidence = confidence;
    this.tolerance = tolerance;
    int degreesOfFreedom = baselineValues.length + candidateValues.length - 2;
    double sumOfSquares = baselineSummary.getSumOfSquares() + candidateSummary.getSumOfSquares();
    pooledDeviation = Math.sqrt(sumOfSquares / degreesOfFreedom);
    double standardError =
        pooledDeviation * Math.sqrt(1.0 / baselineSummary.count() + 1.0 / candidateSummary.count());
    difference =
        new Mean(candidateSummary.mean() - baselineSummary.mean(), standardError, degreesOfFreedom);
    halfWidth = difference.computeHalfWidth(1 - confidence);
  }

  private boolean isSignificant() {
    return Math.abs(difference.value()) > halfWidth;
  }

  private Optional<Double> toPercent(double amount) {
    return Optional.of(100 * amount / baselineSummary.mean()).filter(Double::isFinite);
  }

  private Loss getLoss(double toleranceFraction) {
    return new Loss(
        lowerIsBetter ? difference : difference.negate(),
        toleranceFraction * Math.abs(baselineSummary.mean()));
  }

  private boolean hasRegression() {
    return tolerance.isPresent() && getLoss(tolerance.getAsDouble()).isRegression(1 - confidence);
  }

  @Override
  public GateStatus getStatus() {
    return hasRegression() ? GateStatus.FAILED : GateStatus.MET;
  }

  /** Tests whether B is worse than A by at most {@code requiredTolerance}, a fraction. */
  public GateResult evaluateRequirement(double requiredTolerance) {
    GateStatus status = getLoss(requiredTolerance).testLimit(1 - confidence, 1 - confidence);
    return new NumberRequirement(status, describeDirection());
  }

  private record NumberRequirement(GateStatus status, String direction) implements GateResult {
    @Override
    public GateStatus getStatus() {
      return status;
    }

    @Override
    public Document toDocument() {
      String headline = "The requirement: " + status + ". " + direction;
      return new Document("socketbench requirement", headline, List.of(), List.of());
    }

    @Override
    public Object toJson() {
      return Map.of("standing", status);
    }
  }

  /** Returns a sentence that states whether higher or lower values are better. */
  private String describeDirection() {
    return lowerIsBetter
        ? "Lower numbers count as better."
        : "Higher numbers count as better; for times, add --lower-is-better.";
  }

  @Override
  public Document toDocument() {
    return new Document(
        "socketbench compare",
        describeResult(),
        List.of(),
        List.of(
            Table.of(
                "Student's t, pooled s = " + formatNumber(pooledDeviation, 6),
                List.of("File", "N", "Min", "Max", "Median", "Avg", "Stddev"),
                1,
                List.of(baselineSummary.toRow("A"), candidateSummary.toRow("B")))));
  }

  private String describeResult() {
    String confidenceText = formatNumber(100 * confidence, 6) + "% confidence";
    String changeText = formatNumber(difference.value(), 6) + " +/- " + formatNumber(halfWidth, 6);
    Optional<Double> percent = toPercent(difference.value());
    if (percent.isPresent()) {
      double halfWidthPercent = Math.abs(toPercent(halfWidth).orElse(0.0));
      changeText +=
          ", or %s%% +/- %s%%"
              .formatted(formatNumber(percent.get(), 6), formatNumber(halfWidthPercent, 6));
    }
    String direction = difference.value() > 0 ? "higher" : "lower";
    return (isSignificant()
            ? "Difference at %s: %s. B is %s than A."
                .formatted(confidenceText, changeText, direction)
            : "No difference proven at %s. B - A is %s.".formatted(confidenceText, changeText))
        + (hasRegression() ? " That is a regression." : "")
        + (tolerance.isPresent() ? " " + describeDirection() : "");
  }

  static String formatNumber(double value, int significantDigits) {
    BigDecimal roundedValue =
        BigDecimal.valueOf(value).round(new MathContext(significantDigits)).stripTrailingZeros();
    return Math.abs(roundedValue.scale()) > 15
        ? roundedValue.toString()
        : roundedValue.toPlainString();
  }

  private record Json(
      double difference,
      double halfWidth,
      @Nullable Double percent,
      boolean proven,
      double pooledStandardDeviation,
      double confidence,
      boolean regressed,
      boolean lowerIsBetter) {}

  @Override
  public Object toJson() {
    return new Json(
        difference.value(),
        halfWidth,
        toPercent(difference.value()).orElse(null),
        isSignificant(),
        pooledDeviation,
        100 * confidence,
        hasRegression(),
        lowerIsBetter);
  }
}
