package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Interoperability tests with external servers and clients. */
class PeersIT extends JarTest {
  @TempDir static Path buildDirectory;

  /** Compiles the C program, once for all the tests. */
  private String compileCecho() throws Exception {
    assumeTrue(OS.LINUX.isCurrentOs(), "cecho uses epoll");
    Path programPath = buildDirectory.resolve("cecho");
    Path sourceFile = Path.of("src/main/resources/dev/socketbench/cli/calibrate/cecho.c");
    synchronized (PeersIT.class) {
      if (Files.notExists(programPath)) {
        startProcess(
                List.of(
                    Prerequisites.requireProgram("cc"),
                    "-O2",
                    "-pthread",
                    "-o",
                    programPath.toString(),
                    sourceFile.toAbsolutePath().toString()))
            .assertExitCode(0);
      }
    }
    return programPath.toString();
  }

  private static int findFreePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  @InCi
  @Test
  void clientsInteroperateWithCecho() throws Exception {
    String cechoPath = compileCecho();
    int port = findFreePort();
    startProcess(List.of(cechoPath, "epoll", String.valueOf(port), "4096", "0"));
    awaitCondition().until(() -> ProcFs.forCurrentSystem().isPortListening(port));
    runInProcess(
            "run --out ./r --client all --connections 2 --buffer 5000 --connect 127.0.0.1:"
                + port
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    assertThat(readTrials())
        .hasSize(9)
        .allMatch(trial ->
            trial.result().isOk()
                || IoModel.named(trial.cell().get(CLIENT))
                    .orElseThrow()
                    .whyUnavailable(Transport.TCP)
                    .isPresent());
  }

  @InCi
  @ParameterizedTest
  @MethodSource("dev.socketbench.cli.ContractTest#models")
  void externalClientsInteroperateWithServe(String modelId) throws Exception {
    IoModel.named(modelId)
        .orElseThrow()
        .whyUnavailable(Transport.TCP)
        .ifPresent(Assumptions::abort);
    Prerequisites.requireProgram("socat");
    String cechoPath = compileCecho();
    ChildProcess serverProcess = startJar("serve --port 0 --model " + modelId);
    String port = serverProcess.awaitOutput("listening on 127.0.0.1:(\\d+)\n");
    assertThat(
            startProcess(List.of(cechoPath, "client", port, "8192", "0", "4", "1000000"))
                .assertExitCode(0)
                .readStdout())
        .contains("\"ok\"");
    startShell(
            "head -c 300000 /dev/urandom > sent && socat -t 30 - TCP:127.0.0.1:$1 < sent | cmp -"
                + " sent",
            port)
        .assertExitCode(0);
    serverProcess.process().destroy();
    assertThat(serverProcess.assertExitCode(143).readStderr()).isEmpty();
  }

  @InCi
  @ParameterizedTest
  @CsvSource({"::1, [::1]", "localhost, localhost"})
  void connectsByHostNameAndIpv6Address(String bindHost, String host) throws Exception {
    assumeTrue(
        NetworkInterface.getByInetAddress(InetAddress.getAllByName(bindHost)[0]) != null,
        "this machine has no " + bindHost);
    String port =
        startJar("serve --port 0 --model nio --bind " + bindHost)
            .awaitOutput("listening on .*:(\\d+)\\R");
    runInProcess(
            "run --out ./r --connections 1 --buffer 1k --connect "
                + host
                + ":"
                + port
                + SHORT_RUN_OPTIONS)
        .assertExitCode(0);
    assertThat(readSingleResult().isOk()).isTrue();
  }

  @Test
  void connectionErrorReportsAddress() throws Exception {
    // Bound but not listening, so that no other process can use the port.
    try (Socket unlistenedSocket = new Socket()) {
      unlistenedSocket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      String address = "127.0.0.1:" + unlistenedSocket.getLocalPort();
      assertThat(runInProcess("run --out ./r --connect " + address).assertExitCode(1).err())
          .contains("cannot connect to " + address);
      assertThat(readSingleResult().getOutcome()).isEqualTo(Outcome.ERROR);
    }
  }
}
