package dev.socketbench.cli;

import dev.socketbench.runner.RunPhase;
import dev.socketbench.runner.schedule.DurationEstimator.RoundEstimate;
import java.util.List;
import java.util.OptionalDouble;

/**
 * Predicts a run's remaining time. It starts from the plan's estimate, and replaces that with
 * observed times: the setup (start and warm-up) after the first warm-up, and the sessions after
 * each round. All times are in seconds. Not thread-safe.
 */
final class RemainingTime {
  /** An upper bound allows later rounds to take this much longer than the slowest so far. */
  private static final double UPPER_BOUND_FACTOR = 1.25;

  private final List<RoundEstimate> plannedRounds;
  private final boolean canEndEarly;
  private OptionalDouble batchSetupSeconds = OptionalDouble.empty();

  /** The ratio of the observed to the estimated session time. */
  private double sessionFactor = 1;

  private int completedRoundCount;
  private double roundStartSeconds;
  private double roundSessionSeconds;
  private int startedBatchCount;
  private RunPhase currentPhase = RunPhase.STOPPING;
  private double phaseStartSeconds;

  /** With {@code canEndEarly}, rounds may omit cases or be omitted, so the result is a bound. */
  RemainingTime(List<RoundEstimate> plannedRounds, boolean canEndEarly) {
    this.plannedRounds = plannedRounds;
    this.canEndEarly = canEndEarly;
  }

  void enterPhase(RunPhase phase, double elapsedSeconds) {
    if (currentPhase == RunPhase.MEASURING) {
      roundSessionSeconds += elapsedSeconds - phaseStartSeconds;
    } else if (currentPhase == RunPhase.STOPPING) {
      startedBatchCount++;
    } else if (currentPhase == RunPhase.WARMING_UP
        && phase == RunPhase.MEASURING
        && completedRoundCount == 0) {
      batchSetupSeconds = OptionalDouble.of(computeBatchSetupSeconds(elapsedSeconds));
    }
    currentPhase = phase;
    phaseStartSeconds = elapsedSeconds;
  }

  private double computeBatchSetupSeconds(double elapsedSeconds) {
    return (elapsedSeconds - roundStartSeconds - roundSessionSeconds)
        / Math.max(1, startedBatchCount);
  }

  void completeRound(double elapsedSeconds) {
    if (completedRoundCount < plannedRounds.size()) {
      double setupSeconds = computeBatchSetupSeconds(elapsedSeconds);
      double estimatedSeconds = plannedRounds.get(completedRoundCount).sessionSeconds();
      double factor = estimatedSeconds > 0 ? roundSessionSeconds / estimatedSeconds : 1;
      // A round that omits cases is faster, but a later round may include them again.
      boolean keepsMaximum = isUpperBound();
      batchSetupSeconds =
          OptionalDouble.of(
              Math.max(setupSeconds, keepsMaximum ? batchSetupSeconds.orElseThrow() : 0));
      sessionFactor = Math.max(factor, keepsMaximum ? sessionFactor : 0);
    }
    completedRoundCount++;
    roundStartSeconds = elapsedSeconds;
    roundSessionSeconds = 0;
    startedBatchCount = 0;
  }

  boolean isUpperBound() {
    return canEndEarly && completedRoundCount > 0;
  }

  /** Returns the time until the last planned round ends, or empty if the setup time is unknown. */
  OptionalDouble predictSeconds(double elapsedSeconds) {
    double totalSeconds = 0;
    for (int index = completedRoundCount; index < plannedRounds.size(); index++) {
      RoundEstimate round = plannedRounds.get(index);
      if (batchSetupSeconds.isEmpty() && round.setupSeconds().isEmpty()) {
        return OptionalDouble.empty();
      }
      // The first setup can exceed its estimate while it is still in progress.
      double setupSeconds =
          batchSetupSeconds.isPresent()
              ? round.batchCount() * batchSetupSeconds.getAsDouble()
              : Math.max(
                  round.setupSeconds().getAsDouble(),
                  round.batchCount() * computeBatchSetupSeconds(elapsedSeconds));
      double roundSeconds =
          (setupSeconds + sessionFactor * round.sessionSeconds())
              * (isUpperBound() ? UPPER_BOUND_FACTOR : 1);
      double usedSeconds = index == completedRoundCount ? elapsedSeconds - roundStartSeconds : 0;
      totalSeconds += Math.max(0, roundSeconds - usedSeconds);
    }
    return OptionalDouble.of(totalSeconds);
  }
}
