package dev.socketbench.linux;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The CPUs that this process may use, with their core types and NUMA nodes. Empty except on Linux.
 */
public final class CpuTopology {
  private static final String CPU_DIRECTORY = "sys/devices/system/cpu/";
  private static final int FULL_CAPACITY = 1024;

  private static final String EFFICIENCY_CORE_TYPE = "efficiency";

  private final ProcFs procFs;
  private final List<Integer> cpus;

  /** CPUs of one class have the same performance and the same NUMA node. */
  private record CpuClass(String coreType, long capacity, String numaNode) {
    boolean isEfficiencyCore() {
      return coreType.equals(EFFICIENCY_CORE_TYPE);
    }

    @Override
    public String toString() {
      String text =
          Stream.of(coreType, capacity == FULL_CAPACITY ? "" : "capacity " + capacity, numaNode)
              .filter(part -> !part.isEmpty())
              .collect(joining(", "));
      return text.isEmpty() ? "" : " (" + text + ")";
    }
  }

  public CpuTopology(ProcFs procFs) {
    this.procFs = procFs;
    cpus = parseCpuList(procFs.readField("proc/self/status", "Cpus_allowed_list").orElse(""));
    procFs
        .readFile(CPU_DIRECTORY + "online")
        .map(CpuTopology::parseCpuList)
        .ifPresent(cpus::retainAll);
  }

  /** Parses text such as "0-2,5" into a mutable list. */
  private static List<Integer> parseCpuList(String cpuListText) {
    List<Integer> cpus = new ArrayList<>();
    for (String range : cpuListText.isEmpty() ? new String[0] : cpuListText.split(",", -1)) {
      String[] bounds = range.split("-", -1);
      int lastCpu = Integer.parseInt(bounds[bounds.length - 1]);
      IntStream.rangeClosed(Integer.parseInt(bounds[0]), lastCpu).forEach(cpus::add);
    }
    return cpus;
  }

  /**
   * Intel lists its efficiency cores under {@code cpu_atom}. Arm reports a lower {@code
   * cpu_capacity}.
   */
  private CpuClass readCpuClass(int cpu) {
    long capacity =
        procFs
            .readFile(CPU_DIRECTORY + "cpu" + cpu + "/cpu_capacity")
            .map(Long::parseLong)
            .orElse((long) FULL_CAPACITY);
    Optional<List<Integer>> efficiencyCpus =
        procFs.readFile("sys/devices/cpu_atom/cpus").map(CpuTopology::parseCpuList);
    return new CpuClass(
        efficiencyCpus
            .map(cpuList -> cpuList.contains(cpu) ? EFFICIENCY_CORE_TYPE : "performance")
            .orElse(""),
        efficiencyCpus.isPresent() ? FULL_CAPACITY : capacity,
        procFs.listDirectory(CPU_DIRECTORY + "cpu" + cpu).stream()
            .filter(entryName -> entryName.matches("node\\d+"))
            .findFirst()
            .orElse(""));
  }

  private Map<CpuClass, List<Integer>> groupByCpuClass() {
    return cpus.stream().collect(groupingBy(this::readCpuClass, LinkedHashMap::new, toList()));
  }

  /** Returns the CPUs grouped by physical core. */
  public List<List<Integer>> groupByCore() {
    return groupByCore(cpus);
  }

  private List<List<Integer>> groupByCore(List<Integer> selectedCpus) {
    Map<String, List<Integer>> cpusByCore = new LinkedHashMap<>();
    for (int cpu : selectedCpus) {
      String siblingsFile = CPU_DIRECTORY + "cpu" + cpu + "/topology/thread_siblings_list";
      String coreKey = procFs.readFile(siblingsFile).orElse("cpu" + cpu);
      cpusByCore.computeIfAbsent(coreKey, _ -> new ArrayList<>()).add(cpu);
    }
    return List.copyOf(cpusByCore.values());
  }

  /** Returns the cores of the fastest CPU class that has at least two, or all cores if none has. */
  public List<List<Integer>> selectHomogeneousCores() {
    return groupByCpuClass().entrySet().stream()
        .filter(entry -> groupByCore(entry.getValue()).size() > 1)
        .min(
            Comparator.<Map.Entry<CpuClass, List<Integer>>, Boolean>comparing(
                    entry -> entry.getKey().isEfficiencyCore())
                .thenComparingLong(entry -> -entry.getKey().capacity())
                .thenComparingInt(entry -> -entry.getValue().size()))
        .map(entry -> groupByCore(entry.getValue()))
        .orElseGet(this::groupByCore);
  }

  public boolean isHeterogeneous() {
    return groupByCpuClass().size() > 1;
  }

  /** Returns text such as "0,1 (performance, node0)". */
  public Optional<String> describeCpuClasses() {
    return groupByCpuClass().entrySet().stream()
        .map(entry ->
            entry.getValue().stream().map(String::valueOf).collect(joining(",")) + entry.getKey())
        .reduce((first, second) -> first + ", " + second);
  }
}
