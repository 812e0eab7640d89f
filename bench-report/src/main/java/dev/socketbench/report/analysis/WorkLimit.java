package dev.socketbench.report.analysis;

import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.trial.WarningType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Detects a concurrency limit inside the user's {@code --work} class, such as a connection pool, by
 * comparing the servers of one case. A single trial cannot reveal it. The evidence is that calls
 * take longer under a server with higher concurrency whose CPUs are not saturated.
 */
public final class WorkLimit {
  /** Far more than the noise in a mean over thousands of calls. */
  private static final double MIN_SIGNIFICANT_RATIO = 1.5;

  /** Servers whose throughput is within this factor have reached the same limit. */
  private static final double MAX_EQUAL_THROUGHPUT_RATIO = 1.1;

  /**
   * The calls to the class under one server.
   *
   * @param concurrency how many were running, on average
   * @param meanNanos how long each took, on average
   */
  public record CallStats(CellSummary cell, double concurrency, double meanNanos) {
    static Optional<CallStats> of(CellSummary cell) {
      return cell.getQueueSummary()
          .getWorkNanos()
          .map(nanos -> new CallStats(cell, cell.getQueueSummary().getMeanConcurrency(), nanos));
    }

    /**
     * Returns whether the concurrency was at least half of its maximum. Otherwise something else
     * limited the rate, such as the client or {@code --rate}.
     */
    boolean occupiesMostThreads() {
      int connectionCount = cell.getCell().getConnectionCount();
      return 2 * concurrency
          >= Math.min(connectionCount, cell.getCell().findThreadPoolSize().orElse(connectionCount));
    }
  }

  /** Two servers that show the limit. Calls took longer under the one that ran more at once. */
  public record ContentionEvidence(CallStats lowConcurrency, CallStats highConcurrency) {
    double getSlowdown() {
      return highConcurrency.meanNanos() / lowConcurrency.meanNanos();
    }

    /**
     * A call may also be slower because of the kind of thread that it runs on. That is ruled out if
     * both servers have thread pools, or if both stop at the same throughput.
     */
    boolean isConclusive() {
      CellSummary concurrentCell = highConcurrency.cell();
      boolean bothHavePools =
          lowConcurrency.cell().getCell().findThreadPoolSize().isPresent()
              && concurrentCell.getCell().findThreadPoolSize().isPresent();
      return highConcurrency.occupiesMostThreads()
          && highConcurrency.concurrency() >= MIN_SIGNIFICANT_RATIO * lowConcurrency.concurrency()
          && highConcurrency.meanNanos() >= MIN_SIGNIFICANT_RATIO * lowConcurrency.meanNanos()
          && !concurrentCell.getServerUsage().isSaturated()
          && !concurrentCell.hasWarning(WarningType.THROTTLED)
          && (bothHavePools || hasSameThroughput(lowConcurrency.cell(), concurrentCell));
    }
  }

  private final List<CallStats> serverCallStats;
  private final Optional<ContentionEvidence> evidence;

  /** The cells must differ only in their server. */
  WorkLimit(List<CellSummary> cells) {
    serverCallStats =
        cells.stream()
            .filter(cell -> cell.getCell().hasUserWork() && cell.isStable())
            .flatMap(cell -> CallStats.of(cell).stream())
            .toList();
    List<ContentionEvidence> candidates = new ArrayList<>();
    for (CallStats lowConcurrencyStats : serverCallStats) {
      serverCallStats.forEach(highConcurrencyStats ->
          candidates.add(new ContentionEvidence(lowConcurrencyStats, highConcurrencyStats)));
    }
    evidence =
        candidates.stream()
            .filter(ContentionEvidence::isConclusive)
            .filter(candidate -> !hasFasterServerThan(candidate.highConcurrency().cell()))
            .max(comparingDouble(ContentionEvidence::getSlowdown));
  }

  /** Returns the strongest evidence of a limit that no server exceeded. */
  public Optional<ContentionEvidence> getEvidence() {
    return evidence;
  }

  /** Whether there is such a limit, and this server reached it. */
  public boolean isBottleneckOf(CellSummary cell) {
    return cell.isStable()
        && evidence
            .filter(candidate -> hasSameThroughput(cell, candidate.highConcurrency().cell()))
            .isPresent();
  }

  /**
   * Returns whether another server's throughput exceeds that of {@code cell} by more than {@code
   * MAX_EQUAL_THROUGHPUT_RATIO}.
   */
  boolean hasFasterServerThan(CellSummary cell) {
    return cell.isStable()
        && serverCallStats.stream()
            .anyMatch(otherStats ->
                computeThroughputRatio(otherStats.cell(), cell) > MAX_EQUAL_THROUGHPUT_RATIO);
  }

  private static boolean hasSameThroughput(CellSummary firstCell, CellSummary secondCell) {
    return Math.max(
            computeThroughputRatio(firstCell, secondCell),
            computeThroughputRatio(secondCell, firstCell))
        <= MAX_EQUAL_THROUGHPUT_RATIO;
  }

  private static double computeThroughputRatio(CellSummary firstCell, CellSummary secondCell) {
    return firstCell.getThroughput().orElseThrow().value()
        / secondCell.getThroughput().orElseThrow().value();
  }
}
