package dev.socketbench.report.analysis;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Backend;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Usage;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The mean queueing and processing times of a cell's requests in the server, in nanoseconds. */
public final class QueueSummary {
  private final List<Measurement> measurements;

  QueueSummary(List<Measurement> okResults) {
    this.measurements =
        okResults.stream().filter(measurement -> measurement.queueStats() != null).toList();
  }

  public Optional<Double> getServicePoolWaitNanos() {
    return computeMeanWaitNanos(QueueStats::servicePool);
  }

  /** The time from the event loop's read until another thread took the request. */
  public Optional<Double> getThreadWaitNanos() {
    return computeMeanWaitNanos(QueueStats::threads);
  }

  /** The time inside {@code --work}. */
  public Optional<Double> getWorkNanos() {
    return sumQueueStats()
        .filter(totalStats -> totalStats.workNanos() > 0)
        .map(totalStats ->
            totalStats.workNanos()
                / measurements.stream().mapToDouble(Measurement::getExchangeCount).sum());
  }

  /** Returns the mean number of concurrent calls to {@code --work}. */
  double getMeanConcurrency() {
    return sumQueueStats().map(QueueStats::workNanos).orElse(0L)
        / measurements.stream().mapToDouble(Measurement::getElapsedNanos).sum();
  }

  /** Returns whether {@code --work} saturated the event loops. */
  boolean areLoopsSaturated() {
    return sumQueueStats()
        .filter(totalStats ->
            getMeanConcurrency() >= Usage.SATURATION_THRESHOLD * totalStats.workLoops())
        .isPresent();
  }

  private Optional<Double> computeMeanWaitNanos(
      Function<QueueStats, Backend.@Nullable PoolUse> poolExtractor) {
    return sumQueueStats()
        .map(poolExtractor)
        .filter(poolUsage -> poolUsage.turns() > 0)
        .map(poolUsage -> (double) poolUsage.queuedNanos() / poolUsage.turns());
  }

  private Optional<QueueStats> sumQueueStats() {
    return measurements.stream()
        .map(measurement -> requireNonNull(measurement.queueStats()))
        .reduce(QueueStats::mergeSession);
  }
}
