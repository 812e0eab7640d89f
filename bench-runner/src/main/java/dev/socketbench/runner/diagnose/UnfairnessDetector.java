package dev.socketbench.runner.diagnose;

import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;

/**
 * Detects connections that were starved for intervals shorter than the stall timeout. At the end of
 * a slice the other connections stop sending and the starved ones receive their replies, so the
 * watchdog detects no stall. The per-connection request counts still reveal it.
 */
final class UnfairnessDetector {
  /** A connection is starved if the busiest made this many times its requests. */
  private static final int STARVATION_FACTOR = 10;

  /** With fewer exchanges on the busiest connection, the counts reflect only the start order. */
  private static final int MIN_EXCHANGES = 100;

  private UnfairnessDetector() {}

  /** Returns a warning if most sessions of a completed trial starved a connection. */
  static Optional<Warning> detectUnfairness(Cell cell, List<SessionResult> sessions) {
    List<SessionResult> unfairSessions =
        sessions.stream().filter(session -> countStarvedConnections(session) > 0).toList();
    // Packet loss and handshakes delay connections randomly, and a one-way stream awaits no reply.
    if (2 * unfairSessions.size() <= sessions.size()
        || !cell.hasUniformConnections()
        || cell.getLink().lossPercent() > 0
        || cell.getWorkload().reconnects()
        || cell.getWorkload().replyBytes() == 0) {
      return Optional.empty();
    }
    SessionResult worstSession =
        Collections.max(unfairSessions, comparingLong(UnfairnessDetector::countStarvedConnections));
    LongSummaryStatistics exchangeCountStats =
        Arrays.stream(worstSession.getExchangeCounts()).summaryStatistics();
    Map<String, Number> metrics = new HashMap<>();
    metrics.put("connections", countStarvedConnections(worstSession));
    metrics.put("fewestExchanges", exchangeCountStats.getMin());
    metrics.put("mostExchanges", exchangeCountStats.getMax());
    double windowNanos =
        (double) worstSession.computeElapsedNanos() / worstSession.mergeWindows().size();
    long maxLatencyNanos =
        worstSession.clientReports().stream()
            .mapToLong(report -> report.traffic().decodeLatencies().getMaxValue())
            .max()
            .orElseThrow();
    // Latencies much shorter than a slice were not truncated by its end.
    if (2 * maxLatencyNanos >= windowNanos) {
      metrics.put("cutAtNanos", windowNanos);
    }
    return Optional.of(Warning.of(WarningType.UNFAIR, metrics));
  }

  private static long countStarvedConnections(SessionResult session) {
    long[] exchangeCounts = session.getExchangeCounts();
    long maxExchangeCount = Arrays.stream(exchangeCounts).max().orElse(0);
    return maxExchangeCount < MIN_EXCHANGES
        ? 0
        : Arrays.stream(exchangeCounts)
            .filter(exchangeCount -> STARVATION_FACTOR * exchangeCount <= maxExchangeCount)
            .count();
  }
}
