package dev.socketbench.report.stats;

import java.util.stream.Stream;

/**
 * The confidence level of a family of comparisons, chosen for a false discovery rate of at most 5%.
 * If the Benjamini-Hochberg procedure rejects R of m hypotheses, exactly those R intervals exclude
 * 1 at the level 1 - 0.05 R / m. All intervals use that level.
 *
 * <p>Only differences above 5% count towards R. Smaller ones yield no winner, and counting them
 * would let a few low-variance near-ties lower the level for every noisy comparison.
 *
 * @param alpha the probability that one interval excludes the true value
 */
public record ConfidenceLevel(double alpha) {
  /** The upper limit of {@code estimateRequiredRounds}. */
  public static final int MAX_ROUNDS = 512;

  /** The level of a single interval, without correction for multiple comparisons. */
  public static final ConfidenceLevel UNADJUSTED = new ConfidenceLevel(Interval.ALPHA);

  /**
   * Returns the level that limits the false discovery rate of {@code logRatios} to {@code
   * falseDiscoveryRate}.
   */
  public static ConfidenceLevel of(Stream<Mean> logRatios, double falseDiscoveryRate) {
    double[] pValues =
        logRatios
            .filter(Mean::hasInterval)
            .mapToDouble(mean -> Verdict.isWithinMargin(mean) ? 1 : mean.computePValue())
            .sorted()
            .toArray();
    int discoveryCount = 1;
    for (int rank = 1; rank <= pValues.length; rank++) {
      if (pValues[rank - 1] < falseDiscoveryRate * rank / pValues.length) {
        discoveryCount = rank;
      }
    }
    return new ConfidenceLevel(falseDiscoveryRate * discoveryCount / Math.max(1, pValues.length));
  }

  public Interval computeRatioInterval(Mean logRatio) {
    return logRatio.toExponentialInterval(alpha);
  }

  /** About how many rounds would give a verdict, if the ratio and the noise stayed as they are. */
  public int estimateRequiredRounds(Mean logRatio) {
    int roundCount = (int) logRatio.degreesOfFreedom() + 2;
    while (roundCount < MAX_ROUNDS
        && Verdict.of(computeRatioInterval(logRatio.withSampleCount(roundCount)))
            == Verdict.UNPROVEN) {
      roundCount += 1 + roundCount / 8;
    }
    return Math.min(roundCount, MAX_ROUNDS);
  }
}
