package dev.socketbench.study.evidence;

import dev.socketbench.report.sections.Check;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** Lets a verdict stand only if the rounds in which the servers were warm give it too. */
public final class WarmRounds {
  private WarmRounds() {}

  /** Applies {@code checker} to {@code trials}, and confirms its verdict with the warm rounds. */
  public static Check checkWithWarmRounds(
      TrialSelection trials, Function<TrialSelection, Check> checker) {
    return checkWithWarmRounds(trials, trials, checker);
  }

  /**
   * The same, for a {@code checker} that pairs {@code trials} with {@code baselineTrials} by round.
   */
  static Check checkWithWarmRounds(
      TrialSelection trials,
      TrialSelection baselineTrials,
      Function<TrialSelection, Check> checker) {
    Check check = checker.apply(trials);
    return check.result() == Check.Result.INCONCLUSIVE
            || check.result() == checker.apply(selectWarmTrials(trials, baselineTrials)).result()
        ? check
        : check.markInconclusive("The rounds with warm servers alone do not give this verdict.");
  }

  /**
   * Returns {@code trials} without the rounds in which it or {@code baselineTrials} had a cold
   * server.
   */
  static TrialSelection selectWarmTrials(TrialSelection trials, TrialSelection baselineTrials) {
    Set<Integer> coldRounds = new HashSet<>();
    for (TrialSelection selection : List.of(trials, baselineTrials)) {
      selection.summarizeCells().forEach(cell -> coldRounds.addAll(cell.getColdRounds()));
    }
    return trials.filter(trial -> !coldRounds.contains(trial.round()));
  }
}
