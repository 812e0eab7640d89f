package dev.socketbench.support;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Wakes a selector at a deadline. {@code select(timeout)} has millisecond resolution, and that
 * error would dominate the latency of a paced request. The thread starts on first use.
 */
public final class WakeupTimer {
  private static final long UNSET = Long.MIN_VALUE;

  private final Runnable wakeupAction;
  private final AtomicLong dueNanos = new AtomicLong(UNSET);
  private @Nullable Thread thread;
  private volatile boolean isClosed;

  public WakeupTimer(Runnable wakeupAction) {
    this.wakeupAction = wakeupAction;
  }

  /** Replaces the deadline with {@code deadlineNanos}. Only the selector's thread may call it. */
  public void scheduleWakeup(long deadlineNanos) {
    if (thread == null) {
      thread = Thread.ofPlatform().name("socketbench-wakeup").daemon().start(this::run);
    }
    if (dueNanos.getAndSet(deadlineNanos) != deadlineNanos) {
      LockSupport.unpark(thread);
    }
  }

  private void run() {
    while (!isClosed) {
      long deadlineNanos = dueNanos.get();
      if (deadlineNanos == UNSET) {
        LockSupport.park();
      } else if (deadlineNanos - System.nanoTime() > 0) {
        LockSupport.parkNanos(deadlineNanos - System.nanoTime());
      } else if (dueNanos.compareAndSet(deadlineNanos, UNSET)) {
        wakeupAction.run();
      }
    }
  }

  public void close() {
    isClosed = true;
    LockSupport.unpark(thread);
  }
}
