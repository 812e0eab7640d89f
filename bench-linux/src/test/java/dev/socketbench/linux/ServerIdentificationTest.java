package dev.socketbench.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Identifies servers in a fake procfs and cgroupfs. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "descriptors are symbolic links")
class ServerIdentificationTest {
  private static final String DOCKER_PROXY_COMMAND =
      "/usr/bin/docker-proxy -proto tcp -host-ip 0.0.0.0 -host-port 8080"
          + " -container-ip 172.17.0.2 -container-port 80 -use-listen-fd";

  @TempDir Path rootDirectory;

  private ProcFs createProcFs() {
    return new ProcFs(rootDirectory, _ -> Optional.empty());
  }

  private void writeFile(String filePath, String text) throws IOException {
    Files.createDirectories(rootDirectory.resolve(filePath).getParent());
    Files.writeString(rootDirectory.resolve(filePath), text);
  }

  private void addListeningSocket(String procEntryName, int port, int inode) throws IOException {
    writeFile(
        "proc/" + procEntryName + "/net/tcp",
        "0: 00000000:%04X 00000000:0000 0A 0:0 00:0 0 0 0 %s 1".formatted(port, inode));
  }

  private void addProcess(int pid, String commandLine) throws IOException {
    writeFile("proc/" + pid + "/cmdline", commandLine.replace(' ', '\0'));
    writeFile("proc/" + pid + "/comm", commandLine.replaceAll("^\\S*/| .*", ""));
  }

  private void addDescriptor(int pid, int inode) throws IOException {
    Path directory = Files.createDirectories(rootDirectory.resolve("proc/" + pid + "/fd"));
    Files.createSymbolicLink(directory.resolve("3"), Path.of("socket:[" + inode + "]"));
  }

  private void addContainerProcess(int pid, String address, int inode) throws IOException {
    addProcess(pid, "java");
    addListeningSocket(String.valueOf(pid), 80, inode);
    writeFile("proc/" + pid + "/net/fib_trie", "  |-- " + address + "\n     /32 host LOCAL\n");
  }

  private ListeningSockets.Holders findHolders() {
    return new ListeningSockets(createProcFs()).findHolders("127.0.0.1", 8080);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          nginx -g daemon                             | true
          socat TCP4-LISTEN:8080,fork PIPE            | true
          socat TCP4-LISTEN:8080,fork TCP4:10.0.0.1:80 | false
          /usr/bin/ssh -L 8080:localhost:80 lab       | false
          kubectl port-forward shop 8080              | false
          rootlessport                                | false
          """)
  void forwarderIsNotTheServer(String commandLine, boolean isServer) throws IOException {
    addListeningSocket("self", 8080, 7);
    addProcess(10, commandLine);
    addDescriptor(10, 7);
    addProcess(11, "unrelated");
    addDescriptor(11, 77);

    assertThat(findHolders().servers()).isEqualTo(isServer ? List.of(10L) : List.of());
  }

  @Test
  void dockerPortMappingIsFollowedIntoTheContainer() throws IOException {
    addProcess(10, DOCKER_PROXY_COMMAND);
    assertThat(findHolders().servers()).as("before the container starts").isEmpty();

    addContainerProcess(20, "172.17.0.2", 8);
    addContainerProcess(21, "172.17.0.2", 8);
    addContainerProcess(30, "172.17.0.22", 9);
    assertThat(findHolders().servers())
        .as("with unreadable descriptors")
        .containsExactlyInAnyOrder(20L, 21L);

    addDescriptor(21, 8);
    assertThat(findHolders()).isEqualTo(new ListeningSockets.Holders(List.of(21L), List.of(10L)));

    addContainerProcess(40, "172.17.0.2", 6);
    assertThat(findHolders().servers()).as("with two namespaces of one address").isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"0::/box, box", "2:cpuacct:/box, cpuacct/box"})
  void cgroupIsDedicatedOnlyWithoutUnrelatedProcesses(String cgroupMembership, String cgroupPath)
      throws IOException {
    String directory = "sys/fs/cgroup/" + cgroupPath;
    writeFile("proc/20/cgroup", cgroupMembership);
    writeFile("sys/fs/cgroup/box/cpu.stat", "usage_usec 50000\nsystem_usec 20000\n");
    writeFile("sys/fs/cgroup/cpuacct/box/cpuacct.usage", "50000000\n");
    writeFile("sys/fs/cgroup/cpuacct/box/cpuacct.stat", "user 3\nsystem 2\n");
    writeFile(directory + "/cgroup.procs", "20\n21\n");
    assertThat(findCgroup().flatMap(DedicatedCgroup::readCpuTime))
        .hasValue(new DedicatedCgroup.CpuTime(50_000_000, 20_000_000));

    writeFile(directory + "/cgroup.procs", "19\n20\n21\n");
    writeFile("proc/19/status", "NSpid:\t19\n");
    assertThat(findCgroup()).as("beside a login shell").isEmpty();

    writeFile("proc/19/status", "NSpid:\t19\t1\n");
    assertThat(findCgroup()).as("beside a container's init").isPresent();

    writeFile(directory + "/child/cgroup.procs", "22\n");
    assertThat(findCgroup()).as("with a child cgroup").isEmpty();
  }

  private Optional<DedicatedCgroup> findCgroup() {
    return DedicatedCgroup.findForServer(createProcFs(), List.of(20L), List.of(20L, 21L));
  }

  @Test
  void throttlingIsReadFromTheServersCgroup() throws IOException {
    writeFile("proc/self/cgroup", "0::/harness");
    writeFile("proc/20/cgroup", "0::/box");
    writeFile("sys/fs/cgroup/harness/cpu.stat", "nr_periods 3\nthrottled_usec 1\n");
    writeFile("sys/fs/cgroup/box/cpu.stat", "nr_periods 3\nthrottled_usec 7\n");

    assertThat(new ControlGroup(createProcFs(), "20").readThrottledNanos()).hasValue(7000L);
  }
}
