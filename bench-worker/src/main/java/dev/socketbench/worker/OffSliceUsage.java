package dev.socketbench.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.WallClock;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A server's CPU time and throttled time during the other contenders' slices. */
record OffSliceUsage(long cpuNanos, long throttledNanos) {
  /** The interval excluded on each side of a slice, to allow for timer latency and clock skew. */
  private static final long MARGIN_NANOS = MILLISECONDS.toNanos(2);

  private static final OffSliceUsage NONE = new OffSliceUsage(0, 0);

  /**
   * Measures until the schedule ends. Returns empty immediately if the schedule does not alternate.
   */
  static Optional<OffSliceUsage> measureSchedule(
      Message.RunSchedule request, int contender, LongSupplier cpuNanosSupplier)
      throws InterruptedException {
    return measureSchedule(request, contender, cpuNanosSupplier, ControlGroup.CURRENT);
  }

  /** Measures a server that runs in {@code cgroup}. */
  static Optional<OffSliceUsage> measureSchedule(
      Message.RunSchedule request,
      int contender,
      LongSupplier cpuNanosSupplier,
      ControlGroup cgroup)
      throws InterruptedException {
    SliceSchedule schedule = request.schedule();
    if (!schedule.isAlternating()) {
      return Optional.empty();
    }
    long originNanos = WallClock.toNanoTime(request.startEpochNanos());
    OffSliceUsage totalUsage = NONE;
    long intervalStartNanos = originNanos;
    for (SliceSchedule.Slot slot : schedule.listContenderSlots(contender)) {
      totalUsage =
          totalUsage.plus(
              measureInterval(
                  intervalStartNanos, originNanos + slot.startNanos(), cpuNanosSupplier, cgroup));
      intervalStartNanos = originNanos + slot.endNanos();
    }
    totalUsage =
        totalUsage.plus(
            measureInterval(
                intervalStartNanos,
                originNanos + schedule.getTotalNanos(),
                cpuNanosSupplier,
                cgroup));
    WallClock.sleepUntil(originNanos + schedule.getTotalNanos());
    return Optional.of(totalUsage);
  }

  private static OffSliceUsage measureInterval(
      long fromNanoTime, long toNanoTime, LongSupplier cpuNanosSupplier, ControlGroup cgroup)
      throws InterruptedException {
    if (toNanoTime - fromNanoTime <= 2 * MARGIN_NANOS) {
      return NONE;
    }
    WallClock.sleepUntil(fromNanoTime + MARGIN_NANOS);
    long cpuDeltaNanos = -cpuNanosSupplier.getAsLong();
    long throttledDeltaNanos = -cgroup.readThrottledNanos().orElse(0L);
    WallClock.sleepUntil(toNanoTime - MARGIN_NANOS);
    cpuDeltaNanos += cpuNanosSupplier.getAsLong();
    throttledDeltaNanos += cgroup.readThrottledNanos().orElse(0L);
    // After a late wakeup the reading includes part of the next slice, so discard the CPU time.
    return new OffSliceUsage(
        System.nanoTime() - toNanoTime > 0 ? 0 : Math.max(0, cpuDeltaNanos), throttledDeltaNanos);
  }

  private OffSliceUsage plus(OffSliceUsage other) {
    return new OffSliceUsage(cpuNanos + other.cpuNanos, throttledNanos + other.throttledNanos);
  }

  /**
   * Returns the part of {@code sessionThrottledNanos} throttled during the server's own slices, or
   * null if unknown.
   */
  static @Nullable Long computeInSliceThrottledNanos(
      long sessionThrottledNanos, Optional<OffSliceUsage> offSliceUsage) {
    return ControlGroup.CURRENT
        .readThrottledNanos()
        .map(_ -> Math.max(0, sessionThrottledNanos - offSliceUsage.orElse(NONE).throttledNanos))
        .orElse(null);
  }
}
