package dev.socketbench.hang;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The state of the connections at one instant. */
final class Snapshot {
  private final List<Connection> connections;
  private final Map<Long, SocketCounters> countersByInode = new HashMap<>();
  private final Map<Long, TcpSocket> socketsByInode = new HashMap<>();

  Snapshot(List<Connection> connections, Map<Long, SocketCounters> countersByInode) {
    this.connections = connections;
    for (Connection connection : connections) {
      connection.endpoints().forEach(socket -> socketsByInode.put(socket.inode(), socket));
    }
    countersByInode.forEach((inode, socketCounters) -> {
      if (socketsByInode.containsKey(inode)) {
        this.countersByInode.put(inode, socketCounters);
      }
    });
  }

  List<Connection> getConnections() {
    return connections;
  }

  /** Whether at least one socket of {@code connection} has byte counters. */
  boolean hasByteCounters(Connection connection) {
    return connection.endpoints().stream()
        .anyMatch(endpoint -> countersByInode.containsKey(endpoint.inode()));
  }

  /**
   * Whether no byte of {@code connection} was written, delivered or read since {@code
   * previousSnapshot}.
   */
  boolean isUnchangedSince(Snapshot previousSnapshot, Connection connection) {
    return connection.endpoints().stream()
        .allMatch(socket -> socket.inode() == 0 || isUnchanged(previousSnapshot, socket));
  }

  /**
   * Whether {@code endpoint} has received bytes but delivered none since {@code previousSnapshot}.
   */
  boolean hasOnlyReceivedSince(Snapshot previousSnapshot, TcpSocket endpoint) {
    SocketCounters currentCounters = countersByInode.get(endpoint.inode());
    SocketCounters previousCounters = previousSnapshot.countersByInode.get(endpoint.inode());
    return currentCounters != null
        && previousCounters != null
        && currentCounters.sentBytes() == previousCounters.sentBytes()
        && currentCounters.receivedBytes() > previousCounters.receivedBytes();
  }

  /** The time since either end received data, by the kernel's clock, or 0 if it is unknown. */
  long getIdleMillis(Connection connection) {
    return connection.endpoints().stream()
        .map(endpoint -> countersByInode.get(endpoint.inode()))
        .mapToLong(socketCounters -> socketCounters == null ? 0 : socketCounters.idleMillis())
        .min()
        .orElse(0);
  }

  /**
   * The connections that are blocked in both directions, and unchanged since {@code
   * previousSnapshot}.
   */
  List<Connection> findStalledSince(Snapshot previousSnapshot) {
    return connections.stream()
        .filter(connection ->
            connection.isBlockedInBothDirections()
                && isUnchangedSince(previousSnapshot, connection))
        .toList();
  }

  /** Returns this snapshot's socket with the inode of {@code socket}. */
  Optional<TcpSocket> findSocket(TcpSocket socket) {
    return Optional.ofNullable(socketsByInode.get(socket.inode()));
  }

  private boolean isUnchanged(Snapshot previousSnapshot, TcpSocket socket) {
    TcpSocket previousSocket = previousSnapshot.socketsByInode.get(socket.inode());
    SocketCounters currentCounters = countersByInode.get(socket.inode());
    SocketCounters previousCounters = previousSnapshot.countersByInode.get(socket.inode());
    return previousSocket != null
        && previousSocket.sendQueueBytes() == socket.sendQueueBytes()
        && previousSocket.receiveQueueBytes() == socket.receiveQueueBytes()
        && (currentCounters == null
            || previousCounters == null
            || (currentCounters.sentBytes() == previousCounters.sentBytes()
                && currentCounters.receivedBytes() == previousCounters.receivedBytes()));
  }
}
