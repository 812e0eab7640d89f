package dev.socketbench.study;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.TrialSelection;
import dev.socketbench.study.evidence.WarmRounds;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * One {@link LatencyFit} per round, and the means of their parameters.
 *
 * @param roundCount the number of rounds, including those without a valid fit
 */
record LatencyFits(List<LatencyFit> fits, int roundCount) {
  static LatencyFits of(TrialSelection trials) {
    Collection<List<Trial>> trialsByRound =
        Groups.groupByKey(trials.getTrials(), Trial::round).values();
    List<LatencyFit> fits = new ArrayList<>();
    for (List<Trial> roundTrials : trialsByRound) {
      LatencyFit.of(
              roundTrials.stream().filter(trial -> trial.result().isOk()).toList(),
              trial -> (double) trial.cell().getExchangeBytes(),
              trial -> 1e9 / trial.result().getExchangesPerSecond())
          .ifPresent(fits::add);
    }
    return new LatencyFits(fits, trialsByRound.size());
  }

  /**
   * Applies {@code fitChecker} to the fits of {@code trials}. An unfitted round makes it
   * inconclusive.
   */
  static Check checkFits(TrialSelection trials, Function<LatencyFits, Check> fitChecker) {
    return WarmRounds.checkWithWarmRounds(
        trials,
        trialSubset -> {
          LatencyFits fits = of(trialSubset);
          Check check = fits.isEmpty() ? Check.MISSING : fitChecker.apply(fits);
          return fits.describeExcludedRounds().map(check::markInconclusive).orElse(check);
        });
  }

  /** Returns whether no round has a fit, in which case no mean can be computed. */
  boolean isEmpty() {
    return fits.isEmpty();
  }

  Interval computeLatencyNanos() {
    return Interval.of(fits.stream().mapToDouble(LatencyFit::latencyNanos));
  }

  Interval computeBytesPerSecond() {
    return Interval.of(fits.stream().mapToDouble(LatencyFit::bytesPerSecond));
  }

  double computeBreakEvenBytes() {
    return Interval.of(fits.stream().mapToDouble(LatencyFit::getHalfBandwidthBytes)).value();
  }

  /** Returns the mean relative error. The mean is geometric, so each value must be above zero. */
  Interval computeRmsError() {
    return Interval.of(fits.stream().mapToDouble(fit -> Math.max(fit.rmsError(), 1e-6)));
  }

  /** Describes the rounds without a valid fit, or returns empty if there are none. */
  Optional<String> describeExcludedRounds() {
    return fits.size() == roundCount
        ? Optional.empty()
        : Optional.of(
            "The fit leaves out %s of %s, which had under three sizes or fitted no rising line."
                .formatted(roundCount - fits.size(), TextUtils.formatCount(roundCount, "round")));
  }
}
