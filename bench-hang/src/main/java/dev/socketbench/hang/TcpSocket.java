package dev.socketbench.hang;

import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.TcpTable;
import dev.socketbench.linux.TcpTable.State;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * One end of a TCP connection, as {@code /proc/PID/net/tcp} lists it.
 *
 * @param namespace identifies its network namespace
 * @param inode its inode number, or 0 if no process holds it
 * @param accepted whether something listens on its port
 * @param windowClosed whether the peer advertises a zero window
 * @param unacknowledged whether the peer has ignored several retransmissions or probes in a row
 */
record TcpSocket(
    long namespace,
    InetSocketAddress local,
    InetSocketAddress remote,
    long inode,
    long sendQueueBytes,
    long receiveQueueBytes,
    boolean accepted,
    boolean windowClosed,
    boolean unacknowledged) {
  private static final Set<State> UNCONNECTED_STATES =
      Set.of(State.SYN_SENT, State.SYN_RECV, State.TIME_WAIT, State.CLOSE, State.LISTEN);

  /** Whether it has both unsent and unread bytes, as each end of a deadlock does. */
  boolean isBlockedInBothDirections() {
    return sendQueueBytes > 0 && receiveQueueBytes > 0;
  }

  /** Identifies a process's network namespace. Unlike {@code ns/net}, any user may read this. */
  static Optional<Long> readNamespaceId(long pid) {
    try {
      return Optional.of(
          (Long) Files.getAttribute(Path.of("/proc/" + pid + "/net/tcp"), "unix:ino"));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** Returns the connected sockets in the network namespace of {@code pid}. */
  static List<TcpSocket> readNamespaceSockets(long pid) {
    List<TcpTable.Row> rows =
        TcpTable.readRows(ProcFs.forCurrentSystem(), String.valueOf(pid)).toList();
    Set<Integer> listeningPorts =
        rows.stream()
            .filter(TcpTable.Row::isListening)
            .map(row -> row.local().getPort())
            .collect(toSet());
    long namespace = readNamespaceId(pid).orElse(0L);
    return rows.stream()
        .filter(row -> !UNCONNECTED_STATES.contains(row.state()))
        .map(row ->
            new TcpSocket(
                namespace,
                row.local(),
                row.remote(),
                row.inode(),
                row.sendQueueBytes(),
                row.receiveQueueBytes(),
                listeningPorts.contains(row.local().getPort()),
                row.windowClosed(),
                row.unacknowledgedCount() > 1))
        .toList();
  }

  /** Formats {@code address} as host:port, compressing a sequence of zeros in an IPv6 address. */
  static String formatAddress(InetSocketAddress address) {
    return new HostPort(
            address.getAddress().getHostAddress().replaceFirst("(^|:)(0(:|$)){2,}", "::"),
            address.getPort())
        .toString();
  }
}
