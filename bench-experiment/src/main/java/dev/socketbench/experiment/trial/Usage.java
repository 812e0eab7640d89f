package dev.socketbench.experiment.trial;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.core.SocketSettings;
import org.jspecify.annotations.Nullable;

/**
 * The resource usage of one side in a trial. A metric that the platform does not provide is null.
 * Unwrapped components are serialized as fields of this record.
 *
 * @param cpus the number of CPUs that the side can use: the minimum of its CPU and I/O thread
 *     counts
 * @param threads live platform threads at the end
 * @param socket the options read back from a connection
 * @param machine the CPU time of the side's machine over the trial's sessions, including other
 *     contenders' slices
 */
public record Usage(
    int cpus,
    int threads,
    @JsonUnwrapped CpuTime cpu,
    @JsonUnwrapped ContextSwitches switches,
    @JsonUnwrapped Memory memory,
    @JsonUnwrapped JvmActivity jvm,
    @Nullable SocketSettings socket,
    @Nullable MachineCpu machine) {

  /** The CPU utilization at which a side counts as saturated. */
  public static final double SATURATION_THRESHOLD = 0.9;

  /**
   * A JIT that is active for more than this fraction of a trial affects it. On a shared CPU that is
   * 5% of the CPU time, the equivalence margin of a comparison.
   */
  public static final double MAX_JIT_FRACTION = 0.1;

  /**
   * The CPU time of the process, excluding the trial's control thread.
   *
   * @param cpuNanos user and system time
   * @param cpuBetweenSlicesNanos the part that a server used during other contenders' slices
   * @param kernelCpuNanos the system time
   * @param throttledNanos how long a CPU quota throttled the side's cgroup
   */
  public record CpuTime(
      @Nullable Long cpuNanos,
      @Nullable Long cpuBetweenSlicesNanos,
      @Nullable Long kernelCpuNanos,
      @Nullable Long throttledNanos) {
    CpuTime plus(CpuTime other) {
      return new CpuTime(
          sumNullable(cpuNanos, other.cpuNanos),
          other.cpuBetweenSlicesNanos == null
              ? cpuBetweenSlicesNanos
              : sumNullable(cpuBetweenSlicesNanos, other.cpuBetweenSlicesNanos),
          sumNullable(kernelCpuNanos, other.kernelCpuNanos),
          sumNullable(throttledNanos, other.throttledNanos));
    }
  }

  /** All context switches, and those of them in which a thread was preempted. */
  public record ContextSwitches(
      @Nullable Long contextSwitches,
      @JsonProperty("forcedSwitches") @Nullable Long involuntarySwitches) {
    public static final ContextSwitches UNKNOWN = new ContextSwitches(null, null);

    ContextSwitches plus(ContextSwitches other) {
      return new ContextSwitches(
          sumNullable(contextSwitches, other.contextSwitches),
          sumNullable(involuntarySwitches, other.involuntarySwitches));
    }
  }

  /** Resident memory at the end, and how much that grew from before the first connection. */
  public record Memory(@Nullable Long residentBytes, @Nullable Long residentGrowthBytes) {
    public static final Memory UNKNOWN = new Memory(null, null);
  }

  /**
   * Garbage collection, JIT compilation and allocation counters.
   *
   * @param jitMillis how long the JIT compilers were running or waiting for a CPU
   * @param allocatedBytes heap allocated by all threads except the trial's control thread
   */
  public record JvmActivity(
      @Nullable Long gcCount,
      @Nullable Long gcMillis,
      @Nullable Long jitMillis,
      @Nullable Long allocatedBytes) {
    public static final JvmActivity UNKNOWN = new JvmActivity(null, null, null, null);

    JvmActivity plus(JvmActivity other) {
      return new JvmActivity(
          sumNullable(gcCount, other.gcCount),
          sumNullable(gcMillis, other.gcMillis),
          sumNullable(jitMillis, other.jitMillis),
          sumNullable(allocatedBytes, other.allocatedBytes));
    }
  }

  public @Nullable Long getCpuNanos() {
    return cpu.cpuNanos;
  }

  /** Returns the CPU utilization over {@code elapsedNanos}, or 0 if the CPU time is unknown. */
  public double getUtilization(long elapsedNanos) {
    Long cpuNanos = getCpuNanos();
    return cpuNanos == null ? 0 : (double) cpuNanos / Math.max(1, elapsedNanos) / Math.max(1, cpus);
  }

  /** The usage of two hosts together. */
  public Usage plus(Usage other) {
    Long residentBytes = sumNullable(memory.residentBytes, other.memory.residentBytes);
    Long growthBytes = sumNullable(memory.residentGrowthBytes, other.memory.residentGrowthBytes);
    return combineUsage(
        other, cpus + other.cpus, threads + other.threads, new Memory(residentBytes, growthBytes));
  }

  /**
   * Merges the {@code nextUsage} session of the same trial. Memory growth is that of the first
   * session.
   */
  public Usage mergeSession(Usage nextUsage) {
    Memory mergedMemory = new Memory(nextUsage.memory.residentBytes, memory.residentGrowthBytes);
    return combineUsage(nextUsage, cpus, nextUsage.threads, mergedMemory);
  }

  public Usage withMemory(Memory newMemory) {
    return new Usage(cpus, threads, cpu, switches, newMemory, jvm, socket, machine);
  }

  /** Returns the JIT's active time as a fraction of {@code elapsedNanos}, or 0 if it is unknown. */
  public double getJitFraction(long elapsedNanos) {
    return jvm.jitMillis == null ? 0 : 1e6 * jvm.jitMillis / Math.max(1, elapsedNanos);
  }

  private Usage combineUsage(Usage other, int cpuCount, int threadCount, Memory combinedMemory) {
    return new Usage(
        cpuCount,
        threadCount,
        cpu.plus(other.cpu),
        switches.plus(other.switches),
        combinedMemory,
        jvm.plus(other.jvm),
        socket,
        machine == null || other.machine == null ? null : machine.plus(other.machine));
  }

  private static @Nullable Long sumNullable(@Nullable Long a, @Nullable Long b) {
    return a == null || b == null ? null : a + b;
  }
}
