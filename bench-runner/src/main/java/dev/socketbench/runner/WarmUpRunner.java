package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.runner.host.NetworkEmulator;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.schedule.Batch;
import dev.socketbench.runner.schedule.Slicing;
import dev.socketbench.runner.schedule.TrialLength;
import dev.socketbench.runner.schedule.WarmUp;
import dev.socketbench.runner.schedule.WarmUpCells;
import dev.socketbench.runner.schedule.WarmUpKind;
import dev.socketbench.worker.protocol.Message;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Warms up the contenders of a round. It uses whole sessions like the measured ones, so that the
 * JIT sees connections open, pause and close. Cases of one {@link WarmUpKind} share a warm-up.
 */
final class WarmUpRunner {
  /** At this RTT, the eight connections of a warm-up still make 16,000 requests per second. */
  private static final long SHORT_RTT_NANOS = 500_000;

  /**
   * Makes enough calls to fill the compile queues, and leaves most of the CPU time to the
   * compilers.
   */
  private static final long LIGHT_CONNECTION_COUNT = 3;

  /** Includes {@code workers}, so that a contender warms up again after a restart. */
  private record WarmUpKey(Contender contender, List<Worker> workers, WarmUpKind kind) {}

  /** The failure of a warm-up session of {@code cell}. */
  private record Failure(
      Contender contender, Cell cell, Message.Failed cause, long errorReplyCount) {
    /** Fails {@code trial} and returns true, if {@code cell} is representative of it. */
    boolean applyToTrial(PendingTrial trial) {
      boolean isApplicable =
          contender.equals(trial.contender())
              && WarmUpCells.isRepresentativeOf(cell, trial.benchmarkCase(), trial.cell());
      if (isApplicable) {
        trial.accumulator().recordWarmUpFailure(cause, errorReplyCount);
      }
      return isApplicable;
    }
  }

  private final RunContext context;
  private Batch batch;
  private final Random random;
  private final Map<WarmUpKey, WarmUp> warmUpCache = new HashMap<>();

  /** Failures on the traffic of later cases. Their cells are skipped for the rest of the round. */
  private final List<Failure> failures = new ArrayList<>();

  WarmUpRunner(RunContext context, Batch batch, Random random) {
    this.context = context;
    this.batch = batch;
    this.random = random;
  }

  /**
   * Takes the cases of {@code newBatch}, and repeats the warm-ups that made too few requests at the
   * old load.
   */
  void changeLoad(Batch newBatch) {
    batch = newBatch;
    warmUpCache.values().removeIf(WarmUp::lacksRequests);
  }

  /** Fails {@code trial} if its traffic has already failed in the warm-up of an earlier case. */
  void applyEarlierFailure(PendingTrial trial) {
    for (Failure failure : failures) {
      if (failure.applyToTrial(trial)) {
        return;
      }
    }
  }

  /**
   * Warms up the contenders of {@code trials} that are cold, and returns each trial's warm-up. A
   * trial has none if it failed, or if its contender failed on another case's traffic.
   */
  Map<PendingTrial, WarmUp> runWarmUps(Case benchmarkCase, List<PendingTrial> trials)
      throws InterruptedException {
    WarmUpKind warmUpKind = WarmUpKind.of(benchmarkCase);
    List<List<Cell>> warmUpCases = WarmUpCells.listWarmUpCases(benchmarkCase, batch);
    Map<PendingTrial, WarmUp> warmUps = new LinkedHashMap<>();
    for (PendingTrial trial : trials) {
      WarmUp newWarmUp = new WarmUp(warmUpKind, warmUpCases.size(), getServerKind(trial));
      warmUps.put(trial, warmUpCache.getOrDefault(createKey(trial, warmUpKind), newWarmUp));
    }
    List<PendingTrial> coldTrials =
        trials.stream()
            .filter(trial -> !warmUpCache.containsKey(createKey(trial, warmUpKind)))
            .toList();
    sendToWorkers(coldTrials, new Message.PinCompilers(false));
    for (int sessionIndex = 0;
        !warmUps.values().stream().allMatch(WarmUp::isComplete);
        sessionIndex++) {
      context.enterPhase(batch.round(), RunPhase.WARMING_UP);
      List<Cell> cells = selectCase(warmUpCases, sessionIndex);
      List<NetworkEmulator> bypassedEmulators =
          cells.equals(warmUpCases.getFirst()) ? listHighRttEmulators(cells) : List.of();
      bypassedEmulators.forEach(emulator -> emulator.setBypassed(true));
      try {
        runSession(benchmarkCase, cells, warmUpCases.getFirst(), warmUps);
      } finally {
        bypassedEmulators.forEach(emulator -> emulator.setBypassed(false));
      }
    }
    warmUps.forEach((trial, warmUp) -> warmUpCache.put(createKey(trial, warmUpKind), warmUp));
    awaitJit(
        warmUps.keySet(),
        warmUps.values().stream().mapToLong(WarmUp::getJitPauseNanos).max().orElse(0));
    sendToWorkers(coldTrials, new Message.PinCompilers(true));
    return warmUps;
  }

  /**
   * Runs each case once, so that the JIT's profiles include every branch. After that, every second
   * session has the first case, which makes the most calls.
   */
  private static List<Cell> selectCase(List<List<Cell>> warmUpCases, int sessionIndex) {
    int extraIndex = sessionIndex - warmUpCases.size();
    if (extraIndex < 0) {
      return warmUpCases.get(sessionIndex);
    }
    return warmUpCases.get(extraIndex % 2 == 0 ? 0 : (extraIndex / 2 + 1) % warmUpCases.size());
  }

  private static WarmUpKey createKey(PendingTrial trial, WarmUpKind warmUpKind) {
    return new WarmUpKey(trial.contender(), trial.contender().listWorkers(), warmUpKind);
  }

  /** Runs {@code cells} for the incomplete {@code warmUps}, and removes those that fail. */
  private void runSession(
      Case benchmarkCase,
      List<Cell> cells,
      List<Cell> referenceCells,
      Map<PendingTrial, WarmUp> warmUps)
      throws InterruptedException {
    Map<PendingTrial, PendingTrial> warmUpTrials = new LinkedHashMap<>();
    warmUps.forEach((trial, warmUp) -> {
      if (!warmUp.isComplete()) {
        warmUpTrials.put(trial, trial.createVariant(selectCell(trial, cells, warmUp)));
      }
    });
    WarmUp slowestWarmUp =
        warmUps.values().stream()
            .filter(warmUp -> !warmUp.isComplete())
            .max(comparingLong(warmUp -> warmUp.getSessionLength().nanos()))
            .orElseThrow();
    awaitJit(warmUpTrials.keySet(), slowestWarmUp.getJitPauseNanos());
    TrialLength sessionLength = slowestWarmUp.getSessionLength();
    Slicing slicing = Slicing.of(benchmarkCase.sweep(), cells, sessionLength).forWarmUp();
    new CaseRun(context, List.copyOf(warmUpTrials.values()), sessionLength, slicing, random)
        .measureSession();

    warmUpTrials.forEach((trial, warmUpTrial) -> {
      Message.Failed cause = warmUpTrial.accumulator().getFailure().orElse(null);
      // A model that timed out has still executed its code, which suffices for a warm-up. A program
      // that timed out has been stopped.
      boolean isProgram = trial.contender().getServer() instanceof ProgramServer;
      if (cause == null || (cause.outcome() == Outcome.TIMEOUT && !isProgram)) {
        requireNonNull(warmUps.get(trial))
            .addMeasurement(
                warmUpTrial.toMeasurement(),
                sessionLength.nanos(),
                referenceCells.contains(warmUpTrial.cell()));
        context.reportWarmUpSession(warmUpTrial);
      } else {
        warmUps.remove(trial);
        long errorReplyCount = warmUpTrial.toMeasurement().getErrorCount();
        recordFailure(
            trial, new Failure(trial.contender(), warmUpTrial.cell(), cause, errorReplyCount));
      }
    });
  }

  /**
   * Returns the contender's cell of {@code cells}, or a lighter one if its JIT has a backlog or
   * that cell has failed before.
   */
  private Cell selectCell(PendingTrial trial, List<Cell> cells, WarmUp warmUp) {
    Cell fullCell = cells.get(trial.contender().getIndex());
    Cell cell =
        warmUp.needsLightLoad() && fullCell.get(RATE).isEmpty()
            ? fullCell.with(
                CONNECTIONS, Math.min(fullCell.get(CONNECTIONS), LIGHT_CONNECTION_COUNT))
            : fullCell;
    return failures.stream()
            .anyMatch(failure ->
                failure.contender().equals(trial.contender()) && failure.cell().equals(cell))
        ? WarmUpCells.toBoundedWarmUpCell(trial.benchmarkCase(), trial.cell())
        : cell;
  }

  private void recordFailure(PendingTrial trial, Failure failure) {
    if (!failure.applyToTrial(trial)) {
      failures.add(failure);
      context.appendLog(
          "restarts",
          "Round %s, %s. Left out of the warm-up: %s with %s: %s"
              .formatted(
                  batch.round(),
                  trial.cell().get(SERVER),
                  TextUtils.formatCount(failure.cell().getConnectionCount(), "connection"),
                  Units.formatSize(failure.cell().getBufferBytes()),
                  failure.cause().message()));
    }
  }

  /** Pauses the traffic until the compile queues are empty. */
  private void awaitJit(Collection<PendingTrial> trials, long timeoutNanos)
      throws InterruptedException {
    if (timeoutNanos > 0) {
      sendToWorkers(trials, new Message.AwaitJit(timeoutNanos));
    }
  }

  /**
   * Sends {@code request} to all workers of {@code trials} at once, and waits for their responses.
   */
  private void sendToWorkers(Collection<PendingTrial> trials, Message request)
      throws InterruptedException {
    Map<Worker, Timeouts.RpcTimeout> timeoutsByWorker = new LinkedHashMap<>();
    for (PendingTrial trial : trials) {
      Timeouts.RpcTimeout timeout = context.getTimeouts().getSetupTimeout(trial.cell());
      trial.contender().listWorkers().forEach(worker -> timeoutsByWorker.put(worker, timeout));
    }
    timeoutsByWorker.keySet().forEach(worker -> worker.sendMessage(request));
    for (Map.Entry<Worker, Timeouts.RpcTimeout> entry : timeoutsByWorker.entrySet()) {
      try {
        entry.getKey().receiveReply(Message.Done.class, entry.getValue());
      } catch (TrialFailure _) {
        // A disconnected worker fails its next request with the same cause, which the session
        // records.
      }
    }
  }

  /**
   * Returns the emulators whose RTT allows too few requests to trigger JIT compilation. The first
   * warm-up case, which makes the most calls, bypasses their delay.
   */
  private List<NetworkEmulator> listHighRttEmulators(List<Cell> cells) {
    return cells.stream()
        .filter(cell -> cell.getLink().rttNanos() > SHORT_RTT_NANOS)
        .filter(cell -> cell.getWorkload().replyBytes() > 0)
        .flatMap(cell -> context.getPlacement().getLocalHost().findEmulator(cell).stream())
        .toList();
  }

  private static WarmUp.ServerKind getServerKind(PendingTrial trial) {
    if (trial.contender().getServer().isExternallyMetered()) {
      return trial.cell().isServerAddress() ? WarmUp.ServerKind.ADDRESS : WarmUp.ServerKind.PROGRAM;
    }
    return trial.cell().hasUserWork() ? WarmUp.ServerKind.WORK : WarmUp.ServerKind.MODEL;
  }
}
