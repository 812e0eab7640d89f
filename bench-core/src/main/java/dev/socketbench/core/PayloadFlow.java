package dev.socketbench.core;

import java.nio.ByteBuffer;

/**
 * A flow whose replies are a known {@link Payload}, as in an echo. They are delimited by byte
 * count, and every byte is verified.
 */
final class PayloadFlow extends Flow {
  private final ReplyVerifier replyVerifier;
  private final boolean mixedReplies;

  // Stream offsets of the end of the last requested reply, and of the next incoming reply.
  private final ReplyCounter requestedReplies;
  private final ReplyCounter receivedReplies;
  private long replyCount;

  // Used if the workload reconnects, where an exchange is the whole life of a connection.
  private int remainingRequestsOnConnection;
  private boolean connectionInUse;
  private long connectStartNanos;

  PayloadFlow(Load load, int flowIndex, int payloadOffset) {
    super(load, flowIndex);
    this.payloadOffset = payloadOffset;
    boolean isEcho = workload.reply() == Workload.Reply.ECHO;
    this.replyVerifier = new ReplyVerifier(load.getReplyPayload(), isEcho ? payloadOffset : 0);
    ReplySizes replySizes = workload.getEffectiveReplySizes();
    this.mixedReplies = replySizes.isMixed();
    this.requestedReplies = new ReplyCounter(replySizes);
    this.receivedReplies = new ReplyCounter(replySizes);
  }

  @Override
  Step computeNextStep() {
    return workload.reconnects() ? getNextShortLivedStep() : getNextKeepAliveStep();
  }

  private Step getNextShortLivedStep() {
    if (remainingRequestsOnConnection > 0 && inFlightCount < workload.pipeline()) {
      remainingRequestsOnConnection--;
      return beginRequest();
    }
    if (inFlightCount > 0) {
      return Step.READ;
    }
    long nowNanos = load.elapsedNanos();
    if (connectionInUse) {
      connectionInUse = false;
      recordExchange(nowNanos - connectStartNanos);
    }
    Step idleStep = findIdleStep(nowNanos);
    if (idleStep != null) {
      return idleStep;
    }
    connectStartNanos = schedule.beginExchange(nowNanos);
    return Step.RECONNECT;
  }

  @Override
  void onReconnected() {
    connectionInUse = true;
    remainingRequestsOnConnection = workload.requestsPerConnection();
  }

  @Override
  public void received(byte[] bytes, int byteCount) {
    if (mixedReplies && receivedBytes == 0 && byteCount > 0) {
      initializeReplySequence(bytes[0]);
    }
    int expectedBytes = (int) Math.min(byteCount, getPendingReplyBytes());
    recordReceivedBytes(byteCount, expectedBytes, replyVerifier.findMismatch(bytes, expectedBytes));
  }

  @Override
  public void received(ByteBuffer bytes) {
    int byteCount = bytes.remaining();
    if (mixedReplies && receivedBytes == 0 && byteCount > 0) {
      initializeReplySequence(bytes.get(bytes.position()));
    }
    int expectedBytes = (int) Math.min(byteCount, getPendingReplyBytes());
    recordReceivedBytes(
        byteCount,
        expectedBytes,
        replyVerifier.findMismatch(bytes.limit(bytes.position() + expectedBytes)));
  }

  @Override
  public boolean awaitsReply() {
    return step != Step.DONE && getPendingReplyBytes() > 0;
  }

  private void initializeReplySequence(byte firstByte) {
    requestedReplies.resetSequence(firstByte);
    receivedReplies.resetSequence(firstByte);
    replyVerifier.seekToByte(firstByte);
  }

  private void recordReceivedBytes(int byteCount, int expectedBytes, int mismatchIndex) {
    if (mismatchIndex >= 0 || expectedBytes < byteCount) {
      long offset = receivedBytes + (mismatchIndex >= 0 ? mismatchIndex : expectedBytes);
      abortFlow(
          new CorruptReplyException(
              mismatchIndex >= 0 ? "a wrong byte" : "a surplus byte", offset));
      return;
    }
    receivedBytes += byteCount;
    while (inFlightCount > 0
        && receivedBytes >= receivedReplies.computeTotalBytes(replyCount + 1)) {
      replyCount++;
      inFlightCount--;
      if (!workload.reconnects()) {
        recordExchange(load.elapsedNanos() - removeOldestStartNanos());
      }
    }
    if (byteCount > 0) {
      publishProgress();
    }
  }

  private long getPendingReplyBytes() {
    return switch (workload.reply()) {
      case ECHO -> writtenBytes - receivedBytes;
      case ACK ->
          requestedReplies.computeTotalBytes(
                  replyCount + (unsentBytes > 0 ? inFlightCount - 1 : inFlightCount))
              - receivedBytes;
      case NONE -> 0;
    };
  }
}
