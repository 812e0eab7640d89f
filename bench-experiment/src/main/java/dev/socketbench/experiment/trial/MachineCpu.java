package dev.socketbench.experiment.trial;

/**
 * The CPU time of all processes on a machine.
 *
 * @param stolenNanos steal time: how long runnable virtual CPUs waited for the hypervisor
 */
public record MachineCpu(long busyNanos, long stolenNanos) {

  /** Returns steal time as a fraction of busy time plus steal time. */
  public double getStealFraction() {
    return (double) stolenNanos / Math.max(1, busyNanos + stolenNanos);
  }

  public MachineCpu plus(MachineCpu other) {
    return new MachineCpu(busyNanos + other.busyNanos, stolenNanos + other.stolenNanos);
  }
}
