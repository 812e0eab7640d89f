package dev.socketbench.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(60)
class CompilerThreadsTest {
  @TempDir Path rootDirectory;

  private void writeThread(int tid, String threadName, String state, String schedstat)
      throws IOException {
    Path directory = Files.createDirectories(rootDirectory.resolve("proc/7/task/" + tid));
    Files.writeString(directory.resolve("comm"), threadName + "\n");
    Files.writeString(directory.resolve("stat"), tid + " (" + threadName + ") " + state + " 1\n");
    Files.writeString(directory.resolve("schedstat"), schedstat + "\n");
  }

  private CompilerThreads findCompilerThreads() {
    return CompilerThreads.findInProcesses(
        new ProcFs(rootDirectory, _ -> Optional.empty()), List.of(7L));
  }

  @Test
  void starvedCompilerCountsAsActive() throws Exception {
    writeThread(8, "event-loop", "R", "9000 0 1");
    writeThread(9, "C2 CompilerThre", "R", "50 950 1");
    writeThread(10, "C1 CompilerThre", "S", "20 3 1");
    CompilerThreads compilerThreads = findCompilerThreads();

    assertThat(compilerThreads.readActiveNanos()).hasValue(1023L);
    assertThat(compilerThreads.isAnyRunnable()).isTrue();
    compilerThreads.awaitIdle(1);

    writeThread(9, "C2 CompilerThre", "S", "50 950 1");
    assertThat(compilerThreads.isAnyRunnable()).isFalse();
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void affinityIsCopiedToCompilerThreadsOnly() throws IOException {
    ProcessHandle jvm = ProcessHandle.current();
    BigInteger jvmMask = CpuPinning.readMask(List.of(jvm));
    assumeTrue(jvmMask.bitCount() > 1, "needs two CPUs");
    String cpu = String.valueOf(jvmMask.getLowestSetBit());
    Process pinnedProcess =
        new ProcessBuilder("taskset", "-c", cpu, "sh", "-c", "echo; read _").start();
    try {
      pinnedProcess.getInputStream().read();
      CompilerThreads.copyAffinity(pinnedProcess.pid(), jvm.pid());
      assertThat(listPinnedThreadNames(cpu))
          .isNotEmpty()
          .allMatch(name -> name.contains("Compiler"));
    } finally {
      CompilerThreads.copyAffinity(jvm.pid(), jvm.pid());
      pinnedProcess.destroy();
    }
    assertThat(listPinnedThreadNames(cpu)).isEmpty();
  }

  private static List<String> listPinnedThreadNames(String cpu) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    return procFs.listTasks(ProcessHandle.current().pid()).stream()
        .filter(directory ->
            procFs.readField(directory + "/status", "Cpus_allowed_list:").equals(Optional.of(cpu)))
        .flatMap(directory -> procFs.readFile(directory + "/comm").stream())
        .toList();
  }

  @Test
  void processWithoutCompilerThreadsHasUnknownJitTime() throws IOException {
    writeThread(7, "nginx", "R", "9000 0 1");

    assertThat(findCompilerThreads().readActiveNanos()).isEmpty();
    assertThat(findCompilerThreads().isAnyRunnable()).isFalse();
  }
}
