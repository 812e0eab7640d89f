package dev.socketbench.runner.diagnose;

import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.core.Load;
import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Slices;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.WarmUpTraffic;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.trial.WireUsage;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.Message.ClientMeasurement;
import dev.socketbench.worker.protocol.TcpEvents;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Accumulates a cell's session results in one round into a trial. A failed session ends the trial.
 */
public final class TrialAccumulator {
  private static final int MAX_COMPLETION_TIMES = 256;

  /** With fewer exchanges per connection, fairness would reflect only the start order. */
  private static final int MIN_EXCHANGES_FOR_FAIRNESS = 10;

  private static final int MAX_DISCARDED_SESSIONS = 5;

  /** Bounds the cost of a JIT that never becomes idle. */
  private static final int MAX_WARM_UP_SESSIONS = 12;

  /** Allows for a timer that fires early, and for the clocks of two hosts. */
  private static final double MIN_WAIT_FRACTION = 0.9;

  private final Cell cell;
  private final List<SessionResult> sessionResults = new ArrayList<>();
  private final List<SessionResult> discardedSessions = new ArrayList<>();
  private final List<SessionResult> warmUpSessions = new ArrayList<>();
  private BackgroundLoad backgroundLoad = BackgroundLoad.UNKNOWN;
  private long warmUpNanos;
  private long repeatBudgetNanos;
  private boolean jitIdle;
  private boolean stillImproving;
  private long warmUpErrorCount;

  public TrialAccumulator(Cell cell) {
    this.cell = cell;
  }

  public void recordWarmUp(
      long elapsedNanos, long remainingNanos, boolean jitIdle, boolean stillImproving) {
    this.stillImproving = stillImproving;
    warmUpNanos = elapsedNanos;
    this.jitIdle = jitIdle;
    repeatBudgetNanos = remainingNanos;
  }

  /**
   * Whether the last session must be repeated: it succeeded while a JIT was compiling, and the
   * warm-up's limit allows more traffic. The session's throughput is not considered.
   */
  public boolean needsRepeat() {
    if (getFailure().isPresent()
        || warmUpSessions.size() >= MAX_WARM_UP_SESSIONS
        || sumValues(warmUpSessions, SessionResult::computeElapsedNanos) >= repeatBudgetNanos) {
      return false;
    }
    SessionResult session = sessionResults.getLast();
    return Stream.concat(session.getServerUsage().stream(), session.getClientUsage().stream())
        .mapToDouble(usage -> usage.getJitFraction(session.computeElapsedNanos()))
        .anyMatch(jitFraction -> jitFraction > Usage.MAX_JIT_FRACTION);
  }

  /** Moves the last session from the measurement to the warm-up. */
  public void moveLastSessionToWarmUp() {
    warmUpSessions.add(sessionResults.removeLast());
  }

  public void addSession(SessionResult session) {
    sessionResults.add(session);
  }

  /** Adds the CPU usage of other processes during a session. */
  public void addBackgroundLoad(BackgroundLoad load) {
    backgroundLoad = backgroundLoad.plus(load);
  }

  /** Ends the trial outside any session. */
  public void recordFailure(Message.Failed failure) {
    SessionDiagnosis diagnosis = new SessionDiagnosis();
    diagnosis.addFailure(failure);
    addSession(new SessionResult(List.of(), Optional.empty(), Optional.empty(), diagnosis, 0, 0));
  }

  /**
   * Fails the trial because its reduced-load warm-up failed, with {@code errorReplyCount} error
   * replies.
   */
  public void recordWarmUpFailure(Message.Failed failure, long errorReplyCount) {
    warmUpErrorCount = errorReplyCount;
    recordFailure(failure.withMessage(failure.message() + " (in the warm-up)"));
  }

  /**
   * Discards the last session, during which the run was suspended, and returns whether to repeat
   * it. A session that requires a worker restart is kept as a failure.
   */
  public boolean discardLastSession() {
    if (sessionResults.getLast().diagnosis().requiresWorkerRestart()) {
      return false;
    }
    discardedSessions.add(sessionResults.removeLast());
    if (discardedSessions.size() > MAX_DISCARDED_SESSIONS) {
      recordFailure(
          new Message.Failed(
              Outcome.ERROR,
              "the run was suspended in "
                  + discardedSessions.size()
                  + " attempts at this trial; something keeps pausing the process"));
    }
    return getFailure().isEmpty();
  }

  public int getSessionCount() {
    return sessionResults.size();
  }

  public Optional<Message.Failed> getFailure() {
    return sessionResults.isEmpty()
        ? Optional.empty()
        : sessionResults.getLast().diagnosis().getFailure();
  }

  /** Returns the accumulated measurement. Requires at least one session. */
  public Measurement toMeasurement(TrialConditions conditions) {
    List<ClientMeasurement> clientReports =
        sessionResults.stream().flatMap(session -> session.clientReports().stream()).toList();
    Measurement.Traffic traffic = buildTraffic(clientReports);
    Message.Failed failure = getFailure().orElse(null);
    if (failure == null && traffic.exchanges() == 0) {
      String replyError = findFirstValue(clientReports, ClientMeasurement::firstReplyError);
      if (replyError == null) {
        return Measurement.ofOutcome(Outcome.ERROR, "no request was answered");
      }
      failure = new Message.Failed(Outcome.ERROR, replyError);
    } else if (failure == null && conditions.modelServer()) {
      failure = detectSkippedWait(traffic);
    }
    long leadInNanos = sumValues(sessionResults, SessionResult::leadInNanos);
    Measurement measurement =
        new Measurement(
            failure == null
                ? Measurement.Termination.OK
                : new Measurement.Termination(
                    failure.outcome(),
                    failure.message(),
                    sessionResults.getLast().diagnosis().getDeadlock().orElse(null),
                    failure.serverCrashed()),
            traffic,
            buildConnections(clientReports, traffic.exchanges()),
            mergeUsage(SessionResult::getServerUsage),
            mergeUsage(SessionResult::getClientUsage),
            new Measurement.Sessions(
                buildSlices(),
                clientReports.isEmpty()
                    ? null
                    : new WarmUpTraffic(warmUpNanos, jitIdle, leadInNanos, warmUpSessions.size()),
                mergeSessionValues(SessionResult::emulatorUsage, WireUsage::mergeSession)),
            List.of(),
            null,
            mergeSessionValues(
                session -> session.serverReport().map(Message.ServerMeasurement::queueStats),
                QueueStats::mergeSession));
    return measurement.withWarnings(
        detectWarnings(
            measurement, conditions, sumValues(clientReports, ClientMeasurement::lateExchanges)));
  }

  private List<Warning> detectWarnings(
      Measurement measurement, TrialConditions conditions, long lateExchangeCount) {
    Optional<TcpEvents> tcpEvents =
        Optional.ofNullable(mergeSessionValues(SessionResult::mergeTcpEvents, TcpEvents::plus));
    int starvedConnectionCount =
        sessionResults.stream().mapToInt(SessionResult::countStarvedConnections).max().orElse(0);
    WarningDetector detector =
        new WarningDetector(cell, measurement, conditions, backgroundLoad, tcpEvents);
    List<Warning> warnings =
        new ArrayList<>(detector.detectWarnings(starvedConnectionCount, lateExchangeCount));
    if (measurement.isOk()) {
      UnfairnessDetector.detectUnfairness(cell, sessionResults).ifPresent(warnings::add);
      warnings.addAll(
          new QueueWarningDetector(cell, measurement, detector.isMachineBusy()).detectWarnings());
      if (stillImproving) {
        warnings.add(Warning.of(WarningType.UNSETTLED, Map.of("warmUpNanos", warmUpNanos)));
      }
    }
    if (!discardedSessions.isEmpty()) {
      Map<String, Number> metrics = new HashMap<>();
      metrics.put("sessions", discardedSessions.size());
      metrics.put("exchanges", sumValues(discardedSessions, SessionResult::countExchanges));
      metrics.put("elapsedNanos", sumValues(discardedSessions, SessionResult::computeElapsedNanos));
      warnings.add(Warning.of(WarningType.SUSPENDED, metrics));
    }
    return warnings;
  }

  /**
   * Fails a model that replies before {@code --service-wait} has elapsed, which would be unfair.
   */
  private Message.@Nullable Failed detectSkippedWait(Measurement.Traffic traffic) {
    long medianNanos = traffic.decodeLatencies().getValueAtPercentile(50);
    if (traffic.latency() == null
        || cell.listIneffectiveAxes().contains(SERVICE_WAIT)
        || medianNanos >= MIN_WAIT_FRACTION * cell.get(SERVICE_WAIT).shortestNanos()) {
      return null;
    }
    return new Message.Failed(
        Outcome.ERROR,
        "%s skips --service-wait %s: its median latency is only %s. A model must wait for Responder.waitNanos() before it replies"
            .formatted(
                cell.get(SERVER),
                SERVICE_WAIT.formatCellValue(cell),
                Units.formatNanos((double) medianNanos)));
  }

  private Measurement.Traffic buildTraffic(List<ClientMeasurement> clientReports) {
    Measurement.Traffic totalTraffic =
        Measurement.Traffic.sum(
            clientReports.stream().map(ClientMeasurement::traffic).toList(), sessionResults.size());
    return new Measurement.Traffic(
        totalTraffic.bytes(),
        totalTraffic.exchanges(),
        computeElapsedNanos(countPacedExchanges(totalTraffic)),
        totalTraffic.latency(),
        cell.get(WORKLOAD) == WorkloadKind.RPC || cell.usesExternalProtocol()
            ? totalTraffic.replyBytes()
            : null,
        warmUpErrorCount == 0
            ? totalTraffic.replies()
            : Replies.ofErrors(warmUpErrorCount)
                .plus(requireNonNullElse(totalTraffic.replies(), Replies.NONE)),
        totalTraffic.requests());
  }

  private Measurement.Connections buildConnections(
      List<ClientMeasurement> clientReports, long exchangeCount) {
    boolean isSuccessful = getFailure().isEmpty();
    return new Measurement.Connections(
        isSuccessful ? computeCompletionMicros() : new long[0],
        isSuccessful
                && cell.hasUniformConnections()
                && exchangeCount >= (long) MIN_EXCHANGES_FOR_FAIRNESS * cell.getConnectionCount()
            ? computeFairness()
            : null,
        findFirstValue(clientReports, ClientMeasurement::tls),
        findFirstValue(clientReports, ClientMeasurement::declaredBlocking),
        isSuccessful && cell.usesTls() && cell.getWorkload().reconnects()
            ? (double) sumValues(clientReports, ClientMeasurement::resumedHandshakes)
                / exchangeCount
            : null);
  }

  /**
   * Returns null unless every successful session has usage, because the sum is divided by the
   * requests of all sessions.
   */
  private @Nullable Usage mergeUsage(Function<SessionResult, Optional<Usage>> getter) {
    Usage totalUsage = mergeSessionValues(getter, Usage::mergeSession);
    if (totalUsage == null
        || sessionResults.stream()
            .anyMatch(session -> !session.hasFailed() && getter.apply(session).isEmpty())) {
      return null;
    }
    if (warmUpSessions.isEmpty()
        || warmUpSessions.getFirst().startNanos() >= sessionResults.getFirst().startNanos()) {
      return totalUsage;
    }
    // A repeated session reuses the memory of the first, so only the first shows what it costs.
    Usage firstUsage = getter.apply(warmUpSessions.getFirst()).orElse(totalUsage);
    return totalUsage.withMemory(
        (sessionResults.size() == 1 ? firstUsage : firstUsage.mergeSession(totalUsage)).memory());
  }

  /** Requests of a mix that have connections of their own do not count towards {@code --rate}. */
  private long countPacedExchanges(Measurement.Traffic traffic) {
    return Measurement.of(Measurement.Termination.OK)
        .withTraffic(traffic)
        .countWeightedExchanges(cell);
  }

  private long computeElapsedNanos(long exchangeCount) {
    long elapsedNanos = sumValues(sessionResults, SessionResult::computeElapsedNanos);
    if (cell.get(RATE).isPresent()) {
      // In an open loop the last request may complete before its send interval ends.
      elapsedNanos =
          Math.max(elapsedNanos, Math.round(exchangeCount * 1e9 / cell.get(RATE).getAsLong()));
    }
    // A one-way stream ends when the receiver has read all bytes, which only the server can time.
    return Math.max(
        elapsedNanos,
        sessionResults
            .getLast()
            .serverReport()
            .map(Message.ServerMeasurement::streamNanos)
            .orElse(0L));
  }

  private double computeFairness() {
    boolean isOpenLoop = cell.get(RATE).isPresent();
    double fairnessSum =
        sessionResults.stream().mapToDouble(session -> session.computeFairness(isOpenLoop)).sum();
    return Math.round(1e4 * fairnessSum / sessionResults.size()) / 1e4;
  }

  /**
   * Returns each connection's completion time, or evenly spaced quantiles if there are too many.
   */
  private long[] computeCompletionMicros() {
    SessionResult lastSession = sessionResults.getLast();
    long offsetNanos =
        sumValues(sessionResults, SessionResult::computeElapsedNanos)
            - lastSession.computeElapsedNanos();
    long[] sortedCompletionNanos = lastSession.computeCompletionNanos();
    Arrays.sort(sortedCompletionNanos);
    int sampleCount = Math.min(sortedCompletionNanos.length, MAX_COMPLETION_TIMES);
    return LongStream.range(0, sampleCount)
        .map(i ->
            sortedCompletionNanos[
                (int) (i * (sortedCompletionNanos.length - 1) / Math.max(1, sampleCount - 1))])
        .map(completionNanos -> NANOSECONDS.toMicros(offsetNanos + completionNanos))
        .toArray();
  }

  private @Nullable Slices buildSlices() {
    List<Load.Window> windows =
        sessionResults.stream()
            .filter(session -> !session.hasFailed())
            .flatMap(session -> session.mergeWindows().stream())
            .toList();
    return windows.size() < 2
        ? null
        : new Slices(
            windows.stream()
                .mapToLong(Load.Window::beganNanos)
                .map(NANOSECONDS::toMicros)
                .toArray(),
            windows.stream()
                .mapToLong(Load.Window::elapsedNanos)
                .map(NANOSECONDS::toMicros)
                .toArray(),
            windows.stream().mapToLong(Load.Window::exchanges).toArray());
  }

  /** Merges the values of the sessions that have one, or returns null if none has. */
  private <T> @Nullable T mergeSessionValues(
      Function<SessionResult, Optional<T>> getter, BinaryOperator<T> merger) {
    return sessionResults.stream()
        .map(getter)
        .flatMap(Optional::stream)
        .reduce(merger)
        .orElse(null);
  }

  private static <T> long sumValues(List<T> items, ToLongFunction<T> getter) {
    return items.stream().mapToLong(getter).sum();
  }

  private static <T> @Nullable T findFirstValue(
      List<ClientMeasurement> clientReports, Function<ClientMeasurement, @Nullable T> getter) {
    return clientReports.stream()
        .flatMap(report -> Stream.ofNullable(getter.apply(report)))
        .findFirst()
        .orElse(null);
  }
}
