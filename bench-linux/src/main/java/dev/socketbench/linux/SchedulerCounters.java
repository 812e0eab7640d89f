package dev.socketbench.linux;

/**
 * The Linux scheduler's counters for a set of threads.
 *
 * @param kernelNanos CPU time in kernel mode, which Linux estimates by sampling at each tick
 * @param involuntarySwitches the context switches that were caused by preemption
 */
public record SchedulerCounters(long kernelNanos, long contextSwitches, long involuntarySwitches) {
  public static final SchedulerCounters ZERO = new SchedulerCounters(0, 0, 0);

  /**
   * Clamps the estimated {@code kernelNanos} to between 0 and the exact total, {@code cpuNanos}.
   */
  public long clampKernelNanos(long cpuNanos) {
    return Math.max(0, Math.min(cpuNanos, kernelNanos));
  }

  public SchedulerCounters plus(SchedulerCounters other) {
    return new SchedulerCounters(
        kernelNanos + other.kernelNanos,
        contextSwitches + other.contextSwitches,
        involuntarySwitches + other.involuntarySwitches);
  }

  public SchedulerCounters minus(SchedulerCounters other) {
    return new SchedulerCounters(
        kernelNanos - other.kernelNanos,
        contextSwitches - other.contextSwitches,
        involuntarySwitches - other.involuntarySwitches);
  }
}
