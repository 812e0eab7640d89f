package dev.socketbench.worker;

import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.CpuPinning;
import dev.socketbench.linux.DedicatedCgroup;
import dev.socketbench.linux.DiscardedChildDetector;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ProcessUsage;
import dev.socketbench.linux.SchedulerCounters;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.worker.protocol.Message;
import java.util.List;
import java.util.Optional;

/** Measures the resource usage of an external server's processes during one session. */
public final class ProcessMeter implements AutoCloseable {
  private final int contender;
  private final ServerProcesses serverProcesses;
  private final ControlGroup controlGroup;
  private final List<ProcessHandle> initialProcesses;
  private final DiscardedChildDetector childDetector;
  private final ProcessUsage initialUsage;
  private final Optional<DedicatedCgroup.CpuTime> initialCgroupCpuTime;
  private final long initialThrottledNanos;
  private final Optional<ProcFs.SystemCpuTime> initialMachineCpu =
      ProcFs.forCurrentSystem().readMachineCpu();
  private volatile Optional<OffSliceUsage> offSliceUsage = Optional.empty();

  private ProcessMeter(int contender, ServerProcesses serverProcesses) {
    this.contender = contender;
    this.serverProcesses = serverProcesses;
    controlGroup = serverProcesses.getControlGroup();
    initialProcesses = serverProcesses.listMembers();
    initialUsage = ProcessUsage.of(initialProcesses);
    initialCgroupCpuTime = readCgroupCpuTime();
    childDetector =
        new DiscardedChildDetector(initialCgroupCpuTime.isPresent() ? List.of() : initialProcesses);
    initialThrottledNanos = controlGroup.readThrottledNanos().orElse(0L);
  }

  /**
   * Starts to measure {@code serverProcesses}, or returns empty if its processes cannot be
   * identified.
   */
  public static Optional<ProcessMeter> startIfIdentified(
      int contender, ServerProcesses serverProcesses) {
    return serverProcesses.identifyProcesses()
        ? Optional.of(new ProcessMeter(contender, serverProcesses))
        : Optional.empty();
  }

  /**
   * Measures usage during the other contenders' slices. Blocks until an alternating schedule ends.
   */
  public void measureOffSliceUsage(Message.RunSchedule request) throws InterruptedException {
    offSliceUsage =
        OffSliceUsage.measureSchedule(
            request, contender, () -> ProcessUsage.readCpuNanos(initialProcesses), controlGroup);
  }

  /** Stops the meter and reads it. Returns empty if a listener has exited with its counters. */
  public Optional<Message.ServerMeasurement> readUsage() {
    close();
    List<ProcessHandle> processes = serverProcesses.listMembers();
    ProcessUsage currentUsage = ProcessUsage.of(processes);
    Optional<SchedulerCounters> schedulerCounters = currentUsage.computeCountersSince(initialUsage);
    Usage usage =
        new Usage(
            Math.min(
                currentUsage.countActiveThreadsSince(initialUsage), countUsableCpus(processes)),
            Math.max(1, currentUsage.switchesByThread().size()),
            computeCpuTime(currentUsage, schedulerCounters.isPresent()),
            schedulerCounters
                .map(JvmUsageMeter::toContextSwitches)
                .orElse(Usage.ContextSwitches.UNKNOWN),
            new Usage.Memory(
                schedulerCounters.map(_ -> currentUsage.residentBytes()).orElse(null), null),
            new Usage.JvmActivity(
                null, null, currentUsage.computeJitMillisSince(initialUsage).orElse(null), null),
            null,
            ProcFs.forCurrentSystem()
                .readMachineCpuSince(initialMachineCpu)
                .map(JvmUsageMeter::toMachineCpu)
                .orElse(null));
    return Optional.of(new Message.ServerMeasurement(usage, 0, null, null))
        .filter(_ -> serverProcesses.isRunning());
  }

  private Usage.CpuTime computeCpuTime(ProcessUsage currentUsage, boolean hasKernelTime) {
    Long throttledNanos =
        OffSliceUsage.computeInSliceThrottledNanos(
            controlGroup.readThrottledNanos().orElse(0L) - initialThrottledNanos, offSliceUsage);
    if (childDetector.hasDiscardedChild()) {
      return new Usage.CpuTime(null, null, null, throttledNanos);
    }
    long totalNanos = currentUsage.cpuNanos() - initialUsage.cpuNanos();
    long kernelNanos = currentUsage.kernelNanos() - initialUsage.kernelNanos();
    Optional<DedicatedCgroup.CpuTime> currentCgroupCpuTime = readCgroupCpuTime();
    if (initialCgroupCpuTime.isPresent() && currentCgroupCpuTime.isPresent()) {
      totalNanos =
          currentCgroupCpuTime.get().totalNanos() - initialCgroupCpuTime.get().totalNanos();
      kernelNanos =
          currentCgroupCpuTime.get().kernelNanos() - initialCgroupCpuTime.get().kernelNanos();
    }
    totalNanos = Math.max(0, totalNanos);
    return new Usage.CpuTime(
        totalNanos,
        offSliceUsage.map(OffSliceUsage::cpuNanos).orElse(null),
        hasKernelTime ? Math.clamp(kernelNanos, 0, totalNanos) : null,
        throttledNanos);
  }

  private Optional<DedicatedCgroup.CpuTime> readCgroupCpuTime() {
    return serverProcesses.getDedicatedCgroup().flatMap(DedicatedCgroup::readCpuTime);
  }

  private int countUsableCpus(List<ProcessHandle> processes) {
    int allowedCpuCount = CpuPinning.readMask(processes).bitCount();
    return allowedCpuCount == 0
        ? Runtime.getRuntime().availableProcessors()
        : (int)
            Math.min(
                allowedCpuCount, Math.ceil(controlGroup.readCpuQuota().orElse(allowedCpuCount)));
  }

  @Override
  public void close() {
    childDetector.close();
  }
}
