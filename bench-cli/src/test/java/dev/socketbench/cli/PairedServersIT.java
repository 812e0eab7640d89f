package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

// The longest test is here, and should not be the last to start.
@Order(1)
class PairedServersIT extends JarTest {
  private static final String DEADLOCKING_COMMAND =
      "run --out r --server nio --buffer 1000,256k --socket-buffer 8k --bytes 100000 --rounds 1"
          + " --warmup 0";

  private void assertOneOkAndOneDeadlock(int connectionCount) {
    assertThat(readOutcomes()).containsExactlyInAnyOrder(Outcome.OK, Outcome.DEADLOCK);
    for (Trial trial : readTrials()) {
      Measurement measurement = trial.result();
      if (measurement.isOk()) {
        assertThat(measurement.getBytes()).isEqualTo(100_000L * connectionCount);
        assertThat(HistogramCodec.decodeHistogram(measurement.getEncodedLatency()).getTotalCount())
            .isEqualTo(100L * connectionCount);
      } else {
        assertThat(measurement.getDeadlock().connections()).isEqualTo(connectionCount);
        assertThat(measurement.getDeadlock().server().sendQueueBytes()).isPositive();
      }
    }
  }

  @InCi
  @Test
  void sweepRunsOnThreeClientHostsOverSsh() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 4);
    network.startSsh();
    commandPrefix = network.getRouterPrefix();
    startJar(
            DEADLOCKING_COMMAND
                + " --connections 7 --server-host ssh://lab0 --client-hosts"
                + " ssh://lab1,ssh://lab2,ssh://lab3",
            "--jvm-option=-Dtext=a 'b' \"c\" $(touch " + tempDirectory + "/run)")
        .assertExitCode(0);
    assertOneOkAndOneDeadlock(7);
    assertThat(tempDirectory.resolve("run")).doesNotExist();
    assertThat(tempDirectory.resolve("a cache/socketbench").toFile().list()).hasSize(1);
    assertThat(Results.read(tempDirectory.resolve("r")).run().environments())
        .hasSize(4)
        .filteredOn(host -> host.side().equals("client"))
        .allMatch(host ->
            host.facts().get("mtu").equals("1500") && host.facts().containsKey("idleRoundTrip"));
  }

  @InCi
  @Test
  void unusableHostIsReportedBeforeFirstTrial() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 1);
    network.startSsh();
    commandPrefix = network.getRouterPrefix();
    startShell(
            "mkdir -p old/bin && printf '#!/bin/sh\\n"
                + "echo java version \\\\\"1.8.0_402\\\\\" >&2' > old/bin/java && chmod +x"
                + " old/bin/java")
        .assertExitCode(0);
    String commandLine = "run --out r --server-host ssh://lab0 --client-hosts ssh://lab0 --java ";
    assertThat(startJar(commandLine + tempDirectory + "/old").assertExitCode(1).readStderr())
        .contains("ssh://lab0 has Java 8", "--java");
    assertThat(startJar(commandLine + tempDirectory + "/none").assertExitCode(1).readStderr())
        .contains("ssh://lab0 has no Java");
    assertThat(startJar("doctor --server-host ssh://lab0:1").assertExitCode(1).readStderr())
        .contains("ssh://lab0:1 is unreachable");
    assertThat(tempDirectory.resolve("r")).doesNotExist();
  }

  @InCi
  @Test
  void unreachableHostFailsTrialAndTerminatesWorkers() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 1);
    ChildProcess sshdProcess = network.startSsh().get(0);
    commandPrefix = network.getRouterPrefix();
    ChildProcess runProcess =
        startJar(
            "run --out r --server nio --connections 1 --buffer 1,2,3,4,5,6,7,8,9 --duration 2s"
                + " --stall-timeout 2s --rounds 1 --warmup 0 --client-hosts ssh://lab0");
    awaitTrials(1);
    // On a busy machine a trial may stall, and its worker is then replaced.
    awaitCondition()
        .until(this::readOutcomes, outcomes -> outcomes.get(outcomes.size() - 1) == Outcome.OK);
    List<ProcessHandle> workers =
        awaitCondition()
            .until(
                () ->
                    sshdProcess
                        .process()
                        .descendants()
                        .filter(process -> process.info().command().orElse("").endsWith("java"))
                        .toList(),
                processes -> !processes.isEmpty());

    network.runScript(
        network.getRouterPrefix(), "ip route add unreachable " + VirtualNetwork.getHostAddress(0));

    assertThat(runProcess.assertExitCode(1).readStderr()).contains("ssh://lab0");
    assertThat(readTrials())
        .filteredOn(trial -> trial.result().getOutcome() == Outcome.ERROR)
        .anyMatch(trial -> trial.result().getMessage().contains("ssh://lab0"));
    awaitTermination(workers);
  }

  @InCi
  @Test
  void execPrefixStartsWorker() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 1);
    commandPrefix = network.getRouterPrefix();
    environment.put("XDG_CACHE_HOME", tempDirectory.toString());
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS_WITHOUT_ARCHIVE);
    startJar(
            "run --out r --server nio,blocking --client nio --connections 1 --buffer 1k --slice"
                + " 10ms --transport tcp,unix --server-address "
                + VirtualNetwork.getHostAddress(0)
                + SHORT_RUN_OPTIONS,
            "--java",
            System.getProperty("java.home"),
            "--server-host",
            "exec:" + String.join(" ", network.getHostPrefix(0).subList(0, 4)))
        .assertExitCode(0);
    assertThat(readOutcomes())
        .containsExactlyInAnyOrder(Outcome.OK, Outcome.OK, Outcome.SKIPPED, Outcome.SKIPPED);
    assertThat(readTrials())
        .filteredOn(trial -> trial.result().isOk())
        .allMatch(trial -> trial.result().sessions().slices().exchanges().length == 5);
  }

  @InCi
  @Test
  void agentWorksBehindFirewallAndSurvivesKilledRun() throws Exception {
    VirtualNetwork network = new VirtualNetwork(this, 1);
    network.runScript(
        network.getHostPrefix(0),
        Prerequisites.requireProgram("nft")
            + " 'add table ip wall; add chain ip wall in { type filter hook input priority 0;"
            + " policy drop; }; add rule ip wall in tcp dport { 7099, 7100-7103 } accept'");
    commandPrefix = network.getHostPrefix(0);
    ChildProcess agentProcess = startJar("agent --bind 0.0.0.0");
    String host = agentProcess.awaitOutput("--server-host (\\S+)\n");
    String token = agentProcess.awaitOutput("SOCKETBENCH_TOKEN=(\\w+)");
    String remoteOptions = " --data-ports 7100-7103 --server-host " + host;
    commandPrefix = network.getRouterPrefix();

    environment.put("SOCKETBENCH_TOKEN", "wrong");
    assertThat(startJar("run --out r" + remoteOptions).assertExitCode(1).readStderr())
        .contains("wrong token");
    environment.put("SOCKETBENCH_TOKEN", token);
    ChildProcess killedRunProcess =
        startJar("run --out killed --server nio --duration 1m" + LOW_CPU_OPTIONS + remoteOptions);
    awaitCondition()
        .failFast(() ->
            assertThat(killedRunProcess.process().isAlive())
                .as(killedRunProcess.readStderr())
                .isTrue())
        .until(() ->
            Files.exists(tempDirectory.resolve("killed/run.json"))
                && agentProcess.process().children().count() == 1);
    assertThat(startJar("doctor" + remoteOptions).assertExitCode(1).readStderr()).contains("busy");
    List<ProcessHandle> workers = agentProcess.process().children().toList();
    killedRunProcess.process().destroyForcibly();
    awaitTermination(workers);

    startJar(DEADLOCKING_COMMAND + " --connections 2" + remoteOptions).assertExitCode(0);
    assertOneOkAndOneDeadlock(2);
    startShell("! grep -r \"$1\" r", token).assertExitCode(0);
  }
}
