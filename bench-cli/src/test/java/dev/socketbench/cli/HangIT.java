package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** {@code hang} on real deadlocks, and on each thing that looks like one. */
class HangIT extends HangTestBase {
  @Test
  void detectsPythonDeadlockWithoutStoppingClient() throws Exception {
    ChildProcess serverProcess = startPeer("echo 127.0.0.1 0");
    ChildProcess clientProcess =
        startPeer("flood 127.0.0.1 " + awaitPort(serverProcess) + " renamed hunter2");

    JsonNode endpoints = awaitDeadlock(clientProcess).get("ends");
    assertThat(endpoints.findValues("pid"))
        .extracting(JsonNode::asLong)
        .containsExactly(clientProcess.process().pid(), serverProcess.process().pid());
    assertThat(endpoints.at("/1/address").asString())
        .isEqualTo("127.0.0.1:" + awaitPort(serverProcess));
    assertThat(endpoints.at("/0/stack").isNull()).isTrue();
    assertThat(
            runInProcess("hang --stall-timeout 100ms " + serverProcess.process().pid())
                .assertExitCode(4)
                .out())
        .contains(
            "a [2J b (pid ",
            "waiting to write, not reading",
            "Kernel send queue",
            "read while it writes")
        .doesNotContain("\u001b", "hunter2");
    assertThat(
            runInProcess("hang --stall-timeout 100ms --port 1 " + serverProcess.process().pid())
                .assertExitCode(0)
                .out())
        .contains("0 TCP connections");
    assertThat(clientProcess.process().isAlive()).isTrue();
  }

  @Test
  void inspectsChildProcessesOfLauncher() throws Exception {
    String port = awaitPort(startPeer("echo 127.0.0.1 0"));
    ChildProcess launcherProcess =
        startPeer(List.of("sh", "-c", "\"$@\"; true", "sh"), "flood 127.0.0.1 " + port);

    assertThat(awaitDeadlock(launcherProcess).at("/ends/0/command").asString())
        .isEqualTo("python3");
  }

  @Test
  void invisibleProcessIsInconclusive() {
    assertThat(runInProcess("hang --stall-timeout 100ms 99999999").assertExitCode(3).out())
        .contains("There is no process 99999999")
        .doesNotContain("No deadlock");
  }

  @InCi
  @ParameterizedTest
  @CsvSource({"::1, plain", "127.0.0.1, poll", "127.0.0.1, select", "127.0.0.1, tls", "::1, tls"})
  void detectsDeadlockInEachIoMode(String host, String ioMode) throws Exception {
    if (ioMode.equals("tls")) {
      startShell(
              "\"$1\" req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
                  + " /CN=localhost -keyout key.pem -out certificate.pem",
              Prerequisites.requireProgram("openssl"))
          .assertExitCode(0);
    }
    ChildProcess serverProcess = startPeer("echo %s 0 %s".formatted(host, ioMode));
    JsonNode endpoints =
        awaitDeadlock(startPeer("flood %s %s %s".formatted(host, awaitPort(serverProcess), ioMode)))
            .get("ends");
    assertThat(endpoints.findValuesAsString("state")).containsOnly("waiting to write, not reading");
    assertThat(endpoints.at("/1/address").asString())
        .startsWith(host.equals(LOOPBACK_ADDRESS) ? LOOPBACK_ADDRESS : "[::1]:");
  }

  @InCi
  @ParameterizedTest
  @CsvSource({
    "127.0.0.1, platform, -XX:-UsePerfData",
    "127.0.0.1, platform, -Xrs",
    "::1, timeout, -Dunused",
    "127.0.0.1, virtual, -Dunused"
  })
  void reportsBlockedJavaThread(String host, String clientMode, String jvmOption) throws Exception {
    ChildProcess clientProcess =
        startJavaClient(jvmOption, host, awaitPort(startPeer("echo " + host + " 0")), clientMode);

    JsonNode stackTrace = awaitDeadlock(clientProcess).at("/ends/0/stack");
    assertThat(stackTrace.get(0).asString())
        .startsWith(clientMode.equals("virtual") ? "virtual thread #" : "thread 'pool-1-thread-1'");
    assertThat(stackTrace.toString())
        .contains("NioSocketImpl.implWrite(", "FloodingClient.upload(FloodingClient.java:");
    assertAliveWithoutTriggerFile(clientProcess);
    assertThat(clientProcess.readStdout()).isEqualTo("writing\n");
  }

  @InCi
  @ParameterizedTest
  @CsvSource({
    "-XX:+DisableAttachMechanism, platform, attach disabled",
    "@options, platform, attach disabled",
    "-Dunused, handler, native code (libsyslookup.so)"
  })
  void sendsNoSignalToAJvmThatWouldNotAttach(
      String jvmOption, String clientMode, String expectedReason) throws Exception {
    Files.writeString(tempDirectory.resolve("options"), "-XX:+DisableAttachMechanism");
    ChildProcess clientProcess =
        startJavaClient(
            jvmOption, LOOPBACK_ADDRESS, awaitPort(startPeer("echo 127.0.0.1 0")), clientMode);

    assertNotSignaled(clientProcess, expectedReason);
    assertThat(clientProcess.readStdout()).isEqualTo("writing\n");
  }

  @InCi
  @Test
  void sendsNoSignalToAProgramThatEmbedsAJvm() throws Exception {
    environment.remove("JAVA_TOOL_OPTIONS");
    Path libjvmPath = Path.of(System.getProperty("java.home"), "lib/server/libjvm.so");
    ChildProcess clientProcess =
        startPeer(
            "embed_jvm 127.0.0.1 " + awaitPort(startPeer("echo 127.0.0.1 0")) + " " + libjvmPath);

    assertNotSignaled(clientProcess, "native code");
  }

  private void assertNotSignaled(ChildProcess clientProcess, String expectedReason)
      throws Exception {
    assertThat(awaitDeadlock(clientProcess).at("/ends/0/stack").isNull()).isTrue();
    String report =
        runInProcess("hang --format json --stall-timeout 100ms " + clientProcess.process().pid())
            .out();
    assertThat(report).contains("Could not get a thread dump", expectedReason);
    assertAliveWithoutTriggerFile(clientProcess);
  }

  private void assertAliveWithoutTriggerFile(ChildProcess clientProcess) {
    assertThat(clientProcess.process().isAlive()).isTrue();
    String triggerFile = ".attach_pid" + clientProcess.process().pid();
    assertThat(tempDirectory.resolve(triggerFile)).doesNotExist();
    assertThat(Path.of("/tmp", triggerFile)).doesNotExist();
  }

  @InCi
  @Test
  void detectsDeadlockAfterMainThreadExits() throws Exception {
    ChildProcess clientProcess =
        startPeer("exit_main_thread 127.0.0.1 " + awaitPort(startPeer("echo 127.0.0.1 0")));
    Path statusFile = Path.of("/proc/" + clientProcess.process().pid() + "/status");
    awaitCondition().until(() -> Files.readString(statusFile).contains("(zombie)"));

    assertThat(awaitDeadlock(clientProcess).at("/ends/0/pid").asLong())
        .isEqualTo(clientProcess.process().pid());
  }

  @InCi
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eightSecondPauseIsNotDeadlock(boolean serverPauses) throws Exception {
    ChildProcess serverProcess =
        serverPauses
            ? startProcess(List.of(Prerequisites.requireProgram("node"), PAUSING_SERVER_SCRIPT))
            : startPeer("echo 127.0.0.1 0");
    ChildProcess clientProcess =
        startPeer(
            "upload 127.0.0.1 " + awaitPort(serverProcess) + (serverPauses ? "" : " late_reader"));
    clientProcess.awaitOutput("(connected)");

    Invocation invocation = runInProcess("hang " + clientProcess.process().pid());
    assertThat(invocation.exitCode()).as(invocation.out()).isNotEqualTo(4);
    assertThat(clientProcess.assertExitCode(0).readStdout()).contains("uploaded");
  }

  @InCi
  @Test
  void waitsForAJavaReaderThatSleepsLongerThanATimeout() throws Exception {
    ChildProcess clientProcess =
        startJavaClient(
            "-Dunused", LOOPBACK_ADDRESS, awaitPort(startPeer("echo 127.0.0.1 0")), "late_reader");

    Invocation invocation = runInProcess("hang " + clientProcess.process().pid());
    assertThat(invocation.exitCode()).as(invocation.out()).isNotEqualTo(4);
  }

  private ChildProcess startJavaClient(
      String jvmOption, String host, String port, String clientMode) throws Exception {
    Path classesDirectory =
        Path.of(FloodingClient.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    environment.remove("JAVA_TOOL_OPTIONS");
    ChildProcess clientProcess =
        startProcess(
            List.of(
                JAVA_EXECUTABLE,
                jvmOption,
                "-cp",
                classesDirectory.toString(),
                FloodingClient.class.getName(),
                host,
                port,
                clientMode));
    clientProcess.awaitOutput("(writing)");
    return clientProcess;
  }

  @InCi
  @Test
  void serveReportsNonReadingClientOnce() throws Exception {
    ChildProcess serverProcess = startJar("serve --model nio --port 0 --socket-buffer 64k");
    startPeer("ask 127.0.0.1 " + awaitPort(serverProcess));
    ChildProcess clientProcess = startPeer("flood 127.0.0.1 " + awaitPort(serverProcess));

    awaitCondition().until(() -> serverProcess.readStderr().contains("\n"));
    JsonNode endpoints = awaitDeadlock(clientProcess).get("ends");
    assertThat(endpoints.at("/1/state").asString()).isEqualTo("waiting to write, not reading");
    assertThat(serverProcess.readStderr())
        .hasLineCount(1)
        .contains(
            endpoints.at("/0/address").asString(),
            "has stopped reading",
            "hang --port " + awaitPort(serverProcess));
  }

  @InCi
  @Test
  void deadlockIsProvenAcrossNamespacesAndSuspectedFromOneEndpoint() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 2);
    String port =
        awaitPort(
            startPeer(network.getHostPrefix(0), "echo " + VirtualNetwork.getHostAddress(0) + " 0"));
    String floodArguments = "flood " + VirtualNetwork.getHostAddress(0) + " " + port;
    assertThat(
            awaitDeadlock(startPeer(network.getHostPrefix(1), floodArguments))
                .at("/ends/0/address")
                .asString())
        .startsWith(VirtualNetwork.getHostAddress(1));

    // In a PID namespace of its own, hang sees only the client's host.
    List<String> isolatedCommand = new ArrayList<>(network.getHostPrefix(1));
    isolatedCommand.addAll(
        List.of(
            "unshare",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            JAVA_EXECUTABLE,
            "-jar",
            JAR_PATH.toString(),
            "hang",
            "--stall-timeout",
            "100ms"));
    assertThat(startProcess(isolatedCommand).assertExitCode(3).readStdout())
        .contains("Suspected deadlock", "socketbench hang --port " + port);
  }

  @InCi
  @Test
  void reportsUnreachablePeer() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 2);
    ChildProcess serverProcess =
        startPeer(network.getHostPrefix(0), "echo " + VirtualNetwork.getHostAddress(0) + " 0");
    ChildProcess clientProcess =
        startPeer(
            network.getHostPrefix(1),
            "trickle " + VirtualNetwork.getHostAddress(0) + " " + awaitPort(serverProcess));
    clientProcess.awaitOutput("(connected)");
    network.runScript(
        network.getRouterPrefix(), "ip route add blackhole " + VirtualNetwork.getHostAddress(0));

    awaitDiagnosis(clientProcess, "Peer not answering", 0);
  }

  @InCi
  @ParameterizedTest
  @CsvSource({
    "echo, slow, Slow reader, 0",
    "write_only, nap, may only be slow to read, 3",
    "deaf, flood, Peer not reading, 0",
    "deaf, ask, Waiting for a reply, 0"
  })
  void reportsCauseOfNonDeadlockStall(
      String serverArguments, String clientArguments, String expectedCause, int expectedExitCode)
      throws Exception {
    awaitDiagnosis(
        startPeer(
            clientArguments
                + " 127.0.0.1 "
                + awaitPort(startPeer(serverArguments + " 127.0.0.1 0"))),
        expectedCause,
        expectedExitCode);
  }

  @InCi
  @Test
  void proxyCycleIsDeadlockUntilServerIsStopped() throws Exception {
    ChildProcess serverProcess = startPeer("echo 127.0.0.1 0");
    ChildProcess proxyProcess = startPeer("proxy 127.0.0.1 " + awaitPort(serverProcess));
    ChildProcess clientProcess = startPeer("flood 127.0.0.1 " + awaitPort(proxyProcess));
    awaitDeadlock(clientProcess);
    awaitDeadlock(serverProcess);

    startShell("kill -s STOP $1", String.valueOf(serverProcess.process().pid())).assertExitCode(0);
    awaitCondition()
        .until(() ->
            Files.readString(Path.of("/proc/" + serverProcess.process().pid() + "/status"))
                .contains("(stopped)"));
    awaitDiagnosis(serverProcess, "Stopped process", 0);
    awaitDiagnosis(clientProcess, "Held up by a third party", 0);
  }

  @InCi
  @Test
  void reportsReplyBufferingInRedis() throws Exception {
    List<String> host = new VirtualNetwork(this, 0).getRouterPrefix();
    List<String> redisCommand = new ArrayList<>(host);
    redisCommand.addAll(
        List.of(
            Prerequisites.requireProgram("redis-server"),
            "--bind",
            LOOPBACK_ADDRESS,
            "--save",
            ""));
    startProcess(redisCommand).awaitOutput("(Ready to accept)");

    awaitDiagnosis(startPeer(host, "pipeline 127.0.0.1 6379 0"), "Replies piling up", 0);
  }
}
