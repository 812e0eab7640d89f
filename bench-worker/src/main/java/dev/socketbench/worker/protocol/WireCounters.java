package dev.socketbench.worker.protocol;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.WireUsage;

/** The network emulator's cumulative counters. */
public record WireCounters(
    long timestampNanos, long cpuNanos, Direction forward, Direction reverse) {
  /**
   * The counters of one direction.
   *
   * @param lateNanos the total time by which packets were delivered after they were due
   */
  public record Direction(
      long frames,
      long lostFrames,
      long overflowFrames,
      long deliveredPackets,
      long deliveredBytes,
      long lateNanos) {
    Direction minus(Direction other) {
      return new Direction(
          frames - other.frames,
          lostFrames - other.lostFrames,
          overflowFrames - other.overflowFrames,
          deliveredPackets - other.deliveredPackets,
          deliveredBytes - other.deliveredBytes,
          lateNanos - other.lateNanos);
    }

    long getMeanLateNanos() {
      return lateNanos / Math.max(1, deliveredPackets);
    }
  }

  /** Returns the usage of {@code link} between {@code baseline} and this snapshot. */
  public WireUsage computeUsageSince(WireCounters baseline, Link link) {
    long elapsedNanos = timestampNanos - baseline.timestampNanos;
    Direction forwardDelta = forward.minus(baseline.forward);
    Direction reverseDelta = reverse.minus(baseline.reverse);
    long maxDeliveredBytes = Math.max(forwardDelta.deliveredBytes, reverseDelta.deliveredBytes);
    return new WireUsage(
        elapsedNanos,
        cpuNanos - baseline.cpuNanos,
        Math.round(8e9 * maxDeliveredBytes / Math.max(1, elapsedNanos)),
        link.rttNanos() + forwardDelta.getMeanLateNanos() + reverseDelta.getMeanLateNanos(),
        forwardDelta.frames + reverseDelta.frames,
        forwardDelta.lostFrames + reverseDelta.lostFrames,
        forwardDelta.overflowFrames + reverseDelta.overflowFrames);
  }
}
