package dev.socketbench.hang;

import static java.util.stream.Collectors.toCollection;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Detects deadlocks in the TCP connections of running processes. */
public final class HangDetector {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);
  private static final Duration CONFIRMATION_DELAY = Duration.ofMillis(100);

  private final Set<Long> requestedPids;

  /**
   * The requested pids and their descendants, since a build tool or script may be only a launcher.
   */
  private final Set<Long> watchedPids = new HashSet<>();

  private final Optional<Integer> port;
  private ProcessTable processTable = ProcessTable.readAllProcesses();
  private long matchedConnectionCount;

  /**
   * Selects the connections of {@code requestedPids} and their descendants, or of all processes if
   * the set is empty. {@code port} restricts them further.
   */
  public HangDetector(Set<Long> requestedPids, Optional<Integer> port) {
    this.requestedPids = requestedPids;
    this.port = port;
    watchedPids.addAll(requestedPids);
    requestedPids.stream()
        .flatMap(pid -> ProcessHandle.of(pid).stream())
        .flatMap(ProcessHandle::descendants)
        .forEach(descendant -> watchedPids.add(descendant.pid()));
  }

  /**
   * Watches for {@code stallTimeout}, or twice that if a connection has only just stalled. An
   * apparent deadlock is watched until {@link ResumeMonitor} expects no thread to end it.
   */
  public HangReport diagnoseConnections(Duration stallTimeout, boolean includesStacks)
      throws InterruptedException {
    ThreadDumps threadDumps = new ThreadDumps(includesStacks);
    Snapshot previousSnapshot = takeSnapshot();
    Snapshot currentSnapshot = takeSnapshotAfter(stallTimeout);
    if (hasRecentStall(previousSnapshot, currentSnapshot)) {
      previousSnapshot = currentSnapshot;
      currentSnapshot = takeSnapshotAfter(stallTimeout);
    }
    ResumeMonitor resumeMonitor = new ResumeMonitor(stallTimeout);
    Diagnosis diagnosis =
        Diagnosis.of(
            previousSnapshot, currentSnapshot, processTable, this::matchesFilter, threadDumps);
    // A verdict needs a second sample. One sample can miss a thread that woke briefly, or a socket
    // in a changing table, and so take a blocked proxy for a deadlock.
    boolean needsAnotherSample = true;
    while (diagnosis.countFindings(Verdict.DEADLOCK) > 0) {
      boolean mayResume =
          resumeMonitor.mayResume(previousSnapshot, currentSnapshot, processTable, threadDumps);
      if (!mayResume && !needsAnotherSample) {
        break;
      }
      needsAnotherSample = mayResume;
      currentSnapshot = takeSnapshotAfter(mayResume ? POLL_INTERVAL : CONFIRMATION_DELAY);
      diagnosis =
          Diagnosis.of(
              previousSnapshot, currentSnapshot, processTable, this::matchesFilter, threadDumps);
    }
    boolean isComplete = findInaccessiblePids().findAny().isEmpty();
    String scopeDescription =
        TextUtils.formatCount(matchedConnectionCount, "TCP connection")
            + " for "
            + Units.formatDuration(stallTimeout);
    return new HangReport(
        diagnosis.withNotes(describeInaccessibleProcesses()),
        isComplete,
        isComplete
            ? "No deadlock was found%s. Watched %s."
                .formatted(
                    isProcessListPartial() ? " in this user's processes" : "", scopeDescription)
            : "Not every process could be checked.");
  }

  /** Excludes descendants that have exited. */
  private Stream<Long> findInaccessiblePids() {
    return watchedPids.stream()
        .filter(pid -> !processTable.isAccessible(pid))
        .filter(
            pid -> requestedPids.contains(pid) || processTable.getInaccessiblePids().contains(pid))
        .sorted();
  }

  /** If /proc is mounted with hidepid=2, other users' processes seem not to exist. */
  private boolean isProcessListPartial() {
    return requestedPids.isEmpty()
        && !processTable.isAccessible(1)
        && !processTable.getInaccessiblePids().contains(1L);
  }

  private List<String> describeInaccessibleProcesses() {
    if (isProcessListPartial()) {
      return List.of(
          "This system hides other users' processes, so their containers were not watched. Run the"
              + " command as root to see them.");
    } else if (watchedPids.isEmpty() && !processTable.getInaccessiblePids().isEmpty()) {
      return List.of(
          "This user may not look inside "
              + Units.formatCount(processTable.getInaccessiblePids().size())
              + " of the processes here, so a deadlock in those could only be suspected. Run the"
              + " command as root to see them.");
    }
    return findInaccessiblePids()
        .map(pid ->
            processTable.getInaccessiblePids().contains(pid)
                ? "This user may not look inside process " + pid + ". Run the command as root."
                : "There is no process " + pid + ", or it is hidden from this user.")
        .toList();
  }

  private static boolean hasRecentStall(Snapshot previousSnapshot, Snapshot currentSnapshot) {
    return currentSnapshot.getConnections().stream()
        .anyMatch(connection ->
            connection.isBlockedInBothDirections()
                && !currentSnapshot.isUnchangedSince(previousSnapshot, connection));
  }

  private Snapshot takeSnapshotAfter(Duration delay) throws InterruptedException {
    Thread.sleep(delay);
    return takeSnapshot();
  }

  private Snapshot takeSnapshot() {
    Map<Long, Long> threadsByNamespace = processTable.findThreadsByNamespace();
    List<Connection> allConnections =
        Connection.pairSockets(
            threadsByNamespace.values().stream()
                .flatMap(pid -> TcpSocket.readNamespaceSockets(pid).stream())
                .toList());
    // Listing every descriptor is slow, so it is repeated only for a connection that is new.
    if (allConnections.stream()
        .anyMatch(connection ->
            connection.isBlockedInBothDirections()
                && !processTable.hasHolderForEachSocket(connection))) {
      processTable = ProcessTable.readAllProcesses();
    }
    matchedConnectionCount = allConnections.stream().filter(this::matchesFilter).count();
    List<Connection> relevantConnections = selectRelevantConnections(allConnections);
    Map<Long, SocketCounters> countersByInode = new HashMap<>();
    relevantConnections.stream()
        .flatMap(connection -> connection.endpoints().stream())
        .map(TcpSocket::namespace)
        .distinct()
        .flatMap(namespace -> Stream.ofNullable(threadsByNamespace.get(namespace)))
        .forEach(pid -> countersByInode.putAll(SocketCounters.readNamespaceCounters(pid)));
    return new Snapshot(relevantConnections, countersByInode);
  }

  /**
   * Returns the connections that match the filter, and those with unsent bytes that could block
   * them through a chain of processes. Idle connections are included only if there is a filter.
   */
  private List<Connection> selectRelevantConnections(List<Connection> allConnections) {
    boolean hasFilter = !watchedPids.isEmpty() || port.isPresent();
    Set<Connection> relevantConnections =
        allConnections.stream()
            .filter(connection ->
                matchesFilter(connection) && (hasFilter || connection.hasUnsentBytes()))
            .collect(toCollection(LinkedHashSet::new));
    List<Connection> backloggedConnections =
        allConnections.stream().filter(Connection::hasUnsentBytes).toList();
    Set<Long> involvedPids = new HashSet<>();
    while (involvedPids.addAll(
        backloggedConnections.stream()
            .filter(relevantConnections::contains)
            .flatMap(processTable::getHolderPids)
            .toList())) {
      for (Connection connection : backloggedConnections) {
        if (processTable.getHolderPids(connection).anyMatch(involvedPids::contains)) {
          relevantConnections.add(connection);
        }
      }
    }
    return List.copyOf(relevantConnections);
  }

  private boolean matchesFilter(Connection connection) {
    List<Integer> ports =
        List.of(connection.getClientAddress().getPort(), connection.getServerAddress().getPort());
    return (watchedPids.isEmpty()
            || processTable.getHolderPids(connection).anyMatch(watchedPids::contains))
        && port.stream().allMatch(ports::contains);
  }
}
