package dev.socketbench.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.sun.management.ThreadMXBean;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.experiment.trial.MachineCpu;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.linux.CompilerThreads;
import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ResourceUsage;
import dev.socketbench.linux.SchedulerCounters;
import java.lang.management.CompilationMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Measures this JVM's resource usage between {@code start} and {@code stop}, excluding the calling
 * thread. All calls must come from the same thread.
 */
final class JvmUsageMeter {
  private static final ThreadMXBean THREAD_BEAN =
      ManagementFactory.getPlatformMXBean(ThreadMXBean.class);

  /**
   * Excludes the "Cycles" beans of ZGC and Shenandoah, which count concurrent work and not pauses.
   */
  private static final List<GarbageCollectorMXBean> GC_BEANS =
      ManagementFactory.getGarbageCollectorMXBeans().stream()
          .filter(gcBean -> !gcBean.getName().endsWith("Cycles"))
          .toList();

  private static final Optional<CompilationMXBean> COMPILATION_BEAN =
      Optional.ofNullable(ManagementFactory.getCompilationMXBean())
          .filter(CompilationMXBean::isCompilationTimeMonitoringSupported);

  private final long initialTerminatedThreadCount = countTerminatedThreads();
  private final Optional<ProcFs.SystemCpuTime> initialMachineCpu =
      ProcFs.forCurrentSystem().readMachineCpu();
  private boolean isRunning;
  private long cpuNanos;
  private SchedulerCounters schedulerCounters = SchedulerCounters.ZERO;
  private long throttledNanos;
  private long gcCount;
  private long gcMillis;
  private long jitNanos;
  private long allocatedBytes;

  static JvmUsageMeter createStartedMeter() {
    JvmUsageMeter meter = new JvmUsageMeter();
    meter.start();
    return meter;
  }

  void start() {
    if (!isRunning) {
      isRunning = true;
      addCounters(-1);
    }
  }

  void stop() {
    if (isRunning) {
      isRunning = false;
      addCounters(1);
    }
  }

  private void addCounters(int sign) {
    ResourceUsage resourceUsage = ResourceUsage.readCurrentUsage();
    cpuNanos += sign * readOtherThreadsCpuNanos(resourceUsage);
    SchedulerCounters currentCounters =
        resourceUsage.otherThreadCounters().orElse(SchedulerCounters.ZERO);
    schedulerCounters =
        sign > 0
            ? schedulerCounters.plus(currentCounters)
            : schedulerCounters.minus(currentCounters);
    throttledNanos += sign * ControlGroup.CURRENT.readThrottledNanos().orElse(0L);
    for (GarbageCollectorMXBean collector : GC_BEANS) {
      gcCount += sign * collector.getCollectionCount();
      gcMillis += sign * collector.getCollectionTime();
    }
    jitNanos += sign * readJitNanos();
    allocatedBytes += sign * readOtherThreadsAllocatedBytes();
  }

  /** Without procfs, only completed compilations are counted. */
  private static long readJitNanos() {
    return CompilerThreads.CURRENT
        .readActiveNanos()
        .or(() ->
            COMPILATION_BEAN.map(
                compilationBean -> MILLISECONDS.toNanos(compilationBean.getTotalCompilationTime())))
        .orElse(0L);
  }

  /**
   * Stops the meter and returns the accumulated usage.
   *
   * @param ioThreadCount the number of I/O threads, which limits the usable CPU count
   * @param otherContenderThreadCount the number of this JVM's threads that belong to other
   *     contenders
   * @param initialResidentBytes {@link #readResidentBytes()} before the first connection was opened
   */
  Usage readUsage(
      int ioThreadCount,
      int otherContenderThreadCount,
      Optional<Long> initialResidentBytes,
      Optional<OffSliceUsage> offSliceUsage,
      @Nullable SocketSettings socketSettings) {
    stop();
    ResourceUsage resourceUsage = ResourceUsage.readCurrentUsage();
    Optional<SchedulerCounters> availableCounters =
        resourceUsage.otherThreadCounters().map(_ -> schedulerCounters);
    Optional<Long> currentResidentBytes = readResidentBytes();
    // A terminated thread's allocation counter is lost, so the sum would be too low.
    boolean isAllocationKnown =
        countTerminatedThreads() == initialTerminatedThreadCount
            && THREAD_BEAN.isThreadAllocatedMemoryEnabled();
    return new Usage(
        Math.min(ioThreadCount, Runtime.getRuntime().availableProcessors()),
        getThreadCount() - otherContenderThreadCount,
        new Usage.CpuTime(
            resourceUsage.cpuNanos().isPresent() ? Math.max(0, cpuNanos) : null,
            resourceUsage.cpuNanos().isPresent()
                ? offSliceUsage.map(OffSliceUsage::cpuNanos).orElse(null)
                : null,
            availableCounters.map(counters -> counters.clampKernelNanos(cpuNanos)).orElse(null),
            OffSliceUsage.computeInSliceThrottledNanos(throttledNanos, offSliceUsage)),
        availableCounters
            .map(JvmUsageMeter::toContextSwitches)
            .orElse(Usage.ContextSwitches.UNKNOWN),
        new Usage.Memory(
            currentResidentBytes.orElse(null),
            currentResidentBytes
                .flatMap(currentBytes ->
                    initialResidentBytes.map(initialBytes -> currentBytes - initialBytes))
                .orElse(null)),
        new Usage.JvmActivity(
            gcCount,
            gcMillis,
            COMPILATION_BEAN.isPresent() ? NANOSECONDS.toMillis(jitNanos) : null,
            isAllocationKnown ? allocatedBytes : null),
        socketSettings,
        ProcFs.forCurrentSystem()
            .readMachineCpuSince(initialMachineCpu)
            .map(JvmUsageMeter::toMachineCpu)
            .orElse(null));
  }

  /** Returns the cumulative CPU time of all threads except the calling thread. */
  static long readOtherThreadsCpuNanos(ResourceUsage resourceUsage) {
    return resourceUsage.cpuNanos().orElse(0) - THREAD_BEAN.getCurrentThreadCpuTime();
  }

  static int getThreadCount() {
    return THREAD_BEAN.getThreadCount();
  }

  static Optional<Long> readResidentBytes() {
    return ProcFs.forCurrentSystem().readResidentBytes();
  }

  private static long countTerminatedThreads() {
    return THREAD_BEAN.getTotalStartedThreadCount() - THREAD_BEAN.getThreadCount();
  }

  /** Includes virtual threads, whose allocations are attributed to their carrier threads. */
  private static long readOtherThreadsAllocatedBytes() {
    long currentThreadId = Thread.currentThread().threadId();
    long[] threadIds = THREAD_BEAN.getAllThreadIds();
    long[] allocatedBytesByThread = THREAD_BEAN.getThreadAllocatedBytes(threadIds);
    long totalBytes = 0;
    for (int i = 0; i < threadIds.length; i++) {
      totalBytes += threadIds[i] == currentThreadId ? 0 : Math.max(0, allocatedBytesByThread[i]);
    }
    return totalBytes;
  }

  static Usage.ContextSwitches toContextSwitches(SchedulerCounters counters) {
    return new Usage.ContextSwitches(counters.contextSwitches(), counters.involuntarySwitches());
  }

  static MachineCpu toMachineCpu(ProcFs.SystemCpuTime systemCpuTime) {
    return new MachineCpu(systemCpuTime.busyNanos(), systemCpuTime.stolenNanos());
  }
}
