package dev.socketbench.experiment.trial;

/**
 * The CPU time of processes outside the run.
 *
 * @param cpus the number of monitored CPUs, or 0 if the operating system does not report their
 *     usage
 * @param uncertainNanos the error bound of {@code cpuNanos}, since /proc/stat counts in ticks
 */
public record BackgroundLoad(int cpus, long elapsedNanos, long cpuNanos, long uncertainNanos) {
  public static final BackgroundLoad UNKNOWN = new BackgroundLoad(0, 0, 0, 0);

  /** Adds the load of the {@code nextLoad} session. */
  public BackgroundLoad plus(BackgroundLoad nextLoad) {
    return new BackgroundLoad(
        Math.max(cpus, nextLoad.cpus),
        elapsedNanos + nextLoad.elapsedNanos,
        cpuNanos + nextLoad.cpuNanos,
        // The sessions' rounding errors are independent.
        Math.round(Math.hypot((double) uncertainNanos, (double) nextLoad.uncertainNanos)));
  }

  /** Returns the utilization of the monitored CPUs by other processes, from 0 to 1. */
  public double getUtilization() {
    return Math.clamp((double) cpuNanos / Math.max(1, elapsedNanos * cpus), 0.0, 1.0);
  }

  /**
   * Whether the mean load exceeds {@code busyCpuCount} CPUs, even after subtracting the error
   * bound.
   */
  public boolean exceedsCpuCount(double busyCpuCount) {
    return cpuNanos - uncertainNanos > busyCpuCount * elapsedNanos;
  }
}
