package dev.socketbench.linux;

import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.locks.LockSupport;

/** Wall-clock utilities, with which the processes of a session synchronize its start time. */
public final class WallClock {
  private static final int SLEEP_SAMPLE_COUNT = 8;
  private static final long SHORT_SLEEP_NANOS = 50_000;

  private WallClock() {}

  public static long getEpochNanos(InstantSource clock) {
    return ChronoUnit.NANOS.between(Instant.EPOCH, clock.instant());
  }

  /** Converts {@code epochNanos} to the {@link System#nanoTime()} time base. */
  public static long toNanoTime(long epochNanos) {
    return epochNanos - getEpochNanos(InstantSource.system()) + System.nanoTime();
  }

  /** Measures the minimum sleep duration: 15.6 ms on Windows, and tens of microseconds on Linux. */
  public static long measureTimerResolutionNanos() {
    long minSleepNanos = Long.MAX_VALUE;
    // The first sleep only aligns with a timer tick, so that the others last whole timer periods.
    for (int i = 0; i <= SLEEP_SAMPLE_COUNT; i++) {
      long startNanos = System.nanoTime();
      while (System.nanoTime() - startNanos < SHORT_SLEEP_NANOS) {
        LockSupport.parkNanos(SHORT_SLEEP_NANOS);
      }
      minSleepNanos =
          i == 0 ? minSleepNanos : Math.min(minSleepNanos, System.nanoTime() - startNanos);
    }
    return minSleepNanos;
  }

  /**
   * Sleeps until {@link System#nanoTime()} reaches {@code nanoTime}, with sub-millisecond
   * precision.
   */
  public static void sleepUntil(long nanoTime) throws InterruptedException {
    while (nanoTime - System.nanoTime() > 0) {
      LockSupport.parkNanos(nanoTime - System.nanoTime());
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
    }
  }
}
