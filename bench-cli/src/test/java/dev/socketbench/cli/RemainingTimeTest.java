package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.runner.RunPhase;
import dev.socketbench.runner.schedule.DurationEstimator.RoundEstimate;
import java.util.Collections;
import java.util.List;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;

class RemainingTimeTest {
  /** One batch of programs, whose sessions are estimated at 10 s. */
  private static final RoundEstimate PROGRAM_ROUND =
      new RoundEstimate(1, OptionalDouble.empty(), 10);

  private double elapsedSeconds;

  private void simulateSetup(RemainingTime remainingTime, double setupSeconds) {
    remainingTime.enterPhase(RunPhase.STARTING, elapsedSeconds);
    remainingTime.enterPhase(RunPhase.WARMING_UP, elapsedSeconds + 1);
    elapsedSeconds += setupSeconds;
    remainingTime.enterPhase(RunPhase.MEASURING, elapsedSeconds);
  }

  private void simulateBatch(
      RemainingTime remainingTime, double setupSeconds, double sessionSeconds) {
    simulateSetup(remainingTime, setupSeconds);
    elapsedSeconds += sessionSeconds;
    remainingTime.enterPhase(RunPhase.STOPPING, elapsedSeconds);
  }

  @Test
  void predictsNothingForProgramsUntilFirstWarmUpEnds() {
    RemainingTime remainingTime = new RemainingTime(Collections.nCopies(6, PROGRAM_ROUND), false);
    assertThat(remainingTime.predictSeconds(0)).isEmpty();

    simulateSetup(remainingTime, 40);

    assertThat(remainingTime.predictSeconds(40)).hasValue(10 + 5 * 50);
  }

  @Test
  void observedSetupReplacesEstimatedSetupOfEveryBatch() {
    RoundEstimate modelRound = new RoundEstimate(2, OptionalDouble.of(5), 10);
    RemainingTime remainingTime = new RemainingTime(Collections.nCopies(3, modelRound), false);
    assertThat(remainingTime.predictSeconds(0)).hasValue(45);
    assertThat(remainingTime.predictSeconds(6)).hasValue(3 * (12 + 10) - 6);

    simulateSetup(remainingTime, 8);

    assertThat(remainingTime.predictSeconds(8)).hasValue(3 * (16 + 10) - 8);
  }

  @Test
  void firstRoundIsScaledToSmallerLaterRounds() {
    RoundEstimate firstRound = new RoundEstimate(2, OptionalDouble.empty(), 30);
    RemainingTime remainingTime = new RemainingTime(List.of(firstRound, PROGRAM_ROUND), false);
    simulateBatch(remainingTime, 40, 40);
    simulateBatch(remainingTime, 40, 20);
    remainingTime.completeRound(elapsedSeconds);

    assertThat(remainingTime.isUpperBound()).isFalse();
    assertThat(remainingTime.predictSeconds(elapsedSeconds)).hasValue(40 + 20);
  }

  @Test
  void upperBoundAssumesSlowestRound() {
    RemainingTime remainingTime = new RemainingTime(Collections.nCopies(8, PROGRAM_ROUND), true);
    simulateBatch(remainingTime, 40, 20);
    remainingTime.completeRound(elapsedSeconds);
    simulateBatch(remainingTime, 20, 5);
    remainingTime.completeRound(elapsedSeconds);

    assertThat(remainingTime.isUpperBound()).isTrue();
    assertThat(remainingTime.predictSeconds(elapsedSeconds)).hasValue(6 * 60 * 1.25);
  }

  @Test
  void overrunDoesNotShortenLaterRounds() {
    RemainingTime remainingTime = new RemainingTime(Collections.nCopies(2, PROGRAM_ROUND), false);
    simulateSetup(remainingTime, 40);

    assertThat(remainingTime.predictSeconds(500)).hasValue(50);
  }
}
