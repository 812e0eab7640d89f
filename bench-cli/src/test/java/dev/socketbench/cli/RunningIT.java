package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.SERVER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Tests sweeps on one machine, including their failure modes. */
@Order(0) // The longest class would leave a CPU idle at the end if it started late.
class RunningIT extends JarTest {
  private static final String SINGLE_CELL_COMMAND =
      "run --out ./r --server nio --connections 1 --buffer 1k";

  @InCi
  @Test
  void jarRunsPlanFromPathWithSpaceInPortableMode() throws Exception {
    Path jarCopy =
        Files.copy(
            JAR_PATH, Files.createDirectory(tempDirectory.resolve("a b")).resolve("the jar.jar"));
    Files.writeString(
        tempDirectory.resolve("plan.yaml"),
        "\ufeff"
            + String.join(
                "\r\n",
                "server: [blocking, netty]",
                "connections: 3",
                "buffer: [1k, 16m]",
                "socket-buffer: 8k",
                "bytes: 10k"));
    environment.put("SOCKETBENCH_PORTABLE", "1");
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS_WITHOUT_ARCHIVE);
    ChildProcess runProcess =
        startProcess(
                List.of(
                    JAVA_EXECUTABLE,
                    "-jar",
                    jarCopy.toString(),
                    "run",
                    "plan.yaml",
                    "--details",
                    "--out",
                    "r",
                    "--rounds",
                    "1",
                    "--warmup",
                    "0"))
            .assertExitCode(0);
    assertThat(runProcess.readStdout())
        .contains("DL", "blocked in write", "waiting to write a reply");
    assertThat(readOutcomes())
        .containsExactlyInAnyOrder(Outcome.OK, Outcome.OK, Outcome.DEADLOCK, Outcome.DEADLOCK);
    assertThat(readTrials())
        .filteredOn(trial -> trial.result().isOk())
        .allMatch(trial ->
            trial.result().getBytes() == 30_720
                && trial.result().connections().completionMicros().length == 3);
    environment.put("JAVA_TOOL_OPTIONS", FastStart.OPTIONS);
    assertThat(startJar("doctor").assertExitCode(0).readStdout())
        .contains("pinning needs Linux", "needs Linux network");
    assertThat(startJar("study paper --dry-run").assertExitCode(0).readStdout())
        .contains("delay or loss were skipped", "cores shared", "estimated time");
    assertThat(
            startJar("run --out l --link 1gbit" + SHORT_RUN_OPTIONS).assertExitCode(1).readStderr())
        .contains("needs Linux network namespaces", "nothing could run");
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "kernel queues and these sizes are Linux's")
  void deadlockRecordsEvidenceAndLeaksNoThreads() throws Exception {
    runInProcess(
            "run --out ./r --server blocking --connections 2 --buffer 1k,2k,8m,16m --server-buffer"
                + " 57344 --socket-buffer 8k --seed 3"
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);

    assertThat(readTrials()).hasSize(4);
    for (Trial trial : readTrials()) {
      Measurement measurement = trial.result();
      assertThat(measurement.getOutcome())
          .isEqualTo(trial.cell().exceedsSocketBuffer(1) ? Outcome.DEADLOCK : Outcome.OK);
      assertThat(measurement.server().memory().residentBytes()).isPositive();
      if (!measurement.isOk()) {
        Deadlock deadlock = measurement.getDeadlock();
        assertThat(deadlock.connections()).isEqualTo(2);
        assertThat(deadlock.inFlightBytes()).isEqualTo(trial.cell().getBufferBytes());
        assertThat(List.of(deadlock.client(), deadlock.server()))
            .allMatch(endpoint ->
                endpoint.sendQueueBytes() > 0
                    && endpoint.receiveQueueBytes() > 0
                    && endpoint.pendingBytes() > 0);
      }
    }
    assertThat(
            readTrials().stream()
                .map(trial ->
                    List.of(trial.result().server().threads(), trial.result().client().threads()))
                .distinct())
        .as("threads are not carried over")
        .hasSize(1);
  }

  @Test
  void quickStudyUsesSlicesAndComparesCpu() throws Exception {
    Invocation invocation =
        runInProcess(
                "study quick --details --out ./r --server nio,blocking --client nio --connections 2"
                    + " --buffer 1k --socket-buffer auto --duration 40ms --slice 10ms --warmup 0"
                    + " --rounds 1")
            .assertExitCode(0);

    assertThat(invocation.out().replace('\n', ' '))
        .contains("Server CPU per request")
        .containsOnlyOnce("One round is too few");
    assertThat(readTrials())
        .filteredOn(trial -> trial.sweep().equals("servers"))
        .hasSize(2)
        .allMatch(trial ->
            trial.result().sessions().slices().exchanges().length == 4
                && trial.result().server().getCpuNanos() > 0);
  }

  @Test
  @EnabledOnOs(
      value = OS.LINUX,
      disabledReason = "elsewhere these buffers may not hold the message")
  void slowServerIsNotDeadlock() throws Exception {
    try (MockServer server =
        new MockServer((connectionIndex, offset, bytes, byteCount) -> Thread.sleep(200))) {
      runInProcess(
              "run --out ./r --connections 1 --buffer 57344 --socket-buffer 8k"
                  + " --connect "
                  + server.getHostPort()
                  + SHORT_RUN_OPTIONS)
          .assertExitCode(0);
    }
    assertThat(readSingleResult().isOk()).isTrue();
  }

  @Test
  void replySlowerThanTheDeadlockTimeoutIsOkByDefault() throws Exception {
    try (MockServer server =
        new MockServer((connectionIndex, offset, bytes, byteCount) -> Thread.sleep(3000))) {
      runInProcess(
              "run --out ./r --connections 2 --buffer 1 --bytes 1 --rounds 1 --warmup 0 --connect "
                  + server.getHostPort())
          .assertExitCode(0);
    }

    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.OK);
    assertThat(readSingleResult().warnings())
        .extracting(Warning::code)
        .doesNotContain("crawl", "starved");
  }

  @InCi
  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it sends signals")
  void sessionWithAStoppedServerWorkerIsMeasuredAgain() throws Exception {
    // The server stops itself during its first request, for longer than --stall-timeout.
    Path sourceFile =
        Files.writeString(
            tempDirectory.resolve("StopOnce.java"),
            """
            public class StopOnce implements java.util.concurrent.Callable<Integer> {
              private boolean stopped;
              public Integer call() throws Exception {
                if (stopped) return 0;
                stopped = true;
                String script = "kill -STOP $PPID; sleep 3.5; kill -CONT $PPID";
                return new ProcessBuilder("sh", "-c", script).start().waitFor();
              }
            }
            """);
    Javac.compileSource(sourceFile, tempDirectory, tempDirectory.resolve("classes"));

    runInProcess(
            SINGLE_CELL_COMMAND
                + " --class-path ./classes --work StopOnce --stall-timeout 3s"
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);

    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.OK);
    assertThat(readSingleResult().hasWarning(WarningType.SUSPENDED)).isTrue();
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the size that deadlocks is Linux's")
  void detectsOneDeadlockedConnectionAmongActiveOnes() throws Exception {
    try (MockServer server = new MockServer((connectionIndex, offset, bytes, byteCount) -> {})) {
      Invocation invocation =
          runInProcess(
                  "run --details --out ./r --connections 3 --buffer 128k --socket-buffer 8k"
                      + " --rounds 1 --warmup 0 --duration 60s --connect "
                      + server.getHostPort())
              .assertExitCode(0);
      assertThat(invocation.out().replace('\n', ' ')).contains("only the client's side is known");
    }
    assertThat(readSingleResult().getDeadlock().connections()).isEqualTo(1);
    assertThat(readSingleResult().getExchangeCount()).isPositive();
  }

  @Test
  void flippedBitGivesCorruptOutcome() throws Exception {
    try (MockServer server = MockServer.withCorruptByte(5000)) {
      runInProcess(
              "run --out ./r --connections 1 --buffer 1k --bytes 10k --rounds 1 --warmup 0"
                  + " --connect "
                  + server.getHostPort())
          .assertExitCode(1);
    }
    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.CORRUPT);
    assertThat(readSingleResult().getMessage()).contains("offset 5000");
  }

  @Test
  void unresponsiveServerStallsAndSlowServerTimesOut() throws Exception {
    try (MockServer server =
        new MockServer((connectionIndex, offset, bytes, byteCount) ->
            Thread.sleep(byteCount == 1 ? 20 : 60_000))) {
      runInProcess(
              "run --out ./r --connections 1 --buffer 1,2 --bytes 1m --trial-timeout 3s"
                  + " --stall-timeout 3s --rounds 1 --warmup 0 --connect "
                  + server.getHostPort())
          .assertExitCode(1);
    }
    assertThat(readOutcomes()).containsExactlyInAnyOrder(Outcome.STALLED, Outcome.TIMEOUT);
  }

  @Test
  void openLoopLatencyIncludesServerPause() throws Exception {
    try (MockServer server =
        new MockServer((connectionIndex, offset, bytes, byteCount) ->
            Thread.sleep(offset == 1000 ? 500 : 0))) {
      runInProcess(
              "run --out ./r --connections 1 --buffer 1 --rate 1000 --duration 3s --rounds 1"
                  + " --warmup 0 --connect "
                  + server.getHostPort())
          .assertExitCode(0);
    }
    JsonNode cellJson =
        JSON.readTree(runInProcess("report ./r --format json").assertExitCode(0).out())
            .at("/cells/0");
    assertThat(cellJson.at("/latencyMicros/p99").asDouble()).isGreaterThan(400_000);
    assertThat(cellJson.path("loop").asString()).isEqualTo("open");
    assertThat(readSingleResult().hasWarning(WarningType.RATE_MISSED)).isTrue();
  }

  @InCi
  @ParameterizedTest
  @ValueSource(strings = {"KILL", "STOP"})
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it sends signals")
  void failedWorkerIsReplaced(String signal) throws Exception {
    ChildProcess runProcess =
        startJar(
            "run --out r --server nio --connections 1 --buffer 1,2,3,4 --duration 1s"
                + " --stall-timeout 3s --rounds 1 --warmup 0"
                + LOW_CPU_OPTIONS);
    awaitTrials(1);
    Thread.sleep(300);
    List<ProcessHandle> workers = runProcess.process().children().toList();
    startShell("kill -" + signal + " " + workers.get(0).pid()).assertExitCode(0);
    runProcess.assertExitCode(1);
    assertThat(readOutcomes())
        .hasSize(4)
        .endsWith(Outcome.OK)
        .containsOnlyOnce(signal.equals("KILL") ? Outcome.ERROR : Outcome.STALLED);
    awaitTermination(workers);
  }

  @InCi
  @ParameterizedTest
  @CsvSource({"TERM, 143", "KILL, 137"})
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it sends signals")
  void interruptedRunTerminatesWorkersAndResumes(String signal, int expectedExitCode)
      throws Exception {
    ChildProcess runProcess =
        startJar(
            "run --out r --server nio --connections 1 --buffer 1,2,3 --duration 400ms --rounds 2"
                + " --warmup 0"
                + LOW_CPU_OPTIONS);
    awaitTrials(1);
    List<ProcessHandle> workers = runProcess.process().children().toList();
    startShell("kill -" + signal + " " + runProcess.process().pid()).assertExitCode(0);
    runProcess.assertExitCode(expectedExitCode);
    awaitTermination(workers);
    startJar("run --resume r").assertExitCode(0);
    assertThat(readOutcomes()).containsOnly(Outcome.OK);
    assertThat(readTrials().stream().collect(groupingBy(Trial::round, counting())).values())
        .filteredOn(trialCount -> trialCount == 3)
        .hasSize(2);
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "other kernels refuse the size")
  void cappedSocketBufferRecordsEffectiveSize() throws Exception {
    runInProcess(SINGLE_CELL_COMMAND + " --socket-buffer 1g" + SHORT_RUN_OPTIONS).assertExitCode(0);
    assertThat(readSingleResult().warnings())
        .filteredOn(warning -> warning.code().equals("buffer-capped"))
        .singleElement()
        .satisfies(warning -> {
          assertThat(warning.getMetric("askedBytes")).isEqualTo(1 << 30);
          assertThat(warning.message()).contains("1 GiB were asked for", "net.core.wmem_max");
        });
    Path wmemMaxFile = Path.of("/proc/sys/net/core/wmem_max");
    assumeTrue(Files.exists(wmemMaxFile), "the cap is Linux's");
    assertThat(
            Stream.of(readSingleResult().server(), readSingleResult().client())
                .map(side -> side.socket().sendBufferBytes()))
        .containsOnly(Integer.valueOf(Files.readAllLines(wmemMaxFile).get(0)));
  }

  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs ulimit")
  void fileDescriptorExhaustionReportsLimitAndFix() throws Exception {
    commandPrefix = List.of("sh", "-c", "ulimit -n 256 && exec \"$@\"", "sh");
    startJar("run --out r --server nio --connections 1000 --buffer 1k" + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.EXHAUSTED);
    assertThat(readSingleResult().getMessage()).contains("limit of 256", "ulimit -n");
  }

  @Test
  void outOfMemoryGivesExhaustedOutcomeAndSweepContinues() throws Exception {
    runInProcess(
            "run --out ./r --server blocking,nio --client nio --connections 100 --buffer 64"
                + " --server-buffer 1m --jvm-option=-Xmx48m"
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    assertThat(readTrials())
        .extracting(trial -> trial.cell().get(SERVER) + " " + trial.result().getOutcome())
        .containsExactlyInAnyOrder("blocking exhausted", "nio ok");
    assertThat(readTrials())
        .extracting(trial -> trial.result().getMessage())
        .anySatisfy(message -> assertThat(message).contains("Java heap space", "-Xmx"));
  }

  @Test
  void fiveHundredConnectionsCompleteAllExchanges() throws Exception {
    runInProcess(
            "run --out ./r --server blocking --connections 500 --idle 100 --buffer 64 --bytes 640"
                + " --rounds 1 --warmup 0")
        .assertExitCode(0);
    assertThat(readSingleResult().getExchangeCount()).isEqualTo(5000);
    assertThat(readSingleResult().server().threads()).isGreaterThan(600);
  }

  @InCi
  @Test
  void shortTrialsLeakNoThreadsOrSocketFiles() throws Exception {
    Path socketDirectory = Files.createDirectory(tempDirectory.resolve("t"));
    String bufferSizes =
        IntStream.rangeClosed(1, 25).mapToObj(String::valueOf).collect(joining(","));
    runInProcess(
            "run --out ./r --server nio --client nio --connections 4 --transport tcp,unix"
                + " --workload echo,connect --bytes 50 --rounds 1 --warmup 0 --buffer "
                + bufferSizes,
            "--jvm-option=-Djava.io.tmpdir=" + socketDirectory)
        .assertExitCode(0);
    assertThat(readOutcomes()).hasSize(100).containsOnly(Outcome.OK);
    assertThat(readTrials().stream().map(trial -> trial.result().server().threads()).distinct())
        .hasSize(1);
    assertThat(socketDirectory).isEmptyDirectory();
  }

  @InCi
  @Test
  void unavailableModelIsSkippedWithReason() throws Exception {
    runInProcess(
            "run --out ./r --server nio,netty-epoll,netty-uring --connections 1 --buffer 1k"
                + " --jvm-option=-Dio.netty.transport.noNative=true"
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    assertThat(readTrials())
        .filteredOn(trial -> trial.result().getOutcome() == Outcome.SKIPPED)
        .hasSize(2)
        .allMatch(trial -> trial.result().getMessage().contains("noNative"));
  }

  @Test
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the 40 ms timer is Linux's")
  void nodelayOffAppliesToClientSockets() throws Exception {
    runInProcess(
            "run --out ./r --server nio --workload write-write-read --nodelay off"
                + " --connections 1 --buffer 128 --bytes 1k --rounds 1 --warmup 0")
        .assertExitCode(0);
    assertThat(
            HistogramCodec.decodeHistogram(readSingleResult().getEncodedLatency())
                .getValueAtPercentile(50))
        .isGreaterThan(MILLISECONDS.toNanos(30));
  }

  @InCi
  @Test
  void documentedModelCompiledFromSourceRuns() throws Exception {
    Path classesDirectory = tempDirectory.resolve("classes");
    Javac.compileDocumentedModel(JAR_PATH, classesDirectory);
    String jarPath = tempDirectory.resolve("plain.jar").toString();
    assertThat(
            ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "cf", jarPath, "-C", classesDirectory.toString(), "."))
        .isZero();
    startProcess(
            Stream.concat(
                    Stream.of(
                        JAVA_EXECUTABLE,
                        "-cp",
                        JAR_PATH + File.pathSeparator + "plain.jar",
                        Main.class.getName()),
                    Stream.of(
                        ("run --out r --server plain,nio --client plain --connections 2 --buffer 1k"
                                + " --workload echo,rpc,connect --reply 10:3+20k:1 --tls off,jdk"
                                + " --slice 10ms"
                                + SHORT_RUN_OPTIONS)
                            .split(" ", -1)))
                .toList())
        .assertExitCode(0);
    String repeatCommand = Results.read(tempDirectory.resolve("r")).run().command();
    assertThat(repeatCommand).contains(File.pathSeparator + "plain.jar");
    if (!OS.WINDOWS.isCurrentOs()) {
      assertThat(startShell(repeatCommand + " --dry-run").assertExitCode(0).readStdout())
          .contains("plain");
    }
    assertThat(readTrials())
        .hasSize(12)
        .allMatch(trial ->
            trial.result().getOutcome() == (trial.cell().usesTls() ? Outcome.SKIPPED : Outcome.OK)
                && trial.result().connections().tls() == null);
    assertThat(readTrials())
        .filteredOn(trial -> trial.result().isOk())
        .allMatch(trial ->
            (trial.result().sessions().slices() == null)
                == trial.cell().getWorkload().reconnects());
  }
}
