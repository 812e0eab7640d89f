package dev.socketbench.hang;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Delays the verdict on a stalled connection while a thread at either end could still wake up and
 * read it. Most programs always have a thread in a timed wait, so the delay is bounded.
 */
final class ResumeMonitor {
  private static final long MAX_TIMED_WAIT_MILLIS = 10_000;
  private static final int STALL_TIMEOUTS_PER_TIMED_WAIT = 5;
  private static final int TIMED_WAITS_PER_SLEEP = 6;

  /** How long a connection must be stalled if a thread has a timeout. */
  private final long timedWaitMillis;

  private Map<Connection, Stall> stallsByConnection = Map.of();

  /** When a stall was first checked, and the waits of its processes at that time. */
  private record Stall(Snapshot snapshot, long startNanos, List<ThreadWait> waits) {}

  ResumeMonitor(Duration stallTimeout) {
    timedWaitMillis =
        Math.min(STALL_TIMEOUTS_PER_TIMED_WAIT * stallTimeout.toMillis(), MAX_TIMED_WAIT_MILLIS);
  }

  /**
   * Whether any connection that is stalled from {@code previousSnapshot} to {@code currentSnapshot}
   * may resume.
   */
  boolean mayResume(
      Snapshot previousSnapshot,
      Snapshot currentSnapshot,
      ProcessTable processTable,
      ThreadDumps threadDumps) {
    Map<Long, List<ThreadWait>> waitsByPid = new HashMap<>();
    Map<Connection, Stall> currentStalls = new HashMap<>();
    boolean mayResume = false;
    for (Connection connection : currentSnapshot.findStalledSince(previousSnapshot)) {
      List<ThreadWait> threadWaits =
          processTable
              .getHolderPids(connection)
              .flatMap(pid ->
                  waitsByPid
                      .computeIfAbsent(pid, _ -> ThreadWait.readThreadWaits(pid, threadDumps))
                      .stream())
              .filter(threadWait -> threadWait.kind() != ThreadWait.Kind.UNTIMED)
              .toList();
      Stall stall = stallsByConnection.get(connection);
      if (stall == null || !currentSnapshot.isUnchangedSince(stall.snapshot(), connection)) {
        stall = new Stall(currentSnapshot, System.nanoTime(), threadWaits);
      }
      currentStalls.put(connection, stall);
      long stalledMillis =
          Math.max(
              currentSnapshot.getIdleMillis(connection),
              NANOSECONDS.toMillis(System.nanoTime() - stall.startNanos()));
      mayResume |= stalledMillis < getRequiredStallMillis(stall.waits(), threadWaits);
    }
    stallsByConnection = currentStalls;
    return mayResume;
  }

  /** Takes the waits that can end by themselves, at the first check and at the current one. */
  long getRequiredStallMillis(List<ThreadWait> firstWaits, List<ThreadWait> currentWaits) {
    if (currentWaits.stream()
        .anyMatch(threadWait ->
            threadWait.kind() == ThreadWait.Kind.SLEEP && firstWaits.contains(threadWait))) {
      return TIMED_WAITS_PER_SLEEP * timedWaitMillis;
    }
    return firstWaits.isEmpty() && currentWaits.isEmpty() ? 0 : timedWaitMillis;
  }
}
