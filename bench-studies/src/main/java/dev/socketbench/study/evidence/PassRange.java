package dev.socketbench.study.evidence;

import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.stats.Interval;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/**
 * The values for which a claim holds. A check holds if the whole confidence interval is between
 * {@code min} and {@code max}, and fails if the whole interval is outside.
 */
public record PassRange(double min, double max) {
  public static PassRange ofMinimum(double min) {
    return new PassRange(min, Double.POSITIVE_INFINITY);
  }

  public Check checkInterval(Interval interval, String evidence) {
    boolean isInRange = interval.low() > min && interval.high() < max;
    return Check.of(isInRange, interval.high() < min || interval.low() > max, evidence);
  }

  /** Checks the mean of {@code metric}, which {@code evidenceFormatter} converts to evidence. */
  public Check checkMean(
      TrialSelection trials,
      ToDoubleFunction<Trial> metric,
      Function<Interval, String> evidenceFormatter) {
    return WarmRounds.checkWithWarmRounds(
        trials,
        trialSubset ->
            trialSubset
                .computeMean(metric)
                .map(mean -> checkInterval(mean, evidenceFormatter.apply(mean)))
                .orElse(Check.MISSING));
  }

  /** Checks the ratio of {@code metric}, which replaces {@code %s} in {@code evidenceFormat}. */
  public Check checkRatio(
      TrialSelection candidateTrials,
      TrialSelection baselineTrials,
      Metric metric,
      String evidenceFormat) {
    return WarmRounds.checkWithWarmRounds(
        candidateTrials,
        baselineTrials,
        trialSubset ->
            checkRatio(trialSubset.computeRatio(baselineTrials, metric), evidenceFormat));
  }

  public Check checkRatio(
      TrialSelection candidateTrials,
      TrialSelection baselineTrials,
      ToDoubleFunction<Trial> metric,
      String evidenceFormat) {
    return WarmRounds.checkWithWarmRounds(
        candidateTrials,
        baselineTrials,
        trialSubset ->
            checkRatio(trialSubset.computeRatio(baselineTrials, metric), evidenceFormat));
  }

  private Check checkRatio(Optional<Interval> ratio, String evidenceFormat) {
    return ratio
        .map(value ->
            checkInterval(
                value, evidenceFormat.formatted(IntervalFormatter.formatRatioWithBounds(value))))
        .orElse(Check.MISSING);
  }
}
