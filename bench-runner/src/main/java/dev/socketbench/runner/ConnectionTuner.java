package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.RATE;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.schedule.Batch;
import dev.socketbench.runner.schedule.ConnectionSearch;
import dev.socketbench.runner.schedule.Slicing;
import dev.socketbench.runner.schedule.TrialLength;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** Resolves {@code --connections auto} on the warm servers of a sweep's first round. */
final class ConnectionTuner {
  /** Starts and warms up the contenders of {@code caseRun}, unless they are running and warm. */
  interface ContenderStarter {
    void prepareContenders(CaseRun caseRun) throws TrialFailure, InterruptedException;
  }

  private final RunContext context;
  private final int round;
  private final Random random;

  /** The trials with the initial connections that failed. They are never stored themselves. */
  private final List<PendingTrial> failedTrials = new ArrayList<>();

  ConnectionTuner(RunContext context, int round, Random random) {
    this.context = context;
    this.round = round;
    this.random = random;
  }

  /** Returns {@code batch} with the connections that have been chosen so far. */
  Batch resolveBatch(Batch batch) {
    return new Batch(
        batch.round(), batch.cases().stream().map(this::resolveCase).toList(), batch.seed());
  }

  private Case resolveCase(Case benchmarkCase) {
    return context
        .getResultDirectory()
        .findConnectionChoice(benchmarkCase.sweep().name())
        .map(choice ->
            new Case(
                benchmarkCase.sweep().withConnections(choice.connections()),
                benchmarkCase.cells().stream()
                    .map(cell -> cell.with(CONNECTIONS, choice.connections()))
                    .toList(),
                benchmarkCase.sameClient(),
                benchmarkCase.previousCapacities()))
        .orElse(benchmarkCase);
  }

  /** Finds and stores one value for all of {@code caseRuns}, which belong to one sweep. */
  void chooseConnections(List<CaseRun> caseRuns, ContenderStarter starter)
      throws IOException, TrialFailure, InterruptedException {
    // Of several rates, the highest needs the most connections.
    long maxRate = caseRuns.stream().mapToLong(ConnectionTuner::getMaxRate).max().orElseThrow();
    List<CaseRun> probedRuns =
        caseRuns.stream().filter(caseRun -> getMaxRate(caseRun) == maxRate).toList();
    ConnectionSearch search = new ConnectionSearch(caseRuns.getFirst().getCase().sweep());
    Optional<ConnectionChoice> choice = Optional.empty();
    while (choice.isEmpty()) {
      choice = runStep(search, probedRuns, starter);
    }
    probedRuns.stream()
        .flatMap(caseRun -> caseRun.getTrials().stream())
        .filter(PendingTrial::hasFailed)
        .forEach(failedTrials::add);
    context.getResultDirectory().storeMetadata(choice.get());
  }

  private static long getMaxRate(CaseRun caseRun) {
    return caseRun.getCase().cells().stream()
        .mapToLong(cell -> cell.get(RATE).orElse(Long.MAX_VALUE))
        .max()
        .orElseThrow();
  }

  private Optional<ConnectionChoice> runStep(
      ConnectionSearch search, List<CaseRun> caseRuns, ContenderStarter starter)
      throws TrialFailure, InterruptedException {
    Map<Cell, ConnectionSearch.Probe> probesByCell = new HashMap<>();
    for (CaseRun caseRun : caseRuns) {
      starter.prepareContenders(caseRun);
      context.enterPhase(round, RunPhase.WARMING_UP);
      for (PendingTrial trial : caseRun.listActiveTrials()) {
        PendingTrial probeTrial =
            trial.createVariant(trial.cell().with(CONNECTIONS, search.getConnectionCount()));
        TrialLength probeLength = TrialLength.ofNanos(ConnectionSearch.PROBE_NANOS);
        new CaseRun(context, List.of(probeTrial), probeLength, Slicing.OFF, random)
            .measureSession();
        Measurement measurement = probeTrial.toMeasurement();
        if (probeTrial.hasFailed() || measurement.getErrorCount() > 0) {
          recordProbeFailure(trial, probeTrial);
          return Optional.of(search.stopAtFailure());
        }
        probesByCell.put(trial.cell(), ConnectionSearch.Probe.of(measurement, probeTrial.cell()));
      }
    }
    return probesByCell.isEmpty()
        ? Optional.of(search.stopAtFailure())
        : search.addStep(probesByCell);
  }

  /**
   * A failure under more connections only ends the search, unless there is a gate: a lighter load
   * must not let a build pass that fails under a load that it was given.
   */
  private void recordProbeFailure(PendingTrial trial, PendingTrial probeTrial) {
    Sweep sweep = trial.benchmarkCase().sweep();
    context.appendLog(
        "connections",
        probeTrial.cell()
            + ": "
            + probeTrial
                .accumulator()
                .getFailure()
                .map(cause -> cause.message())
                .orElse("error replies"));
    if (sweep.values().hasSetting(Options.REQUIRE) || probeTrial.cell().equals(trial.cell())) {
      probeTrial
          .accumulator()
          .getFailure()
          .ifPresent(cause ->
              trial
                  .accumulator()
                  .recordWarmUpFailure(
                      cause.withMessage(
                          cause.message()
                              + ", with "
                              + CONNECTIONS.describeCellValue(probeTrial.cell())),
                      probeTrial.toMeasurement().getErrorCount()));
    }
  }

  /**
   * Gives {@code trial} the results of its counterpart that failed in the search, if there is one.
   */
  PendingTrial applyEarlierFailure(PendingTrial trial) {
    for (PendingTrial failedTrial : failedTrials) {
      if (failedTrial.contender().equals(trial.contender())
          && failedTrial.benchmarkCase().sweep().name().equals(trial.benchmarkCase().sweep().name())
          && failedTrial
              .cell()
              .withDefault(CONNECTIONS)
              .equals(trial.cell().withDefault(CONNECTIONS))) {
        return trial.withAccumulator(failedTrial.accumulator());
      }
    }
    return trial;
  }
}
