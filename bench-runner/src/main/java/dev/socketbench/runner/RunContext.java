package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.linux.SuspensionDetector;
import dev.socketbench.linux.WallClock;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.schedule.BatchJvms;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/**
 * The state shared by all sessions of a run: placement, result directory, clock and cached client
 * JVMs.
 */
final class RunContext implements AutoCloseable {
  private static final int MAX_CACHED_CLIENTS = 4;

  private final Placement placement;
  private final ResultDirectory resultDirectory;
  private final Timeouts timeouts;
  private final InstantSource clock;
  private final long startEpochNanos;
  private final RunPhase.Listener phaseListener;
  private final WorkCalibration workCalibration;
  private final SuspensionDetector suspensionDetector;
  private final WarmAddresses warmAddresses = new WarmAddresses();
  private final PhaseTimer phaseTimer = new PhaseTimer(System::nanoTime);

  /** An LRU cache, in access order. */
  private final SequencedMap<Cell, WorkerGroup> cachedClients =
      new LinkedHashMap<>(16, 0.75f, true);

  private int currentRound;

  RunContext(
      Placement placement,
      ResultDirectory resultDirectory,
      InstantSource clock,
      RunPhase.Listener phaseListener) {
    RunInfo runInfo = resultDirectory.getResults().run();
    this.placement = placement;
    this.resultDirectory = resultDirectory;
    this.timeouts = Timeouts.of(runInfo.plan().getValues());
    this.clock = clock;
    this.phaseListener = phaseListener;
    this.startEpochNanos = WallClock.getEpochNanos(clock);
    this.suspensionDetector = new SuspensionDetector(clock);
    this.workCalibration = new WorkCalibration(runInfo.environments(), this::storeEnvironment);
  }

  /** Attributes the time from now on to {@code phase}. A new {@code round} completes the last. */
  synchronized void enterPhase(int round, RunPhase phase) {
    if (currentRound != 0 && round != currentRound) {
      phaseTimer.enterPhase(RunPhase.REPORTING);
      phaseListener.onRoundCompleted(currentRound);
      storePhaseTimes();
    }
    currentRound = round;
    phaseTimer.enterPhase(phase);
    phaseListener.onPhaseEntered(round, phase);
  }

  /** Marks the start of a session's timed traffic. A warm-up or profiling session is ignored. */
  synchronized void beginTiming() {
    if (phaseTimer.getPhase() == RunPhase.MEASURING) {
      enterPhase(currentRound, RunPhase.TIMING);
    }
  }

  synchronized void endTiming() {
    if (phaseTimer.getPhase() == RunPhase.TIMING) {
      enterPhase(currentRound, RunPhase.MEASURING);
    }
  }

  /** Reports the throughput of {@code warmUpTrial}, which holds one warm-up session. */
  synchronized void reportWarmUpSession(PendingTrial warmUpTrial) {
    phaseListener.onWarmUpSession(resultDirectory.redactTrial(warmUpTrial.toTrial()));
  }

  private synchronized void storePhaseTimes() {
    try {
      resultDirectory.addPhaseTimes(phaseTimer.takeTimes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** An I/O error is unchecked, so that no session records it as its own failure. */
  void storeEnvironment(Environment environment) {
    try {
      resultDirectory.storeMetadata(environment);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  WarmAddresses getWarmAddresses() {
    return warmAddresses;
  }

  ResultDirectory getResultDirectory() {
    return resultDirectory;
  }

  Placement getPlacement() {
    return placement;
  }

  /** Appends a worker's output {@code line} to the log called {@code logName}. */
  void appendLog(String logName, String line) {
    resultDirectory.appendLog(logName, line);
  }

  WorkCalibration getWorkCalibration() {
    return workCalibration;
  }

  Timeouts getTimeouts() {
    return timeouts;
  }

  long getEpochNanos() {
    return WallClock.getEpochNanos(clock);
  }

  long toElapsedNanos(long epochNanos) {
    return epochNanos - startEpochNanos;
  }

  /**
   * Returns a counter that increases when this process or a worker of {@code trials} is suspended.
   */
  long countSuspensions(List<PendingTrial> trials) throws InterruptedException {
    return suspensionDetector.getSuspensionCount()
        + trials.stream()
            .flatMap(trial -> trial.contender().listWorkers().stream())
            .mapToLong(Worker::getContinuationCount)
            .sum();
  }

  /** Returns the client workers shared by all contenders and rounds with these JVM settings. */
  WorkerGroup getSharedClients(BatchJvms batchJvms) {
    WorkerGroup clients =
        cachedClients.computeIfAbsent(batchJvms.getClientKey(), _ -> new WorkerGroup(this));
    if (cachedClients.size() > MAX_CACHED_CLIENTS) {
      cachedClients.pollFirstEntry().getValue().stopWorkers();
    }
    return clients;
  }

  @Override
  public void close() {
    suspensionDetector.close();
    cachedClients.values().forEach(WorkerGroup::stopWorkers);
    storePhaseTimes();
  }
}
