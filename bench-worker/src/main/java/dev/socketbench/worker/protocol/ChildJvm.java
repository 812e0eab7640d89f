package dev.socketbench.worker.protocol;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Builds the command of a JVM that has a {@link ControlChannel} on its stdin and stdout. */
public final class ChildJvm {
  /** The options that every child JVM needs. */
  public static final List<String> COMMON_OPTIONS =
      List.of(
          // A killed JVM would leave its perf data file in the temporary directory.
          "-XX:-UsePerfData",
          // JVM warnings on stdout would corrupt the control channel.
          "-XX:+DisplayVMOutputToStderr",
          "-Xlog:disable",
          "-Xlog:all=warning:stderr",
          "--enable-native-access=ALL-UNNAMED");

  private static final String ARCHIVE_OPTION = "-XX:SharedArchiveFile=";

  /** With any archive, JDK 25 logs as an error that native access disables one optimization. */
  private static final String ARCHIVE_LOG_OPTION = "-Xlog:cds=off:stderr";

  /** Distinguishes the workers' class archive from one that a user names. */
  public static final String ARCHIVE_SUFFIX = ".socketbench-worker.jsa";

  private ChildJvm() {}

  /** Returns the options that start a JVM from the workers' class {@code archive}. */
  public static List<String> listArchiveOptions(Path archive) {
    return List.of(ARCHIVE_OPTION + archive, ARCHIVE_LOG_OPTION);
  }

  /** Whether {@code option} is one of {@link #listArchiveOptions}. */
  public static boolean isArchiveOption(String option) {
    return option.equals(ARCHIVE_LOG_OPTION)
        || (option.startsWith(ARCHIVE_OPTION) && option.endsWith(ARCHIVE_SUFFIX));
  }

  /** Returns the command that runs {@code mainClass} with the executable {@code javaExecutable}. */
  public static List<String> buildCommand(
      String javaExecutable, List<String> options, String classPath, Class<?> mainClass) {
    List<String> command = new ArrayList<>(List.of(javaExecutable));
    command.addAll(options);
    command.addAll(List.of("-cp", classPath, mainClass.getName()));
    return command;
  }

  /**
   * Returns the command of a JVM that is not measured. It runs on this JDK with this JVM's class
   * archive, and without the C2 compiler, which would take CPU time from a trial.
   */
  public static List<String> buildAuxiliaryCommand(
      String classPath, Class<?> mainClass, String... extraOptions) {
    List<String> options = new ArrayList<>(COMMON_OPTIONS);
    options.add("-XX:TieredStopAtLevel=1");
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(ChildJvm::isArchiveOption)
        .forEach(options::add);
    options.addAll(List.of(extraOptions));
    String javaExecutable = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return buildCommand(javaExecutable, options, classPath, mainClass);
  }
}
