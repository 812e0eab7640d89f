package dev.socketbench.report.analysis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.store.ConnectionChoice;
import java.util.List;
import java.util.Optional;

/** Why no real server of a case reached its capacity, so that equal throughput is no tie. */
public enum LightLoad {
  /** The client's CPUs were saturated. */
  CLIENT,
  /** {@code --connections auto} ended while the throughput was still growing. */
  CONNECTION_LIMIT,
  /** The requests did not queue, so the throughput is the connections divided by their wait. */
  WAITING;

  /** A median within this factor of the lowest latency includes hardly any queueing. */
  private static final double MAX_UNQUEUED_LATENCY_RATIO = 1.25;

  /** A shorter latency may be the server's processing, which its throughput does reflect. */
  private static final long MIN_WAIT_NANOS = MILLISECONDS.toNanos(1);

  /**
   * Returns empty for a case with a winner. At a fixed rate or under {@code --slo}, the load is
   * what the user chose, and is never light.
   */
  public static Optional<LightLoad> of(Analysis analysis, Ranking ranking) {
    List<CellSummary> cells = ranking.cells();
    Optional<ConnectionChoice> choice =
        analysis.getResults().run().findConnectionChoice(cells.getFirst().getSweep().name());
    if (!ranking.wins().isEmpty()
        || analysis.getRequestComparisons().hasRequestGap(cells)
        || ranking.invalidComparison().isPresent()
        || !ranking.hasEnoughRounds()
        || cells.stream()
            .anyMatch(cell ->
                !cell.getCell().usesExternalProtocol()
                    || !cell.isStable()
                    || cell.isOpenLoop()
                    || cell.isServerSaturated())) {
      return Optional.empty();
    } else if (cells.stream().allMatch(CellSummary::isClientBound)) {
      return Optional.of(CLIENT);
    } else if (choice
        .map(ConnectionChoice::reason)
        .equals(Optional.of(ConnectionChoice.Reason.LIMIT))) {
      return Optional.of(CONNECTION_LIMIT);
    }
    return Optional.of(WAITING).filter(_ -> cells.stream().allMatch(LightLoad::isOnlyWaiting));
  }

  private static boolean isOnlyWaiting(CellSummary cell) {
    return cell.getLatency()
        .filter(latency ->
            latency.min() >= MIN_WAIT_NANOS
                && latency.p50() <= MAX_UNQUEUED_LATENCY_RATIO * latency.min())
        .isPresent();
  }
}
