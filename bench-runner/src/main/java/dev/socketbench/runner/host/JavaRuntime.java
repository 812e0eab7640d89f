package dev.socketbench.runner.host;

import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a {@code java} executable prints when it is run with {@link #PROBE_ARGUMENTS}.
 *
 * @param version its feature release, or empty if it did not run
 * @param collector the garbage collector that the environment selects, if any
 */
public record JavaRuntime(Optional<Integer> version, Optional<String> collector) {
  public static final int MIN_VERSION = 25;

  /** Prints the version, and the options from the environment and from the files that it names. */
  public static final List<String> PROBE_ARGUMENTS = List.of("-XX:+PrintVMOptions", "-version");

  static final List<String> COLLECTOR_FLAGS =
      List.of(
          "UseSerialGC", "UseParallelGC", "UseG1GC", "UseZGC", "UseShenandoahGC", "UseEpsilonGC");

  private static final Pattern VERSION_PATTERN = Pattern.compile("version \"(?:1\\.)?(\\d{1,4})");
  private static final Map<String, JavaRuntime> LOCAL_RUNTIMES = new ConcurrentHashMap<>();

  public static JavaRuntime parse(String output) {
    return new JavaRuntime(
        VERSION_PATTERN
            .matcher(output)
            .results()
            .map(match -> Integer.valueOf(match.group(1)))
            .findFirst(),
        COLLECTOR_FLAGS.stream()
            .filter(collectorFlag ->
                output.lastIndexOf("'+" + collectorFlag + "'")
                    > output.lastIndexOf("'-" + collectorFlag + "'"))
            .findFirst());
  }

  /**
   * Runs the local executable {@code javaExecutable}, once, and returns the cached result
   * afterwards.
   */
  static JavaRuntime probeLocalRuntime(String javaExecutable) {
    return LOCAL_RUNTIMES.computeIfAbsent(
        javaExecutable,
        _ -> {
          List<String> command =
              Stream.concat(Stream.of(javaExecutable), PROBE_ARGUMENTS.stream()).toList();
          try {
            return parse(SystemCommands.runCommand(command));
          } catch (IOException e) {
            return parse(""); // The worker will also fail, and report the cause.
          }
        });
  }

  /** Returns an error, to follow the name of a host or a JDK, if workers cannot run on it. */
  public Optional<String> findVersionError() {
    return version
        .filter(featureVersion -> featureVersion < MIN_VERSION)
        .map(featureVersion ->
            "has Java %s, but workers need Java %s or later; use a later JDK, or measure a server on this one as a --program"
                .formatted(featureVersion, MIN_VERSION));
  }
}
