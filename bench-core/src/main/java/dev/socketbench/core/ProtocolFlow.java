package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A flow under a {@link Protocol}. Its replies are framed by parsing, and it reconnects when the
 * server closes a connection between replies.
 */
final class ProtocolFlow extends Flow {
  /** A connection that has been idle for this long may have reached the server's idle timeout. */
  private static final long MIN_IDLE_NANOS = MILLISECONDS.toNanos(10);

  /** How long before a request its connection is polled, so that the poll adds no latency. */
  private static final long POLL_LEAD_NANOS = MILLISECONDS.toNanos(2);

  private final RequestSource source;
  private static final int MAX_WRITE_BYTES = 256 * 1024;

  private final ProtocolConnection connection;

  /** Whether a write that was reported to {@link #beginWrite} has yet to complete. */
  private boolean writePending;

  /** Whether the oldest request in flight has its reply, and ends when its upload does. */
  private boolean repliedEarly;

  /** When a request last ended, or the connection was last polled. */
  private long lastActiveNanos = -MIN_IDLE_NANOS;

  ProtocolFlow(Load load, int flowIndex, RequestSource source) {
    super(load, flowIndex);
    this.source = source;
    connection = new ProtocolConnection(source.getCurrentLane(), this::finishRequest);
  }

  /**
   * Requests that were pipelined behind an announced close are resent first, with their original
   * start times and with new values for their placeholders. A connection is opened only for a
   * request, so that request's latency includes the connect.
   */
  @Override
  Step computeNextStep() {
    if (connection.mustRead() || repliedEarly) {
      return Step.READ;
    }
    boolean followsWait = step == Step.WAIT;
    if (inFlightCount == connection.getPendingRequestCount()) {
      if (inFlightCount > 0 && source.isNextRequestDifferent()) {
        return Step.READ; // Its latency would include the wait for the replies before it.
      }
      Step nextStep = getNextKeepAliveStep();
      if (nextStep != Step.WRITE) {
        return nextStep;
      }
      source.advanceRequest();
    }
    if (connection.hasEnded()) {
      unsentBytes = 0;
      return Step.RECONNECT;
    }
    connection.beginRequest(source.getCurrentLane(), followsWait);
    source.renderRequest();
    unsentBytes = source.getRequestBytes();
    payloadOffset = source.getRequestOffset();

    return Step.WRITE;
  }

  @Override
  public Payload payload() {
    return source.getPayload();
  }

  /** A TLS client may copy all that it is given, so a large body is written in parts. */
  @Override
  public int writeLength() {
    return Math.min(super.writeLength(), MAX_WRITE_BYTES);
  }

  @Override
  public void wrote(int byteCount) {
    super.wrote(byteCount);

    finishEarlyReply();
  }

  @Override
  public void beginWrite(int byteCount) {
    writePending = true;
    wrote(byteCount);
  }

  @Override
  public void endWrite() {
    writePending = false;
    finishEarlyReply();
  }

  @Override
  public void received(byte[] bytes, int byteCount) {
    received(connection.wrapArray(bytes, byteCount));
  }

  @Override
  public void received(ByteBuffer bytes) {
    if (!bytes.hasRemaining() || (step == Step.DONE && inFlightCount > 0)) {
      return;
    }
    if (connection.getPendingRequestCount() > 0) {
      receivedBytes += bytes.remaining();
      source.getCurrentLane().receivedBytes += bytes.remaining();
    }
    try {
      connection.onBytesReceived(bytes);
      dropWriteIfEnded();
    } catch (ProtocolException e) {
      abortWithName(e);
    }
  }

  /** A request ends when both its upload and its reply have. */
  private void finishRequest(boolean succeeded) {
    boolean isUploading = (unsentBytes > 0 || writePending) && !awaitsReply();
    repliedEarly = succeeded && isUploading;
    if (repliedEarly) {
      return;
    }
    lastActiveNanos = load.elapsedNanos();
    long startNanos = removeOldestStartNanos();
    if (succeeded) {
      recordExchange(lastActiveNanos - startNanos);
      source.recordExchange(startNanos, lastActiveNanos, schedule);
    } else {
      schedule.recordFailure();
    }
    inFlightCount--;
  }

  private void finishEarlyReply() {
    if (repliedEarly) {
      finishRequest(true);
    }
  }

  private void dropWriteIfEnded() {
    if (connection.hasEnded()) {
      unsentBytes = 0;
      endWrite();
    }
    publishProgress();
  }

  @Override
  public boolean awaitsReply() {
    return step != Step.DONE && connection.getPendingRequestCount() > 0;
  }

  @Override
  public boolean isIdle() {
    return isConnected() && !connection.hasEnded() && inFlightCount == 0;
  }

  @Override
  public long getNanosUntilPoll() {
    if (step != Step.WAIT
        || !isIdle()
        || (schedule.isFinished() && schedule.getPhase() == load.getPhase())) {
      return Long.MAX_VALUE;
    }
    long nowNanos = load.elapsedNanos();
    long untilDueNanos =
        schedule.isFinished() ? 0 : Math.max(0, schedule.getNanosUntilDue(nowNanos));
    return nowNanos + untilDueNanos - lastActiveNanos >= MIN_IDLE_NANOS
        ? untilDueNanos - POLL_LEAD_NANOS
        : Long.MAX_VALUE;
  }

  @Override
  public void endPoll() {
    lastActiveNanos = load.elapsedNanos();
  }

  @Override
  void onReconnected() {
    connection.onReconnected();
  }

  @Override
  public void peerClosed() {
    if (isConnected()) {
      handleClose(null);
    } else {
      super.peerClosed();
    }
  }

  @Override
  public void readFailed(Throwable cause) {
    if (isConnected() && cause instanceof IOException) {
      handleClose(cause);
    } else {
      failed(cause);
    }
  }

  @Override
  public void writeFailed(Throwable cause) {
    if (isConnected() && cause instanceof IOException) {
      connection.onWriteFailed(cause);
      unsentBytes = 0;
      endWrite();
    } else {
      failed(cause);
    }
  }

  @Override
  public boolean connectionEnded() {
    return connection.hasEnded();
  }

  private void abortWithName(ProtocolException cause) {
    abortFlow(
        new ProtocolException(
            source.getCurrentLane().totals.addName(String.valueOf(cause.getMessage()))));
  }

  private boolean isConnected() {
    return step != Step.DONE && step != Step.RECONNECT;
  }

  private void handleClose(@Nullable Throwable readFailure) {
    try {
      connection.onClosed(readFailure);
      dropWriteIfEnded();
    } catch (ProtocolException e) {
      abortWithName(e);
    } catch (IOException e) {
      abortFlow(e);
    }
  }
}
