package dev.socketbench.experiment.trial;

import dev.socketbench.core.Backend;
import org.jspecify.annotations.Nullable;

/**
 * The queueing and work time of requests in a model's server.
 *
 * @param servicePool null without {@code --service-pool}
 * @param threads null unless the server dispatches requests to other threads
 * @param workNanos the total time in {@code --work}, over all requests
 * @param workLoops the number of event loops that ran the work, or 0 if it ran on other threads
 */
public record QueueStats(
    Backend.@Nullable PoolUse servicePool,
    Backend.@Nullable PoolUse threads,
    long workNanos,
    int workLoops) {
  public QueueStats mergeSession(QueueStats nextStats) {
    return new QueueStats(
        sumPoolUse(servicePool, nextStats.servicePool),
        sumPoolUse(threads, nextStats.threads),
        workNanos + nextStats.workNanos,
        workLoops);
  }

  private static Backend.@Nullable PoolUse sumPoolUse(
      Backend.@Nullable PoolUse a, Backend.@Nullable PoolUse b) {
    return a == null || b == null
        ? null
        : new Backend.PoolUse(
            a.turns() + b.turns(),
            a.queuedNanos() + b.queuedNanos(),
            a.busyNanos() + b.busyNanos());
  }
}
