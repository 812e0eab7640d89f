package dev.socketbench.core;

import static java.util.Objects.requireNonNull;

import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** Chooses and renders one flow's requests, and counts the results of each. */
final class RequestSource {
  /** One flow's state for one request. Other threads read it once the flow has stopped. */
  static final class Lane {
    final RequestTotals totals;
    final ReplyFramer framer;

    long exchangeCount;
    long requestBytes;
    long receivedBytes;
    long lastReplyNanos;

    /** The sum of the fractions of its exchanges that fell into the steady interval. */
    double steadyExchanges;

    private Lane(RequestTotals totals) {
      this.totals = totals;
      this.framer = totals.getProtocol().createFramer();
    }
  }

  /** Each flow has its own buffer for a rendered request. */
  private static final int MAX_RENDERED_BYTES = 1 << 20;

  private final MixTraffic traffic;
  private final int flowIndex;
  private final int[] cycle;
  private final int pipeline;
  private final @Nullable Lane[] lanes;

  /** Null if all of the flow's requests are fixed, and so are written from a shared payload. */
  private final @Nullable RequestRenderer renderer;

  private Lane currentLane;

  /** The position in {@code cycle}, in units of one pipeline's depth. */
  private long position;

  RequestSource(MixTraffic traffic, int flowIndex, int pipeline) {
    this.traffic = traffic;
    this.flowIndex = flowIndex;
    this.pipeline = pipeline;
    MixLayout.Assignment assignment = traffic.getLayout().getAssignment(flowIndex);
    cycle = assignment.cycle();
    lanes = new Lane[traffic.getRequests().size()];

    boolean isFixed = true;
    int maxRequestBytes = 0;
    for (int requestIndex : assignment.requestIndices()) {
      RequestTotals totals = traffic.getRequests().get(requestIndex);
      lanes[requestIndex] = new Lane(totals);
      isFixed &= totals.isFixed();
      maxRequestBytes = Math.max(maxRequestBytes, totals.getProtocol().requestBytes());
    }
    if (!isFixed && maxRequestBytes > MAX_RENDERED_BYTES) {
      throw new IllegalArgumentException(
          "a request of more than 1 MiB can neither have placeholders nor share connections with a"
              + " request that has them");
    }
    renderer = isFixed ? null : new RequestRenderer(maxRequestBytes, traffic.getSequence());
    currentLane = getNextLane();
  }

  /** Restarts the seeded choices, so that they do not depend on how far the lead-in got. */
  void beginPhase(boolean isLeadIn) {
    SplittableRandom random = traffic.getLayout().createRandom(flowIndex, isLeadIn);
    position = (long) random.nextInt(cycle.length) * pipeline;
    if (renderer != null) {
      renderer.setRandom(random);
    }
  }

  private Lane getNextLane() {
    return requireNonNull(lanes[cycle[(int) (position / pipeline % cycle.length)]]);
  }

  /** Whether the next request differs from the current one, and so must not be pipelined. */
  @SuppressWarnings("ReferenceEquality")
  boolean isNextRequestDifferent() {
    return cycle.length > 1 && getNextLane() != currentLane;
  }

  void advanceRequest() {
    if (cycle.length > 1) {
      currentLane = getNextLane();
      position++;
    }
  }

  Lane getCurrentLane() {
    return currentLane;
  }

  @Nullable Lane findLane(int requestIndex) {
    return lanes[requestIndex];
  }

  Payload getPayload() {
    return renderer == null ? traffic.getFixedPayload() : renderer.getPayload();
  }

  /** Puts the current request into the payload, with new values for its placeholders. */
  void renderRequest() {
    if (renderer != null) {
      renderer.renderRequest(currentLane.totals.getProtocol().getTemplate());
    }
  }

  /** Returns the length of the request that was last rendered. */
  int getRequestBytes() {
    return renderer == null
        ? currentLane.totals.getProtocol().requestBytes()
        : renderer.getRequestBytes();
  }

  /** Returns the offset in the payload of the request that was last rendered. */
  int getRequestOffset() {
    return renderer == null ? currentLane.totals.getFixedOffset() : renderer.getRequestOffset();
  }

  /** Counts a valid reply to the current request, whose latency began at {@code startNanos}. */
  void recordExchange(long startNanos, long endNanos, Schedule schedule) {
    Lane lane = currentLane;
    lane.exchangeCount++;
    // Pipelined requests are the same request of the mix, so the latest stands in for the answered
    // one.
    lane.requestBytes += getRequestBytes();
    if (!lane.totals.isNamed()) {
      return;
    }
    lane.lastReplyNanos = endNanos;
    boolean isSteady = true;
    LoadPhase phase = schedule.getPhase();
    if (phase.hasSteadyInterval(flowIndex)) {
      long steadyStartNanos = schedule.getWindowStartNanos() + phase.getRampUpNanos();
      long steadyEndNanos = schedule.getWindowStartNanos() + phase.getLimit().durationNanos();
      long overlapNanos =
          Math.min(endNanos, steadyEndNanos) - Math.max(startNanos, steadyStartNanos);
      lane.steadyExchanges +=
          overlapNanos > 0 ? (double) overlapNanos / (endNanos - startNanos) : 0;
      // Selecting by the start time favors neither slow nor fast replies. A request that outlasts
      // the interval is the only one of its connection.
      isSteady = startNanos >= steadyStartNanos || endNanos >= steadyEndNanos;
    }
    if (isSteady) {
      lane.totals.recordLatency(flowIndex, endNanos - startNanos);
    }
  }

  /** Discards the counts of the lead-in. The flow must be waiting for the next phase. */
  void resetCounts() {
    for (Lane lane : lanes) {
      if (lane != null) {
        lane.exchangeCount = 0;
        lane.requestBytes = 0;
        lane.receivedBytes = 0;
        lane.steadyExchanges = 0;
      }
    }
  }
}
