package dev.socketbench.linux;

import static java.util.Comparator.comparingLong;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A limit on the current user's thread count.
 *
 * @param name the name of the setting that controls the limit
 */
public record ThreadLimit(String name, long maxThreads) {
  private static final String CGROUP_LIMIT_NAME =
      "the control group's pids.max (systemd's TasksMax, Docker's --pids-limit)";

  /**
   * Returns the lowest cgroup limit if the kernel reports that one was reached, else the lowest
   * limit.
   */
  public static Optional<ThreadLimit> of(ProcFs procFs) {
    ControlGroup controlGroup = new ControlGroup(procFs);
    Stream<ThreadLimit> cgroupLimits =
        parseLimits(CGROUP_LIMIT_NAME, controlGroup.readThreadLimits());
    Stream<String> userLimits =
        procFs.readFile("proc/self/limits").stream()
            .flatMap(limitsText ->
                Pattern.compile("Max processes +(\\S+)").matcher(limitsText).results())
            .map(match -> match.group(1));
    Stream<ThreadLimit> otherLimits =
        Stream.concat(
            parseLimits("ulimit -u", userLimits),
            Stream.of("kernel.pid_max", "kernel.threads-max")
                .flatMap(
                    sysctlName -> parseLimits(sysctlName, procFs.readSysctl(sysctlName).stream())));
    return (controlGroup.hasReachedThreadLimit()
            ? cgroupLimits
            : Stream.concat(cgroupLimits, otherLimits))
        .min(comparingLong(ThreadLimit::maxThreads));
  }

  private static Stream<ThreadLimit> parseLimits(String limitName, Stream<String> limitValues) {
    return limitValues
        .filter(value -> value.matches("\\d{1,18}"))
        .map(value -> new ThreadLimit(limitName, Long.parseLong(value)));
  }

  /** Returns the diagnostic text for a failure to create a thread. */
  public static String describeLowestLimit() {
    return of(ProcFs.forCurrentSystem())
        .map(limit ->
            "the lowest thread limit is %s, at %s"
                .formatted(limit.name, String.format(Locale.ROOT, "%,d", limit.maxThreads)))
        .orElse("the system may have reached its thread limit or run out of memory");
  }
}
