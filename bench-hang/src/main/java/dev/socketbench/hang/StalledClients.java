package dev.socketbench.hang;

import static java.util.stream.Collectors.toSet;

import dev.socketbench.core.Service;
import dev.socketbench.experiment.text.Units;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Finds the clients of one of our servers that keep writing, and have stopped reading the replies.
 */
public final class StalledClients {
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(2);

  private StalledClients() {}

  /**
   * Passes a message to {@code messageConsumer} whenever more clients stall, until the thread is
   * interrupted.
   */
  public static void reportStalls(Service service, int port, Consumer<String> messageConsumer)
      throws InterruptedException {
    Set<Service.ConnectionState> previousStates = Set.of();
    Set<Integer> reportedPorts = new HashSet<>();
    while (true) {
      Thread.sleep(STALL_TIMEOUT);
      List<Service.ConnectionState> currentStates = service.connections();
      reportedPorts.retainAll(
          currentStates.stream().map(Service.ConnectionState::peerPort).collect(toSet()));
      Set<Integer> blockedPorts =
          currentStates.stream()
              .filter(state -> state.owedBytes() > 0)
              .filter(previousStates::contains)
              .map(Service.ConnectionState::peerPort)
              .filter(peer -> !reportedPorts.contains(peer))
              .collect(toSet());
      previousStates = new HashSet<>(currentStates);
      if (blockedPorts.isEmpty()) {
        continue;
      }
      List<InetSocketAddress> stalledAddresses =
          TcpSocket.readNamespaceSockets(ProcessHandle.current().pid()).stream()
              .filter(
                  socket -> socket.local().getPort() == port && socket.isBlockedInBothDirections())
              .map(TcpSocket::remote)
              .filter(peer -> blockedPorts.contains(peer.getPort()))
              .toList();
      if (!stalledAddresses.isEmpty()) {
        stalledAddresses.forEach(peer -> reportedPorts.add(peer.getPort()));
        String otherClientsSuffix =
            stalledAddresses.size() == 1
                ? ""
                : " (and " + Units.formatCount(stalledAddresses.size() - 1) + " more)";
        messageConsumer.accept(
            "the client at %s%s keeps writing but has stopped reading its replies, which may be a deadlock; to check, run: socketbench hang --port %s"
                .formatted(
                    TcpSocket.formatAddress(stalledAddresses.getFirst()),
                    otherClientsSuffix,
                    port));
      }
    }
  }
}
