package dev.socketbench.runner.host;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.value.Cores;
import dev.socketbench.linux.ControlGroup;
import dev.socketbench.linux.CpuTopology;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/**
 * Assigns disjoint CPU sets to the server and the client. Without pinning, results depend on
 * scheduler placement: a single client is much faster when it runs on the same CPU as its server.
 */
public final class CpuPlan {
  private final List<Integer> serverCpus = new ArrayList<>();
  private final List<Integer> clientCpus = new ArrayList<>();
  private final List<List<Integer>> physicalCores;
  private final Optional<String> pinningError;
  private final OptionalDouble cpuQuota;

  /** The fallback plan over all core types, for CPU counts that exceed the homogeneous cores. */
  private final Optional<CpuPlan> allCoresPlan;

  /** The CPUs of the server, the client and the wire. An empty list means no pinning. */
  public record Split(List<Integer> server, List<Integer> client, List<Integer> wire) {
    public boolean isShared() {
      return server.isEmpty();
    }
  }

  /**
   * Creates a plan.
   *
   * @param cores the usable CPUs, grouped by physical core
   */
  private CpuPlan(
      List<List<Integer>> cores,
      Optional<String> unsupportedReason,
      OptionalDouble cpuQuota,
      Optional<CpuPlan> allCoresPlan) {
    physicalCores = cores;
    this.cpuQuota = cpuQuota;
    this.allCoresPlan = allCoresPlan;
    // Server and client use different physical cores, unless there is only one.
    List<List<Integer>> allocationUnits =
        cores.size() == 1 ? cores.getFirst().stream().map(List::of).toList() : cores;
    int unitsPerSide = allocationUnits.size() / 2;
    appendCpusRoundRobin(allocationUnits.subList(0, unitsPerSide), serverCpus);
    appendCpusRoundRobin(allocationUnits.subList(unitsPerSide, 2 * unitsPerSide), clientCpus);
    pinningError =
        unsupportedReason.or(
            () -> unitsPerSide == 0 ? Optional.of("there is only one CPU") : Optional.empty());
  }

  CpuPlan(List<List<Integer>> cores, Optional<String> unsupportedReason) {
    this(cores, unsupportedReason, OptionalDouble.empty(), Optional.empty());
  }

  CpuPlan(CpuTopology topology, OptionalDouble cpuQuota) {
    this(
        topology.selectHomogeneousCores(),
        Optional.empty(),
        cpuQuota,
        Optional.of(new CpuPlan(topology.groupByCore(), Optional.empty())));
  }

  /**
   * Appends the first hardware thread of every core to {@code cpus}, then the second, and so on.
   */
  private static void appendCpusRoundRobin(List<List<Integer>> cores, List<Integer> cpus) {
    int threadsPerCore = cores.stream().mapToInt(List::size).max().orElse(0);
    for (int threadIndex = 0; threadIndex < threadsPerCore; threadIndex++) {
      for (List<Integer> coreCpus : cores) {
        if (threadIndex < coreCpus.size()) {
          cpus.add(coreCpus.get(threadIndex));
        }
      }
    }
  }

  public static CpuPlan createForLocalHost() {
    CpuTopology topology = new CpuTopology(ProcFs.forCurrentSystem());
    List<List<Integer>> cores = topology.groupByCore();
    if (cores.isEmpty()) {
      return new CpuPlan(cores, Optional.of("pinning needs Linux"));
    }
    try {
      SystemCommands.runCommand(
          Stream.concat(
                  buildTasksetPrefix(cores.getFirst()).stream(), Stream.of("/bin/sh", "-c", ":"))
              .toList());
      return new CpuPlan(topology, ControlGroup.CURRENT.readCpuQuota());
    } catch (IOException e) {
      boolean isInstalled = SystemCommands.findExecutable("taskset").isPresent();
      String reason =
          isInstalled
              ? "taskset fails (" + e.getMessage() + ")"
              : "taskset is missing; install util-linux";
      return new CpuPlan(cores, Optional.of(reason));
    }
  }

  public Optional<String> findPinningError() {
    return pinningError;
  }

  /** Returns the CPUs that this process may use. */
  public List<Integer> listCpus() {
    return allCoresPlan.orElse(this).physicalCores.stream().flatMap(List::stream).toList();
  }

  /** Returns the maximum number of dedicated CPUs for each of server and client. */
  public int getMaxCpusPerSide() {
    return Math.max(
        getPreferredCpusPerSide(), allCoresPlan.map(CpuPlan::getMaxCpusPerSide).orElse(0));
  }

  private int getPreferredCpusPerSide() {
    return pinningError.isPresent() ? 0 : Math.min(serverCpus.size(), clientCpus.size());
  }

  /**
   * Halves the CPU quota: server and client share it, but each JVM would size itself for all of it.
   */
  public int getDefaultCpusPerSide() {
    return (int)
        Math.min(getPreferredCpusPerSide(), Math.max(1, cpuQuota.orElse(Double.MAX_VALUE) / 2));
  }

  /** Returns why {@code requestedCores} cannot be provided on this machine, or empty if it can. */
  public Optional<String> findUnsupportedReason(Cores requestedCores) {
    long coreCount = requestedCores.findCount().orElse(0);
    if (coreCount <= getMaxCpusPerSide()) {
      return Optional.empty();
    }
    return pinningError
        .map(reason -> "cannot pin: " + reason + "; use --cores shared")
        .or(() ->
            Optional.of(
                "--cores %s needs %s CPUs for each side, and this machine can give each side only %s"
                    .formatted(coreCount, coreCount, getMaxCpusPerSide())));
  }

  /** Returns the CPU assignment for {@code cores}, which must be supported on this machine. */
  public Split splitCpus(Cores cores) {
    int cpusPerSide =
        cores.equals(Cores.Keyword.SHARED)
            ? 0
            : (int) cores.findCount().orElse(getDefaultCpusPerSide());
    if (cpusPerSide > getPreferredCpusPerSide()) {
      return allCoresPlan.orElseThrow().splitCpus(cores);
    }
    return new Split(
        List.copyOf(serverCpus.subList(0, cpusPerSide)),
        List.copyOf(clientCpus.subList(0, cpusPerSide)),
        List.of());
  }

  /**
   * Like {@link #splitCpus}, but reserves the last core for the wire if the rest satisfy {@code
   * cores}.
   */
  Split splitCpusForWire(Cores cores) {
    int lastCoreIndex = physicalCores.size() - 1;
    if (lastCoreIndex < 2 || pinningError.isPresent() || cores.equals(Cores.Keyword.SHARED)) {
      return splitCpus(cores);
    }
    CpuPlan remainingPlan =
        new CpuPlan(
            physicalCores.subList(0, lastCoreIndex), Optional.empty(), cpuQuota, Optional.empty());
    if (remainingPlan.findUnsupportedReason(cores).isPresent()) {
      return splitCpus(cores);
    }
    Split remainingSplit = remainingPlan.splitCpus(cores);
    return new Split(
        remainingSplit.server(), remainingSplit.client(), physicalCores.get(lastCoreIndex));
  }

  /**
   * Returns the command prefix that pins a process to {@code cpus}, or an empty list for no CPUs.
   */
  public static List<String> buildTasksetPrefix(List<Integer> cpus) {
    return cpus.isEmpty()
        ? List.of()
        : List.of("taskset", "-c", cpus.stream().map(String::valueOf).collect(joining(",")));
  }
}
