package dev.socketbench.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProcFsTest {
  @TempDir Path rootDirectory;

  private ProcFs createProcFs() {
    return new ProcFs(rootDirectory, _ -> Optional.empty());
  }

  private void writeFile(String filePath, String text) throws IOException {
    Files.createDirectories(rootDirectory.resolve(filePath).getParent());
    Files.writeString(rootDirectory.resolve(filePath), text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0::/pod/box            | pod/cpu.stat         | throttled_usec 7    | 7000
          3:cpu,cpuacct:/outside | cpu,cpuacct/cpu.stat | throttled_time 7000 | 7000
          0::/pod/box            | other/cpu.stat       | throttled_usec 7    | 0
          """)
  void throttlingIsReadFromNearestCgroupWithQuota(
      String cgroupMembership, String filePath, String statLine, long expectedNanos)
      throws IOException {
    writeFile("proc/self/cgroup", "5:cpuset:/\n" + cgroupMembership + "\n");
    writeFile("sys/fs/cgroup/pod/box/cpu.stat", "nr_periods 0\nthrottled_usec 0\n");
    writeFile("sys/fs/cgroup/" + filePath, "nr_periods 3\n" + statLine + "\n");

    assertThat(new ControlGroup(createProcFs()).readThrottledNanos()).hasValue(expectedNanos);
  }

  @ParameterizedTest
  @CsvSource({"0000000000000000, false", "ffffffff81000000, true"})
  void zeroedKernelSymbolsAreDetected(String address, boolean isVisible) throws IOException {
    writeFile("proc/kallsyms", "0000000000000000 A first\n" + address + " T _text\n");

    assertThat(createProcFs().hasVisibleKernelSymbols()).isEqualTo(isVisible);
  }

  @ParameterizedTest
  @CsvSource({"500, 0, TasksMax", "5000, 0, ulimit -u", "5000, 3, TasksMax", "max, 0, ulimit -u"})
  void threadLimitIsTheExceededLimitOrElseTheLowest(
      String tasksMax, int rejectionCount, String expectedLimitName) throws IOException {
    writeFile("proc/self/cgroup", "0::/user.slice/run.scope");
    writeFile(
        "proc/self/limits",
        "Max processes             1000                 2000                 processes");
    writeFile("proc/sys/kernel/pid_max", "32768");
    writeFile("sys/fs/cgroup/user.slice/pids.max", tasksMax);
    writeFile("sys/fs/cgroup/user.slice/pids.events", "max " + rejectionCount);
    assertThat(ThreadLimit.of(createProcFs()).orElseThrow().name()).contains(expectedLimitName);
  }

  @Test
  void readsCpuModelOnArmAndMacOsAndBacklogLimitOnMacOs() throws IOException {
    ProcFs macProcFs =
        new ProcFs(
            rootDirectory,
            sysctlName ->
                Optional.of(
                    Map.of("machdep.cpu.brand_string", "Apple M2", "kern.ipc.somaxconn", "128")
                        .get(sysctlName)));
    assertThat(macProcFs.readCpuModel()).hasValue("Apple M2");
    assertThat(macProcFs.readBacklogLimit()).hasValue("128");
    writeFile("proc/cpuinfo", "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n");
    assertThat(createProcFs().readCpuModel()).hasValue("Arm implementer 0x41, part 0xd0c");
  }

  @Test
  void machineCpuExcludesIdleTimeAndSeparatesSteal() throws IOException {
    writeFile("proc/stat", "cpu  100 0 50 9000 70 0 10 5 0 0\ncpu0 1 1 1 1 1 1 1 1 0 0\n");
    Optional<ProcFs.SystemCpuTime> baselineCpuTime = createProcFs().readMachineCpu();
    writeFile("proc/stat", "cpu  140 1 70 9900 99 4 20 30 8 0\ncpu0 2 2 2 2 2 2 2 2 0 0\n");
    ProcFs.SystemCpuTime cpuDelta =
        createProcFs().readMachineCpuSince(baselineCpuTime).orElseThrow();
    assertThat(cpuDelta).isEqualTo(new ProcFs.SystemCpuTime(750_000_000, 250_000_000));
  }

  @Test
  void cpuCountersAreEmptyWithoutProcFs() {
    assertThat(createProcFs().readMachineCpu()).isEmpty();
    assertThat(new ControlGroup(createProcFs()).readThrottledNanos()).isEmpty();
  }
}
