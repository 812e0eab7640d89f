package dev.socketbench.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Reads kernel and process information from procfs and sysfs. Most results are empty except on
 * Linux.
 */
public final class ProcFs {
  /** The unit of CPU times in /proc. */
  public static final long TICK_NANOS = MILLISECONDS.toNanos(10);

  /**
   * Matches a CPU line of /proc/stat. Captures user, nice, system, irq, softirq and steal, but not
   * idle or iowait.
   */
  private static final Pattern CPU_TIMES_PATTERN =
      Pattern.compile("(?m)^cpu(?:\\d+)? +(\\d+) (\\d+) (\\d+) \\d+ \\d+ (\\d+) (\\d+) (\\d+)");

  private static final Pattern COUNTER_VALUE_PATTERN = Pattern.compile(":?\\s+(\\d+)");

  private final Path rootDirectory;
  private final Function<String, Optional<String>> macSysctlReader;

  public ProcFs(Path rootDirectory, Function<String, Optional<String>> macSysctlReader) {
    this.rootDirectory = rootDirectory;
    this.macSysctlReader = macSysctlReader;
  }

  private static Optional<String> readMacSysctl(String sysctlName) {
    try {
      return System.getProperty("os.name").startsWith("Mac")
          ? Optional.of(SystemCommands.runCommand(List.of("/usr/sbin/sysctl", "-n", sysctlName)))
          : Optional.empty();
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the instance for this machine. {@code SOCKETBENCH_PORTABLE=1} hides procfs, to test the
   * behavior on other systems.
   */
  public static ProcFs forCurrentSystem() {
    return new ProcFs(Path.of(isLinux() ? "/" : "no-linux-kernel"), ProcFs::readMacSysctl);
  }

  public static boolean isLinux() {
    return "Linux".equals(System.getProperty("os.name"))
        && !"1".equals(System.getenv("SOCKETBENCH_PORTABLE"));
  }

  /** Reads the kernel parameter {@code sysctlName}, such as {@code net.core.somaxconn}. */
  public Optional<String> readSysctl(String sysctlName) {
    return readFile("proc/sys/" + sysctlName.replace('.', '/'))
        .map(value -> value.replace('\t', ' '));
  }

  /** Returns the maximum listen backlog. */
  public Optional<String> readBacklogLimit() {
    return readSysctl("net.core.somaxconn").or(() -> macSysctlReader.apply("kern.ipc.somaxconn"));
  }

  /** Returns whether the current user may read kernel symbol addresses. */
  public boolean hasVisibleKernelSymbols() {
    return readFile("proc/kallsyms")
        .orElse("")
        .lines()
        .anyMatch(line -> !line.startsWith("00000000"));
  }

  public Optional<String> readCpuModel() {
    String cpuInfoPath = "proc/cpuinfo";
    // On arm64, Linux reports only numeric implementer and part IDs.
    return readField(cpuInfoPath, "model name")
        .or(() ->
            readField(cpuInfoPath, "CPU implementer")
                .flatMap(implementer ->
                    readField(cpuInfoPath, "CPU part")
                        .map(cpuPart -> "Arm implementer " + implementer + ", part " + cpuPart)))
        .or(() -> macSysctlReader.apply("machdep.cpu.brand_string"))
        .or(() -> Optional.ofNullable(System.getenv("PROCESSOR_IDENTIFIER")));
  }

  public Optional<Long> readResidentBytes() {
    return readCounter("proc/self/status", "VmRSS").map(residentKib -> 1024 * residentKib);
  }

  /** CPU time summed over all CPUs. Stolen time is what the hypervisor gave to other guests. */
  public record SystemCpuTime(long busyNanos, long stolenNanos) {}

  /** Returns the system-wide CPU time since boot. */
  public Optional<SystemCpuTime> readMachineCpu() {
    return readFile("proc/stat")
        .flatMap(text -> CPU_TIMES_PATTERN.matcher(text).results().findFirst())
        .map(cpuTimesMatch ->
            new SystemCpuTime(
                sumCpuNanos(cpuTimesMatch, 5),
                TICK_NANOS * Long.parseLong(cpuTimesMatch.group(6))));
  }

  /**
   * Returns the system-wide CPU time since {@code baseline}, a result of {@link #readMachineCpu()}.
   */
  public Optional<SystemCpuTime> readMachineCpuSince(Optional<SystemCpuTime> baseline) {
    return baseline.flatMap(baselineCpuTime ->
        readMachineCpu()
            .map(currentCpuTime ->
                new SystemCpuTime(
                    currentCpuTime.busyNanos - baselineCpuTime.busyNanos,
                    currentCpuTime.stolenNanos - baselineCpuTime.stolenNanos)));
  }

  /**
   * Returns the time that each of {@code cpus} has spent in processes, consistent with the process
   * CPU clocks. A kernel with IRQ time accounting excludes interrupts from those clocks, so they
   * are excluded here too: most come from the benchmark's traffic. Other kernels report no irq
   * time, and charge a softirq to the interrupted process.
   */
  public LongSummaryStatistics readProcessCpuNanos(List<Integer> cpus) {
    Set<String> cpuNames = cpus.stream().map(cpu -> "cpu" + cpu).collect(toSet());
    List<MatchResult> cpuTimesMatches =
        readFile("proc/stat").stream()
            .flatMap(text -> CPU_TIMES_PATTERN.matcher(text).results())
            .toList();
    boolean hasIrqAccounting =
        cpuTimesMatches.stream().anyMatch(cpuTimesMatch -> !cpuTimesMatch.group(4).equals("0"));
    return cpuTimesMatches.stream()
        .filter(cpuTimesMatch -> cpuNames.contains(cpuTimesMatch.group().split(" ", -1)[0]))
        .mapToLong(cpuTimesMatch -> sumCpuNanos(cpuTimesMatch, hasIrqAccounting ? 3 : 5))
        .summaryStatistics();
  }

  /** Sums the first {@code columnCount} groups of a {@link #CPU_TIMES_PATTERN} match. */
  private static long sumCpuNanos(MatchResult cpuTimesMatch, int columnCount) {
    return TICK_NANOS
        * IntStream.rangeClosed(1, columnCount)
            .mapToLong(i -> Long.parseLong(cpuTimesMatch.group(i)))
            .sum();
  }

  /** Returns the established TCP connection from {@code localPort} to {@code remotePort}. */
  public Optional<TcpTable.Row> findConnection(int localPort, int remotePort) {
    return TcpTable.readRows(this, "self")
        .filter(row -> row.state() == TcpTable.State.ESTABLISHED)
        .filter(row -> row.local().getPort() == localPort && row.remote().getPort() == remotePort)
        .findFirst();
  }

  /** Returns whether a TCP socket is listening on {@code port}. */
  public boolean isPortListening(int port) {
    return TcpTable.readRows(this, "self")
        .anyMatch(row -> row.isListening() && row.local().getPort() == port);
  }

  /** Returns the TCP counters of this network namespace, keyed by their nstat names. */
  public Map<String, Long> readTcpCounters() {
    List<String[]> lines =
        readFile("proc/net/netstat")
            .orElse("")
            .lines()
            .filter(line -> line.startsWith("TcpExt:"))
            .map(line -> line.split(" ", -1))
            .toList();
    Map<String, Long> counters = new HashMap<>();
    for (int i = 1; lines.size() == 2 && i < lines.get(1).length; i++) {
      counters.put(lines.get(0)[i], Long.parseUnsignedLong(lines.get(1)[i]));
    }
    return counters;
  }

  /**
   * Returns whether the count of TCP sockets in any state is below half the ephemeral port range.
   */
  public boolean hasFreeEphemeralPorts() {
    long socketCount = TcpTable.readRows(this, "self").count();
    return readSysctl("net.ipv4.ip_local_port_range")
        .map(range -> range.split(" ", -1))
        .filter(bounds -> 2 * socketCount < Long.parseLong(bounds[1]) - Long.parseLong(bounds[0]))
        .isPresent();
  }

  /** Returns the calling thread's cumulative run queue delay, or 0 if it is unavailable. */
  long readRunQueueNanos() {
    return readFile("proc/thread-self/schedstat")
        .map(line -> Long.parseLong(line.split(" ", -1)[1]))
        .orElse(0L);
  }

  /**
   * Returns the text after the colon in the first line of {@code filePath} that starts with {@code
   * name}.
   */
  public Optional<String> readField(String filePath, String fieldName) {
    return readFile(filePath)
        .orElse("")
        .lines()
        .filter(line -> line.startsWith(fieldName))
        .map(line -> line.substring(line.indexOf(':') + 1).strip())
        .findFirst();
  }

  /** Returns the number after {@code counterName} at the start of a line in {@code filePath}. */
  Optional<Long> readCounter(String filePath, String counterName) {
    return readFile(filePath).flatMap(text -> parseCounter(text, counterName));
  }

  static Optional<Long> parseCounter(String text, String counterName) {
    // A regular expression for the name is too slow for the status files of hundreds of threads.
    for (int index = text.indexOf(counterName);
        index >= 0;
        index = text.indexOf(counterName, index + 1)) {
      Matcher valueMatcher =
          COUNTER_VALUE_PATTERN.matcher(text).region(index + counterName.length(), text.length());
      if ((index == 0 || text.charAt(index - 1) == '\n') && valueMatcher.lookingAt()) {
        return Optional.of(Long.parseLong(valueMatcher.group(1)));
      }
    }
    return Optional.empty();
  }

  public List<String> listDirectory(String directory) {
    return List.of(
        requireNonNullElse(rootDirectory.resolve(directory).toFile().list(), new String[0]));
  }

  /**
   * Returns the directories of the threads of {@code pid}, in order of thread ID, such as
   * proc/7/task/8.
   */
  public List<String> listTasks(long pid) {
    String directory = "proc/" + pid + "/task/";
    return listDirectory(directory).stream()
        .map(Long::valueOf)
        .sorted()
        .map(tid -> directory + tid)
        .toList();
  }

  /** Lists the pids in procfs: none off Linux. */
  List<Long> listPids() {
    return listDirectory("proc").stream()
        .filter(entryName -> entryName.matches("\\d+"))
        .map(Long::valueOf)
        .toList();
  }

  /** Returns the targets of the readable symbolic links in {@code directory}. */
  List<String> readLinks(String directory) {
    List<String> linkTargets = new ArrayList<>();
    for (String entryName : listDirectory(directory)) {
      try {
        linkTargets.add(
            Files.readSymbolicLink(rootDirectory.resolve(directory).resolve(entryName)).toString());
      } catch (IOException e) {
        // The descriptor has been closed, or belongs to another user.
      }
    }
    return linkTargets;
  }

  /** Reads {@code filePath}, a path relative to {@code root} such as {@code proc/stat}. */
  public Optional<String> readFile(String filePath) {
    // A sysctl returns its value only to the first read, so that read needs a large buffer.
    try (InputStream in = new FileInputStream(rootDirectory.resolve(filePath).toFile())) {
      return Optional.of(new String(in.readNBytes(Integer.MAX_VALUE), UTF_8).strip());
    } catch (IOException e) {
      return Optional.empty();
    }
  }
}
