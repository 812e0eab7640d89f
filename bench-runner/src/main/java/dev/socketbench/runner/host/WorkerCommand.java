package dev.socketbench.runner.host;

import static dev.socketbench.experiment.plan.Axis.JAVA;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.worker.UserClassLoader;
import dev.socketbench.worker.WorkerMain;
import dev.socketbench.worker.protocol.ChildJvm;
import dev.socketbench.worker.protocol.ClassPath;
import dev.socketbench.worker.protocol.UserClassPath;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The command line of a worker JVM. */
public final class WorkerCommand {
  /** The environment variables from which every JVM takes options. */
  static final List<String> JVM_OPTION_VARIABLES =
      List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS");

  private WorkerCommand() {}

  /** The {@code java} program of a value of {@code --java} on this machine. */
  private static Path resolveLocalJava(String javaHome) {
    return Path.of(
        javaHome.equals(Cell.DEFAULT.get(JAVA)) ? System.getProperty("java.home") : javaHome,
        "bin",
        "java");
  }

  /** Rejects any value of {@code axis} that is not the home of a local JDK that can run workers. */
  public static void checkJava(SettingValues settingValues, Axis<String> axis) {
    for (String javaHome : settingValues.listValues(axis)) {
      if (javaHome.equals(Cell.DEFAULT.get(axis))) {
        continue;
      }
      Path javaExecutable = resolveLocalJava(javaHome);
      Optional<String> errorMessage =
          Files.isExecutable(javaExecutable)
                  || Files.exists(javaExecutable.resolveSibling("java.exe"))
              ? JavaRuntime.probeLocalRuntime(javaExecutable.toString()).findVersionError()
              : Optional.of(
                  "has no bin/java; give the home directory of a JDK, "
                      + JavaRuntime.MIN_VERSION
                      + " or later");
      if (errorMessage.isPresent()) {
        throw settingValues.createValidationError(
            axis, TextUtils.quoteValue(javaHome) + " " + errorMessage.get());
      }
    }
  }

  public static List<String> buildLocalCommand(String javaHome, List<String> jvmOptions) {
    return of(
        resolveLocalJava(javaHome).toString(),
        ClassPath.formatEntries(),
        jvmOptions,
        findLocalCollector(javaHome));
  }

  /** Returns the garbage collector that the local environment variables select, if any. */
  public static Optional<String> findLocalCollector(String javaHome) {
    return hasInheritedOptions()
        ? JavaRuntime.probeLocalRuntime(resolveLocalJava(javaHome).toString()).collector()
        : Optional.empty();
  }

  static boolean hasInheritedOptions() {
    return JVM_OPTION_VARIABLES.stream()
        .anyMatch(variableName -> System.getenv(variableName) != null);
  }

  public static List<String> of(
      String javaExecutable,
      String classPath,
      List<String> jvmOptions,
      Optional<String> inheritedCollector) {
    List<String> options = new ArrayList<>();
    if (JavaRuntime.COLLECTOR_FLAGS.stream()
        .anyMatch(collectorFlag -> jvmOptions.contains("-XX:+" + collectorFlag))) {
      // A JVM rejects two collectors, and the explicit option overrides the environment.
      inheritedCollector.ifPresent(collectorFlag -> options.add("-XX:-" + collectorFlag));
    } else if (inheritedCollector.isEmpty()) {
      // By default, a JVM pinned to one CPU selects a different collector than one with two.
      options.add("-XX:+UseG1GC");
    }
    options.addAll(List.of("-XX:MaxRAMPercentage=40", "-XX:InitialRAMPercentage=0.5"));
    // A full heap can end any thread, even the one that would report it.
    options.add("-XX:+ExitOnOutOfMemoryError");
    options.addAll(ChildJvm.COMMON_OPTIONS);
    // Netty's global executor thread would otherwise exit in mid-trial, losing its counters.
    options.add("-Dio.netty.globalEventExecutor.quietPeriodSeconds=86400");
    options.add("-Dio.netty.leakDetection.level=disabled");
    if (jvmOptions.stream().anyMatch(UserClassPath::isNonEmptyJvmOption)) {
      options.add("-Djava.system.class.loader=" + UserClassLoader.class.getName());
    }
    options.addAll(jvmOptions);
    return ChildJvm.buildCommand(javaExecutable, options, classPath, WorkerMain.class);
  }
}
