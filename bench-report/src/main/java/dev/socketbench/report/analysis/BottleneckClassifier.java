package dev.socketbench.report.analysis;

import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.stats.Interval;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Classifies the bottleneck of a cell.
 *
 * @param workLimit the evidence of a limit inside {@code --work} in the cell's case
 */
record BottleneckClassifier(CellSummary cell, WorkLimit workLimit) {
  /** A resource with this utilization is the bottleneck, if no other is found. */
  private static final double HIGH_UTILIZATION = 0.8;

  Optional<Bottleneck> findBottleneck() {
    if (cell.hasWarning(WarningType.ERROR_REPLIES)) {
      return Optional.of(Bottleneck.ERRORS);
    } else if (cell.hasWarning(WarningType.THROTTLED)) {
      return Optional.of(Bottleneck.CPU_QUOTA);
    } else if (cell.hasWarning(WarningType.SERVICE_POOL_BOUND)) {
      return Optional.of(Bottleneck.SERVICE_POOL);
    } else if (cell.hasWarning(WarningType.BLOCKED_LOOP)
        && cell.getQueueSummary().areLoopsSaturated()) {
      return Optional.of(Bottleneck.BLOCKED_LOOP);
    } else if (cell.hasWarning(WarningType.BUSY_MACHINE)
        && !cell.hasWarning(WarningType.LINK_BOUND)) {
      return Optional.of(Bottleneck.BUSY_MACHINE);
    } else if (cell.hasWarning(WarningType.CRAWL)) {
      return Optional.of(hasTcpTimerEvidence() ? Bottleneck.TCP_TIMERS : Bottleneck.WAITING);
    } else if (cell.hasWarning(WarningType.LINK_BOUND)) {
      return Optional.of(Bottleneck.LINK);
    } else if (cell.hasWarning(WarningType.WIRE_BOUND)) {
      return Optional.of(isWireSaturated() ? Bottleneck.WIRE_CPU : Bottleneck.LATE_WIRE);
    } else if (cell.hasWarning(WarningType.CLIENT_BOUND)) {
      return Optional.of(cell.isServerSaturated() ? Bottleneck.BOTH_CPUS : Bottleneck.CLIENT_CPU);
    } else if (cell.isServerSaturated()) {
      return Optional.of(Bottleneck.SERVER_CPU);
    } else if (workLimit.isBottleneckOf(cell)) {
      return Optional.of(Bottleneck.USER_WORK);
    } else if (cell.hasWarning(WarningType.THREAD_POOL_BOUND)) {
      // Threads that wait inside the user's class count as busy, so a full pool may be a symptom.
      boolean isProven = !cell.getCell().hasUserWork() || workLimit.hasFasterServerThan(cell);
      return Optional.of(isProven ? Bottleneck.THREAD_POOL : Bottleneck.THREAD_POOL_OR_USER_WORK);
    } else if (!cell.listCapacities().isEmpty()) {
      boolean missesRate =
          cell.matchesMostFailedProbes(probe ->
              probe.achievedPerSecond() < Capacity.MIN_SUSTAINED_RATE_FRACTION * probe.rate());
      return Optional.of(missesRate ? Bottleneck.ROUND_TRIPS : Bottleneck.SLO);
    }
    boolean sustainsRate = cell.isOpenLoop() && !cell.hasWarning(WarningType.RATE_MISSED);
    // Without CPU times, nothing shows that the time went to waiting.
    return (sustainsRate ? Optional.<Bottleneck>empty() : findServerLimit())
        .or(() ->
            cell.getClientUsage()
                .getCpuNanosPerExchange()
                .map(_ -> sustainsRate ? Bottleneck.TARGET_RATE : Bottleneck.ROUND_TRIPS));
  }

  private Optional<Bottleneck> findServerLimit() {
    if (cell.getCell().getConnectionCount() > 1
        && cell.getServerUsage().exceedsUtilization(HIGH_UTILIZATION)) {
      return Optional.of(Bottleneck.SERVER_CPU);
    } else if (cell.getQueueSummary().getMeanConcurrency()
        >= HIGH_UTILIZATION * cell.getCell().getConnectionCount()) {
      return Optional.of(Bottleneck.USER_WORK);
    }
    return hasAllThreadsBusy() ? Optional.of(Bottleneck.SERVER_CONCURRENCY) : Optional.empty();
  }

  /**
   * Whether each thread of the server is busy with a request, while more connections wait. The
   * lowest latency is the time to serve a request that did not wait. By Little's law, that times
   * the throughput is the number of requests in service.
   */
  private boolean hasAllThreadsBusy() {
    double threadCount = cell.getServerUsage().getThreadCount().orElse(0.0);
    double inServiceCount =
        cell.getLatency().map(Latency::min).orElse(0L)
            / 1e9
            * cell.getExchangesPerSecond().map(Interval::value).orElse(0.0);
    return threadCount < HIGH_UTILIZATION * cell.getCell().getConnectionCount()
        && inServiceCount >= HIGH_UTILIZATION * threadCount
        && inServiceCount < threadCount;
  }

  /** A {@code CRAWL} warning stored without {@code slowExchanges} counts as TCP timers. */
  private boolean hasTcpTimerEvidence() {
    return cell.getOkResults().stream()
        .flatMap(measurement -> measurement.warnings().stream())
        .anyMatch(warning ->
            warning.isCausedByTcpTimers(cell.getCell())
                || (warning.hasType(WarningType.CRAWL)
                    && !warning.metrics().containsKey("slowExchanges")));
  }

  private boolean isWireSaturated() {
    return cell.getOkResults().stream()
        .flatMap(measurement -> Stream.ofNullable(measurement.sessions().wire()))
        .anyMatch(wireUsage -> wireUsage.getCpuUtilization() >= Usage.SATURATION_THRESHOLD);
  }
}
