package dev.socketbench.runner;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.profile.FlameGraphWriter;
import dev.socketbench.runner.schedule.Batch;
import dev.socketbench.runner.schedule.DurationEstimator;
import dev.socketbench.runner.schedule.DurationEstimator.RoundEstimate;
import dev.socketbench.runner.schedule.RoundScheduler;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Measures a plan, and stores each trial as soon as it completes. A run consists of {@link Round}s,
 * a round of {@link CaseRun}s, and a case of {@link Session}s.
 */
public final class Runner {
  /**
   * The remaining work, excluding rounds that {@code --precision} or {@code --require} may add.
   * Under {@code --rounds auto} it is an upper bound, in which no case is settled early.
   *
   * @param lastRound the number of the last planned round
   * @param skipCountsByReason the number of trials that cannot run on this machine, by skip reason
   */
  public record RunEstimate(
      int trialCount,
      int lastRound,
      List<RoundEstimate> rounds,
      Map<String, Long> skipCountsByReason) {
    /** Returns the total duration, without the setup times that are unknown. */
    public Duration getDuration() {
      double seconds =
          rounds.stream()
              .mapToDouble(round -> round.sessionSeconds() + round.setupSeconds().orElse(0))
              .sum();
      return Duration.ofMillis(Math.round(1000 * seconds));
    }
  }

  private final Placement placement;
  private final InstantSource clock;
  private final RunInfo runInfo;
  private final StoppingRule stoppingRule;
  private final List<Batch> requiredBatches;
  private final List<Batch> possibleBatches;

  /** Schedules the rounds that are missing from the stored results. */
  public Runner(
      Results storedResults, Placement placement, StoppingRule stoppingRule, InstantSource clock) {
    this.stoppingRule = stoppingRule;
    this.placement = placement;
    this.clock = clock;
    this.runInfo = storedResults.run();
    Plan plan = runInfo.plan();
    List<Trial> trials = storedResults.trials();
    this.requiredBatches = RoundScheduler.listRemainingBatches(plan, runInfo.seed(), trials);
    boolean isComplete =
        requiredBatches.isEmpty()
            && stoppingRule.listUnsettledCases(plan, storedResults, false).isEmpty();
    this.possibleBatches =
        isComplete
            ? List.of()
            : RoundScheduler.listRemainingBatches(
                plan, runInfo.seed(), trials, Sweep::getRoundCount);
  }

  public RunEstimate estimateRun() {
    List<Case> cases = possibleBatches.stream().flatMap(batch -> batch.cases().stream()).toList();
    return new RunEstimate(
        RoundScheduler.countTrials(cases),
        possibleBatches.stream().mapToInt(Batch::round).max().orElse(0),
        DurationEstimator.estimateRounds(
            possibleBatches,
            runInfo.plan().getValues(),
            cell -> placement.findSkipReason(cell).isEmpty()),
        cases.stream()
            .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
            .flatMap(cell -> placement.findSkipReason(cell).stream())
            .collect(groupingBy(reason -> reason, TreeMap::new, counting())));
  }

  /**
   * Measures the remaining rounds, and then those that {@code stoppingRule} requests.
   *
   * @throws TrialFailure if workers cannot be started, which ends the run after storing the trial
   */
  public void run(
      ResultDirectory resultDirectory, TrialSink trialSink, RunPhase.Listener phaseListener)
      throws IOException, TrialFailure, InterruptedException {
    SettingValues settings = runInfo.plan().getValues();
    Instant deadline = clock.instant().plusNanos(settings.get(Options.TIME_LIMIT));
    try (RunContext context = new RunContext(placement, resultDirectory, clock, phaseListener)) {
      measureBatches(context, resultDirectory, requiredBatches, trialSink);
      while (true) {
        Results results = resultDirectory.getResults();
        boolean isPastTimeLimit = !clock.instant().isBefore(deadline);
        List<Batch> nextRoundBatches =
            createAdditionalRound(
                stoppingRule.listUnsettledCases(runInfo.plan(), results, isPastTimeLimit), results);
        if (nextRoundBatches.isEmpty()) {
          break;
        }
        measureBatches(context, resultDirectory, nextRoundBatches, trialSink);
      }
      if (settings.hasSetting(Options.PROFILE) && runInfo.profiles().isEmpty()) {
        runProfilingRound(context, resultDirectory);
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    }
  }

  private static void measureBatches(
      RunContext context, ResultDirectory resultDirectory, List<Batch> batches, TrialSink trialSink)
      throws IOException, TrialFailure, InterruptedException {
    for (Batch plannedBatch : batches) {
      Batch batch =
          RoundScheduler.withPreviousCapacities(
              plannedBatch, resultDirectory.getResults().trials());
      try (Round round = new Round(context, batch, trialSink)) {
        round.measureAllCases();
      }
    }
  }

  /** A profiler alters its JVM permanently, so profiling uses a separate round. */
  private void runProfilingRound(RunContext context, ResultDirectory resultDirectory)
      throws IOException, TrialFailure, InterruptedException {
    FlameGraphWriter flameGraphWriter = new FlameGraphWriter(resultDirectory);
    List<Case> cases =
        runInfo.plan().listSweeps().stream().flatMap(sweep -> sweep.listCases().stream()).toList();
    for (Batch batch : createAdditionalRound(cases, resultDirectory.getResults())) {
      try (Round round = new Round(context, batch, _ -> {})) {
        round.profileAllCases(flameGraphWriter);
      }
    }
    resultDirectory.storeMetadata(flameGraphWriter.getProfiles());
  }

  private List<Batch> createAdditionalRound(List<Case> cases, Results storedResults) {
    return RoundScheduler.createAdditionalRound(cases, runInfo.seed(), storedResults.trials());
  }
}
