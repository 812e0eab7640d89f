package dev.socketbench.linux;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.sun.management.OperatingSystemMXBean;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The cumulative resource usage of this process, including terminated threads.
 *
 * @param cpuNanos user plus system time, or empty if the JVM does not report it
 * @param otherThreadCounters the scheduler counters of all threads except the calling thread
 */
public record ResourceUsage(
    OptionalLong cpuNanos, Optional<SchedulerCounters> otherThreadCounters) {
  private static final int RUSAGE_SELF = 0;
  private static final int RUSAGE_THREAD = 1;

  /**
   * Uses {@code getrusage} on Linux, where the JDK's CPU time has a resolution of 10 ms, half a
   * slice.
   */
  public static ResourceUsage readCurrentUsage() {
    if (ProcFs.isLinux()) {
      long[] threadUsage = readRusage(RUSAGE_THREAD);
      long[] processUsage = readRusage(RUSAGE_SELF);
      return new ResourceUsage(
          OptionalLong.of(readTimevalNanos(processUsage, 0) + readTimevalNanos(processUsage, 2)),
          Optional.of(toCounters(processUsage).minus(toCounters(threadUsage))));
    }
    long processCpuNanos =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getProcessCpuTime();
    return new ResourceUsage(
        processCpuNanos < 0 ? OptionalLong.empty() : OptionalLong.of(processCpuNanos),
        Optional.empty());
  }

  private static SchedulerCounters toCounters(long[] rusage) {
    return new SchedulerCounters(readTimevalNanos(rusage, 2), rusage[16] + rusage[17], rusage[17]);
  }

  private static long readTimevalNanos(long[] rusage, int timevalIndex) {
    return SECONDS.toNanos(rusage[timevalIndex]) + MICROSECONDS.toNanos(rusage[timevalIndex + 1]);
  }

  private static long[] readRusage(int rusageScope) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment rusage = arena.allocate(JAVA_LONG, 18);
      Libc.GETRUSAGE.call(rusageScope, rusage.address());
      return rusage.toArray(JAVA_LONG);
    }
  }
}
