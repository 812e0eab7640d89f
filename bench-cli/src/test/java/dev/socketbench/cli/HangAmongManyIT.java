package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Runs alone, because every other test of {@code hang} would have to list its sockets too. */
@InCi
@Isolated
class HangAmongManyIT extends HangTestBase {
  @Test
  void findsSingleDeadlockAmong15000Connections() throws Exception {
    List<String> hostPrefix = new VirtualNetwork(this, 0).getRouterPrefix();
    ChildProcess clientProcess =
        startPeer(
            hostPrefix, "flood 127.0.0.1 " + awaitPort(startPeer(hostPrefix, "echo 127.0.0.1 0")));
    awaitDeadlock(clientProcess);
    ChildProcess idleClientsProcess =
        startPeer(
            hostPrefix,
            "crowd 127.0.0.1 " + awaitPort(startPeer(hostPrefix, "deaf 127.0.0.1 0")) + " 15000");
    idleClientsProcess.awaitOutput("(connected)");

    String pids = idleClientsProcess.process().pid() + " " + clientProcess.process().pid();
    String report =
        runInProcess("hang --format json --stall-timeout 100ms " + pids).assertExitCode(4).out();
    assertThat(JSON.readTree(report).findValuesAsString("verdict")).containsExactly("deadlock");
  }
}
