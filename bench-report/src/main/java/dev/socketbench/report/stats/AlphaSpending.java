package dev.socketbench.report.stats;

import dev.socketbench.experiment.plan.Sweep;

/**
 * Divides a significance level among the tests that follow each round, so that the probability of
 * an error in any of them stays below that level. An interval is then valid whichever round was the
 * last, and for whatever reason.
 *
 * <p>The fractions sum to more than 1, because consecutive tests share most of their samples and
 * tend to err together. They are calibrated by simulation: see {@code AutoRoundsTest}.
 */
public final class AlphaSpending {
  private AlphaSpending() {}

  /** Returns the fraction of the significance level for a test of {@code roundCount} rounds. */
  public static double getFraction(int roundCount) {
    // The first test has two degrees of freedom, so its power is nearly proportional to its level.
    if (roundCount <= Sweep.MIN_SEQUENTIAL_ROUNDS) {
      return 0.4;
    }
    // Only a gate goes beyond MAX_SEQUENTIAL_ROUNDS, and it has no round limit.
    return roundCount <= Sweep.MAX_SEQUENTIAL_ROUNDS ? 0.15 : 0.75 / roundCount;
  }
}
