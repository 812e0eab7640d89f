package dev.socketbench.hang;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The findings of one check, with thread dumps and notes.
 *
 * @param findings sorted by verdict
 * @param blockedThreads the Java thread that is blocked writing, or several candidates
 * @param notes inaccessible processes, and other limits of the verdicts
 */
record Diagnosis(
    List<Finding> findings, Map<Endpoint, List<JavaThread>> blockedThreads, List<String> notes) {
  /**
   * Classifies the connections that match {@code connectionFilter}, and takes thread dumps of their
   * JVMs.
   */
  static Diagnosis of(
      Snapshot previousSnapshot,
      Snapshot currentSnapshot,
      ProcessTable processTable,
      Predicate<Connection> connectionFilter,
      ThreadDumps threadDumps) {
    Map<Long, SocketOwner> ownersByInode =
        processTable.readOwners(currentSnapshot.getConnections());
    inferWaitStatesFromStacks(currentSnapshot, ownersByInode, threadDumps);
    List<Finding> findings =
        ConnectionClassifier.classifyConnections(previousSnapshot, currentSnapshot, ownersByInode)
            .stream()
            .filter(finding -> connectionFilter.test(finding.connection()))
            .sorted(Comparator.comparing(Finding::getVerdict))
            .toList();
    Map<Endpoint, List<JavaThread>> blockedThreadsByEndpoint = new HashMap<>();
    for (Finding finding : findings) {
      for (Endpoint endpoint : finding.endpoints()) {
        if (finding.getVerdict() != Verdict.OTHER && endpoint.getWaitState().isWriting()) {
          blockedThreadsByEndpoint.put(
              endpoint, threadDumps.findBlockedThreads(endpoint.owner().orElseThrow()));
        }
      }
    }
    return new Diagnosis(findings, blockedThreadsByEndpoint, threadDumps.getFailureMessages());
  }

  /**
   * Yama can deny access to the system calls of a user's own processes. A JVM is still known to be
   * writing if it has a thread in a socket write for each socket with unsent bytes.
   */
  private static void inferWaitStatesFromStacks(
      Snapshot snapshot, Map<Long, SocketOwner> ownersByInode, ThreadDumps threadDumps) {
    Map<SocketOwner, List<TcpSocket>> backloggedSocketsByOwner =
        snapshot.getConnections().stream()
            .flatMap(connection -> connection.endpoints().stream())
            .filter(endpoint ->
                endpoint.sendQueueBytes() > 0 && ownersByInode.containsKey(endpoint.inode()))
            .collect(groupingBy(endpoint -> requireNonNull(ownersByInode.get(endpoint.inode()))));
    backloggedSocketsByOwner.forEach((owner, sockets) -> {
      if (owner.waitState() == WaitState.ACCESS_DENIED
          && sockets.stream().anyMatch(TcpSocket::isBlockedInBothDirections)
          && threadDumps.getWriterThreads(owner).size() >= sockets.size()) {
        SocketOwner writingOwner =
            new SocketOwner(owner.pid(), owner.command(), WaitState.WRITING, 0);
        sockets.forEach(endpoint -> ownersByInode.put(endpoint.inode(), writingOwner));
      }
    });
  }

  List<JavaThread> getBlockedThreads(Endpoint endpoint) {
    return blockedThreads.getOrDefault(endpoint, List.of());
  }

  Diagnosis withNotes(List<String> extraNotes) {
    return new Diagnosis(
        findings, blockedThreads, Stream.concat(notes.stream(), extraNotes.stream()).toList());
  }

  long countFindings(Verdict verdict) {
    return findings.stream().filter(finding -> finding.getVerdict() == verdict).count();
  }
}
