package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.runner.diagnose.TrialAccumulator;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.schedule.MeasurementStrategy;
import dev.socketbench.runner.schedule.Slicing;
import dev.socketbench.runner.schedule.TrialLength;
import dev.socketbench.runner.schedule.WarmUp;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * One case in one round. It sums the results of one or more {@link Session}s into a trial for each
 * contender. If the case is a search, it then measures the probes that its strategy requests.
 */
final class CaseRun {
  private final RunContext context;
  private final List<PendingTrial> plannedTrials;
  private final Random random;
  private final MeasurementStrategy strategy;

  /** The trials in progress: the planned trials, then one probe at a time, and finally none. */
  private List<PendingTrial> trials;

  private TrialLength trialLength;
  private Slicing slicing;
  private int remainingSessionCount;

  CaseRun(
      RunContext context,
      List<PendingTrial> trials,
      TrialLength trialLength,
      Slicing slicing,
      Random random) {
    this.context = context;
    this.plannedTrials = trials;
    this.random = random;
    this.strategy = MeasurementStrategy.of(trials.getFirst().benchmarkCase(), random);
    this.trials = trials;
    this.trialLength = trialLength;
    this.slicing = slicing;
    this.remainingSessionCount = slicing.sessionCount();
  }

  Case getCase() {
    return plannedTrials.getFirst().benchmarkCase();
  }

  List<PendingTrial> getTrials() {
    return trials;
  }

  List<PendingTrial> listActiveTrials() {
    return trials.stream().filter(trial -> !trial.hasFailed()).toList();
  }

  boolean isProbing() {
    return !trials.equals(plannedTrials);
  }

  boolean isDone() {
    return trials.isEmpty();
  }

  /**
   * Records each trial's warm-up, and switches to one long session if one had a slow tail. Every
   * slice would otherwise end with most connections idle, waiting for one request.
   */
  void recordWarmUps(Map<PendingTrial, WarmUp> warmUps) {
    warmUps.forEach((trial, warmUp) ->
        trial
            .accumulator()
            .recordWarmUp(
                warmUp.getElapsedNanos(),
                warmUp.getRemainingNanos(),
                warmUp.isJitIdle(),
                warmUp.isStillImproving()));
    long tailNanos = warmUps.values().stream().mapToLong(WarmUp::getSlowTailNanos).max().orElse(0);
    Sweep sweep = getCase().sweep();
    if (tailNanos > 0
        && remainingSessionCount == slicing.sessionCount()
        && !(sweep.getSliceLength() instanceof SliceLength.Fixed)
        && trials.stream().allMatch(trial -> trial.cell().get(Axis.RATE).isEmpty())) {
      planSingleSession(TrialLength.ofSlowTail(sweep, tailNanos));
    }
  }

  private void planSingleSession(TrialLength sessionLength) {
    trialLength = sessionLength.withSeed(trialLength.seed());
    slicing = Slicing.OFF;
    remainingSessionCount = 1;
  }

  /**
   * Measures the next session. Without slices the contenders run sequentially, and if slices were
   * planned, each runs for all its remaining time. A session with JIT activity counts as warm-up
   * and is repeated.
   */
  void measureSession() throws InterruptedException {
    List<PendingTrial> shuffledTrials = new ArrayList<>(listActiveTrials());
    Collections.shuffle(shuffledTrials, random);
    if (canAlternate(shuffledTrials) && measureAlternatingTrials(shuffledTrials)) {
      remainingSessionCount -= discardSessionIfCompiling(listActiveTrials()) ? 0 : 1;
      return;
    }
    int sessionCount = slicing.isEnabled() ? remainingSessionCount : 1;
    TrialLength sessionLength =
        trialLength
            .scaleDuration(sessionCount, slicing.sessionCount())
            .withSeed(trialLength.seed() + remainingSessionCount);
    for (PendingTrial trial : shuffledTrials) {
      if (!trial.hasFailed()) {
        do {
          measureSingleTrial(trial, sessionLength);
        } while (trial.contender().listWorkers().stream().noneMatch(Worker::isDisconnected)
            && discardSessionIfCompiling(List.of(trial)));
      }
    }
    remainingSessionCount -= sessionCount;
  }

  private boolean canAlternate(List<PendingTrial> sessionTrials) {
    List<Cell> cells = sessionTrials.stream().map(PendingTrial::cell).toList();
    return slicing.isEnabled()
        && sessionTrials.size() > 1
        && sessionTrials.stream().allMatch(trial -> trial.contender().hasResourcesFor(cells));
  }

  /** Returns false if the lead-in latencies of {@code sessionTrials} are too high for slicing. */
  private boolean measureAlternatingTrials(List<PendingTrial> sessionTrials)
      throws InterruptedException {
    TrialLength sessionLength = trialLength.scaleDuration(1, slicing.sessionCount());
    long seed = random.nextLong();
    List<PendingTrial> unmeasuredTrials = sessionTrials;
    while (!unmeasuredTrials.isEmpty()) {
      Session.Results results =
          Session.measureAlternatingTrials(context, unmeasuredTrials, sessionLength, slicing, seed);
      unmeasuredTrials = addResults(results);
      if (results.timedTrials().isEmpty()) {
        return false;
      }
    }
    return true;
  }

  /** Measures one session of {@code trial} without slices. */
  void measureSingleTrial(PendingTrial trial, TrialLength sessionLength)
      throws InterruptedException {
    List<PendingTrial> unmeasuredTrials;
    do {
      unmeasuredTrials = addResults(Session.measureSingleTrial(context, trial, sessionLength));
    } while (!unmeasuredTrials.isEmpty());
  }

  /** Returns the trials that must repeat {@code results}, because the run was suspended in it. */
  private static List<PendingTrial> addResults(Session.Results results) {
    List<PendingTrial> trialsToRepeat = new ArrayList<>();
    results
        .resultsByTrial()
        .forEach((trial, result) -> {
          trial.accumulator().addSession(result);
          if (results.timedTrials().contains(trial)) {
            trial.accumulator().addBackgroundLoad(results.backgroundLoad());
          }
          if (results.suspended() && trial.accumulator().discardLastSession()) {
            trialsToRepeat.add(trial);
          }
        });
    return trialsToRepeat;
  }

  /** Discards a session for all its contenders or none, so that their samples remain paired. */
  private static boolean discardSessionIfCompiling(List<PendingTrial> sessionTrials) {
    List<TrialAccumulator> accumulators =
        sessionTrials.stream().map(PendingTrial::accumulator).toList();
    boolean isCompiling = accumulators.stream().anyMatch(TrialAccumulator::needsRepeat);
    if (isCompiling) {
      accumulators.forEach(TrialAccumulator::moveLastSessionToWarmUp);
    }
    return isCompiling;
  }

  /**
   * Returns the trials to store, and advances to the next probe, if any. Returns an empty list
   * while the trials in progress need more sessions.
   */
  List<Trial> takeCompletedTrials() {
    if (remainingSessionCount > 0 && !listActiveTrials().isEmpty()) {
      return List.of();
    }
    List<Trial> completedTrials =
        strategy.onTrialsCompleted(trials.stream().map(PendingTrial::toTrial).toList());
    trials = List.of();
    strategy
        .selectNextProbe()
        .ifPresent(probe -> {
          trials = List.of(plannedTrials.get(probe.contender()).createVariant(probe.cell()));
          planSingleSession(TrialLength.of(getCase().sweep(), probe.cell()));
        });
    return completedTrials;
  }

  /** Returns the trials to store if the run ends now. */
  List<Trial> listPartialTrials() {
    List<Trial> partialTrials = new ArrayList<>();
    for (PendingTrial pendingTrial : trials) {
      double sessionCount = pendingTrial.accumulator().getSessionCount();
      if (sessionCount > 0) {
        Trial trial = pendingTrial.toTrial();
        List<Warning> warnings = new ArrayList<>(trial.result().warnings());
        if (!pendingTrial.hasFailed()) {
          warnings.add(
              Warning.of(
                  WarningType.CUT_SHORT,
                  Map.of(
                      "visits", sessionCount, "plannedVisits", (double) slicing.sessionCount())));
        }
        partialTrials.add(trial.withResult(trial.result().withWarnings(warnings)));
      }
    }
    return strategy.onTrialsInterrupted(partialTrials);
  }
}
