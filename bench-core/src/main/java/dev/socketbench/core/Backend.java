package dev.socketbench.core;

import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Runs a server's per-request work and computes its service wait, which simulates a database call.
 * Thread-safe.
 *
 * <p>A FIFO pool limits the number of concurrent waits. Each wait's duration is known when it is
 * enqueued, so the pool needs no thread or callback: it adds the queueing delay to the wait. The
 * limit is therefore identical for servers that sleep and servers that set a timer.
 */
public final class Backend {
  /** The pool size that allows unlimited concurrent waits. */
  public static final int NO_POOL = 0;

  /**
   * Usage counters of a pool.
   *
   * @param turns number of acquisitions. Pipelined requests from one read count as one.
   * @param queuedNanos total time in the queue
   * @param busyNanos total time for which slots were held
   */
  public record PoolUse(long turns, long queuedNanos, long busyNanos) {}

  private final ServiceWaits serviceWaits;
  private final @Nullable Runnable requestTask;
  private final UsageCounters poolUsage = new UsageCounters();
  private final UsageCounters handOffUsage = new UsageCounters();

  /** When each slot of the pool is next free, as a binary heap with the earliest first. */
  private final long[] slotFreeAtNanos;

  /**
   * Creates the backend of one server.
   *
   * @param work runs once per request, before its wait; null for none
   */
  public Backend(ServiceWaits serviceWaits, int poolSize, @Nullable Runnable work) {
    this.serviceWaits = serviceWaits;
    this.requestTask = work;
    this.slotFreeAtNanos = new long[poolSize];
    Arrays.fill(slotFreeAtNanos, System.nanoTime());
  }

  /** Returns and resets the usage counters of the service wait pool. */
  public PoolUse takePoolUse() {
    return poolUsage.takePoolUse();
  }

  /** Returns and resets the usage counters of the hand-off executor. */
  public PoolUse takeHandOffUse() {
    return handOffUsage.takePoolUse();
  }

  /**
   * Runs the work of {@code requestCount} requests, and returns their total wait in nanoseconds.
   * The requests are sequential, so they occupy one pool slot.
   */
  long processRequests(int connectionIndex, long firstRequest, long requestCount) {
    for (long i = 0; requestTask != null && i < requestCount; i++) {
      requestTask.run();
    }
    long waitNanos = 0;
    if (serviceWaits.isMixed()) {
      for (long i = 0; i < requestCount; i++) {
        waitNanos += serviceWaits.selectWaitNanos(connectionIndex, firstRequest + i);
      }
    } else {
      waitNanos = requestCount * serviceWaits.selectWaitNanos(connectionIndex, 0);
    }
    return waitNanos == 0 || slotFreeAtNanos.length == NO_POOL
        ? waitNanos
        : waitNanos + reserveSlot(waitNanos);
  }

  /** Reserves the earliest free slot for {@code holdNanos}, and returns the queueing delay. */
  private synchronized long reserveSlot(long holdNanos) {
    long nowNanos = System.nanoTime();
    long queuedNanos = Math.max(0, slotFreeAtNanos[0] - nowNanos);
    long endNanos = nowNanos + queuedNanos + holdNanos;
    int heapIndex = 0;
    for (int childIndex = 1; childIndex < slotFreeAtNanos.length; childIndex = 2 * heapIndex + 1) {
      if (childIndex + 1 < slotFreeAtNanos.length
          && slotFreeAtNanos[childIndex + 1] - slotFreeAtNanos[childIndex] < 0) {
        childIndex++;
      }
      if (endNanos - slotFreeAtNanos[childIndex] <= 0) {
        break;
      }
      slotFreeAtNanos[heapIndex] = slotFreeAtNanos[childIndex];
      heapIndex = childIndex;
    }
    slotFreeAtNanos[heapIndex] = endNanos;
    poolUsage.recordUsage(queuedNanos, holdNanos);
    return queuedNanos;
  }

  void recordHandOff(long queuedNanos, long busyNanos) {
    handOffUsage.recordUsage(queuedNanos, busyNanos);
  }

  private static final class UsageCounters {
    private final LongAdder acquisitionCount = new LongAdder();
    private final LongAdder totalQueuedNanos = new LongAdder();
    private final LongAdder totalBusyNanos = new LongAdder();

    void recordUsage(long queuedNanos, long busyNanos) {
      acquisitionCount.increment();
      totalQueuedNanos.add(queuedNanos);
      totalBusyNanos.add(busyNanos);
    }

    PoolUse takePoolUse() {
      return new PoolUse(
          acquisitionCount.sumThenReset(),
          totalQueuedNanos.sumThenReset(),
          totalBusyNanos.sumThenReset());
    }
  }
}
