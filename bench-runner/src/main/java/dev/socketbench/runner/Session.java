package dev.socketbench.runner;

import static java.util.Comparator.comparingInt;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.runner.diagnose.SessionResult;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.schedule.Slicing;
import dev.socketbench.runner.schedule.TrialLength;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.HdrHistogram.Histogram;

/**
 * One set of connections for one or more contenders of a case: connect, lead-in, timed traffic and
 * close. A contender's failure ends only its own part.
 */
final class Session {
  /**
   * The outcome of a session.
   *
   * @param resultsByTrial the result of each trial that was timed, or that failed before that
   * @param backgroundLoad the load of other processes while {@code timedTrials} ran
   * @param suspended whether the coordinator or a worker was suspended during the session
   */
  record Results(
      Map<PendingTrial, SessionResult> resultsByTrial,
      List<PendingTrial> timedTrials,
      BackgroundLoad backgroundLoad,
      boolean suspended) {}

  /** The time for a busy local worker to receive and read the start request. */
  private static final long START_DELAY_NANOS = MILLISECONDS.toNanos(12);

  private final RunContext context;
  private final List<PendingTrial> trials;
  private final long initialSuspensionCount;
  private final List<ContenderSession> openSessions = new ArrayList<>();
  private final Map<PendingTrial, SessionResult> resultsByTrial = new LinkedHashMap<>();
  private final List<PendingTrial> timedTrials = new ArrayList<>();
  private BackgroundLoad backgroundLoad = BackgroundLoad.UNKNOWN;

  private Session(RunContext context, List<PendingTrial> trials) throws InterruptedException {
    this.context = context;
    this.trials = trials;
    this.initialSuspensionCount = context.countSuspensions(trials);
  }

  /** Measures one contender without slices. */
  static Results measureSingleTrial(RunContext context, PendingTrial trial, TrialLength trialLength)
      throws InterruptedException {
    Session session = new Session(context, List.of(trial));
    Limit limit = trialLength.toLimit(trial.cell());
    if (trialLength.findLeadInLimit(trial.cell()).isEmpty()) {
      session.runWithoutLeadIn(trial, limit);
    } else if (!session.runLeadIns(trialLength).isEmpty()) {
      session.runSchedule(
          SliceSchedule.ofSingleContender(trial.contender().getIndex(), trialLength.nanos()),
          limit);
    }
    return session.close();
  }

  /**
   * Measures contenders in alternating slices. Times no trial if the lead-in latencies are too high
   * for slicing.
   */
  static Results measureAlternatingTrials(
      RunContext context,
      List<PendingTrial> trials,
      TrialLength trialLength,
      Slicing slicing,
      long seed)
      throws InterruptedException {
    Session session = new Session(context, trials);
    Optional<SliceSchedule> schedule =
        slicing.createSchedule(session.runLeadIns(trialLength), trialLength.nanos(), seed);
    if (schedule.isPresent()) {
      session.runSchedule(schedule.get(), new Limit(Limit.NONE, schedule.get().sliceNanos(), 0));
    }
    return session.close();
  }

  private void runWithoutLeadIn(PendingTrial trial, Limit limit) throws InterruptedException {
    ContenderSession session = new ContenderSession(context, trial);
    openSessions.add(session);
    session.openConnections(limit, false);
    Supplier<BackgroundLoad> loadMonitor = beginTiming();
    long startNanos = context.toElapsedNanos(context.getEpochNanos());
    if (!session.hasFailed()) {
      session.awaitTraffic();
    }
    resultsByTrial.put(trial, session.collectResult(startNanos));
    backgroundLoad = loadMonitor.get();
  }

  /** Connects each contender, and returns the lead-in latencies of those that did not fail. */
  private Map<Integer, Histogram> runLeadIns(TrialLength trialLength) throws InterruptedException {
    Map<Integer, Histogram> latenciesByContender = new LinkedHashMap<>();
    for (PendingTrial trial : trials) {
      ContenderSession session = new ContenderSession(context, trial);
      session.openConnections(trialLength.findLeadInLimit(trial.cell()).orElseThrow(), true);
      Optional<Histogram> latencies = session.runLeadIn();
      if (latencies.isPresent()) {
        latenciesByContender.put(trial.contender().getIndex(), latencies.get());
        openSessions.add(session);
      } else {
        resultsByTrial.put(trial, session.collectResult(0));
        session.close();
      }
    }
    return latenciesByContender;
  }

  /** Starts {@code schedule} at the same instant on all workers, and collects the results. */
  private void runSchedule(SliceSchedule schedule, Limit limit) throws InterruptedException {
    List<Cell> cells = openSessions.stream().map(session -> session.getTrial().cell()).toList();
    Timeouts.RpcTimeout timeout =
        context
            .getTimeouts()
            .getSetupTimeout(Collections.max(cells, comparingInt(Cell::getSocketCount)));
    Map<Worker, ClockOffset> clockOffsets = measureClockOffsets(timeout);
    Supplier<BackgroundLoad> loadMonitor = beginTiming();
    long startNanos =
        context.getEpochNanos()
            + START_DELAY_NANOS
            + clockOffsets.values().stream().mapToLong(ClockOffset::roundTripNanos).max().orElse(0)
            + Load.pollNanos(cells.stream().mapToInt(Cell::getConnectionCount).max().orElseThrow());
    clockOffsets.forEach((worker, offset) -> {
      Limit workerLimit = openSessions.getFirst().getClientLimit(worker, limit);
      worker.sendMessage(
          new Message.RunSchedule(schedule, workerLimit, startNanos + offset.offsetNanos()));
    });
    for (PendingTrial trial : timedTrials) {
      trial
          .contender()
          .getServer()
          .runSchedule(new Message.RunSchedule(schedule, limit, startNanos));
    }
    for (Worker worker : clockOffsets.keySet()) {
      try {
        worker.receiveReply(
            Message.Done.class, timeout.plus(Duration.ofNanos(schedule.getTotalNanos())));
      } catch (TrialFailure e) {
        failSessionsUsing(worker, e);
      }
    }
    for (ContenderSession session : openSessions) {
      session.awaitTraffic();
      resultsByTrial.put(
          session.getTrial(), session.collectResult(context.toElapsedNanos(startNanos)));
    }
    backgroundLoad = loadMonitor.get();
  }

  private Map<Worker, ClockOffset> measureClockOffsets(Timeouts.RpcTimeout timeout)
      throws InterruptedException {
    List<Worker> workers =
        openSessions.stream().flatMap(ContenderSession::streamWorkers).distinct().toList();
    Map<Worker, ClockOffset> clockOffsets = new LinkedHashMap<>();
    for (Worker worker : workers) {
      try {
        clockOffsets.put(worker, ClockOffset.of(worker, context::getEpochNanos, timeout));
      } catch (TrialFailure e) {
        failSessionsUsing(worker, e);
      }
    }
    return clockOffsets;
  }

  /** Starts all meters, and returns the one for the background load. */
  private Supplier<BackgroundLoad> beginTiming() throws InterruptedException {
    openSessions.forEach(session -> timedTrials.add(session.getTrial()));
    Supplier<BackgroundLoad> loadMonitor =
        BackgroundLoadMonitor.startMonitoring(
            timedTrials.stream()
                .flatMap(trial -> context.getPlacement().listLocalCpus(trial.cell()).stream())
                .toList(),
            timedTrials.stream()
                .flatMap(trial -> trial.contender().getServer().getLocalProcesses().stream())
                .toList());
    for (ContenderSession session : openSessions) {
      session.beginTiming();
    }
    context.beginTiming();
    return loadMonitor;
  }

  private void failSessionsUsing(Worker worker, TrialFailure failure) {
    openSessions.stream()
        .filter(session -> session.streamWorkers().anyMatch(worker::equals))
        .forEach(session -> session.recordFailure(failure));
  }

  private Results close() throws InterruptedException {
    context.endTiming();
    for (ContenderSession session : openSessions) {
      session.close();
    }
    boolean wasSuspended = context.countSuspensions(trials) != initialSuspensionCount;
    return new Results(resultsByTrial, timedTrials, backgroundLoad, wasSuspended);
  }
}
