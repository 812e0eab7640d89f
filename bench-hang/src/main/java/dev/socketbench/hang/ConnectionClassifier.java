package dev.socketbench.hang;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** Classifies connections from two snapshots and the sockets' owners. It does no I/O. */
final class ConnectionClassifier {
  private final Snapshot previousSnapshot;
  private final Snapshot currentSnapshot;
  private final Connection connection;
  private final List<Endpoint> endpoints;

  private ConnectionClassifier(
      Snapshot previousSnapshot,
      Snapshot currentSnapshot,
      Connection connection,
      Map<Long, SocketOwner> ownersByInode) {
    this.previousSnapshot = previousSnapshot;
    this.currentSnapshot = currentSnapshot;
    this.connection = connection;
    endpoints =
        connection.endpoints().stream()
            .map(socket ->
                new Endpoint(socket, Optional.ofNullable(ownersByInode.get(socket.inode()))))
            .toList();
  }

  /**
   * Returns a finding for each blocked or backlogged connection. {@code ownersByInode} is keyed by
   * inode.
   */
  static List<Finding> classifyConnections(
      Snapshot previousSnapshot, Snapshot currentSnapshot, Map<Long, SocketOwner> ownersByInode) {
    List<ConnectionClassifier> classifiers =
        currentSnapshot.getConnections().stream()
            .map(connection ->
                new ConnectionClassifier(
                    previousSnapshot, currentSnapshot, connection, ownersByInode))
            .toList();
    // A process that is not writing to this connection may be blocked on another, hence two passes.
    BlockedWriteIndex blockedWriteIndex =
        new BlockedWriteIndex(classifyConnections(classifiers, new BlockedWriteIndex(List.of())));
    return BlockedWriteIndex.downgradeFindings(classifyConnections(classifiers, blockedWriteIndex));
  }

  private static List<Finding> classifyConnections(
      List<ConnectionClassifier> classifiers, BlockedWriteIndex blockedWriteIndex) {
    return classifiers.stream()
        .flatMap(classifier -> classifier.classifyConnection(blockedWriteIndex).stream())
        .toList();
  }

  private Optional<Finding> classifyConnection(BlockedWriteIndex blockedWriteIndex) {
    if (!currentSnapshot.isUnchangedSince(previousSnapshot, connection)) {
      // A program can keep filling its send buffer long after its peer became unreachable.
      return findCause(Cause.PEER_UNREACHABLE, this::isStillUnacknowledged)
          .or(() -> findCause(Cause.BUFFERING, this::isBufferingReplies))
          .or(() -> findCause(Cause.SLOW_READER, this::hasPersistentBacklog));
    }
    boolean hasQueuedBytes = connection.hasUnsentBytes() || connection.hasUnreadBytes();
    return findCause(
            Cause.STOPPED, endpoint -> hasQueuedBytes && endpoint.isInState(WaitState.STOPPED))
        .or(() -> findCause(Cause.PEER_UNREACHABLE, this::isUnacknowledged))
        .or(() ->
            connection.isBlockedInBothDirections()
                ? Optional.of(classifyStall(blockedWriteIndex))
                : Optional.empty())
        .or(() -> findCause(Cause.NOT_READING, Endpoint::hasUnsentBytes))
        .or(() -> findCause(Cause.AWAITING_REPLY, this::isAwaitingReply));
  }

  /** Returns DEADLOCK, or the cause that names the first missing piece of evidence. */
  private Finding classifyStall(BlockedWriteIndex blockedWriteIndex) {
    boolean hasNoWriter =
        endpoints.stream().noneMatch(endpoint -> endpoint.isInState(WaitState.WRITING));
    Predicate<Endpoint> mayReadPredicate =
        endpoint ->
            mayStillRead(endpoint) && !blockedWriteIndex.isBlockedElsewhere(endpoint, connection);
    List<String> endpointNames = endpoints.stream().map(Endpoint::formatName).toList();
    return findCause(Cause.REMOTE_PEER, _ -> endpoints.size() == 1)
        .or(() ->
            findCause(Cause.ACCESS_DENIED, endpoint -> endpoint.isInState(WaitState.ACCESS_DENIED)))
        .or(() -> findCause(Cause.NOT_WRITING, mayReadPredicate))
        .or(() -> findCause(Cause.UNKNOWN_WAIT, endpoint -> endpoint.isInState(WaitState.UNKNOWN)))
        .or(() -> findCause(Cause.NOT_WRITING, _ -> hasNoWriter))
        .or(() -> findCause(Cause.NO_BYTE_COUNTERS, _ -> !hasByteCounters()))
        .orElse(new Finding(connection, endpoints, Cause.DEADLOCK, endpointNames));
  }

  private static boolean mayStillRead(Endpoint endpoint) {
    return endpoint.getWaitState() != WaitState.WRITING && !endpoint.getWaitState().isUnknown();
  }

  private boolean matchesPreviousSocket(Endpoint endpoint, Predicate<TcpSocket> predicate) {
    return previousSnapshot.findSocket(endpoint.socket()).filter(predicate).isPresent();
  }

  private boolean isStillUnacknowledged(Endpoint endpoint) {
    return isUnacknowledged(endpoint) && matchesPreviousSocket(endpoint, TcpSocket::unacknowledged);
  }

  private boolean isBufferingReplies(Endpoint endpoint) {
    return hasPersistentBacklog(endpoint)
        && !endpoint.socket().isBlockedInBothDirections()
        && currentSnapshot.hasOnlyReceivedSince(previousSnapshot, endpoint.socket());
  }

  private boolean hasPersistentBacklog(Endpoint endpoint) {
    return endpoint.hasUnsentBytes()
        && matchesPreviousSocket(endpoint, socket -> socket.sendQueueBytes() > 0)
        && (endpoint.socket().windowClosed() || connection.hasUnreadBytes());
  }

  /** Loopback loses no packets, but older kernels retransmit into a full receive buffer. */
  private boolean isUnacknowledged(Endpoint endpoint) {
    boolean isBlockedLoopback =
        connection.isBlockedInBothDirections()
            && endpoints.size() == 2
            && endpoints.get(0).socket().namespace() == endpoints.get(1).socket().namespace();
    return endpoint.hasUnsentBytes() && endpoint.socket().unacknowledged() && !isBlockedLoopback;
  }

  private boolean isAwaitingReply(Endpoint endpoint) {
    return connection.isClient(endpoint.socket())
        && endpoint.getWaitState() == WaitState.READING
        && endpoint.socket().receiveQueueBytes() == 0
        && hasByteCounters();
  }

  private boolean hasByteCounters() {
    return previousSnapshot.hasByteCounters(connection)
        && currentSnapshot.hasByteCounters(connection);
  }

  /** Returns a finding of {@code cause} if either endpoint matches {@code predicate}. */
  private Optional<Finding> findCause(Cause cause, Predicate<Endpoint> predicate) {
    return endpoints.stream()
        .filter(predicate)
        .findFirst()
        .map(endpoint -> new Finding(connection, endpoints, cause, List.of(endpoint.formatName())));
  }
}
