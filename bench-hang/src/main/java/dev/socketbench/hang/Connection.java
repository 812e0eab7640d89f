package dev.socketbench.hang;

import static java.util.stream.Collectors.groupingBy;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A TCP connection.
 *
 * @param endpoints the client's socket and then the server's, or only the one that is on this host
 */
record Connection(List<TcpSocket> endpoints) {
  /** If neither port has a listener, the higher one is usually the client's. */
  private static final Comparator<TcpSocket> CLIENT_FIRST_ORDER =
      Comparator.comparing(TcpSocket::accepted)
          .thenComparingInt(endpoint -> -endpoint.local().getPort());

  /** Pairs each socket with its peer, which may be in another network namespace. */
  static List<Connection> pairSockets(List<TcpSocket> sockets) {
    Map<InetSocketAddress, List<TcpSocket>> socketsByRemoteAddress =
        sockets.stream().collect(groupingBy(TcpSocket::remote));
    Set<TcpSocket> pairedSockets = new HashSet<>();
    List<Connection> connections = new ArrayList<>();
    for (TcpSocket socket : sockets.stream().sorted(CLIENT_FIRST_ORDER).toList()) {
      if (pairedSockets.add(socket)) {
        List<TcpSocket> candidates =
            socket.accepted()
                ? List.of()
                : socketsByRemoteAddress.getOrDefault(socket.local(), List.of());
        TcpSocket peerSocket = findPeer(socket, candidates).filter(pairedSockets::add).orElse(null);
        connections.add(
            new Connection(peerSocket == null ? List.of(socket) : List.of(socket, peerSocket)));
      }
    }
    return connections;
  }

  /**
   * Selects the server's socket from {@code candidates}, which are connected to the client's
   * address. Across namespaces NAT can change the server's address, as with a published port.
   */
  private static Optional<TcpSocket> findPeer(TcpSocket clientSocket, List<TcpSocket> candidates) {
    List<TcpSocket> exactMatches =
        candidates.stream()
            .filter(candidate -> candidate.local().equals(clientSocket.remote()))
            .toList();
    for (TcpSocket candidate : exactMatches) {
      if (candidate.namespace() == clientSocket.namespace()) {
        return Optional.of(candidate);
      }
    }
    List<TcpSocket> likelyPeers = exactMatches.isEmpty() ? candidates : exactMatches;
    return likelyPeers.size() == 1
            && likelyPeers.getFirst().namespace() != clientSocket.namespace()
            && !clientSocket.local().getAddress().isLoopbackAddress()
        ? Optional.of(likelyPeers.getFirst())
        : Optional.empty();
  }

  InetSocketAddress getClientAddress() {
    TcpSocket firstSocket = endpoints.getFirst();
    return firstSocket.accepted() ? firstSocket.remote() : firstSocket.local();
  }

  boolean isClient(TcpSocket endpoint) {
    return endpoint.local().equals(getClientAddress());
  }

  InetSocketAddress getServerAddress() {
    TcpSocket firstSocket = endpoints.getFirst();
    return firstSocket.accepted() ? firstSocket.local() : firstSocket.remote();
  }

  boolean isBlockedInBothDirections() {
    return endpoints.stream().allMatch(TcpSocket::isBlockedInBothDirections);
  }

  boolean hasUnsentBytes() {
    return endpoints.stream().anyMatch(endpoint -> endpoint.sendQueueBytes() > 0);
  }

  boolean hasUnreadBytes() {
    return endpoints.stream().anyMatch(endpoint -> endpoint.receiveQueueBytes() > 0);
  }
}
