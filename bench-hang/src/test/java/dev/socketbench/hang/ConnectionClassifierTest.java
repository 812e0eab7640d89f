package dev.socketbench.hang;

import static dev.socketbench.hang.WaitState.WRITING;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Verdicts on synthetic snapshots. */
class ConnectionClassifierTest {
  private final List<TcpSocket> sockets = new ArrayList<>();
  private final Map<Long, SocketOwner> ownersByInode = new HashMap<>();
  private final Map<Long, SocketCounters> countersByInode = new HashMap<>();

  /** Adds a connection that is blocked in both directions. A server's port equals its pid. */
  private void addBlockedConnection(
      int clientPid, WaitState clientState, int serverPid, WaitState serverState) {
    int clientPort = 40_000 + sockets.size();
    addSocket(
        createSocket(1, "127.0.0.1", clientPort, "127.0.0.1", serverPid, false),
        clientPid,
        clientState);
    addSocket(
        createSocket(1, "127.0.0.1", serverPid, "127.0.0.1", clientPort, false),
        serverPid,
        serverState);
  }

  private TcpSocket createSocket(
      long namespace,
      String host,
      int port,
      String peerHost,
      int peerPort,
      boolean isUnacknowledged) {
    return new TcpSocket(
        namespace,
        new InetSocketAddress(host, port),
        new InetSocketAddress(peerHost, peerPort),
        sockets.size() + 1,
        100,
        100,
        port < 40_000,
        true,
        isUnacknowledged);
  }

  private void addSocket(TcpSocket socket, long pid, WaitState waitState) {
    sockets.add(socket);
    ownersByInode.put(socket.inode(), new SocketOwner(pid, "p", waitState, 0));
    countersByInode.put(socket.inode(), new SocketCounters(5, 5, 100, 0));
  }

  private List<Cause> classifyCauses(Map<Long, SocketCounters> laterCounters) {
    List<Connection> connections = Connection.pairSockets(sockets);
    return ConnectionClassifier.classifyConnections(
            new Snapshot(connections, countersByInode),
            new Snapshot(connections, laterCounters),
            ownersByInode)
        .stream()
        .sorted(
            Comparator.comparingInt(finding -> finding.connection().getClientAddress().getPort()))
        .peek(finding -> assertThat(finding.formatExplanation()).doesNotContain("%"))
        .map(Finding::cause)
        .toList();
  }

  private List<Cause> classifyCauses() {
    return classifyCauses(countersByInode);
  }

  @ParameterizedTest
  @CsvSource({
    "WRITING, WRITING, DEADLOCK",
    "UNKNOWN, WRITING, UNKNOWN_WAIT",
    "WRITING, ACCESS_DENIED, ACCESS_DENIED",
    "UNKNOWN, UNKNOWN, UNKNOWN_WAIT",
    "ACCESS_DENIED, ACCESS_DENIED, ACCESS_DENIED",
    "NOT_WAITING, WRITING, NOT_WRITING",
    "READING_AND_WRITING, WRITING, NOT_WRITING",
    "WRITING, STOPPED, STOPPED"
  })
  void deadlockRequiresBothEndpointsWaitingToWrite(
      WaitState clientState, WaitState serverState, Cause expectedCause) {
    addBlockedConnection(1, clientState, 2, serverState);
    assertThat(classifyCauses()).containsExactly(expectedCause);
  }

  @Test
  void inaccessibleOwnerPreventsProof() {
    addBlockedConnection(1, WRITING, 2, WRITING);
    ownersByInode.remove(2L);
    assertThat(classifyCauses()).containsExactly(Cause.ACCESS_DENIED);
  }

  @Test
  void deadlockRequiresUnchangedByteCounters() {
    addBlockedConnection(1, WRITING, 2, WRITING);
    assertThat(classifyCauses(Map.of(1L, new SocketCounters(5, 6, 100, 0))))
        .containsExactly(Cause.SLOW_READER);
    assertThat(classifyCauses(Map.of())).containsExactly(Cause.NO_BYTE_COUNTERS);
  }

  @Test
  void deadlockIsReportedDespiteStoppedSecondClient() {
    addBlockedConnection(1, WRITING, 3, WRITING);
    addBlockedConnection(2, WaitState.STOPPED, 3, WRITING);
    assertThat(classifyCauses()).containsExactly(Cause.DEADLOCK, Cause.STOPPED);
  }

  @ParameterizedTest
  @CsvSource({
    "WRITING, DEADLOCK, DEADLOCK",
    "STOPPED, BLOCKED_BY_OTHER_CONNECTION, STOPPED",
    "NOT_WAITING, POSSIBLY_BLOCKED_BY_OTHER_CONNECTION, NOT_WRITING"
  })
  void proxyChainInheritsTheVerdictOfItsLastConnection(
      WaitState serverState, Cause expectedUpstreamCause, Cause expectedLastCause) {
    addBlockedConnection(1, WRITING, 2, WaitState.NOT_WAITING);
    addBlockedConnection(2, WRITING, 3, WRITING);
    addBlockedConnection(3, WRITING, 4, serverState);
    assertThat(classifyCauses())
        .containsExactly(expectedUpstreamCause, expectedUpstreamCause, expectedLastCause);
  }

  @Test
  void stoppedClientLeavesADatabaseDeadlockSuspected() {
    addBlockedConnection(1, WaitState.STOPPED, 2, WRITING);
    addBlockedConnection(2, WRITING, 3, WRITING);
    assertThat(classifyCauses())
        .containsExactly(Cause.STOPPED, Cause.POSSIBLY_BLOCKED_BY_OTHER_CONNECTION);
  }

  @Test
  void proxyWithDeadlockedAndStoppedServersIsSuspected() {
    addBlockedConnection(1, WRITING, 2, WRITING);
    addBlockedConnection(2, WRITING, 3, WRITING);
    addBlockedConnection(2, WRITING, 4, WaitState.STOPPED);
    assertThat(classifyCauses())
        .containsExactly(
            Cause.POSSIBLY_BLOCKED_BY_OTHER_CONNECTION,
            Cause.POSSIBLY_BLOCKED_BY_OTHER_CONNECTION,
            Cause.STOPPED);
  }

  @ParameterizedTest
  @CsvSource({"1, DEADLOCK", "2, PEER_UNREACHABLE"})
  void retransmissionsIndicateUnreachablePeerOnlyAcrossNamespaces(
      long namespace, Cause expectedCause) {
    addSocket(createSocket(1, "10.0.0.1", 40_000, "10.0.0.2", 80, true), 1, WRITING);
    addSocket(createSocket(namespace, "10.0.0.2", 80, "10.0.0.1", 40_000, false), 2, WRITING);
    assertThat(classifyCauses()).containsExactly(expectedCause);
  }

  @Test
  void publishedPortIsPairedByClientAddress() {
    addSocket(createSocket(1, "10.0.0.1", 40_000, "10.9.9.9", 8080, false), 1, WRITING);
    addSocket(createSocket(2, "10.0.0.2", 80, "10.0.0.1", 40_000, false), 2, WRITING);
    assertThat(classifyCauses()).containsExactly(Cause.DEADLOCK);
  }

  @Test
  void loopbackAddressesInDifferentNamespacesAreNotPaired() {
    addSocket(createSocket(1, "127.0.0.1", 40_000, "127.0.0.1", 80, false), 1, WRITING);
    addSocket(createSocket(2, "127.0.0.1", 80, "127.0.0.1", 40_000, false), 2, WRITING);
    assertThat(classifyCauses()).containsExactly(Cause.REMOTE_PEER, Cause.REMOTE_PEER);
  }
}
