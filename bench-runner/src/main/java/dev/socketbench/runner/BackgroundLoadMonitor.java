package dev.socketbench.runner;

import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.linux.Descendants;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ProcessUsage;
import dev.socketbench.linux.ServerProcesses;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Measures the CPU time of unrelated processes. It excludes this process and its descendants: all
 * local workers, active or idle, their programs and the wire. It also excludes the servers under
 * test, including externally started ones.
 */
public final class BackgroundLoadMonitor {
  private BackgroundLoadMonitor() {}

  /**
   * Starts to monitor {@code cpus}. The benchmark's time on other CPUs is subtracted too, so the
   * result is a lower bound. The load is unknown if one of {@code servers} cannot be identified,
   * because its CPU time cannot then be distinguished from that of other processes.
   */
  public static Supplier<BackgroundLoad> startMonitoring(
      List<Integer> cpus, List<ServerProcesses> servers) {
    if (cpus.isEmpty() || !servers.stream().allMatch(ServerProcesses::identifyProcesses)) {
      return () -> BackgroundLoad.UNKNOWN;
    }
    Supplier<List<ProcessHandle>> serverProcesses =
        () -> servers.stream().flatMap(ServerProcesses::streamMembersAndForwarders).toList();
    Supplier<BackgroundLoad> loadSupplier =
        startMonitoring(
            ProcFs.forCurrentSystem(),
            cpus,
            1 + Descendants.of(ProcessHandle.current()).size() + serverProcesses.get().size(),
            () -> ProcessUsage.readProcessTreeCpuNanos(serverProcesses.get()),
            System::nanoTime);
    return () ->
        servers.stream().allMatch(ServerProcesses::isRunning)
            ? loadSupplier.get()
            : BackgroundLoad.UNKNOWN;
  }

  static Supplier<BackgroundLoad> startMonitoring(
      ProcFs procFs,
      List<Integer> cpus,
      long processCount,
      LongSupplier benchmarkCpuNanos,
      LongSupplier clock) {
    long initialBenchmarkNanos = benchmarkCpuNanos.getAsLong();
    long startNanos = clock.getAsLong();
    LongSummaryStatistics initialCpuStats = procFs.readProcessCpuNanos(cpus);
    return () -> {
      LongSummaryStatistics finalCpuStats = procFs.readProcessCpuNanos(cpus);
      return finalCpuStats.getCount() != initialCpuStats.getCount()
          ? BackgroundLoad.UNKNOWN
          : new BackgroundLoad(
              (int) finalCpuStats.getCount(),
              clock.getAsLong() - startNanos,
              finalCpuStats.getSum()
                  - initialCpuStats.getSum()
                  - (benchmarkCpuNanos.getAsLong() - initialBenchmarkNanos),
              estimateRoundingErrorNanos(finalCpuStats.getCount(), processCount));
    };
  }

  /**
   * Each CPU's time has an error of up to two ticks. Each process's has the same error,
   * independently.
   */
  private static long estimateRoundingErrorNanos(long cpuCount, long processCount) {
    return Math.round(
        2 * ProcFs.TICK_NANOS * Math.sqrt((double) (cpuCount * cpuCount + processCount)));
  }
}
