package dev.socketbench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ProcessUsage;
import dev.socketbench.linux.ServerProcesses;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BackgroundLoadMonitorTest {
  @TempDir Path rootDirectory;

  /** The benchmark uses 600 ms of CPU time in 1 s. CPU 1 is saturated but not monitored. */
  @ParameterizedTest
  @CsvSource({"0, 1200", "1, 800"})
  void excludesBenchmarkCpuTimeAndUnmonitoredCpus(int irqTicks, long expectedMillis)
      throws IOException {
    Path statFile = Files.createDirectory(rootDirectory.resolve("proc")).resolve("stat");
    Files.writeString(statFile, formatProcStat("0 0 0 0 0 0 0 0", "0 0 0 0 0 0 0 0"));
    AtomicLong elapsedSeconds = new AtomicLong();
    Supplier<BackgroundLoad> monitor =
        BackgroundLoadMonitor.startMonitoring(
            new ProcFs(rootDirectory, name -> Optional.empty()),
            List.of(0, 10, 0),
            5,
            () -> elapsedSeconds.get() * 600_000_000,
            () -> elapsedSeconds.get() * 1_000_000_000);
    elapsedSeconds.set(1);
    Files.writeString(
        statFile, formatProcStat("40 10 20 5 0 " + irqTicks + " 20 5", "100 0 0 0 0 0 0 0"));

    assertThat(monitor.get())
        .isEqualTo(new BackgroundLoad(2, 1_000_000_000, expectedMillis * 1_000_000, 60_000_000));
  }

  private static String formatProcStat(String monitoredCpuTimes, String otherCpuTimes) {
    return "cpu  %2$s\ncpu0 %1$s\ncpu1 %2$s\ncpu10 %1$s\n"
        .formatted(monitoredCpuTimes, otherCpuTimes);
  }

  @Test
  void emptyCpuListReportsNoLoad() {
    assertThat(BackgroundLoadMonitor.startMonitoring(List.of(), List.of()).get().exceedsCpuCount(0))
        .isFalse();
  }

  @Test
  void loadIsUnknownWithUnidentifiedServer() {
    ServerProcesses unidentifiedServer = new ServerProcesses("127.0.0.1", 0, List::of);

    assertThat(BackgroundLoadMonitor.startMonitoring(List.of(0), List.of(unidentifiedServer)).get())
        .isEqualTo(BackgroundLoad.UNKNOWN);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void cpuTimeOfAnExternalServerIsSubtracted() throws Exception {
    // The orphaned subshell uses a second of CPU time in a child, prints a line and stays alive.
    String script = "( (ulimit -t 1; while :; do :; done); exec sh -c 'echo $$; exec sleep 60') &";
    Process launcherProcess = new ProcessBuilder("sh", "-c", script + " read _").start();
    ProcessHandle serverProcess =
        ProcessHandle.of(Long.parseLong(launcherProcess.inputReader().readLine())).orElseThrow();
    try {
      launcherProcess.getOutputStream().close();
      launcherProcess.waitFor();
      long baselineCpuNanos = ProcessUsage.readProcessTreeCpuNanos(List.of());

      assertThat(ProcessUsage.readProcessTreeCpuNanos(List.of(serverProcess)) - baselineCpuNanos)
          .isGreaterThan(500_000_000);
    } finally {
      serverProcess.destroyForcibly();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void cpuTimeIncludesExitedGrandchild() throws Exception {
    ProcessHandle currentProcess = ProcessHandle.current();
    LongSupplier childCpuNanos =
        () ->
            ProcessUsage.readProcessTreeCpuNanos(List.of())
                - ProcessUsage.readCpuNanos(List.of(currentProcess));
    long initialCpuNanos = childCpuNanos.getAsLong();
    // The limit on CPU time ends the loop, however busy the machine is.
    new ProcessBuilder("sh", "-c", "(ulimit -t 1; while :; do :; done); :").start().waitFor();

    assertThat(childCpuNanos.getAsLong() - initialCpuNanos).isGreaterThan(500_000_000);
  }
}
