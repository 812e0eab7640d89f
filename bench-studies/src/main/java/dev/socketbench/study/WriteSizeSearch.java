package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static java.util.Comparator.comparing;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.SizeBoundaries;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * The trials at all tested write sizes for one client, server, socket buffer size and connection
 * count.
 */
record WriteSizeSearch(Cell cell, TrialSelection trials) {
  /**
   * Groups trials into searches, sorted with blocking clients first, then by socket buffer size.
   */
  static List<WriteSizeSearch> groupTrials(TrialSelection trials) {
    return trials.groupByKey(trial -> trial.cell().withDefault(BUFFER)).stream()
        .map(group -> new WriteSizeSearch(group.getFirstCell().withDefault(BUFFER), group))
        .sorted(
            comparing((WriteSizeSearch search) -> !search.isBlocking())
                .thenComparingLong(search -> search.findBufferBoundBytes().orElse(Long.MAX_VALUE))
                .thenComparing(search -> search.cell.get(CLIENT) + " " + search.cell.get(SERVER))
                .thenComparingInt(search -> search.cell.getConnectionCount()))
        .toList();
  }

  SizeBoundaries computeBoundaries() {
    return new SizeBoundaries(trials.getTrials());
  }

  OptionalLong findMinDeadlockBytes() {
    return computeBoundaries().findMinDeadlockSize();
  }

  boolean hasDeadlock() {
    return findMinDeadlockBytes().isPresent();
  }

  /** Returns the paper's bound, SO_SNDBUF + SO_RCVBUF, or empty for autotuned buffers. */
  OptionalLong findBufferBoundBytes() {
    return cell.get(SOCKET_BUFFER).stream().map(size -> 2 * size).findFirst();
  }

  /** An unknown client counts as blocking if it deadlocked. */
  boolean isBlocking() {
    return findStoredBlockingFlag().orElseGet(() -> trials.hasOutcome(Outcome.DEADLOCK));
  }

  boolean isEventDriven() {
    return !findStoredBlockingFlag().orElse(true);
  }

  private Optional<Boolean> findStoredBlockingFlag() {
    return trials.getTrials().stream()
        .flatMap(trial -> Stream.ofNullable(trial.result().connections().clientBlocks()))
        .findFirst();
  }

  /** Returns whether a write of at least {@code boundMultiple} times the buffer bound completed. */
  boolean hasCompletedWrite(int boundMultiple) {
    OptionalLong bufferBoundBytes = findBufferBoundBytes();
    return bufferBoundBytes.isPresent()
        && trials
            .filter(trial ->
                trial.cell().getBufferBytes() >= boundMultiple * bufferBoundBytes.getAsLong())
            .hasOutcome(Outcome.OK);
  }
}
