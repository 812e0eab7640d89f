package dev.socketbench.report.compare;

import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.stats.Interval;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.statistics.distribution.HypergeometricDistribution;

/**
 * How the trials of one side of a pair ended.
 *
 * @param noCapacityCount how many of the ok trials met {@code --slo} at no rate. They count as
 *     unfinished.
 */
record OutcomeCounts(Map<Outcome, Long> counts, int noCapacityCount) {
  static OutcomeCounts of(CellSummary cellSummary) {
    return new OutcomeCounts(
        Groups.countByKey(cellSummary.listCountedTrials(), trial -> trial.result().getOutcome()),
        (int)
            cellSummary.listCapacities().stream()
                .filter(capacity -> capacity.perSecond() == null)
                .count());
  }

  boolean hasOutcome(Outcome outcome) {
    return counts.containsKey(outcome);
  }

  /** Whether any trial was not skipped. */
  boolean hasExecutedTrials() {
    return countTrials() > counts.getOrDefault(Outcome.SKIPPED, 0L);
  }

  Optional<Outcome> findFailure() {
    return counts.keySet().stream().filter(Outcome::isFailure).findFirst();
  }

  int countTrials() {
    return counts.values().stream().mapToInt(Long::intValue).sum();
  }

  /** Such as "2 of 6". */
  String formatUnfinishedCount() {
    return countUnfinishedTrials() + " of " + countTrials();
  }

  private int countUnfinishedTrials() {
    return countTrials() - counts.getOrDefault(Outcome.OK, 0L).intValue() + noCapacityCount;
  }

  boolean hasHigherFailureRate(OutcomeCounts other) {
    return (long) countUnfinishedTrials() * other.countTrials()
        > (long) other.countUnfinishedTrials() * countTrials();
  }

  /**
   * Returns whether the failure rate is higher than that of {@code other}, and is either 100% or
   * significantly higher by Fisher's exact test.
   */
  boolean hasSignificantlyHigherFailureRate(OutcomeCounts other) {
    return hasHigherFailureRate(other)
        && (countUnfinishedTrials() == countTrials()
            || HypergeometricDistribution.of(
                        countTrials() + other.countTrials(),
                        countUnfinishedTrials() + other.countUnfinishedTrials(),
                        countTrials())
                    .survivalProbability(countUnfinishedTrials() - 1)
                < Interval.ALPHA);
  }

  /**
   * Returns an unsuccessful outcome that {@code other} lacks, if {@code other} has an ok trial. A
   * deadlock also counts if {@code other} timed out.
   */
  Optional<Outcome> findNewFailure(OutcomeCounts other) {
    return counts.keySet().stream()
        .filter(outcome ->
            outcome != Outcome.OK && outcome != Outcome.SKIPPED && !other.hasOutcome(outcome))
        .filter(outcome ->
            other.hasOutcome(Outcome.OK)
                || (outcome == Outcome.DEADLOCK && other.hasOutcome(Outcome.TIMEOUT)))
        .findFirst();
  }
}
