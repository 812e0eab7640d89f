package dev.socketbench.core;

import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * What a flow under a {@link Protocol} knows of its current connection: which requests it owes
 * replies to, and whether it has ended. An end is normal between replies. It is a failure within a
 * reply, and on a connection that was opened for a request and never answered it.
 *
 * <p>A request is sent again only if it was pipelined behind a reply that announced the close,
 * because the server must not process it (RFC 9112, 9.6). After any other close it may have been
 * processed, so it is dropped, whatever its method (RFC 9110, 9.2.2).
 */
final class ProtocolConnection {
  /** Receives the outcome of each request that will not be resent, in request order. */
  interface Listener {
    void finishRequest(boolean succeeded);
  }

  private final boolean stopsAtError;
  private final Listener listener;

  // These belong to the pending requests, which are all the same request of a mix.
  private ReplyFramer framer;
  private ReplyRecorder replyRecorder;

  private ByteBuffer arrayView = ByteBuffer.allocate(0);
  private int pendingRequestCount;
  private long replyCount;
  private boolean hasEnded;
  private boolean isReopened;
  private @Nullable Throwable writeFailure;

  /** Whether the current reply began while no request was outstanding. */
  private boolean isReplyUnsolicited;

  /** Whether the oldest unanswered request was written to a connection that had been idle. */
  private boolean followsIdlePeriod;

  /** False until a reply has shown that the server supports keep-alive. */
  private boolean mayPipeline;

  ProtocolConnection(RequestSource.Lane lane, Listener listener) {
    this.framer = lane.framer;
    this.stopsAtError = lane.totals.getProtocol().stopsAtError();
    this.replyRecorder = lane.totals.getReplyRecorder();
    this.listener = listener;
  }

  /** Returns the number of requests on this connection that await a reply. */
  int getPendingRequestCount() {
    return pendingRequestCount;
  }

  boolean hasEnded() {
    return hasEnded;
  }

  /** Whether nothing may be written before a reply, or the end of the stream, has been read. */
  boolean mustRead() {
    return !hasEnded && (writeFailure != null || (pendingRequestCount > 0 && !mayPipeline));
  }

  void beginRequest(RequestSource.Lane lane, boolean followsWait) {
    if (pendingRequestCount == 0) {
      // A reply that has started is unsolicited, and its framer must see it to its end.
      framer = framer.hasStarted() ? framer : lane.framer;
      replyRecorder = lane.totals.getReplyRecorder();
      followsIdlePeriod = followsWait && (replyCount > 0 || !isReopened);
    }
    pendingRequestCount++;
  }

  /** Wraps {@code bytes}. The wrapper is cached, because a model reuses one array for its reads. */
  @SuppressWarnings({"ByteBufferBackingArray", "ReferenceEquality"}) // Compares array identity.
  ByteBuffer wrapArray(byte[] bytes, int byteCount) {
    if (arrayView.array() != bytes) {
      arrayView = ByteBuffer.wrap(bytes);
    }
    return arrayView.clear().limit(byteCount);
  }

  /** Whatever follows a connection's last reply is ignored (RFC 9112, 9.6). */
  void onBytesReceived(ByteBuffer bytes) throws ProtocolException {
    for (framer.skipPadding(bytes); bytes.hasRemaining() && !hasEnded; framer.skipPadding(bytes)) {
      isReplyUnsolicited |= pendingRequestCount == 0;
      if (isReplyUnsolicited && !framer.mayContinueIdleTimeout(bytes)) {
        byte[] unsolicitedBytes = new byte[Math.min(bytes.remaining(), ReplyFramer.EXCERPT_BYTES)];
        bytes.get(unsolicitedBytes);
        throw new ProtocolException(
            "the server sent bytes that answer no request: "
                + ReplyFramer.quoteBytes(unsolicitedBytes, unsolicitedBytes.length));
      }
      boolean isReplyComplete = framer.readReply(bytes);
      if (isReplyUnsolicited && framer.isIdleTimeout()) {
        dropPendingRequests();
      } else if (isReplyUnsolicited && isReplyComplete) {
        throw new ProtocolException(
            "the server sent a reply with status "
                + framer.getStatus()
                + " that answers no request");
      } else if (isReplyComplete) {
        endReply();
      }
    }
  }

  private void endReply() throws ProtocolException {
    String validationError = framer.findValidationError();
    if (validationError != null
        && followsIdlePeriod
        && framer.isIdleTimeout()
        && !framer.isKeepAlive()) {
      dropPendingRequests(); // The request and the server's idle timeout crossed.
      return;
    }
    replyRecorder.addReply(framer.getStatus(), framer.getBodyBytes(), validationError);
    if (validationError != null && stopsAtError) {
      throw new ProtocolException(validationError);
    }
    pendingRequestCount--;
    replyCount++;
    mayPipeline = true;
    followsIdlePeriod = false;
    boolean isOutOfSync = framer.isOutOfSync();
    if (!framer.isKeepAlive()) {
      replyRecorder.addResent(pendingRequestCount);
      markEnded(replyCount > 1);
    }
    framer.reset();
    listener.finishRequest(validationError == null);
    if (isOutOfSync) {
      dropPendingRequests();
    }
  }

  void onWriteFailed(Throwable cause) {
    writeFailure = cause;
  }

  /** Handles EOF or {@code readFailure}, and throws if the flow cannot recover. */
  void onClosed(@Nullable Throwable readFailure) throws IOException {
    if (hasEnded) {
      return;
    }
    // A write consumes a reset's error, after which the next read returns a normal EOF.
    Throwable resetCause = readFailure != null ? readFailure : writeFailure;
    if (resetCause == null && framer.isCloseDelimited()) {
      endReply();
      return;
    }
    // Closing with pipelined requests unread resets a connection, which can cut off its last reply.
    boolean isTruncatedByReset =
        resetCause != null
            && !(resetCause instanceof SSLException)
            && pendingRequestCount > 1
            && replyCount > 0;
    if ((framer.hasStarted() && !isTruncatedByReset) || (isReopened && replyCount == 0)) {
      IOException failure =
          new EOFException(
              "the server closed the connection "
                  + (framer.hasStarted() ? "in the middle of a reply" : "without replying")
                  + (resetCause == null ? "" : " (" + resetCause.getMessage() + ")"));
      failure.initCause(resetCause);
      throw failure;
    }
    if (framer.isCloseDelimited()) {
      // This reply announced the close, so only its own request may have been processed.
      replyRecorder.addResent(pendingRequestCount - 1);
      pendingRequestCount = 1;
    }
    dropPendingRequests();
  }

  /** Ends the connection, and fails the requests that the server may have processed. */
  private void dropPendingRequests() {
    int droppedCount = pendingRequestCount;
    replyRecorder.addDropped(droppedCount);
    framer.reset();
    markEnded(
        false); // RFC 9112, 9.3.2: after a close that was not announced, do not pipeline at once.
    for (int i = 0; i < droppedCount; i++) {
      listener.finishRequest(false);
    }
  }

  private void markEnded(boolean mayPipelineNext) {
    isReplyUnsolicited = false;
    pendingRequestCount = 0;
    hasEnded = true;
    mayPipeline = mayPipelineNext;
  }

  void onReconnected() {
    replyRecorder.addReconnect();
    replyCount = 0;
    hasEnded = false;
    isReopened = true;
    writeFailure = null;
  }
}
