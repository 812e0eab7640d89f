package dev.socketbench.core;

import java.io.EOFException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The client side of one connection, as a state machine without I/O or allocation. The model calls
 * {@link #next()}, performs the step, and reports the result.
 *
 * <p>Not thread-safe. An event-driven model may report received bytes during any step.
 */
public abstract sealed class Flow permits PayloadFlow, ProtocolFlow {
  // This class paces and times the exchanges. Its subclasses decide where a reply ends.

  /** What the connection should do now. */
  public enum Step {
    /** Write up to {@link #writeLength()} bytes of the payload, then call {@link #wrote}. */
    WRITE,
    /** Read, then call {@code received} or {@link #peerClosed()}. */
    READ,
    /** Wait for {@link #nanosUntilDue()}. */
    WAIT,
    /** Close the connection, open another, then call {@link #reconnected()}. */
    RECONNECT,
    /** Stop, and leave the connection open. */
    DONE
  }

  final Load load;
  final Workload workload;
  private final int flowIndex;

  /**
   * Start times of the in-flight exchanges, as a ring buffer whose head is {@link #oldestIndex}.
   */
  private final long[] startTimesNanos;

  /** Event counter. Its release-write publishes the plain fields below to the watchdog thread. */
  private final AtomicLong progressCounter = new AtomicLong();

  Schedule schedule;
  Step step = Step.WAIT;
  int payloadOffset;
  int unsentBytes;
  int inFlightCount;
  long writtenBytes;
  long receivedBytes;
  private int oldestIndex;
  private boolean readsWhileWaiting;
  private long receivedBytesAtLastWrite;
  private long exchangeCount;
  private long finishedNanos;
  private int localPort;

  Flow(Load load, int flowIndex) {
    this.load = load;
    this.flowIndex = flowIndex;
    this.workload = load.getWorkload();
    this.schedule = load.createSchedule(flowIndex);

    this.startTimesNanos = new long[workload.pipeline()];
  }

  /**
   * Declares that the model also reads during {@link Step#WAIT}, so that a paced request is sent on
   * time while others are in flight. A client that blocks in read must not call this.
   */
  public void readsWhileWaiting() {
    readsWhileWaiting = true;
  }

  /**
   * Returns the next step. Repeated calls return the same step until it is performed or a wait
   * ends.
   */
  public Step next() {
    if (step != Step.DONE && step != Step.RECONNECT && unsentBytes == 0) {
      Step previousStep = step;
      step = computeNextStep();
      if (previousStep != Step.WAIT || step != Step.WAIT) {
        publishProgress();
      }
    }
    return step;
  }

  /** Returns the step of a connected flow that has no request left to finish writing. */
  abstract Step computeNextStep();

  /** Returns the step of a flow with no exchange in flight, or null if an exchange is due. */
  final @Nullable Step findIdleStep(long nowNanos) {
    if (schedule.isFinished()) {
      if (schedule.getPhase() == load.getPhase()) {
        return Step.WAIT;
      }
      schedule = load.createSchedule(flowIndex);
      exchangeCount = 0;
      finishedNanos = 0;
    }
    if (schedule.advanceWindow(nowNanos)) {
      return schedule.getNanosUntilDue(nowNanos) > 0 ? Step.WAIT : null;
    }
    finishedNanos = nowNanos;
    step = schedule.getPhase().isLast() ? Step.DONE : Step.WAIT;
    publishProgress();
    schedule.getPhase().onFlowFinished(flowIndex);
    return step;
  }

  final Step getNextKeepAliveStep() {
    if (inFlightCount == startTimesNanos.length) {
      return Step.READ;
    }
    long nowNanos = load.elapsedNanos();
    if (inFlightCount == 0) {
      Step idleStep = findIdleStep(nowNanos);
      if (idleStep != null) {
        return idleStep;
      }
    } else if (!schedule.hasNextExchange(nowNanos)) {
      return Step.READ;
    } else if (schedule.getNanosUntilDue(nowNanos) > 0) {
      return readsWhileWaiting ? Step.WAIT : Step.READ;
    }
    startTimesNanos[(oldestIndex + inFlightCount) % startTimesNanos.length] =
        schedule.beginExchange(nowNanos);
    return beginRequest();
  }

  final Step beginRequest() {
    unsentBytes = workload.requestBytes();
    if (expectsReplies()) {
      inFlightCount++;
    }
    return Step.WRITE;
  }

  /** The data to write from. */
  public Payload payload() {
    return load.getRequestPayload();
  }

  /** Where in the payload the next write starts. */
  public int writeOffset() {
    return payloadOffset;
  }

  /**
   * The maximum length of the next write. Parts of a split request must not be joined in one write.
   */
  public int writeLength() {
    int secondPartBytes = workload.splitRequest() ? workload.requestBytes() / 2 : 0;
    return unsentBytes > secondPartBytes ? unsentBytes - secondPartBytes : unsentBytes;
  }

  /**
   * Reports {@code byteCount} bytes written to the socket. Call it before reporting their reply.
   */
  public void wrote(int byteCount) {
    // The request may have been dropped with its connection.
    unsentBytes = Math.max(0, unsentBytes - byteCount);
    writtenBytes += byteCount;
    receivedBytesAtLastWrite = receivedBytes;
    payloadOffset = payload().advanceOffset(payloadOffset, byteCount);
    if (unsentBytes == 0 && !expectsReplies()) {
      exchangeCount++;
    }
    if (byteCount > 0) {
      publishProgress();
    }
  }

  /**
   * Replaces {@link #wrote} for a write that completes later, possibly after its reply has arrived.
   * Call it when the write starts, and then {@link #endWrite()} or {@link #writeFailed}.
   */
  public void beginWrite(int byteCount) {
    wrote(byteCount);
  }

  /** Reports that all bytes of {@link #beginWrite} have been written to the socket. */
  public void endWrite() {}

  /** Checks and counts the first {@code byteCount} bytes of the array. */
  public abstract void received(byte[] bytes, int byteCount);

  /** Checks and counts the buffer's remaining bytes. It may move its position and limit. */
  public abstract void received(ByteBuffer bytes);

  /** Removes the start time of the oldest in-flight exchange from the ring buffer. */
  final long removeOldestStartNanos() {
    long startNanos = startTimesNanos[oldestIndex];
    oldestIndex = (oldestIndex + 1) % startTimesNanos.length;
    return startNanos;
  }

  final void recordExchange(long latencyNanos) {
    exchangeCount++;
    load.recordLatency(flowIndex, latencyNanos);
  }

  /**
   * Whether the workload is non-pipelined echo with echoed bytes outstanding. A client that reads
   * them before writing again has at most one write in flight.
   */
  public boolean awaitsEcho() {
    return workload.reply() == Workload.Reply.ECHO
        && workload.pipeline() == 1
        && writtenBytes > receivedBytes;
  }

  /** Whether any reply bytes are outstanding. */
  public abstract boolean awaitsReply();

  /**
   * Whether a connection under a {@link Protocol} is open with no request in flight. The server may
   * close it, and the flow must be told before it sends a request, which would be dropped.
   */
  public boolean isIdle() {
    return false;
  }

  /**
   * For a client that does not read during a {@link Step#WAIT}: how long until it must read what
   * has arrived, without blocking, and call {@link #endPoll()}. It is {@code Long.MAX_VALUE} if no
   * poll is scheduled.
   */
  public long getNanosUntilPoll() {
    return Long.MAX_VALUE;
  }

  /** Reports that the poll of {@link #getNanosUntilPoll()} is complete. */
  public void endPoll() {}

  private boolean expectsReplies() {
    return workload.reply() != Workload.Reply.NONE;
  }

  /** The remaining duration of a {@link Step#WAIT}, in nanoseconds. */
  public long nanosUntilDue() {
    return schedule.isFinished()
        ? Load.pollNanos(load.flows().size())
        : schedule.getNanosUntilDue(load.elapsedNanos());
  }

  /** Reports the first connection's local address, which identifies its kernel queues. */
  public void connected(@Nullable SocketAddress localAddress) {
    localPort = localAddress instanceof InetSocketAddress inetAddress ? inetAddress.getPort() : 0;
  }

  /** Reports that a {@link Step#RECONNECT} is complete. */
  public void reconnected() {
    if (step == Step.RECONNECT) {
      step = Step.WAIT;
      localPort = 0;
      onReconnected();
      publishProgress();
    }
  }

  abstract void onReconnected();

  /**
   * Reports the end of the stream. That is a failure unless the flow is done, or follows a {@link
   * Protocol} that allows it there.
   */
  public void peerClosed() {
    failed(
        new EOFException(
            "the server closed the connection after " + receivedBytes + " reply bytes"));
  }

  /** Reports a read that failed. Only a flow that follows a {@link Protocol} may survive that. */
  public void readFailed(Throwable cause) {
    failed(cause);
  }

  /** Reports a write that failed. Only a flow that follows a {@link Protocol} may survive that. */
  public void writeFailed(Throwable cause) {
    failed(cause);
  }

  /**
   * Whether the connection has ended under a {@link Protocol}, and must no longer be read. The flow
   * asks for another when it has a request to send.
   */
  public boolean connectionEnded() {
    return false;
  }

  /** Reports a failure, which ends the whole load unless this flow is done already. */
  public void failed(Throwable cause) {
    if (step != Step.DONE) {
      abortFlow(cause);
    }
  }

  final void abortFlow(Throwable cause) {
    step = Step.DONE;
    publishProgress();
    load.recordFailure(cause);
  }

  final void publishProgress() {
    progressCounter.setRelease(progressCounter.getPlain() + 1);
  }

  long getProgress() {
    return progressCounter.getAcquire();
  }

  Load.FlowState getState() {
    return new Load.FlowState(
        getProgress(),
        step,
        writtenBytes,
        receivedBytes,
        unsentBytes,
        exchangeCount,
        schedule.getLateCount(),
        finishedNanos,
        localPort,
        receivedBytes > receivedBytesAtLastWrite);
  }
}
