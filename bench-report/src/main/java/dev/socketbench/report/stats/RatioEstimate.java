package dev.socketbench.report.stats;

import dev.socketbench.experiment.plan.Sweep;
import java.util.Optional;

/**
 * An estimated ratio of two values, with its uncertainty.
 *
 * @param roundCount the number of independent samples
 * @param level the confidence level of its interval
 */
public record RatioEstimate(Mean logRatio, int roundCount, ConfidenceLevel level) {
  /** With fewer rounds, an unadjusted test too often underestimates the variance. */
  private static final int MIN_FIXED_ROUNDS = 4;

  /** Returns the minimum round count for deciding a gate or reporting a winner. */
  public static int getMinRounds(boolean isSequential) {
    return isSequential ? Sweep.MIN_SEQUENTIAL_ROUNDS : MIN_FIXED_ROUNDS;
  }

  /** From the logarithm of the ratio in each round, if there is any. */
  public static Optional<RatioEstimate> of(RoundSamples logRatios, ConfidenceLevel level) {
    return logRatios
        .computeMean()
        .map(mean -> new RatioEstimate(mean, logRatios.getSampleCount(), level));
  }

  public Interval getRatio() {
    return level.computeRatioInterval(logRatio);
  }

  public Verdict getVerdict() {
    return Verdict.of(getRatio());
  }

  public boolean hasEnoughRounds() {
    return roundCount >= getMinRounds(logRatio.isSequential());
  }

  /** Returns whether the difference is significant, exceeds 5%, and has enough rounds. */
  public boolean isDecisive() {
    return hasEnoughRounds() && !Verdict.isWithinMargin(logRatio) && getVerdict().hasWinner();
  }

  /**
   * Returns whether a sequential test of {@code maxRounds} rounds would give a verdict, if the
   * ratio stayed as it is and the standard deviation proved to be one standard error lower.
   */
  public boolean mayHaveVerdictAfter(int maxRounds) {
    Mean projection = logRatio.withSampleCount(maxRounds);
    double deviationFactor = 1 - 1 / Math.sqrt(2 * logRatio.degreesOfFreedom());
    Mean optimisticProjection =
        new Mean(
            projection.value(),
            deviationFactor * projection.standardError(),
            projection.degreesOfFreedom());
    return Verdict.of(level.computeRatioInterval(optimisticProjection.toSequential(maxRounds)))
        != Verdict.UNPROVEN;
  }

  /**
   * Whether the estimate from a {@code subsetEstimate} of the rounds proves all that this one
   * proves.
   */
  public boolean isConfirmedBySubset(Optional<RatioEstimate> subsetEstimate) {
    return subsetEstimate
        .filter(other -> getVerdict() == Verdict.UNPROVEN || other.getVerdict() == getVerdict())
        .isPresent();
  }

  /** Returns the same ratio without an interval, so that its verdict is {@code UNPROVEN}. */
  public RatioEstimate withoutInterval() {
    return new RatioEstimate(
        new Mean(logRatio.value(), 0, 0, logRatio.alphaFraction()), roundCount, level);
  }
}
