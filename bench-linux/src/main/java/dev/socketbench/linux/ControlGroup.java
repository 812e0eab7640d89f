package dev.socketbench.linux;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.io.File;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the resource limits of a process's cgroup, in cgroup v1 or v2. */
public final class ControlGroup {
  private static final Pattern MEMBERSHIP_PATTERN = Pattern.compile("(?m)^\\d+:([\\w,]*):(/.*)$");

  public static final ControlGroup CURRENT = new ControlGroup(ProcFs.forCurrentSystem());

  private final ProcFs procFs;
  private final Optional<String> membershipText;

  /** The path of {@code cpu.stat} in the nearest cgroup that has a CPU quota. */
  private final Optional<String> cpuStatPath;

  public ControlGroup(ProcFs procFs) {
    this(procFs, "self");
  }

  ControlGroup(ProcFs procFs, String procEntryName) {
    this.procFs = procFs;
    membershipText = procFs.readFile("proc/" + procEntryName + "/cgroup");
    cpuStatPath =
        streamControllerFiles("cpu", "stat")
            .filter(statPath -> procFs.readCounter(statPath, "nr_periods").orElse(0L) > 0)
            .findFirst();
  }

  /** Returns whether the cgroup of {@code pid} is frozen, as in a paused container. */
  public static boolean isFrozen(long pid) {
    ControlGroup controlGroup = new ControlGroup(ProcFs.forCurrentSystem(), String.valueOf(pid));
    return Stream.concat(
            controlGroup.streamControllerFiles("cgroup", "events"),
            controlGroup.streamControllerFiles("freezer", "state"))
        .map(controlGroup::readText)
        .anyMatch(
            freezerState -> freezerState.contains("frozen 1") || freezerState.equals("FROZEN"));
  }

  /** Returns the lines that name a controller's group, if it is in this cgroup namespace. */
  private Stream<MatchResult> streamGroups(String controller) {
    return membershipText.stream()
        .flatMap(text -> MEMBERSHIP_PATTERN.matcher(text).results())
        .filter(membershipMatch -> !membershipMatch.group(2).startsWith("/.."))
        .filter(membershipMatch ->
            membershipMatch.group(1).isEmpty()
                || List.of(membershipMatch.group(1).split(",", -1)).contains(controller));
  }

  /** Returns the group's directories in cgroup v2 and in the v1 hierarchy of {@code controller}. */
  Stream<String> streamDirectories(String controller) {
    return streamGroups(controller)
        .map(membershipMatch ->
            "sys/fs/cgroup/" + membershipMatch.group(1) + membershipMatch.group(2));
  }

  /** Returns the paths of the file {@code controller.name} in this cgroup and its ancestors. */
  private Stream<String> streamControllerFiles(String controller, String fileSuffix) {
    return streamGroups(controller)
        .flatMap(membershipMatch ->
            Stream.iterate(
                    new File(membershipMatch.group(2)), Objects::nonNull, File::getParentFile)
                .map(path ->
                    "sys/fs/cgroup/"
                        + membershipMatch.group(1)
                        + path
                        + "/"
                        + controller
                        + "."
                        + fileSuffix));
  }

  /**
   * Returns the cumulative throttled time: 0 without a CPU quota, and empty on other systems than
   * Linux.
   */
  public Optional<Long> readThrottledNanos() {
    return cpuStatPath
        .flatMap(
            statPath -> procFs.readCounter(statPath, "throttled_usec").map(MICROSECONDS::toNanos))
        .or(() -> cpuStatPath.flatMap(statPath -> procFs.readCounter(statPath, "throttled_time")))
        .or(() -> membershipText.map(_ -> 0L));
  }

  /** Returns the lowest CPU quota of this cgroup and its ancestors, in CPUs. */
  public OptionalDouble readCpuQuota() {
    Stream<String> cgroupV2Quotas = streamControllerFiles("cpu", "max").map(this::readText);
    Stream<String> cgroupV1Quotas =
        streamControllerFiles("cpu", "cfs_quota_us")
            .map(filePath ->
                readText(filePath) + " " + readText(filePath.replace("cfs_quota", "cfs_period")));
    return Stream.concat(cgroupV2Quotas, cgroupV1Quotas)
        .filter(text -> text.matches("\\d+ \\d+"))
        .map(text -> text.split(" ", -1))
        .mapToDouble(quotaAndPeriod ->
            Double.parseDouble(quotaAndPeriod[0]) / Double.parseDouble(quotaAndPeriod[1]))
        .min();
  }

  private String readText(String filePath) {
    return procFs.readFile(filePath).orElse("");
  }

  /** Returns the {@code pids.max} values of this cgroup and its ancestors. */
  Stream<String> readThreadLimits() {
    return streamControllerFiles("pids", "max").map(this::readText);
  }

  /** Returns whether thread creation has failed because of a {@code pids.max} limit. */
  boolean hasReachedThreadLimit() {
    return streamControllerFiles("pids", "events")
        .anyMatch(filePath -> procFs.readCounter(filePath, "max").orElse(0L) > 0);
  }
}
