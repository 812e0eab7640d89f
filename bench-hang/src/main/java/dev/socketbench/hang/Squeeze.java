package dev.socketbench.hang;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.linux.ProcessTree;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;

/**
 * Runs a command on a private loopback with small socket buffers, and stops it if it deadlocks. It
 * takes every descendant of this JVM for the command's, so a JVM can have only one.
 */
public final class Squeeze {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

  /** Caps the time counted between two polls, because the whole job may have been suspended. */
  private static final Duration MAX_POLL_GAP = Duration.ofSeconds(1);

  /** A correct program's connection is often blocked in both directions for a shorter time. */
  private static final Duration MIN_REPORTED_STALL = Duration.ofMillis(500);

  private final long bufferBytes;

  private final Duration stallTimeout;
  private final Consumer<String> warningConsumer;
  private final BufferCheck bufferCheck;
  private final ResumeMonitor resumeMonitor;
  private Diagnosis diagnosis = new Diagnosis(List.of(), Map.of(), List.of());

  /** The thread dumps of the current stall, so that each poll does not take new ones. */
  private ThreadDumps stallDumps = new ThreadDumps(true);

  private Optional<String> suspectedCause = Optional.empty();

  /** The longest time that a connection was unchanged with both directions blocked. */
  private Duration longestStall = Duration.ZERO;

  /**
   * How the command ended.
   *
   * @param exitCode the command's exit code, undefined after a deadlock
   */
  public record Result(int exitCode, HangReport report) {}

  /**
   * Passes a suspected deadlock, which does not stop the command, to {@code warningConsumer}
   * immediately.
   */
  public Squeeze(long bufferBytes, Duration stallTimeout, Consumer<String> warningConsumer) {
    this.bufferBytes = bufferBytes;
    this.stallTimeout = stallTimeout;
    this.warningConsumer = warningConsumer;
    resumeMonitor = new ResumeMonitor(stallTimeout);
    bufferCheck = new BufferCheck(bufferBytes);
  }

  /**
   * Runs {@code command} until it exits or deadlocks. Throws IOException if it cannot be started.
   */
  public Result run(List<String> command) throws IOException, InterruptedException {
    SqueezeNamespace namespace = SqueezeNamespace.create(bufferBytes);
    Process holderProcess = namespace.holder();
    ProcessTree processTree = namespace.startCommand(command);
    String bufferSizeText = Units.formatSize(bufferBytes);
    List<String> notes = new ArrayList<>();
    try {
      if (pollUntilExitOrDeadlock(processTree, holderProcess.pid())) {
        notes.add(
            "The command was stopped. The hang shows that it depends on socket buffers larger than "
                + bufferSizeText
                + ". Some programs do so by design, and are safe if they limit how much they send"
                + " before they read.");
      } else {
        suspectedCause.ifPresent(
            cause -> notes.add("A deadlock was suspected for a while. " + cause));
      }
      notes.addAll(bufferCheck.createNotes(holderProcess.pid()));
    } finally {
      processTree.stop();
    }
    int exitCode = processTree.getProcess().waitFor();
    // The command's own timeout may have ended a deadlock before it could be proven.
    boolean isInconclusive = exitCode != 0 && longestStall.compareTo(MIN_REPORTED_STALL) >= 0;
    if (isInconclusive && suspectedCause.isEmpty() && diagnosis.findings().isEmpty()) {
      notes.add(
          "A connection stood still for at least %s with both directions blocked, and a proof takes %s or more. If a timeout in the command ended that wait, use a shorter --stall-timeout."
              .formatted(
                  Units.formatNanos((double) longestStall.toNanos()),
                  Units.formatDuration(stallTimeout)));
    }
    String noDeadlockMessage =
        (exitCode == 0 ? "" : "The command exited with " + exitCode + ". ")
            + "No deadlock was %s with socket buffers of %s."
                .formatted(
                    isInconclusive || suspectedCause.isPresent() ? "proven" : "found",
                    bufferSizeText);
    return new Result(
        exitCode, new HangReport(diagnosis.withNotes(notes), true, noDeadlockMessage));
  }

  /** Returns false when the command exits, or true when it deadlocks. */
  private boolean pollUntilExitOrDeadlock(ProcessTree processTree, long holderPid)
      throws InterruptedException {
    NavigableMap<Long, Snapshot> snapshotsByElapsedNanos = new TreeMap<>();
    long elapsedNanos = 0;
    long lastPollNanos = System.nanoTime();
    while (!processTree.getProcess().waitFor(POLL_INTERVAL)) {
      processTree.reapOrphans();
      Snapshot currentSnapshot = takeSnapshot(holderPid);
      long nowNanos = System.nanoTime();
      elapsedNanos += Math.min(nowNanos - lastPollNanos, MAX_POLL_GAP.toNanos());
      lastPollNanos = nowNanos;
      NavigableMap<Long, Snapshot> expiredSnapshots =
          snapshotsByElapsedNanos.headMap(elapsedNanos - stallTimeout.toNanos(), true);
      if (!expiredSnapshots.isEmpty()
          && checkForDeadlock(
              expiredSnapshots.lastEntry().getValue(), currentSnapshot, holderPid)) {
        return true;
      }
      expiredSnapshots.clear();
      for (Map.Entry<Long, Snapshot> snapshotEntry :
          snapshotsByElapsedNanos.headMap(elapsedNanos - longestStall.toNanos()).entrySet()) {
        if (hasStallSince(snapshotEntry.getValue(), currentSnapshot)) {
          longestStall = Duration.ofNanos(elapsedNanos - snapshotEntry.getKey());
          break;
        }
      }
      snapshotsByElapsedNanos.put(elapsedNanos, currentSnapshot);
    }
    return false;
  }

  /** Keeps only connections with unsent bytes, since many snapshots are retained. */
  private Snapshot takeSnapshot(long holderPid) {
    List<Connection> allConnections =
        Connection.pairSockets(TcpSocket.readNamespaceSockets(holderPid));
    List<Connection> backloggedConnections =
        allConnections.stream().filter(Connection::hasUnsentBytes).toList();
    if (!bufferCheck.recordNewConnections(allConnections) && backloggedConnections.isEmpty()) {
      return new Snapshot(backloggedConnections, Map.of());
    }
    Map<Long, SocketCounters> countersByInode = SocketCounters.readNamespaceCounters(holderPid);
    bufferCheck.checkBufferSizes(countersByInode);
    return new Snapshot(backloggedConnections, countersByInode);
  }

  private static boolean hasStallSince(Snapshot previousSnapshot, Snapshot currentSnapshot) {
    return !currentSnapshot.findStalledSince(previousSnapshot).isEmpty();
  }

  private boolean checkForDeadlock(
      Snapshot previousSnapshot, Snapshot currentSnapshot, long holderPid) {
    if (!hasStallSince(previousSnapshot, currentSnapshot)) {
      stallDumps = new ThreadDumps(true);
      return false;
    }
    ProcessTable processTable = ProcessTable.readDescendants();
    BiFunction<Snapshot, ThreadDumps, Diagnosis> diagnosisFactory =
        (laterSnapshot, threadDumps) ->
            Diagnosis.of(
                previousSnapshot,
                laterSnapshot,
                processTable,
                Connection::isBlockedInBothDirections,
                threadDumps);
    // A thread dump pauses the JVM, so it is taken only for an apparent deadlock.
    Diagnosis candidateDiagnosis = diagnosisFactory.apply(currentSnapshot, new ThreadDumps(false));
    if (candidateDiagnosis.countFindings(Verdict.DEADLOCK) > 0) {
      if (diagnosisFactory.apply(currentSnapshot, stallDumps).countFindings(Verdict.DEADLOCK) == 0
          || resumeMonitor.mayResume(previousSnapshot, currentSnapshot, processTable, stallDumps)) {
        return false;
      }
      // A new snapshot, in case a thread woke just before that check.
      candidateDiagnosis = diagnosisFactory.apply(takeSnapshot(holderPid), new ThreadDumps(true));
      if (candidateDiagnosis.countFindings(Verdict.DEADLOCK) > 0) {
        diagnosis = candidateDiagnosis;
        return true;
      }
    }
    if (suspectedCause.isEmpty() && candidateDiagnosis.countFindings(Verdict.SUSPECTED) > 0) {
      suspectedCause = Optional.of(candidateDiagnosis.findings().getFirst().formatExplanation());
      warningConsumer.accept(
          "a deadlock is suspected, but the command goes on. " + suspectedCause.get());
    }
    return false;
  }
}
