package dev.socketbench.cli;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Tests external programs and addresses as contenders, JVM options as an axis, and their
 * comparison.
 */
class ProgramsIT extends JarTest {
  private static final String SMALL_RUN_COMMAND =
      "run --out ./r --client nio --connections 2 --buffer 1k";

  /** A server that forks a child process to serve each connection. */
  private static final String FORKING_SERVER_COMMAND =
      "socat TCP4-LISTEN:{port},bind={host},fork,reuseaddr,nodelay PIPE";

  private Measurement readServerResult(String serverName) {
    return readTrials().stream()
        .filter(trial -> trial.cell().get(Axis.SERVER).equals(serverName))
        .findFirst()
        .orElseThrow()
        .result();
  }

  @Test
  void programsAndAddressesAreSlicedAndFailedProgramOutputIsReported() throws Exception {
    Prerequisites.requireProgram("socat");
    try (MockServer externalServer =
        new MockServer((connectionIndex, offset, bytes, byteCount) -> {})) {
      String address = "tcp://" + externalServer.getHostPort();
      runInProcess(
              SMALL_RUN_COMMAND
                  + SHORT_RUN_OPTIONS
                  + " --slice 10ms --server socat,quits,"
                  + address,
              "--program",
              "socat=echo hello; " + FORKING_SERVER_COMMAND,
              "--program",
              "quits=echo cannot bind {port} >&2; exit 7")
          .assertExitCode(1);

      assertThat(readServerResult("socat").sessions().slices().exchanges()).hasSize(5);
      assertThat(readServerResult(address).sessions().slices().exchanges()).hasSize(5);
      assertThat(readServerResult(address).server()).isNull();
    }
    assertThat(readServerResult("socat").server().getCpuNanos())
        .as("no exchange is free")
        .isGreaterThan(100 * readServerResult("socat").getExchangeCount());
    assertThat(readServerResult("socat").server().jvm().gcMillis()).isNull();
    assertThat(readServerResult("quits").getOutcome()).isEqualTo(Outcome.ERROR);
    assertThat(readServerResult("quits").getMessage())
        .contains("quits exited with code 7", "cannot bind");
    assertThat(tempDirectory.resolve("r/logs/server-1-socat.log"))
        .content()
        .contains("round 1", "hello");
  }

  /** Each program listens only after the other has started and both search the same port range. */
  @Test
  void programsStartConcurrentlyOnDifferentPorts() throws Exception {
    Prerequisites.requireProgram("socat");
    String commandFormat =
        "%s=cd '"
            + tempDirectory
            + "'; touch %1$s; until [ -e %s ]; do sleep 0.1; done; "
            + FORKING_SERVER_COMMAND;
    runInProcess(
            SMALL_RUN_COMMAND + SHORT_RUN_OPTIONS + " --data-ports 21400-21499",
            "--program",
            commandFormat.formatted("a", "b"),
            "--program",
            commandFormat.formatted("b", "a"))
        .assertExitCode(0);

    assertThat(readTrials()).hasSize(2).allMatch(trial -> trial.result().isOk());
  }

  @InCi
  @Test
  void nonListeningProgramFailsAndIsStopped() throws Exception {
    runInProcess(
            SMALL_RUN_COMMAND + SHORT_RUN_OPTIONS + " --stall-timeout 500ms",
            "--program",
            "deaf=echo $$ > '" + tempDirectory.resolve("pid") + "'; echo asleep; exec sleep {port}")
        .assertExitCode(1);

    assertThat(readSingleResult().getMessage()).contains("did not listen", "asleep");
    assertThat(
            ProcessHandle.of(
                Long.parseLong(Files.readString(tempDirectory.resolve("pid")).strip())))
        .isEmpty();
  }

  @InCi
  @ParameterizedTest
  @CsvSource({"crash, true", "recycle, false", "fork-per-connection, false"})
  void workerProcessExitIsCrashOnlyIfPreforkedAndRequestIsDropped(
      String mode, boolean expectedCrash) throws Exception {
    Assumptions.assumeTrue(OS.LINUX.isCurrentOs());
    Prerequisites.requireProgram("python3");
    Path scriptFile =
        Files.writeString(
            tempDirectory.resolve("prefork.py"),
            """
            import os, signal, socket, sys
            listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
            mode = sys.argv[2]
            def serve_connection(peer):
                for request_index in range(20):
                    if not peer.recv(65536): return
                    is_last = request_index == 19
                    if is_last and mode == "crash": os.kill(os.getpid(), signal.SIGKILL)
                    header = b"Connection: close\\r\\n" if is_last else b""
                    peer.sendall(b"HTTP/1.1 200 OK\\r\\n%bContent-Length: 1\\r\\n\\r\\nx" % header)
                os._exit(0)
            while True:
                peer = listener.accept()[0] if mode == "fork-per-connection" else None
                if os.fork() == 0:
                    while not peer: serve_connection(listener.accept()[0])
                    serve_connection(peer)
                    os._exit(0)
                if peer: peer.close()
                os.wait()
            """);
    runInProcess(
            "run --out ./r --client nio --connections 1 --workload http --rounds 1 --warmup 0"
                + " --duration 300ms",
            "--program",
            "py=python3 '" + scriptFile + "' {port} " + mode)
        .assertExitCode(expectedCrash ? 1 : 0);

    Measurement result = readSingleResult();
    assertThat(result.ending().serverCrashed()).isEqualTo(expectedCrash);
    if (expectedCrash) {
      assertThat(result.getOutcome()).isEqualTo(Outcome.ERROR);
      assertThat(result.getMessage()).contains("a process that held its listening socket exited");
    } else {
      assertThat(result.getReplies().reconnects()).isPositive();
    }
  }

  /**
   * Writes a Python echo server that runs {@code setupCode} at startup and {@code perRequestCode}
   * before it echoes each {@code data}. Returns the value for {@code --program}.
   */
  private String writePythonServer(String setupCode, String perRequestCode) throws IOException {
    Prerequisites.requireProgram("python3");
    Path scriptFile =
        Files.writeString(
            tempDirectory.resolve("echo.py"),
            """
            import os, signal, socket, sys, threading, time
            %s
            def serve(peer):
                while data := peer.recv(65536):
                    %s
                    peer.sendall(data)
            listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
            while True:
                threading.Thread(target=serve, args=listener.accept()[:1]).start()
            """
                .formatted(setupCode, perRequestCode));
    return "py=python3 '" + scriptFile + "' {port}";
  }

  @Test
  @InCi
  void largeOutputIsTruncatedAndAutoReapingProgramHasNoCpuTime() throws Exception {
    Assumptions.assumeTrue(OS.LINUX.isCurrentOs());
    runInProcess(
            SMALL_RUN_COMMAND + " --rounds 1 --warmup 0 --duration 1s",
            "--program",
            writePythonServer(
                """
                print('starting\\n' * 5_000_000, flush=True)
                while os.fstat(1).st_size > 2**24: time.sleep(0.05)
                print('ready', flush=True)
                signal.signal(signal.SIGCHLD, signal.SIG_IGN)
                """,
                "print('request', flush=True); os.fork() or os._exit(time.sleep(0.02) or 0)"))
        .assertExitCode(0);

    assertThat(readSingleResult().server().getCpuNanos()).isNull();
    assertThat(readSingleResult().hasWarning(WarningType.BUSY_MACHINE)).isFalse();
    assertThat(tempDirectory.resolve("r/logs/server-1-py.log"))
        .content()
        .contains("ready", "request")
        .hasSizeLessThan(100_000);
  }

  @Test
  @InCi
  void warmupFailureIsAttributedOnlyToFailingCase() throws Exception {
    runInProcess(
            "run --out ./r --connections 2 --buffer 1500,8k --rounds 1 --warmup 80ms --duration"
                + " 50ms",
            "--program",
            writePythonServer("", "len(data) > 2048 and os._exit(9)"))
        .assertExitCode(1);

    assertThat(readTrials())
        .extracting(trial -> trial.cell().getBufferBytes() + " " + trial.result().isOk())
        .containsExactlyInAnyOrder("1500 true", "8192 false");
  }

  @Test
  @InCi
  void programRestartsAfterAbortedTrial() throws Exception {
    runInProcess(
            "run --out ./r --client blocking --connections 1 --buffer 1k,2m,3m --socket-buffer 64k"
                + " --stall-timeout 1s"
                + SHORT_RUN_OPTIONS,
            "--program",
            writePythonServer("threading.excepthook = lambda reset: os._exit(1)", "pass"))
        .assertExitCode(0);

    assertThat(readOutcomes())
        .containsExactlyInAnyOrder(Outcome.OK, Outcome.DEADLOCK, Outcome.DEADLOCK);
  }

  @Test
  @InCi
  void daemonizingAndSingleConnectionProgramsAreDiagnosed() throws Exception {
    Prerequisites.requireProgram("socat");
    runInProcess(
            SMALL_RUN_COMMAND + SHORT_RUN_OPTIONS,
            "--program",
            "daemon=sleep {port} &",
            "--program",
            "once=" + FORKING_SERVER_COMMAND.replace("fork,", ""))
        .assertExitCode(1);

    assertThat(readServerResult("daemon").getMessage())
        .contains("in the background", "foreground", "buffered");
    assertThat(readServerResult("once").getMessage()).contains("keep accepting", "our probe");
  }

  @Test
  @InCi
  void killingProcessGroupTerminatesAllDescendants() throws Exception {
    Prerequisites.requireProgram("socat");
    Prerequisites.requireProgram("setsid");
    commandPrefix = List.of("setsid");
    ChildProcess runProcess =
        startJar(
            SMALL_RUN_COMMAND + " --rounds 50 --warmup 0 --duration 1s",
            "--program",
            "c=(setsid env -i sleep 600 &); touch started; timeout 300 " + FORKING_SERVER_COMMAND);
    awaitCondition().until(() -> Files.exists(tempDirectory.resolve("started")));
    List<ProcessHandle> descendants =
        awaitCondition()
            .until(
                () -> runProcess.process().descendants().toList(),
                processes ->
                    processes.stream()
                        .anyMatch(
                            process -> process.info().command().orElse("").contains("socat")));

    startShell("kill -s KILL -- -$1", String.valueOf(runProcess.process().pid())).assertExitCode(0);

    awaitTermination(descendants);
  }

  @InCi
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void programOnEmulatedLinkTerminatesWithKilledRun(boolean killsWorkers) throws Exception {
    Prerequisites.requireProgram("socat");
    Prerequisites.requireLinkEmulation();
    ChildProcess runProcess =
        startJar(
            SMALL_RUN_COMMAND + " --link 1gbit --pipeline 1,2,3,4,5,6,7,8,9 --rounds 1 --warmup 0",
            "--program",
            "socat=trap '' TERM; (setsid env -i sleep 600 &); timeout 300 "
                + FORKING_SERVER_COMMAND);
    awaitTrials(1);
    List<ProcessHandle> descendants = runProcess.process().descendants().toList();
    assertThat(descendants)
        .anyMatch(process -> process.info().command().orElse("").endsWith("sleep"));

    if (killsWorkers) {
      runProcess.process().children().forEach(ProcessHandle::destroyForcibly);
    }
    runProcess.process().destroyForcibly();

    awaitTermination(descendants);
    assertThat(readOutcomes()).startsWith(Outcome.OK);
  }

  @Test
  void collectorComparisonSharesClientWritesLogsAndIsUnproven() throws Exception {
    Invocation invocation =
        runInProcess(
                SMALL_RUN_COMMAND
                    + SHORT_RUN_OPTIONS
                    + " --server nio --versus server-jvm --require 10% --time-limit 1ms",
                "--server-jvm=-XX:+UseSerialGC -Xlog:gc,init",
                "--server-jvm=-XX:+UseParallelGC")
            .assertExitCode(3);

    assertThat(invocation.err()).contains("The requirement of 10% is unproven");
    assertThat(readOutcomes()).containsExactly(Outcome.OK, Outcome.OK);
    assertThat(Results.read(tempDirectory.resolve("r")).run().environments())
        .extracting(worker -> worker.side() + " " + worker.facts().get("collector").substring(0, 2))
        .containsExactlyInAnyOrder("server Co", "server PS", "client G1");
    assertThat(tempDirectory.resolve("r/logs/server-1-nio.log")).content().contains("Using Serial");
    assertThat(runInProcess("compare ./r --require 10% --format md").assertExitCode(3).out())
        .contains("fewer than 4 rounds");
  }

  /**
   * The baseline's delay is thousands of times the echo latency, so the contender is better in
   * every metric. Noise can only add rounds.
   */
  @InCi
  @Test
  void requirementAddsRoundsUntilProven() throws Exception {
    try (MockServer slowServer =
            new MockServer((connectionIndex, offset, bytes, byteCount) -> Thread.sleep(500));
        MockServer fastServer = new MockServer((connectionIndex, offset, bytes, byteCount) -> {})) {
      runInProcess(
              "run --out ./r --connections 1 --buffer 1 --require 50% --slice off --stall-timeout"
                  + " 30s"
                  + SHORT_RUN_OPTIONS,
              "--server",
              "tcp://" + slowServer.getHostPort() + ",tcp://" + fastServer.getHostPort())
          .assertExitCode(0);
    }
    assertThat(readOutcomes()).containsOnly(Outcome.OK);
    assertThat(
            readTrials().stream()
                .collect(groupingBy(Trial::round, mapping(Trial::contender, toList()))))
        .as("one round was asked for, and proof takes four")
        .containsKeys(1, 2, 3, 4)
        .allSatisfy((round, contenders) -> assertThat(contenders).containsExactlyInAnyOrder(0, 1));
    runInProcess("compare ./r --require 50%").assertExitCode(0);
  }

  @InCi
  @Test
  @DisabledOnOs(value = OS.WINDOWS, disabledReason = "async-profiler does not run there")
  void profilesContainJavaFramesAndAddNoTrials() throws Exception {
    runInProcess(
            SMALL_RUN_COMMAND
                + SHORT_RUN_OPTIONS
                + " --server blocking,nio --profile cpu --trial-timeout 3s",
            "--server-jvm=-Dtitle=<script>")
        .assertExitCode(0);

    assertThat(readTrials()).hasSize(2).allMatch(trial -> trial.round() == 1);
    assertThat(tempDirectory.resolve("r/report.html"))
        .content()
        .contains("href=\"profiles/2-nio-difference.html\"");
    assertThat(tempDirectory.resolve("r/profiles/2-nio.html"))
        .content()
        .contains("SelectorLoop", "-Dtitle=&lt;script&gt;");
    assertThat(tempDirectory.resolve("r/profiles/2-nio-difference.html")).isNotEmptyFile();
  }
}
