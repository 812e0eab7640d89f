package dev.socketbench.linux;

import java.util.List;
import java.util.Optional;

/**
 * A cgroup that contains one server and nothing else, such as a container's or a systemd service's.
 * Its counters include every process that has exited, whether or not a parent waited for it.
 */
public final class DedicatedCgroup {
  private final ProcFs procFs;
  private final String directory;

  /** The cumulative CPU time, and the part of it that was spent in the kernel. */
  public record CpuTime(long totalNanos, long kernelNanos) {}

  private DedicatedCgroup(ProcFs procFs, String directory) {
    this.procFs = procFs;
    this.directory = directory;
  }

  /**
   * Returns the leaf cgroup of all {@code listenerPids}, if each of its processes is either in
   * {@code serverPids} or in a PID namespace below this JVM's.
   */
  static Optional<DedicatedCgroup> findForServer(
      ProcFs procFs, List<Long> listenerPids, List<Long> serverPids) {
    return listenerPids.stream()
        .limit(1)
        .flatMap(pid -> new ControlGroup(procFs, pid.toString()).streamDirectories("cpuacct"))
        .map(directory -> new DedicatedCgroup(procFs, directory))
        .filter(cgroup -> cgroup.readCpuTime().isPresent() && cgroup.isLeaf())
        .filter(cgroup -> {
          List<Long> pids = cgroup.listPids();
          return pids.containsAll(listenerPids)
              && pids.stream()
                  .allMatch(pid -> serverPids.contains(pid) || cgroup.isInContainer(pid));
        })
        .findFirst();
  }

  private boolean isLeaf() {
    return procFs.listDirectory(directory).stream()
        .noneMatch(childName ->
            procFs.readFile(directory + "/" + childName + "/cgroup.procs").isPresent());
  }

  /** NSpid has one value for each PID namespace, from that of procfs down to the process's. */
  private boolean isInContainer(long pid) {
    return procFs.readField("proc/" + pid + "/status", "NSpid:").orElse("").contains("\t");
  }

  List<Long> listPids() {
    return procFs
        .readFile(directory + "/cgroup.procs")
        .orElse("")
        .lines()
        .map(Long::valueOf)
        .toList();
  }

  /** Reads the counters of cgroup v2 or v1. Returns empty once the cgroup has been removed. */
  public Optional<CpuTime> readCpuTime() {
    String cpuStatPath = directory + "/cpu.stat";
    Optional<Long> totalMicros = procFs.readCounter(cpuStatPath, "usage_usec");
    if (totalMicros.isPresent()) {
      long kernelMicros = procFs.readCounter(cpuStatPath, "system_usec").orElse(0L);
      return Optional.of(new CpuTime(1000 * totalMicros.get(), 1000 * kernelMicros));
    }
    long kernelTicks = procFs.readCounter(directory + "/cpuacct.stat", "system").orElse(0L);
    return procFs
        .readFile(directory + "/cpuacct.usage")
        .map(usageNanosText ->
            new CpuTime(Long.parseLong(usageNanosText), ProcFs.TICK_NANOS * kernelTicks));
  }
}
