package dev.socketbench.runner.diagnose;

import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.trial.Usage.SATURATION_THRESHOLD;
import static dev.socketbench.runner.diagnose.WarningDetector.SIGNIFICANT_FRACTION;
import static java.util.Objects.requireNonNullElse;

import dev.socketbench.core.Backend;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * Detects server-side queueing in a successful trial: a saturated pool, a blocked event loop or a
 * slow tail.
 *
 * @param machineBusy whether other processes used the CPUs, which also makes threads wait
 */
record QueueWarningDetector(Cell cell, Measurement result, boolean machineBusy) {
  /** A request that takes this many times the median is in a tail. */
  private static final int TAIL_FACTOR = 5;

  List<Warning> detectWarnings() {
    Usage serverUsage = result.server();
    boolean cpuSaturated =
        machineBusy
            || (serverUsage != null
                && serverUsage.getUtilization(result.getElapsedNanos()) >= SATURATION_THRESHOLD);
    List<Warning> warnings = new ArrayList<>();
    QueueStats queueStats = result.queueStats();
    if (queueStats != null) {
      detectSaturatedPool(
              WarningType.SERVICE_POOL_BOUND,
              queueStats.servicePool(),
              cell.get(Axis.SERVICE_POOL).orElse(0))
          .ifPresent(warnings::add);
      // Threads also count as busy while they wait for the service pool or a CPU.
      if (warnings.isEmpty() && !cpuSaturated) {
        detectSaturatedPool(
                WarningType.THREAD_POOL_BOUND,
                queueStats.threads(),
                cell.findThreadPoolSize().orElse(0))
            .ifPresent(warnings::add);
      }
      detectBlockedLoop(queueStats).ifPresent(warnings::add);
    }
    return warnings.isEmpty() && !cpuSaturated ? detectSlowTail().stream().toList() : warnings;
  }

  /**
   * A saturated pool is the bottleneck only if there are more connections than {@code poolSize},
   * which is 0 without a pool.
   */
  private Optional<Warning> detectSaturatedPool(
      WarningType warningType, Backend.@Nullable PoolUse poolUsage, long poolSize) {
    if (poolUsage == null || poolSize == 0 || cell.getConnectionCount() <= poolSize) {
      return Optional.empty();
    }
    double utilization =
        (double) poolUsage.busyNanos() / poolSize / Math.max(1, result.getElapsedNanos());
    double queuedNanos = (double) poolUsage.queuedNanos() / poolUsage.turns();
    Map<String, Double> metrics =
        Map.of("share", Math.min(1, utilization), "queuedNanos", queuedNanos);
    return utilization >= SATURATION_THRESHOLD
        ? Optional.of(Warning.of(warningType, metrics))
        : Optional.empty();
  }

  /**
   * Work time in excess of the process's CPU time was spent off-CPU. A thread that was only
   * preempted has involuntary context switches and few voluntary ones. On a busy machine those
   * counts are unreliable, so the CPU time of all processes is subtracted.
   */
  private Optional<Warning> detectBlockedLoop(QueueStats queueStats) {
    Usage serverUsage = result.server();
    if (queueStats.workLoops() == 0 || serverUsage == null || serverUsage.getCpuNanos() == null) {
      return Optional.empty();
    }
    long onCpuNanos =
        machineBusy && serverUsage.machine() != null
            ? Math.max(serverUsage.getCpuNanos(), serverUsage.machine().busyNanos())
            : serverUsage.getCpuNanos();
    long blockedNanos =
        queueStats.workNanos()
            - onCpuNanos
            - requireNonNullElse(serverUsage.cpu().throttledNanos(), 0L)
            - (serverUsage.machine() == null ? 0 : serverUsage.machine().stolenNanos());
    long involuntarySwitches = requireNonNullElse(serverUsage.switches().involuntarySwitches(), 0L);
    long voluntarySwitches =
        requireNonNullElse(serverUsage.switches().contextSwitches(), 0L) - involuntarySwitches;
    double loopNanos = (double) queueStats.workLoops() * Math.max(1, result.getElapsedNanos());
    double blockedFraction = Math.min(1, blockedNanos / loopNanos);
    double workFraction = Math.min(1, queueStats.workNanos() / loopNanos);
    Map<String, Double> metrics = Map.of("share", blockedFraction, "workShare", workFraction);
    return blockedFraction > SIGNIFICANT_FRACTION && 2 * voluntarySwitches >= involuntarySwitches
        ? Optional.of(Warning.of(WarningType.BLOCKED_LOOP, metrics))
        : Optional.empty();
  }

  /**
   * In a closed loop every connection has a request in flight, except while a slice or trial waits
   * for its last replies. So the idle time is the elapsed time minus the sum of latencies per
   * connection.
   */
  private Optional<Warning> detectSlowTail() {
    if (!(cell.hasUserWork() || cell.get(SERVICE_WAIT).isMixed())
        || cell.get(RATE).isPresent()
        || cell.get(PIPELINE) > 1
        || result.getEncodedLatency() == null) {
      return Optional.empty();
    }
    Histogram latencies = result.traffic().decodeLatencies();
    double busyNanos = latencies.getMean() * latencies.getTotalCount() / cell.getConnectionCount();
    double idleFraction = 1 - busyNanos / result.getElapsedNanos();
    double windowNanos = (double) result.getElapsedNanos() / result.getSliceCount();
    long maxLatencyNanos = latencies.getMaxValue();
    Map<String, Number> metrics = Map.of("share", idleFraction, "slowestNanos", maxLatencyNanos);
    return idleFraction > 2 * SIGNIFICANT_FRACTION
            && maxLatencyNanos > idleFraction * windowNanos
            && maxLatencyNanos > TAIL_FACTOR * latencies.getValueAtPercentile(50)
        ? Optional.of(Warning.of(WarningType.SLOW_TAIL, metrics))
        : Optional.empty();
  }
}
