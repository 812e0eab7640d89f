package dev.socketbench.linux;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The cumulative resource usage of a set of external processes, including their reaped children.
 *
 * @param switchesByThread keyed by task directory, because a thread's counters disappear when it
 *     exits. Empty except on Linux.
 * @param jitNanosByThread the running plus runnable time of each HotSpot compiler thread, keyed by
 *     task directory
 */
public record ProcessUsage(
    long cpuNanos,
    long kernelNanos,
    long residentBytes,
    Map<String, SchedulerCounters> switchesByThread,
    Map<String, Long> jitNanosByThread) {
  private static final Pattern COMPILER_THREAD_PATTERN =
      Pattern.compile("Name:\\s+" + CompilerThreads.THREAD_NAME_PATTERN);

  /** The CPU times in /proc/PID/stat, of a process itself and of its reaped children. */
  private record CpuTimes(long selfNanos, long childNanos, long kernelNanos) {
    static CpuTimes readForProcess(ProcessHandle process) {
      String statLine =
          ProcFs.forCurrentSystem().readFile("proc/" + process.pid() + "/stat").orElse("");
      if (statLine.isEmpty()) {
        return new CpuTimes(0, 0, 0);
      }
      // utime, stime, cutime and cstime are the 12th to 15th fields after the command name.
      String[] fields = statLine.substring(statLine.lastIndexOf(')') + 2).split(" ", -1);
      long[] fieldNanos =
          Arrays.stream(fields, 11, 15)
              .mapToLong(ticks -> ProcFs.TICK_NANOS * Long.parseLong(ticks))
              .toArray();
      return new CpuTimes(
          fieldNanos[0] + fieldNanos[1],
          fieldNanos[2] + fieldNanos[3],
          fieldNanos[1] + fieldNanos[3]);
    }
  }

  public static ProcessUsage of(List<ProcessHandle> processes) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    long cpuNanos = readCpuNanos(processes);
    long kernelNanos = 0;
    long residentBytes = 0;
    Map<String, SchedulerCounters> switchesByThread = new HashMap<>();
    Map<String, Long> jitNanosByThread = new HashMap<>();
    for (ProcessHandle process : processes) {
      CpuTimes cpuTimes = CpuTimes.readForProcess(process);
      cpuNanos += cpuTimes.childNanos();
      kernelNanos += cpuTimes.kernelNanos();
      residentBytes +=
          1024 * procFs.readCounter("proc/" + process.pid() + "/status", "VmRSS").orElse(0L);
      for (String taskDirectory : procFs.listTasks(process.pid())) {
        String statusText = procFs.readFile(taskDirectory + "/status").orElse("");
        if (COMPILER_THREAD_PATTERN.matcher(statusText).lookingAt()) {
          CompilerThreads.readActiveNanos(procFs, taskDirectory)
              .ifPresent(activeNanos -> jitNanosByThread.put(taskDirectory, activeNanos));
        }
        long voluntarySwitches =
            ProcFs.parseCounter(statusText, "voluntary_ctxt_switches").orElse(0L);
        long involuntarySwitches =
            ProcFs.parseCounter(statusText, "nonvoluntary_ctxt_switches").orElse(0L);
        switchesByThread.put(
            taskDirectory,
            new SchedulerCounters(0, voluntarySwitches + involuntarySwitches, involuntarySwitches));
      }
    }
    return new ProcessUsage(
        cpuNanos, kernelNanos, residentBytes, switchesByThread, jitNanosByThread);
  }

  /**
   * Returns the JIT's active time since {@code baseline}, or empty if no process is a HotSpot JVM.
   */
  public Optional<Long> computeJitMillisSince(ProcessUsage baseline) {
    return jitNanosByThread.entrySet().stream()
        .map(threadEntry ->
            threadEntry.getValue()
                - baseline.jitNanosByThread.getOrDefault(threadEntry.getKey(), 0L))
        .reduce(Long::sum)
        .map(NANOSECONDS::toMillis);
  }

  /**
   * Returns the CPU time of this process, its live and exited descendants, and {@code
   * serverProcesses}. It reads tick counts from procfs, because it runs in the user's JVM, which
   * would warn about native calls.
   */
  public static long readProcessTreeCpuNanos(List<ProcessHandle> serverProcesses) {
    ProcessHandle currentProcess = ProcessHandle.current();
    return Stream.of(
            Stream.of(currentProcess),
            Descendants.of(currentProcess).stream(),
            serverProcesses.stream())
        .flatMap(processes -> processes)
        .distinct()
        .map(CpuTimes::readForProcess)
        .mapToLong(cpuTimes -> cpuTimes.selfNanos() + cpuTimes.childNanos())
        .sum();
  }

  /**
   * Returns the CPU time of {@code processes} without their children. This is cheap, and finer than
   * the JDK's tick resolution.
   */
  public static long readCpuNanos(List<ProcessHandle> processes) {
    return processes.stream().mapToLong(ProcessUsage::readCpuClockNanos).sum();
  }

  private static long readCpuClockNanos(ProcessHandle process) {
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment clockId = arena.allocate(JAVA_INT);
      MemorySegment timespec = arena.allocate(JAVA_LONG, 2);
      return ProcFs.isLinux()
              && Libc.CLOCK_GETCPUCLOCKID.call(process.pid(), clockId.address()) == 0
              && Libc.CLOCK_GETTIME.call(clockId.get(JAVA_INT, 0), timespec.address()) == 0
          ? SECONDS.toNanos(timespec.getAtIndex(JAVA_LONG, 0)) + timespec.getAtIndex(JAVA_LONG, 1)
          : process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos();
    }
  }

  /** Returns the number of threads that have run since {@code baseline}, with a minimum of 1. */
  public int countActiveThreadsSince(ProcessUsage baseline) {
    int activeThreadCount = 0;
    for (Map.Entry<String, SchedulerCounters> threadEntry : switchesByThread.entrySet()) {
      activeThreadCount +=
          threadEntry.getValue().equals(baseline.switchesByThread.get(threadEntry.getKey()))
              ? 0
              : 1;
    }
    return Math.max(1, activeThreadCount);
  }

  /** Returns the context switches since {@code baseline}, or empty if they are unavailable. */
  public Optional<SchedulerCounters> computeCountersSince(ProcessUsage baseline) {
    Map<String, SchedulerCounters> deltasByThread = new HashMap<>(switchesByThread);
    deltasByThread.replaceAll((taskDirectory, counters) ->
        counters.minus(
            baseline.switchesByThread.getOrDefault(taskDirectory, SchedulerCounters.ZERO)));
    return deltasByThread.values().stream().reduce(SchedulerCounters::plus);
  }
}
