package dev.socketbench.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.linux.CpuTopology;
import dev.socketbench.linux.ProcFs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests each diagnosis with a true positive, and with a similar scenario that must not trigger it.
 */
@InCi
@EnabledOnOs(value = OS.LINUX, disabledReason = "the evidence is Linux's")
class DiagnosesIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --details --out ./r --rounds 1 --warmup 0 --duration 400ms ";

  @TempDir static Path localeDirectory;

  private String getWarningMessage(String warningCode) {
    return readSingleResult().warnings().stream()
        .filter(warning -> warning.code().equals(warningCode))
        .map(Warning::message)
        .collect(joining());
  }

  /**
   * Concurrent tests may saturate the CPUs. The busy-machine warning must then replace the crawl
   * warning.
   */
  private void assertTcpDelayOrBusyMachineWarning(String... expectedSubstrings) {
    if (readSingleResult().hasWarning(WarningType.BUSY_MACHINE)) {
      assertThat(readSingleResult().hasWarning(WarningType.CRAWL)).isFalse();
    } else {
      assertThat(getWarningMessage("crawl")).contains(expectedSubstrings);
    }
  }

  /** TCP counters are per network namespace, so a new namespace isolates them from other tests. */
  private void useNetworkNamespace(String script) {
    Prerequisites.requireLinkEmulation();
    commandPrefix =
        List.of(
            "unshare",
            "--user",
            "--map-root-user",
            "--net",
            "sh",
            "-ec",
            "PATH=$PATH:/usr/sbin; ip link set lo up; " + script + " exec \"$@\"",
            "sh");
  }

  private void useSocatServer(String options, String peerAddress) {
    useNetworkNamespace(
        "%s --pdeathsig KILL %s TCP4-LISTEN:7007,bind=127.0.0.1,fork%s %s >/dev/null 2>&1 & until ss -ltn | grep -q 7007; do sleep 0.1; done;"
            .formatted(
                Prerequisites.requireProgram("setpriv"),
                Prerequisites.requireProgram("socat"),
                options,
                peerAddress));
  }

  @Test
  void externalProcessTriggersBusyMachineWarning() throws Exception {
    String cpu =
        new CpuTopology(ProcFs.forCurrentSystem())
            .describeCpuClasses()
            .orElseThrow()
            .split("\\D", -1)[0];
    commandPrefix = List.of(Prerequisites.requireProgram("taskset"), "-c", cpu);
    Process busyProcess =
        new ProcessBuilder("taskset", "-c", cpu, "sh", "-c", "ulimit -t 60; while :; do :; done")
            .start();
    try {
      String report =
          startJar(
                  RUN_COMMAND
                      + "--server nio --client nio --connections 1 --buffer 128 --workload"
                      + " write-write-read --nodelay off")
              .assertExitCode(0)
              .readStdout();
      assertThat(report.replaceAll("\\s+", " "))
          .contains("The machine was busy")
          .doesNotContain("TCP timers");
    } finally {
      busyProcess.destroyForcibly();
    }
    assertThat(getWarningMessage("busy-machine")).contains("of the 1 CPU");
    assertThat(getWarningMessage("crawl")).isEmpty();
  }

  @Test
  void exhaustedThreadPoolIsNotReportedAsFrozen() throws Exception {
    try (MockServer server = MockServer.withThreadLimit(4)) {
      runInProcess(
              RUN_COMMAND
                  + "--stall-timeout 3s --connections 8 --buffer 1k --connect "
                  + server.getHostPort())
          .assertExitCode(1);
    }
    assertThat(readSingleResult().getMessage())
        .contains("4 connections were served and 4 never were")
        .doesNotContain("frozen");
  }

  @ParameterizedTest
  @CsvSource({
    "blocking, true, STALLED",
    "blocking, false, DEADLOCK",
    "blocking-channel, true, STALLED",
    "blocking-channel, false, DEADLOCK"
  })
  void serverStalledMidReplyIsNotDeadlock(
      String clientModel, boolean serverStalls, Outcome expectedOutcome) throws Exception {
    try (MockServer server =
        new MockServer((connectionIndex, offset, bytes, byteCount) ->
            Thread.sleep(serverStalls && offset > 100_000 ? 60_000 : 0))) {
      runInProcess(
              RUN_COMMAND
                  + "--connections 1 --buffer 16m --socket-buffer 8k --client "
                  + clientModel
                  + " --connect "
                  + server.getHostPort())
          .assertExitCode(serverStalls ? 1 : 0);
    }
    assertThat(readSingleResult().getOutcome()).isEqualTo(expectedOutcome);
  }

  @Test
  void tcpTimerDelaysSuggestNagleOnPeer() throws Exception {
    useSocatServer("", "PIPE");
    startJar(RUN_COMMAND + "--connections 1 --buffer 64k --connect 127.0.0.1:7007")
        .assertExitCode(0);
    assertTcpDelayOrBusyMachineWarning("TCP's timers fired", "TCP_NODELAY on the server's sockets");
  }

  /** A reply after 40 ms takes as long as a delayed acknowledgement. */
  @ParameterizedTest
  @ValueSource(strings = {"0.1", "0.04"})
  void slowServerHasNoTcpDelayWarning(String delaySeconds) throws Exception {
    Files.writeString(
        tempDirectory.resolve("slow"),
        "while byte=$(dd bs=1 count=1 2>/dev/null | od -An -to1) && [ -n \"$byte\" ]; do sleep "
            + delaySeconds
            + "; printf \"\\\\${byte# }\"; done");
    useSocatServer(",nodelay", "'EXEC:sh slow'");
    String report =
        startJar(RUN_COMMAND + "--connections 1 --buffer 1 --connect 127.0.0.1:7007")
            .assertExitCode(0)
            .readStdout();
    assertThat(readSingleResult().hasWarning(WarningType.CRAWL)).isFalse();
    assertThat(report).doesNotContain("TCP's timers", "TCP timers");
  }

  @ParameterizedTest
  @ValueSource(strings = {"unix", "tcp"})
  void rateAboveCapacityHasNoTcpDelayWarning(String transport) throws Exception {
    runInProcess(
            RUN_COMMAND
                + "--server nio --client nio --rate 100 --service-wait 50ms --connections 1"
                + " --buffer 1k --transport "
                + transport)
        .assertExitCode(0);
    assertThat(getWarningMessage("crawl")).isEmpty();
    assertThat(getWarningMessage("rate-missed")).contains("may be beyond the server");
  }

  @Test
  void allClientsTolerateFullUnixBacklog() throws Exception {
    runInProcess(
            RUN_COMMAND
                + "--server blocking-channel --client all --transport unix --workload connect"
                + " --backlog 1 --connections 64 --buffer 64")
        .assertExitCode(0);
    assertThat(readOutcomes())
        .filteredOn(outcome -> outcome != Outcome.SKIPPED)
        .hasSizeGreaterThan(3)
        .containsOnly(Outcome.OK);
  }

  /** Compiles the locale once for all tests, because localedef uses seconds of CPU time. */
  private void compileGermanLocale() throws Exception {
    Path localePath = localeDirectory.resolve("de_DE.UTF-8");
    String localedefPath = Prerequisites.requireProgram("localedef");
    synchronized (DiagnosesIT.class) {
      if (Files.notExists(localePath)) {
        startProcess(List.of(localedefPath, "-i", "de_DE", "-f", "UTF-8", localePath.toString()))
            .assertExitCode(0);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"blocking", "nio", "netty-epoll"})
  void portExhaustionIsDetectedInAnyLocale(String clientModel) throws Exception {
    compileGermanLocale();
    environment.putAll(
        Map.of("LOCPATH", localeDirectory.toString(), "LC_ALL", "de_DE.UTF-8", "LANGUAGE", "de"));
    assertThat(startShell("cat nothing").assertExitCode(1).readStderr())
        .as("the C library speaks German")
        .contains("Datei");
    useNetworkNamespace(
        "sysctl -qw net.ipv4.ip_local_port_range='40000 40049' net.ipv4.tcp_tw_reuse=0;");
    // The trial ends when the ports run out, however slowly the machine uses them.
    startJar(
            RUN_COMMAND.replaceFirst("--duration \\S+", "--duration 1m")
                + "--server nio --workload connect --connections 4 --buffer 64 --client "
                + clientModel)
        .assertExitCode(0);
    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.EXHAUSTED);
    assertThat(readSingleResult().getMessage()).contains("local ports", "40000 40049");
  }

  @Test
  void unavailableAddressIsNotPortExhaustion() throws Exception {
    useNetworkNamespace("sysctl -qw net.ipv6.conf.lo.disable_ipv6=1;");
    startJar(RUN_COMMAND + "--connections 1 --buffer 64 --connect [::1]:7007").assertExitCode(1);
    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.ERROR);
  }

  @Test
  void linkLocalAddressRequiresZoneId() throws Exception {
    useNetworkNamespace("");
    assertThat(
            startJar(RUN_COMMAND + "--connections 1 --buffer 64 --connect [fe80::1]:7007")
                .assertExitCode(1)
                .readStderr())
        .contains("needs its zone");
  }

  @Test
  void processGroupSignalDuringStartupRecordsNoError() throws Exception {
    commandPrefix = List.of("setsid");
    ChildProcess runProcess = startJar(RUN_COMMAND + "--server nio");
    awaitCondition()
        .until(() ->
            Files.exists(tempDirectory.resolve("r/run.json"))
                && runProcess.process().children().findAny().isPresent());
    startShell("kill -TERM -" + runProcess.process().pid()).assertExitCode(0);
    runProcess.assertExitCode(143);
    assertThat(readOutcomes()).doesNotContain(Outcome.ERROR);
  }

  @Test
  void suspendedTrialIsDiscardedAndRepeated() throws Exception {
    ChildProcess runProcess =
        startJar(
            "run --details --out r --server nio --connections 1 --buffer 1,2 --duration 2s --rounds"
                + " 1 --warmup 0");
    awaitTrials(1);
    Thread.sleep(700);
    String pids =
        Stream.concat(Stream.of(runProcess.process().toHandle()), runProcess.process().children())
            .map(process -> String.valueOf(process.pid()))
            .collect(joining(" "));
    startShell("kill -STOP " + pids + "; sleep 0.6; kill -CONT " + pids).assertExitCode(0);
    assertThat(runProcess.assertExitCode(0).readStdout().replaceAll("\\s+", " "))
        .contains("The run was suspended");
    assertThat(readOutcomes()).containsExactly(Outcome.OK, Outcome.OK);
    assertThat(readTrials())
        .extracting(trial -> trial.result().hasWarning(WarningType.SUSPENDED))
        .containsExactly(false, true);
  }
}
