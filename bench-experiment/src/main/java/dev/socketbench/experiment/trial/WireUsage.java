package dev.socketbench.experiment.trial;

/**
 * The network emulator's counters over a trial's sessions. Alternating contenders share a wire, and
 * each then reports their combined values.
 *
 * @param cpuNanos CPU time of the emulator process
 * @param bitsPerSecond throughput in the busier direction, including Ethernet framing
 * @param roundTripNanos the mean added round-trip delay, excluding transmission, queueing and the
 *     time that a packet waited in the device to be read
 * @param frames the frames received, in both directions
 * @param lostFrames the frames dropped at random
 * @param overflowFrames the frames dropped because the queue was full
 */
public record WireUsage(
    long elapsedNanos,
    long cpuNanos,
    long bitsPerSecond,
    long roundTripNanos,
    long frames,
    long lostFrames,
    long overflowFrames) {

  public double getCpuUtilization() {
    return (double) cpuNanos / Math.max(1, elapsedNanos);
  }

  /** Merges the {@code nextUsage} session of the same trial. */
  public WireUsage mergeSession(WireUsage nextUsage) {
    double weight =
        (double) nextUsage.elapsedNanos / Math.max(1, elapsedNanos + nextUsage.elapsedNanos);
    return new WireUsage(
        elapsedNanos + nextUsage.elapsedNanos,
        cpuNanos + nextUsage.cpuNanos,
        bitsPerSecond + Math.round(weight * (nextUsage.bitsPerSecond - bitsPerSecond)),
        roundTripNanos + Math.round(weight * (nextUsage.roundTripNanos - roundTripNanos)),
        frames + nextUsage.frames,
        lostFrames + nextUsage.lostFrames,
        overflowFrames + nextUsage.overflowFrames);
  }
}
