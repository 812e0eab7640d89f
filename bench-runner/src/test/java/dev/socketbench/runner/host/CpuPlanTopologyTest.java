package dev.socketbench.runner.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.value.Cores;
import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.CpuTopology;
import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the CPU split on simulated sysfs trees. */
class CpuPlanTopologyTest {
  @TempDir Path rootDirectory;

  private ProcFs createProcFs() {
    return new ProcFs(rootDirectory, _ -> Optional.empty());
  }

  private void writeFile(String relativePath, String fileContent) throws IOException {
    Files.createDirectories(rootDirectory.resolve(relativePath).getParent());
    Files.writeString(rootDirectory.resolve(relativePath), fileContent);
  }

  /** Writes a topology of {@code cpuCount} allowed, online CPUs without SMT siblings. */
  private void writeCpuList(int cpuCount) throws IOException {
    writeFile("proc/self/status", "Cpus_allowed_list:\t0-" + (cpuCount - 1) + "\n");
    writeFile("sys/devices/system/cpu/online", "0-" + (cpuCount - 1));
  }

  private List<List<Integer>> splitCpus(Cores cores) {
    CpuPlan.Split cpuSplit =
        new CpuPlan(
                new CpuTopology(createProcFs()), new ControlGroup(createProcFs()).readCpuQuota())
            .splitCpus(cores);
    return List.of(cpuSplit.server(), cpuSplit.client());
  }

  @Test
  void offlineCpusAreNotUsed() throws IOException {
    writeCpuList(128);
    writeFile("sys/devices/system/cpu/online", "0-2,5");
    assertThat(splitCpus(Cores.Keyword.AUTO)).containsExactly(List.of(0, 1), List.of(2, 5));
    assertThat(new CpuTopology(createProcFs()).isHeterogeneous()).isFalse();
  }

  @Test
  void cpuSplitPrefersPerformanceCores() throws IOException {
    writeCpuList(8);
    writeFile("sys/devices/cpu_atom/cpus", "2-7");
    assertThat(splitCpus(Cores.Keyword.AUTO)).containsExactly(List.of(0), List.of(1));
    assertThat(splitCpus(new Cores.Count(2))).containsExactly(List.of(0, 1), List.of(4, 5));
    assertThat(new CpuTopology(createProcFs()).describeCpuClasses())
        .hasValue("0,1 (performance), 2,3,4,5,6,7 (efficiency)");
  }

  @Test
  void cpuSplitOnArmUsesHighestCapacityWithTwoCores() throws IOException {
    writeCpuList(5);
    for (int cpuIndex = 0; cpuIndex < 5; cpuIndex++) {
      writeFile(
          "sys/devices/system/cpu/cpu" + cpuIndex + "/cpu_capacity",
          cpuIndex < 2 ? "400" : cpuIndex < 4 ? "870" : "1024");
    }
    assertThat(splitCpus(Cores.Keyword.AUTO)).containsExactly(List.of(2), List.of(3));
  }

  @Test
  void cpuSplitUsesOneNumaNode() throws IOException {
    writeCpuList(8);
    for (int cpuIndex = 0; cpuIndex < 8; cpuIndex++) {
      writeFile("sys/devices/system/cpu/cpu" + cpuIndex + "/node" + cpuIndex % 2, "");
    }
    assertThat(splitCpus(Cores.Keyword.AUTO)).containsExactly(List.of(0, 2), List.of(4, 6));
  }

  @ParameterizedTest
  @CsvSource({
    "0::/pod/box, pod/cpu.max, 400000 100000, 2",
    "0::/pod/box, pod/box/cpu.max, max 100000, 8",
    "0::/, cpu.max, 50000 100000, 1",
    "1:cpu:/, cpu/cpu.cfs_quota_us, 200000, 1",
    "1:cpu:/, cpu/cpu.cfs_quota_us, -1, 8"
  })
  void cpuQuotaIsDividedBetweenServerAndClient(
      String cgroupEntry, String relativePath, String fileContent, int cpusPerSide)
      throws IOException {
    writeCpuList(16);
    writeFile("proc/self/cgroup", cgroupEntry);
    writeFile("sys/fs/cgroup/" + relativePath, fileContent);
    writeFile("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    assertThat(splitCpus(Cores.Keyword.AUTO)).allMatch(sideCpus -> sideCpus.size() == cpusPerSide);
  }
}
