package dev.socketbench.core;

import org.HdrHistogram.Histogram;

/** One request of a load, with the replies and latencies that all its flows record. */
final class RequestTotals {
  private final ProtocolMix.Request request;
  private final int fixedOffset;
  private final boolean isFixed;
  private final ReplyRecorder replyRecorder = new ReplyRecorder();
  private final LatencyRecorder latencyRecorder;

  /** {@code fixedOffset} is where the shared payload holds the request, if it is fixed. */
  RequestTotals(ProtocolMix.Request request, int fixedOffset, int flowCount) {
    this.request = request;
    this.fixedOffset = fixedOffset;
    isFixed = request.protocol().getTemplate().isFixed();
    latencyRecorder = new LatencyRecorder(isNamed() ? flowCount : 0);
  }

  String getName() {
    return request.name();
  }

  /** Whether the request is reported separately. An unnamed one has only the load's totals. */
  boolean isNamed() {
    return !request.name().isEmpty();
  }

  /** Returns {@code message} with the request's name, if it has one. */
  String addName(String message) {
    return isNamed() ? "request " + request.name() + ": " + message : message;
  }

  Protocol getProtocol() {
    return request.protocol();
  }

  boolean isFixed() {
    return isFixed;
  }

  int getFixedOffset() {
    return fixedOffset;
  }

  ReplyRecorder getReplyRecorder() {
    return replyRecorder;
  }

  void recordLatency(int flowIndex, long latencyNanos) {
    latencyRecorder.recordLatency(flowIndex, latencyNanos);
  }

  Histogram getLatencies() {
    return latencyRecorder.mergeStripes();
  }

  void endLeadIn() {
    replyRecorder.endLeadIn();
    latencyRecorder.reset();
  }
}
