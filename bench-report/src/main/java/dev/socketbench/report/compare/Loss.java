package dev.socketbench.report.compare;

import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.RatioEstimate;

/**
 * The decision rules of every gate, for one estimate of how much worse the candidate is.
 *
 * @param estimate the loss, which is negative if the candidate is better
 * @param limit the largest loss that the tolerance allows, in the same unit
 */
record Loss(Mean estimate, double limit) {
  /** Returns the loss in {@code metric} as a logarithm. {@code tolerance} is a fraction. */
  static Loss of(Metric metric, RatioEstimate ratio, double tolerance) {
    return metric == Metric.SPEED
        ? new Loss(ratio.logRatio().negate(), -Math.log(1 - tolerance))
        : new Loss(ratio.logRatio(), Math.log(1 + tolerance));
  }

  /** The rule of {@code --require}: the whole interval must be on one side of the limit. */
  GateStatus testLimit(double passAlpha, double failAlpha) {
    if (estimate.value() + estimate.computeHalfWidth(passAlpha) < limit) {
      return GateStatus.MET;
    }
    return estimate.value() - estimate.computeHalfWidth(failAlpha) > limit
        ? GateStatus.FAILED
        : GateStatus.UNPROVEN;
  }

  /** The rule of {@code --fail-on-regression}: a significant loss that exceeds the limit. */
  boolean isRegression(double alpha) {
    return getExcess() > 0
        && estimate.hasInterval()
        && estimate.value() > estimate.computeHalfWidth(alpha);
  }

  double getExcess() {
    return estimate.value() - limit;
  }
}
