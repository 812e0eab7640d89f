package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Decides when one flow's exchanges of one phase begin, and when there are no more. Times are
 * nanoseconds since the load started.
 */
final class Schedule {
  /** Far above a timer's jitter, and below the 40 ms of a delayed acknowledgement. */
  private static final long LATE_THRESHOLD_NANOS = MILLISECONDS.toNanos(10);

  /** Minimum time to send the backlog, so that a scheduling delay cannot consume all of it. */
  private static final long MIN_BACKLOG_NANOS = SECONDS.toNanos(1);

  private final LoadPhase phase;
  private final Limit limit;
  private final int flowIndex;
  private final boolean isPaced;
  private int windowIndex;
  private long windowStartNanos;
  private long dueNanos;
  private long startedCount;
  private long startedBeforeWindow;
  private long failedInWindow;
  private long lateCount;
  private boolean hasWindowEnded;
  private long backlogDeadlineNanos;

  Schedule(LoadPhase phase, int flowIndex) {
    this.flowIndex = flowIndex;
    this.phase = phase;
    this.limit = phase.getLimit();
    this.isPaced = phase.isPaced(flowIndex);
    openWindow();
  }

  private void openWindow() {
    if (!isFinished()) {
      windowStartNanos = phase.getStartNanos(windowIndex);
      dueNanos = phase.getDueNanos(windowIndex, flowIndex, 0);
      hasWindowEnded = false;
      backlogDeadlineNanos = Long.MAX_VALUE;
    }
  }

  LoadPhase getPhase() {
    return phase;
  }

  /** Whether another exchange is to begin in this window, now or later. */
  boolean hasNextExchange(long nowNanos) {
    long elapsedNanos = nowNanos - windowStartNanos;
    if (!isPaced) {
      // Every connection makes one exchange, however late its thread first ran. Beside an open loop
      // it keeps sending, because the backlog would otherwise drain on an unloaded server.
      hasWindowEnded |=
          elapsedNanos >= limit.durationNanos()
              && (startedCount > 0 || windowIndex + 1 < phase.getWindowCount())
              && !phase.hasUnfinishedPacedFlows();
    } else {
      // The backlog is sent after the window ends, or its latency would go unrecorded. The deadline
      // bounds a trial whose rate is far beyond the server's. It counts from when the flow first
      // runs after the end, so a thread that was scheduled late still sends its requests.
      if (elapsedNanos >= limit.durationNanos() && backlogDeadlineNanos == Long.MAX_VALUE) {
        backlogDeadlineNanos = nowNanos + Math.max(limit.durationNanos(), MIN_BACKLOG_NANOS);
      }
      hasWindowEnded |=
          dueNanos - windowStartNanos >= limit.durationNanos() || nowNanos >= backlogDeadlineNanos;
    }
    return !hasWindowEnded && startedCount < limit.exchanges();
  }

  /**
   * Advances to the window of the next exchange, and returns false if the phase has none. No
   * exchange may be in flight, so that a window ends with its last reply.
   */
  boolean advanceWindow(long nowNanos) {
    while (!isFinished() && !hasNextExchange(nowNanos)) {
      if (startedCount > startedBeforeWindow) {
        phase.recordWindowEnd(
            windowIndex, nowNanos, startedCount - startedBeforeWindow - failedInWindow);
      }
      failedInWindow = 0;
      startedBeforeWindow = startedCount;
      windowIndex++;
      openWindow();
    }
    return !isFinished();
  }

  boolean isFinished() {
    return windowIndex == phase.getWindowCount();
  }

  long getWindowStartNanos() {
    return windowStartNanos;
  }

  long getNanosUntilDue(long nowNanos) {
    return dueNanos - nowNanos;
  }

  /** Begins an exchange, and returns the time from which its latency counts. */
  long beginExchange(long nowNanos) {
    if (startedCount++ == startedBeforeWindow) {
      phase.recordWindowStart(windowIndex, nowNanos);
    }
    if (!isPaced) {
      return nowNanos;
    }
    long scheduledNanos = dueNanos;
    lateCount += nowNanos - scheduledNanos > LATE_THRESHOLD_NANOS ? 1 : 0;
    dueNanos = phase.getDueNanos(windowIndex, flowIndex, startedCount - startedBeforeWindow);
    return scheduledNanos;
  }

  /** Excludes an exchange that was begun, and failed, from its window's throughput. */
  void recordFailure() {
    failedInWindow++;
  }

  long getLateCount() {
    return lateCount;
  }
}
