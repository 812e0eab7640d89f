package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One phase of a load, shared by all its flows: the lead-in or the measurement. Its windows are
 * scheduled in advance, because a model cannot be woken early from a {@link Flow.Step#WAIT}. Times
 * are nanoseconds since the load started.
 */
final class LoadPhase {
  /** The ramp-up lasts for at least this fraction of a window, and at most for half of it. */
  private static final int MIN_RAMP_UP_DIVISOR = 20;

  private final Limit limit;
  private final @Nullable MixLayout layout;
  private final long rampUpNanos;
  private final DueTimes dueTimes;
  private final long[] windowStartsNanos;
  private final boolean isLastPhase;
  private final AtomicInteger unfinishedFlowCount;
  private final AtomicInteger unfinishedPacedCount;
  private final CountDownLatch endLatch = new CountDownLatch(1);

  // Indexed by window. A flow updates them once on entry and once on exit, not per exchange.
  private final AtomicLongArray firstRequestNanos;
  private final AtomicLongArray lastReplyNanos;
  private final AtomicLongArray exchangeCounts;

  /**
   * Makes a phase whose windows each last for the limit's duration.
   *
   * @param layout null for a load without a {@link Protocol}
   * @param slowLatencyNanos the latency of the slowest request in the lead-in, or 0
   */
  LoadPhase(
      Limit limit,
      long[] windowStartsNanos,
      int flowCount,
      boolean isLastPhase,
      @Nullable MixLayout layout,
      long slowLatencyNanos) {
    this.layout = layout;
    long durationNanos = limit.durationNanos();
    rampUpNanos =
        Math.clamp(2 * slowLatencyNanos, durationNanos / MIN_RAMP_UP_DIVISOR, durationNanos / 2);
    this.limit = limit;
    this.dueTimes = new DueTimes(limit, flowCount);
    this.windowStartsNanos = windowStartsNanos;
    this.isLastPhase = isLastPhase;
    unfinishedFlowCount = new AtomicInteger(flowCount);
    unfinishedPacedCount =
        new AtomicInteger((int) IntStream.range(0, flowCount).filter(this::isPaced).count());
    long[] unsetTimes = new long[windowStartsNanos.length];
    Arrays.fill(unsetTimes, Long.MAX_VALUE);
    firstRequestNanos = new AtomicLongArray(unsetTimes);
    lastReplyNanos = new AtomicLongArray(unsetTimes.length);
    exchangeCounts = new AtomicLongArray(unsetTimes.length);
  }

  Limit getLimit() {
    return limit;
  }

  int getWindowCount() {
    return windowStartsNanos.length;
  }

  long getStartNanos(int windowIndex) {
    return windowStartsNanos[windowIndex];
  }

  /** Returns the due time of a flow's exchange {@code sequenceNumber} in the window. */
  long getDueNanos(int windowIndex, int flowIndex, long sequenceNumber) {
    long startNanos = windowStartsNanos[windowIndex];
    if (!isPaced(flowIndex)) {
      return startNanos;
    }
    return startNanos
        + (layout != null && layout.hasOwnArrivals(flowIndex)
            ? dueTimes.computeDueNanos(
                windowIndex, layout.computeArrivalIndex(flowIndex, sequenceNumber))
            : dueTimes.computeDueNanos(windowIndex, flowIndex, sequenceNumber));
  }

  /** Whether the flow sends at due times, in an open loop. */
  boolean isPaced(int flowIndex) {
    return limit.intervalNanos() > 0
        && (layout == null || !layout.getAssignment(flowIndex).isDedicated());
  }

  /** Whether any flow of an open loop has requests left to send or replies to read. */
  boolean hasUnfinishedPacedFlows() {
    return unfinishedPacedCount.get() > 0;
  }

  /**
   * Whether a mix measures the flow's requests over a steady interval. When a closed loop starts,
   * fast requests pass before the slow ones have filled the server, and when it ends they are idle
   * until the last slow reply. The interval excludes both.
   */
  boolean hasSteadyInterval(int flowIndex) {
    return isLastPhase && limit.durationNanos() != Limit.NONE && !isPaced(flowIndex);
  }

  /** Returns the time from a window's start to the start of its steady interval. */
  long getRampUpNanos() {
    return rampUpNanos;
  }

  boolean isLast() {
    return isLastPhase;
  }

  void recordWindowStart(int windowIndex, long nowNanos) {
    firstRequestNanos.accumulateAndGet(windowIndex, nowNanos, Math::min);
  }

  void recordWindowEnd(int windowIndex, long nowNanos, long exchangeCount) {
    lastReplyNanos.accumulateAndGet(windowIndex, nowNanos, Math::max);
    exchangeCounts.addAndGet(windowIndex, exchangeCount);
  }

  void onFlowFinished(int flowIndex) {
    if (isPaced(flowIndex)) {
      unfinishedPacedCount.decrementAndGet();
    }
    if (unfinishedFlowCount.decrementAndGet() == 0) {
      signalEnd();
    }
  }

  void signalEnd() {
    endLatch.countDown();
  }

  boolean awaitEnd(Duration timeout) throws InterruptedException {
    return endLatch.await(timeout.toNanos(), NANOSECONDS);
  }

  /** A late reply can overlap the next window. The overlap counts only in the earlier window. */
  List<Load.Window> listWindows() {
    List<Load.Window> windows = new ArrayList<>();
    long previousEndNanos = 0;
    for (int i = 0; i < getWindowCount(); i++) {
      long startNanos =
          firstRequestNanos.get(i) == Long.MAX_VALUE ? getStartNanos(i) : firstRequestNanos.get(i);
      startNanos = Math.max(startNanos, previousEndNanos);
      previousEndNanos = Math.max(startNanos, lastReplyNanos.get(i));
      windows.add(
          new Load.Window(startNanos, previousEndNanos - startNanos, exchangeCounts.get(i)));
    }
    return windows;
  }
}
