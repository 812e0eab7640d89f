package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import tools.jackson.databind.JsonNode;

/**
 * Base class of the {@code hang} and {@code squeeze} tests, which starts the processes to inspect.
 */
abstract class HangTestBase extends JarTest {
  static final String LOOPBACK_ADDRESS = "127.0.0.1";
  static final String PEERS_SCRIPT =
      Path.of("src/test/resources/hang/peers.py").toAbsolutePath().toString();

  static final String PAUSING_SERVER_SCRIPT =
      Path.of(PEERS_SCRIPT).resolveSibling("pausing-server.js").toString();

  @BeforeEach
  final void requireLinux() {
    if (!ProcFs.isLinux()) {
      Prerequisites.skipOrFailTest("hang and squeeze need Linux", true);
    }
    Prerequisites.requireProgram("python3");
    Prerequisites.requireProgram("ss");
  }

  /**
   * Starts peers.py with {@code arguments}. {@code commandPrefix} can select a host of a {@link
   * VirtualNetwork}.
   */
  final ChildProcess startPeer(List<String> commandPrefix, String arguments) throws IOException {
    List<String> command = new ArrayList<>(commandPrefix);
    command.addAll(List.of("python3", PEERS_SCRIPT));
    command.addAll(List.of(arguments.split(" ", -1)));
    return startProcess(command);
  }

  final ChildProcess startPeer(String arguments) throws IOException {
    return startPeer(List.of(), arguments);
  }

  static String awaitPort(ChildProcess serverProcess) {
    return serverProcess.awaitOutput("(?:port |listening on .*:)(\\d+)\n");
  }

  /**
   * Runs {@code hang} on {@code process} until it reports {@code expectedCause}, and returns that
   * connection. Unless {@code expectedExitCode} is 4, no attempt may report a deadlock.
   */
  final JsonNode awaitDiagnosis(ChildProcess process, String expectedCause, int expectedExitCode) {
    return awaitCondition()
        .until(
            () -> {
              Invocation invocation =
                  runInProcess(
                      "hang --format json --stall-timeout 700ms " + process.process().pid());
              JsonNode connection = JSON.readTree(invocation.out()).path("connections").path(0);
              if (expectedExitCode != 4) {
                assertThat(invocation.exitCode()).as(invocation.out()).isNotEqualTo(4);
              }
              if (!connection.path("cause").asString().contains(expectedCause)) {
                return Optional.<JsonNode>empty();
              }
              invocation.assertExitCode(expectedExitCode);
              return Optional.of(connection);
            },
            Optional::isPresent)
        .orElseThrow();
  }

  final JsonNode awaitDeadlock(ChildProcess process) {
    JsonNode connection = awaitDiagnosis(process, "Deadlock: ", 4);
    assertThat(connection.get("verdict").asString()).isEqualTo("deadlock");
    for (JsonNode endpoint : connection.get("ends")) {
      assertThat(endpoint.get("sendQueueBytes").asLong()).isPositive();
      assertThat(endpoint.get("receiveQueueBytes").asLong()).isPositive();
    }
    return connection;
  }
}
