package dev.socketbench.worker;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Load;
import dev.socketbench.core.ReplySizes;
import dev.socketbench.core.Workload;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.TcpTable;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.TcpEvents;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Detects stalled connections from outside the data path. A single snapshot of the socket queues
 * cannot distinguish slow progress from a deadlock, so each connection has a timer that runs while
 * it has pending I/O and makes no progress.
 */
final class Watchdog {
  static final Duration POLL_INTERVAL = Duration.ofMillis(50);

  /** Each check reads the kernel's entire socket table. */
  private static final int MAX_QUEUE_CHECKS = 4;

  /** The monitored connections and their clock. */
  interface TrafficSource {
    Load.FlowState getFlowState(int connectionIndex);

    OptionalInt getUnreadBytes(int connectionIndex);

    /** Returns the time since the start of the current phase: lead-in or measurement. */
    long getElapsedNanos();

    boolean awaitEnd(Duration timeout) throws InterruptedException;

    Optional<Throwable> findFailure();
  }

  private final TrafficSource trafficSource;
  private final boolean isClientBlocking;
  private final Message.Connect request;
  private final Workload workload;
  private final long stallTimeoutNanos;

  /** The stall timeout plus the maximum TCP retransmission backoff on a lossy link. */
  private final long starvationTimeoutNanos;

  /** The request's reply timeout plus the service time and the retransmission backoff. */
  private final long replyTimeoutNanos;

  private final long[] progressByConnection;
  private final long[] stalledNanos;

  /** For each connection, the value of {@code maxExchanges} when it last made progress. */
  private final long[] maxExchangesAtLastProgress;

  private final BitSet starvedConnections = new BitSet();

  /** The index of the connection that was last reported as blocked. */
  private int blockedConnectionIndex;

  private boolean hasDrainedReplies;
  private long lastPollNanos;
  private long nanosSinceStallReport;
  private long maxExchanges;

  /**
   * How often a poll found a connection waiting for a reply, and how often a part of it had
   * arrived.
   */
  private long replyWaitCount;

  private long partialReplyCount;

  /**
   * Whether the last poll found no progress, and every connection with pending I/O had exceeded the
   * reply timeout.
   */
  private boolean areAllStalled;

  /**
   * Whether a stall has been reported. If monitoring continues, the server inspection did not
   * confirm it.
   */
  private boolean hasReportedStall;

  /** A stall that was detected during the slices and has not been reported yet. */
  private @Nullable Message pendingStallReport;

  Watchdog(TrafficSource trafficSource, boolean isClientBlocking, Message.Connect request) {
    this.trafficSource = trafficSource;

    this.isClientBlocking = isClientBlocking;
    this.request = request;
    this.workload = request.cell().getWorkload();
    this.stallTimeoutNanos = request.stallTimeoutNanos() + request.cell().computeMaxServiceNanos();
    this.starvationTimeoutNanos =
        stallTimeoutNanos + request.cell().getLink().computeMaxBackoffNanos();
    this.replyTimeoutNanos =
        starvationTimeoutNanos - request.stallTimeoutNanos() + request.replyTimeoutNanos();
    this.maxExchangesAtLastProgress = new long[request.connections()];
    this.progressByConnection = new long[request.connections()];
    this.stalledNanos = new long[request.connections()];
  }

  /**
   * Returns {@code Done}, {@code Failed}, or a {@code StallReport} that a server inspection must
   * confirm.
   */
  Message monitorTraffic() throws InterruptedException {
    while (!trafficSource.awaitEnd(POLL_INTERVAL)) {
      Optional<Message> stallReport =
          updateStallTimers() && nanosSinceStallReport >= stallTimeoutNanos
              ? detectStall()
              : Optional.empty();
      // A connection without progress at the trial timeout may be deadlocked, so extend the timeout
      // to find out.
      boolean isProgressing = Arrays.stream(stalledNanos).max().orElse(0) < stallTimeoutNanos / 4;
      if (lastPollNanos > request.timeoutNanos() + (isProgressing ? 0 : 2 * stallTimeoutNanos)) {
        return createTimeoutFailure();
      }
      if (stallReport.isPresent()) {
        hasReportedStall = true;
        nanosSinceStallReport = 0;
        return stallReport.get();
      }
    }
    // Detects connections that were starved until the end of the traffic.
    updateStallTimers();
    Message response = requireNonNullElse(pendingStallReport, new Message.Done());
    pendingStallReport = null;
    return trafficSource
        .findFailure()
        .<Message>map(FailureClassifier::classifyFailure)
        .orElse(response);
  }

  /**
   * Updates the stall timers while contenders alternate, when no report can be sent. Connections
   * are idle between slices, so a stall is recorded only if all of them time out. After an earlier
   * unconfirmed report, inactivity is not evidence of a stall.
   */
  void pollProgress() {
    if (updateStallTimers() && !hasReportedStall && areAllStalledFor(replyTimeoutNanos)) {
      pendingStallReport = createStallReport(null, 0);
    }
  }

  private boolean areAllStalledFor(long minNanos) {
    return Arrays.stream(stalledNanos).allMatch(nanos -> nanos >= minNanos);
  }

  private Message createTimeoutFailure() {
    return new Message.Failed(
        Outcome.TIMEOUT,
        "was not done after "
            + Units.formatNanos((double) request.timeoutNanos())
            + (starvationTimeoutNanos > stallTimeoutNanos
                ? ", and under --loss TCP can wait that long to retransmit"
                : "")
            + (areAllStalledFor(stallTimeoutNanos)
                ? "; every connection was waiting for the server, so raise --trial-timeout to tell"
                    + " a slow server from a frozen one"
                : "; raise --trial-timeout or send less"));
  }

  /**
   * Advances each connection's timer. Returns whether any has reached {@code stallTimeoutNanos}.
   */
  private boolean updateStallTimers() {
    long nowNanos = trafficSource.getElapsedNanos();
    // Caps the increment, so that a pause of the whole JVM does not count as a stall.
    long tickNanos = Math.clamp(nowNanos - lastPollNanos, 0, 4 * POLL_INTERVAL.toNanos());
    lastPollNanos = nowNanos;
    nanosSinceStallReport += tickNanos;
    boolean isAnyStalled = false;
    long previousMaxExchanges = maxExchanges;
    maxExchanges = 0;
    areAllStalled = true;
    for (int i = 0; i < progressByConnection.length; i++) {
      Load.FlowState flowState = trafficSource.getFlowState(i);
      boolean hasPendingIo =
          flowState.step() != Flow.Step.WAIT && flowState.step() != Flow.Step.DONE;
      boolean isUnchanged = flowState.progress() == progressByConnection[i];
      if (flowState.step() == Flow.Step.READ) {
        replyWaitCount++;
        partialReplyCount += flowState.receivedSinceWrite() ? 1 : 0;
      }
      // If every reply is slow, the others complete about one pipeline of requests during this
      // wait.
      if (!isUnchanged
          && stalledNanos[i] >= starvationTimeoutNanos
          && previousMaxExchanges - maxExchangesAtLastProgress[i] > 2L * workload.pipeline()) {
        starvedConnections.set(i);
      }
      if (stalledNanos[i] == 0 || !isUnchanged) {
        maxExchangesAtLastProgress[i] = previousMaxExchanges;
      }
      maxExchanges = Math.max(maxExchanges, flowState.exchanges());
      stalledNanos[i] = hasPendingIo && isUnchanged ? stalledNanos[i] + tickNanos : 0;
      progressByConnection[i] = flowState.progress();
      areAllStalled &= isUnchanged && (!hasPendingIo || stalledNanos[i] >= replyTimeoutNanos);
      isAnyStalled |= stalledNanos[i] >= stallTimeoutNanos;
    }
    return isAnyStalled;
  }

  private Optional<Message> detectStall() {
    // Connections that stall together reach the timeout one or two polls apart, so use half the
    // timeout to count them.
    int[] blockedIndexes =
        IntStream.range(0, progressByConnection.length)
            .filter(i -> stalledNanos[i] >= stallTimeoutNanos / 2 && isBlocked(i))
            .toArray();
    OptionalInt confirmedIndex =
        Arrays.stream(blockedIndexes)
            .filter(i -> stalledNanos[i] >= stallTimeoutNanos)
            .limit(MAX_QUEUE_CHECKS)
            .filter(this::hasBothQueuesFilled)
            .findFirst();
    if (confirmedIndex.isPresent()) {
      blockedConnectionIndex = confirmedIndex.getAsInt();
      return Optional.of(
          createStallReport(
              buildDeadlock(blockedConnectionIndex, blockedIndexes.length),
              trafficSource.getFlowState(blockedConnectionIndex).localPort()));
    }
    return areAllStalled ? Optional.of(createStallReport(null, 0)) : Optional.empty();
  }

  private Message createStallReport(@Nullable Deadlock deadlock, int port) {
    int servedCount = 0;
    int unservedCount = 0;
    for (int i = 0; i < progressByConnection.length; i++) {
      if (trafficSource.getFlowState(i).receivedBytes() > 0
          || trafficSource.getUnreadBytes(i).orElse(0) > 0) {
        servedCount++;
      } else if (workload.replyBytes() > 0 && stalledNanos[i] >= stallTimeoutNanos) {
        unservedCount++;
      }
    }
    return new Message.StallReport(deadlock, port, areAllStalled, servedCount, unservedCount);
  }

  /**
   * Distinguishes a deadlock from a server that hung in mid-reply: after the client discards the
   * pending replies, only a deadlocked server resumes reading the request.
   */
  Message drainReplies(IntPredicate replyDiscarder) throws InterruptedException {
    long initialWrittenBytes = trafficSource.getFlowState(blockedConnectionIndex).writtenBytes();
    hasDrainedReplies = replyDiscarder.test(blockedConnectionIndex);
    for (long waitedNanos = 0;
        hasDrainedReplies && waitedNanos < stallTimeoutNanos;
        waitedNanos += POLL_INTERVAL.toNanos()) {
      Thread.sleep(POLL_INTERVAL);
      if (trafficSource.getFlowState(blockedConnectionIndex).writtenBytes() > initialWrittenBytes) {
        return new Message.DrainResult(true, true);
      }
    }
    return new Message.DrainResult(hasDrainedReplies, false);
  }

  /**
   * Returns whether connection {@code connectionIndex} is in a blocking write and may have unread
   * replies.
   */
  private boolean isBlocked(int connectionIndex) {
    return isClientBlocking
        && workload.replyBytes() > 0
        && trafficSource.getFlowState(connectionIndex).step() == Flow.Step.WRITE
        && trafficSource.getUnreadBytes(connectionIndex).orElse(1) > 0;
  }

  /**
   * Excludes two false positives: a thread that was preempted after its write has an empty send
   * queue, and a client of a slow-reading server has an empty receive queue.
   */
  private boolean hasBothQueuesFilled(int connectionIndex) {
    return ProcFs.forCurrentSystem()
        .findConnection(
            trafficSource.getFlowState(connectionIndex).localPort(), request.target().port())
        .map(socketRow -> socketRow.sendQueueBytes() > 0 && socketRow.receiveQueueBytes() > 0)
        .orElse(true);
  }

  private Deadlock buildDeadlock(int connectionIndex, int connectionCount) {
    Load.FlowState flowState = trafficSource.getFlowState(connectionIndex);
    Optional<TcpTable.Row> socketRow =
        ProcFs.forCurrentSystem().findConnection(flowState.localPort(), request.target().port());
    OptionalInt unreadBytes = trafficSource.getUnreadBytes(connectionIndex);
    double meanReplyBytes =
        workload.replySizes().map(ReplySizes::mean).orElse((double) workload.replyBytes());
    long answeredBytes =
        workload.reply() == Workload.Reply.ECHO
            ? flowState.receivedBytes()
            : ((long) (flowState.receivedBytes() / meanReplyBytes)) * workload.requestBytes();
    return new Deadlock(
        connectionCount,
        Math.max(
            flowState.unsentBytes(),
            flowState.writtenBytes() + flowState.unsentBytes() - answeredBytes),
        new Deadlock.EndpointState(
            "blocked in write, not reading",
            flowState.writtenBytes(),
            flowState.receivedBytes(),
            flowState.unsentBytes(),
            socketRow.map(TcpTable.Row::sendQueueBytes).orElse(null),
            socketRow
                .map(TcpTable.Row::receiveQueueBytes)
                .orElse(unreadBytes.isPresent() ? Long.valueOf(unreadBytes.getAsInt()) : null)),
        null);
  }

  /**
   * Returns a failure if a finished connection has unread bytes, which a blocking client leaves in
   * its socket. Skipped for TLS, where they may be a session ticket, and HTTP, where they may be a
   * 408 response.
   */
  Optional<Message.Failed> findExtraBytesFailure() {
    if (request.cell().usesTls()
        || request.cell().get(Axis.WORKLOAD) == WorkloadKind.HTTP
        || hasDrainedReplies) {
      return Optional.empty();
    }
    for (int i = 0; i < progressByConnection.length; i++) {
      Load.FlowState flowState = trafficSource.getFlowState(i);
      if (flowState.step() == Flow.Step.DONE && trafficSource.getUnreadBytes(i).orElse(0) > 0) {
        String message =
            "an unexpected extra byte at offset "
                + flowState.receivedBytes()
                + " of a connection's replies";
        return Optional.of(new Message.Failed(Outcome.CORRUPT, message));
      }
    }
    return Optional.empty();
  }

  /**
   * Returns the number of connections that exceeded {@code starvationTimeoutNanos} while another
   * made progress.
   */
  int getStarvedCount() {
    return starvedConnections.cardinality();
  }

  /** Adds the sampled waits to the kernel's {@code tcpEvents}. */
  @Nullable TcpEvents addReplyWaits(@Nullable TcpEvents tcpEvents) {
    return tcpEvents == null
        ? null
        : tcpEvents.plus(new TcpEvents(0, 0, 0, replyWaitCount, partialReplyCount));
  }
}
