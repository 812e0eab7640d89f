package dev.socketbench.study.evidence;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.MetricDifference;
import dev.socketbench.report.sections.RatioFormatter;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.Optional;

/**
 * The throughput of {@code candidate} relative to {@code baseline}. The names are phrases for the
 * evidence or the summary, such as "with nio".
 */
public record Speedup(
    String candidateName, TrialSelection candidate, String baselineName, TrialSelection baseline) {
  public Optional<RatioEstimate> estimateRatio() {
    return candidate.estimateRatio(baseline, Metric.SPEED);
  }

  /** Checks that the candidate is faster by more than the 5% equivalence margin. */
  public Check checkCandidateFaster() {
    return checkMinRatio(Verdict.MARGIN);
  }

  /** Checks that the candidate has at least {@code minRatio} times the baseline's throughput. */
  public Check checkMinRatio(double minRatio) {
    return WarmRounds.checkWithWarmRounds(
        candidate, baseline, trialSubset -> checkMinRatio(minRatio, trialSubset));
  }

  private Check checkMinRatio(double minRatio, TrialSelection candidateTrials) {
    if (candidateTrials.isIncomplete() || baseline.isIncomplete()) {
      return Check.MISSING;
    }
    String namesText = "%s and %s".formatted(candidateName, baselineName);
    Interval ratio = candidateTrials.computeRatio(baseline, Metric.SPEED).orElse(null);
    if (ratio == null) {
      return Check.of(false, false, "No round has a result both " + namesText + ".");
    }
    String caveat = ratio.isBounded() ? "" : ", but in too few rounds to prove it";
    String evidence =
        "Throughput %s is %s times the throughput %s%s."
            .formatted(
                candidateName,
                IntervalFormatter.formatRatioWithBounds(ratio),
                baselineName,
                caveat);
    return PassRange.ofMinimum(minRatio).checkInterval(ratio, evidence);
  }

  public boolean isDecisivelyFaster() {
    return estimateRatio()
        .filter(ratio -> ratio.isDecisive() && ratio.getRatio().value() > 1)
        .filter(this::isConfirmedWhenWarm)
        .isPresent();
  }

  private boolean isConfirmedWhenWarm(RatioEstimate estimate) {
    TrialSelection warmTrials = WarmRounds.selectWarmTrials(candidate, baseline);
    return estimate.isConfirmedBySubset(warmTrials.estimateRatio(baseline, Metric.SPEED));
  }

  public boolean hasEnoughRounds() {
    return estimateRatio().filter(RatioEstimate::hasEnoughRounds).isPresent();
  }

  /**
   * Returns text such as "nio is 63% faster than blocking", without a trailing period. The {@link
   * #estimateRatio} must be present.
   */
  public String describeSpeedup() {
    RatioEstimate estimate = estimateRatio().orElseThrow();
    Interval ratio = estimate.getRatio();
    String differenceText =
        candidateName + " " + MetricDifference.ofThroughput(estimate).formatPredicate(baselineName);
    if (!hasEnoughRounds()) {
      return "%s, but that rests on only %s of measurement"
          .formatted(differenceText, TextUtils.formatCount(estimate.roundCount(), "round"));
    } else if (estimate.getVerdict() != Verdict.UNPROVEN && !isConfirmedWhenWarm(estimate)) {
      return differenceText + ", but the rounds with warm servers alone do not confirm that";
    } else if (estimate.isDecisive()) {
      return differenceText;
    } else if (ratio.low() > 1 || ratio.high() < 1) {
      return "%s is level with %s (%s, and a gap under 5%% is ignored)"
          .formatted(
              candidateName, baselineName, RatioFormatter.formatSignedPercent(ratio.value()));
    }
    boolean isEquivalent = estimate.getVerdict() == Verdict.EQUIVALENT;
    return candidateName
        + (isEquivalent ? " is within 5% of " : " is not clearly faster or slower than ")
        + baselineName;
  }
}
