package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.linux.CpuPinning;
import dev.socketbench.runner.host.CpuPlan;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The usage in a trial is that of the processes that serve, whoever started them. */
@InCi
@EnabledOnOs(OS.LINUX)
class ServerMeteringIT extends JarTest {
  private static final String RUN_COMMAND =
      "run --out r --client nio --connections 1 --buffer 1k --stall-timeout 30s ";
  private static final long REQUEST_CPU_NANOS = 2_000_000;
  private static final long HEAP_BYTES = 64 << 20;

  private AutoCloseable cleanupAction = () -> {};

  /** An echo server with a known cost. Its second argument is Python code to run at start-up. */
  @BeforeEach
  void writeServerScript() throws IOException {
    Prerequisites.requireProgram("python3");
    Files.writeString(
        tempDirectory.resolve("server.py"),
        """
        import mmap, os, signal, socket, sys, threading, time
        heap = b'x' * %d
        def on_request(): pass
        def on_close(): pass
        exec(''.join(sys.argv[2:]))
        listener = socket.create_server(('127.0.0.1', int(sys.argv[1])))
        print('port', listener.getsockname()[1], flush=True)
        def serve(peer):
            served = False
            while data := peer.recv(65536):
                served = True
                end = time.thread_time_ns() + %d
                while time.thread_time_ns() < end: pass
                on_request()
                peer.sendall(data)
            if served: on_close()
        while True:
            threading.Thread(target=serve, args=listener.accept()[:1]).start()
        """
            .formatted(HEAP_BYTES, REQUEST_CPU_NANOS));
  }

  /** Starts a daemon outside the run, which becomes the server once the file "port" exists. */
  private ChildProcess startDaemon(String setupCode) throws IOException {
    return startShell(
        "until [ -s port ]; do sleep 0.1; done; exec python3 server.py $(cat port) \"$1\"",
        setupCode);
  }

  private static BigInteger readAffinityMask(ChildProcess process) {
    return CpuPinning.readMask(List.of(process.process().toHandle()));
  }

  private void assertServerWasMetered() {
    assertThat(readSingleResult().server().getCpuNanos())
        .isGreaterThanOrEqualTo(readSingleResult().getExchangeCount() * REQUEST_CPU_NANOS / 2);
    assertThat(readSingleResult().server().memory().residentBytes()).isGreaterThan(HEAP_BYTES);
  }

  @Test
  void serverStartedByDaemonIsMeteredPinnedAndRestored() throws Exception {
    ChildProcess daemonProcess =
        startDaemon("def on_close(): print('cpus', len(os.sched_getaffinity(0)), flush=True)");
    BigInteger originalMask = readAffinityMask(daemonProcess);

    startJar(
            RUN_COMMAND + "--rounds 1 --warmup 0 --duration 300ms",
            "--program",
            "container=echo {port} > port; exec sleep 600")
        .assertExitCode(0);

    assertServerWasMetered();
    int serverCpuCount = CpuPlan.createForLocalHost().getDefaultCpusPerSide();
    if (serverCpuCount > 0) {
      assertThat(readSingleResult().server().cpus()).isLessThanOrEqualTo(serverCpuCount);
      assertThat(daemonProcess.awaitOutput("cpus (\\d+)"))
          .isEqualTo(String.valueOf(serverCpuCount));
    }
    assertThat(daemonProcess.process().isAlive()).isTrue();
    assertThat(readAffinityMask(daemonProcess)).isEqualTo(originalMask);
  }

  @Test
  void affinityOfAddressServerIsRestoredWhenTheRunIsKilled() throws Exception {
    assumeTrue(CpuPlan.createForLocalHost().getDefaultCpusPerSide() > 0);
    Prerequisites.requireProgram("setsid");
    ChildProcess serverProcess = startShell("exec python3 server.py 0");
    String port = serverProcess.awaitOutput("port (\\d+)\n");
    BigInteger originalMask = readAffinityMask(serverProcess);
    commandPrefix = List.of("setsid");
    ChildProcess runProcess =
        startJar(
            RUN_COMMAND + "--rounds 1 --warmup 0 --duration 60s --server tcp://127.0.0.1:" + port);
    awaitCondition().until(() -> !readAffinityMask(serverProcess).equals(originalMask));

    startShell("kill -s KILL -- -$1", String.valueOf(runProcess.process().pid())).assertExitCode(0);

    awaitCondition().until(() -> readAffinityMask(serverProcess).equals(originalMask));
  }

  @Test
  void forwarderHasNoUsageAndItsServerIsAwaited() throws Exception {
    Prerequisites.requireProgram("socat");
    int backendPort = RealServersTest.findFreePort();
    startDaemon("time.sleep(1)");

    startJar(
            RUN_COMMAND + SHORT_RUN_OPTIONS,
            "--program",
            "proxy=echo %1$s > port; socat TCP4-LISTEN:{port},bind={host},fork TCP4:127.0.0.1:%1$s"
                .formatted(backendPort))
        .assertExitCode(0);

    assertThat(readSingleResult().server()).isNull();
    assertThat(readSingleResult().hasWarning(WarningType.BUSY_MACHINE)).isFalse();
  }

  @Test
  void memoryOfLauncherIsExcluded() throws Exception {
    Files.writeString(
        tempDirectory.resolve("launcher.py"),
        "import subprocess, sys; heap = b'x' * %d; subprocess.run(sys.argv[1:])"
            .formatted(2 * HEAP_BYTES));

    startJar(
            RUN_COMMAND + SHORT_RUN_OPTIONS,
            "--program",
            "py=python3 launcher.py python3 server.py {port}")
        .assertExitCode(0);

    assertServerWasMetered();
    assertThat(readSingleResult().server().memory().residentBytes()).isLessThan(2 * HEAP_BYTES);
  }

  /** Each request causes a page fault and starts a thread, as a fork would. */
  @Test
  void serverThatIgnoresSigchldAndNeverForksIsMetered() throws Exception {
    startJar(
            RUN_COMMAND + SHORT_RUN_OPTIONS,
            "--program",
            """
            py=python3 server.py {port} 'signal.signal(signal.SIGCHLD, signal.SIG_IGN); \
            on_request = lambda: threading.Thread(target=mmap.mmap(-1, 4096).write, args=[b"x"]).start()'\
            """)
        .assertExitCode(0);

    assertServerWasMetered();
  }

  /** Moves {@code serverProcess} into a new child of this JVM's cgroup in a v1 hierarchy. */
  private Path moveToNewCgroup(ChildProcess serverProcess, String controller) throws IOException {
    Path parentDirectory = Path.of("/sys/fs/cgroup", controller);
    assumeTrue(
        Files.isWritable(parentDirectory.resolve("cgroup.procs"))
            && Files.readString(Path.of("/proc/self/cgroup")).contains(controller + ":/\n"),
        "needs a writable cgroup v1 hierarchy for " + controller);
    Path cgroupDirectory = Files.createTempDirectory(parentDirectory, "socketbench-test");
    cleanupAction =
        () -> {
          serverProcess.process().destroyForcibly().waitFor();
          awaitCondition().until(cgroupDirectory.toFile()::delete);
        };
    Files.writeString(
        cgroupDirectory.resolve("cgroup.procs"), String.valueOf(serverProcess.process().pid()));
    return cgroupDirectory;
  }

  @AfterEach
  void removeCgroup() throws Exception {
    cleanupAction.close();
  }

  @Test
  void addressServerIsThrottledByItsOwnCgroup() throws Exception {
    ChildProcess serverProcess = startShell("exec python3 server.py 0");
    String port = serverProcess.awaitOutput("port (\\d+)\n");
    // One request needs the quota of two periods.
    Files.writeString(moveToNewCgroup(serverProcess, "cpu").resolve("cpu.cfs_quota_us"), "1000");

    startJar(RUN_COMMAND + "--rounds 1 --warmup 0 --duration 2s --server tcp://127.0.0.1:" + port)
        .assertExitCode(0);

    assertThat(readSingleResult().hasWarning(WarningType.THROTTLED)).isTrue();
  }

  /** Each request waits for a child that uses 20 ms of CPU time, which Linux then discards. */
  @Test
  void dedicatedCgroupCountsDiscardedChildren() throws Exception {
    ChildProcess serverProcess =
        startShell(
            "exec python3 server.py 0 \"$1\"",
            """
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            def on_request():
                if os.fork() == 0:
                    while time.process_time() < 0.02: pass
                    os._exit(0)
                try: os.wait()
                except ChildProcessError: pass
            """);
    String port = serverProcess.awaitOutput("port (\\d+)\n");
    moveToNewCgroup(serverProcess, "cpuacct");

    startJar(
            RUN_COMMAND + "--rounds 1 --warmup 0 --duration 300ms --server tcp://127.0.0.1:" + port)
        .assertExitCode(0);

    assertThat(readSingleResult().server().getCpuNanos())
        .isGreaterThan(readSingleResult().getExchangeCount() * 15_000_000);
  }

  @Test
  void singleCrashBetweenSessionsFailsTheRun() throws Exception {
    String report =
        startJar(
                "run --out r --client nio --connections 1 --buffer 1k,2k --rounds 2 --warmup 0"
                    + " --duration 50ms --stall-timeout 30s",
                "--program",
                """
                py=python3 server.py {port} 'on_close = lambda: os.path.exists("crashed") \
                or (os.mkdir("crashed"), os.kill(os.getpid(), signal.SIGSEGV))'\
                """)
            .assertExitCode(1)
            .readStdout();

    assertThat(readTrials())
        .filteredOn(trial -> trial.result().getOutcome() == Outcome.ERROR)
        .singleElement()
        .satisfies(trial -> assertThat(trial.result().getMessage()).contains("139 (SIGSEGV)"));
    assertThat(report).contains("SIGSEGV");
  }
}
