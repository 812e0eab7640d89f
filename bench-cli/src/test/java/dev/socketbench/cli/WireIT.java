package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.WireUsage;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Tests the network emulator with real workers. Machine load can only add delay, so timing
 * assertions are lower bounds.
 */
class WireIT extends JarTest {
  private static final String SINGLE_CONNECTION_COMMAND =
      "run --out r --server nio --connections 1 --rounds 1 --warmup 0";

  private static List<ProcessHandle> listEmulatorProcesses(ChildProcess runProcess) {
    return runProcess
        .process()
        .descendants()
        .filter(process -> process.info().commandLine().orElse("").contains("WireMain"))
        .toList();
  }

  @InCi
  @Test
  void emulatesDelayRateAndLossWithoutPrivileges() throws Exception {
    Prerequisites.requireWireEmulation();
    // Without its capabilities, root too must go through a user namespace.
    commandPrefix =
        System.getProperty("user.name").equals("root")
            ? List.of(
                Prerequisites.requireProgram("setpriv"), "--bounding-set=-sys_admin,-net_admin")
            : List.of();

    startJar(
            SINGLE_CONNECTION_COMMAND
                + " --workload ack --buffer 100000 --bytes 1000000 --link 100mbit --rtt 4ms --loss"
                + " 5% --stall-timeout 30s")
        .assertExitCode(0);

    assertThat(HistogramCodec.decodeHistogram(readSingleResult().getEncodedLatency()).getMinValue())
        .isGreaterThan(12_000_000);
    WireUsage wireStats = readSingleResult().sessions().wire();
    assertThat(wireStats.frames()).isGreaterThan(690);
    assertThat(wireStats.lostFrames()).isBetween(wireStats.frames() / 100, wireStats.frames() / 8);
    assertThat(wireStats.bitsPerSecond()).isBetween(1L, 100_000_000L);
    assertThat(wireStats.roundTripNanos()).isGreaterThan(4_000_000);
    assertThat(wireStats.cpuNanos()).isPositive();
    assertThat(Results.read(tempDirectory.resolve("r")).run().environments())
        .filteredOn(hostEnvironment -> hostEnvironment.side().equals("wire"))
        .singleElement()
        .matches(hostEnvironment -> hostEnvironment.facts().get("idleRoundTrip").endsWith(" ms"));
  }

  @InCi
  @Test
  void delayIsRestoredAfterWarmup() throws Exception {
    Prerequisites.requireWireEmulation();

    // With this traffic, every session of the warm-up bypasses the delay.
    startJar(
            "run --out r --server nio --connections 8 --buffer 64 --rounds 1 --warmup 8ms"
                + " --duration 50ms --rtt 5ms")
        .assertExitCode(0);

    assertThat(HistogramCodec.decodeHistogram(readSingleResult().getEncodedLatency()).getMinValue())
        .isGreaterThan(4_900_000);
  }

  @InCi
  @Test
  void killedEmulatorIsReportedReplacedAndTerminatedWithRun() throws Exception {
    Prerequisites.requireWireEmulation();
    ChildProcess runProcess =
        startJar(
            SINGLE_CONNECTION_COMMAND
                + " --buffer 1,2,3,4,5,6,7,8,9 --rtt 1ms --duration 700ms --stall-timeout 3s");
    awaitTrials(1);

    assertThat(listEmulatorProcesses(runProcess))
        .singleElement()
        .matches(ProcessHandle::destroyForcibly);
    awaitCondition()
        .until(
            this::readOutcomes,
            outcomes ->
                outcomes.contains(Outcome.ERROR)
                    && outcomes.get(outcomes.size() - 1) == Outcome.OK);
    List<ProcessHandle> descendants = runProcess.process().descendants().toList();
    assertThat(listEmulatorProcesses(runProcess)).hasSize(1);
    runProcess.process().destroyForcibly();

    awaitTermination(descendants);
    assertThat(readTrials())
        .filteredOn(trial -> !trial.result().isOk())
        .singleElement()
        .matches(trial -> trial.result().getMessage().contains("emulator's process has ended"));
  }

  @InCi
  @Test
  void missingTunDeviceSkipsCellsWithInstructions() throws Exception {
    Prerequisites.requireWireEmulation();
    commandPrefix =
        List.of(
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            "mount -t tmpfs none /dev/net && exec \"$@\"",
            "sh");

    startJar(SINGLE_CONNECTION_COMMAND + " --buffer 1 --rtt 1ms").assertExitCode(1);

    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.SKIPPED);
    assertThat(readSingleResult().getMessage()).contains("/dev/net/tun", "modprobe tun");
  }

  @InCi
  @Test
  void emulatorStartsWithCollectorAndHeapSizeInEnvironment() throws Exception {
    Prerequisites.requireWireEmulation();
    environment.put(
        "JAVA_TOOL_OPTIONS", FastStart.OPTIONS_WITHOUT_ARCHIVE + " -XX:+UseZGC -Xms64m");

    startJar("run --out r --server nio --connections 1 --buffer 64 --rtt 1ms" + SHORT_RUN_OPTIONS)
        .assertExitCode(0);

    assertThat(readSingleResult().sessions().wire().frames()).isPositive();
  }
}
