package dev.socketbench.linux;

import java.io.File;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The JIT compiler threads of HotSpot JVMs, as Linux shows them. Unlike {@code CompilationMXBean},
 * the scheduler also reports a compilation that is unfinished or waiting for a CPU.
 */
public final class CompilerThreads {
  static final Pattern THREAD_NAME_PATTERN = Pattern.compile("(C1|C2|JVMCI)\\W.*");

  /** The compiler threads of this JVM. */
  public static final CompilerThreads CURRENT =
      findInProcesses(ProcFs.forCurrentSystem(), List.of(ProcessHandle.current().pid()));

  private static final long POLL_MILLIS = 2;

  /** Holds the 8,192 CPUs that Linux supports. */
  private static final int CPU_MASK_BYTES = 1024;

  private final ProcFs procFs;
  private final List<String> taskDirectories;

  private CompilerThreads(ProcFs procFs, List<String> taskDirectories) {
    this.procFs = procFs;
    this.taskDirectories = taskDirectories;
  }

  /**
   * Finds the first thread of each compiler in the processes {@code pids}. HotSpot starts and stops
   * additional threads on demand, but the first lasts as long as the JVM.
   */
  public static CompilerThreads findInProcesses(ProcFs procFs, List<Long> pids) {
    Map<String, String> directoriesByThread = new HashMap<>();
    for (long pid : pids) {
      findThreadNames(procFs, pid)
          .forEach((taskDirectory, threadName) ->
              directoriesByThread.putIfAbsent(pid + threadName, taskDirectory));
    }
    return new CompilerThreads(procFs, List.copyOf(directoriesByThread.values()));
  }

  /** Returns the name of each compiler thread of {@code pid} by task directory, oldest first. */
  private static Map<String, String> findThreadNames(ProcFs procFs, long pid) {
    Map<String, String> namesByDirectory = new LinkedHashMap<>();
    for (String taskDirectory : procFs.listTasks(pid)) {
      procFs
          .readFile(taskDirectory + "/comm")
          .filter(THREAD_NAME_PATTERN.asMatchPredicate())
          .ifPresent(threadName -> namesByDirectory.put(taskDirectory, threadName));
    }
    return namesByDirectory;
  }

  /**
   * Gives the compiler threads of the process {@code pid} the CPU affinity of the process {@code
   * sourcePid}. Skips threads that have exited or belong to another user.
   */
  public static void copyAffinity(long sourcePid, long pid) {
    Set<String> updatedDirectories = new HashSet<>();
    boolean hasUpdatedThread = true;
    // A compiler thread may start another, which inherits its old affinity.
    while (hasUpdatedThread) {
      hasUpdatedThread = false;
      for (String taskDirectory : findThreadNames(ProcFs.forCurrentSystem(), pid).keySet()) {
        if (updatedDirectories.add(taskDirectory)) {
          copyThreadAffinity(sourcePid, Long.parseLong(new File(taskDirectory).getName()));
          hasUpdatedThread = true;
        }
      }
    }
  }

  private static void copyThreadAffinity(long sourceTid, long tid) {
    try (Arena arena = Arena.ofConfined()) {
      long maskAddress = arena.allocate(CPU_MASK_BYTES).address();
      if (Libc.SCHED_GETAFFINITY.call(sourceTid, CPU_MASK_BYTES, maskAddress) == 0) {
        var _ = Libc.SCHED_SETAFFINITY.call(tid, CPU_MASK_BYTES, maskAddress);
      }
    }
  }

  /** Returns the total time spent running or waiting for a CPU, or empty if it is not visible. */
  public Optional<Long> readActiveNanos() {
    return taskDirectories.stream()
        .flatMap(directory -> readActiveNanos(procFs, directory).stream())
        .reduce(Long::sum);
  }

  static Optional<Long> readActiveNanos(ProcFs procFs, String taskDirectory) {
    return procFs
        .readFile(taskDirectory + "/schedstat")
        .map(text -> text.split(" ", -1))
        .map(fields -> Long.parseLong(fields[0]) + Long.parseLong(fields[1]));
  }

  /** Waits until the compile queues are empty, for at most {@code timeoutNanos}. */
  public void awaitIdle(long timeoutNanos) throws InterruptedException {
    long deadlineNanos = System.nanoTime() + timeoutNanos;
    while (isAnyRunnable() && System.nanoTime() - deadlineNanos < 0) {
      Thread.sleep(POLL_MILLIS);
    }
  }

  boolean isAnyRunnable() {
    return taskDirectories.stream()
        .flatMap(directory -> procFs.readFile(directory + "/stat").stream())
        .anyMatch(statLine -> statLine.startsWith(") R", statLine.lastIndexOf(')')));
  }
}
