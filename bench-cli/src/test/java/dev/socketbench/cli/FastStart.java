package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * JVM options that reduce startup cost. The tests start hundreds of short-lived JVMs, whose CPU
 * time would otherwise be mostly class loading and JIT compilation.
 */
final class FastStart {
  /** Enables only the C1 compiler, with thresholds of thousands of invocations. */
  private static final List<String> MINIMAL_JIT_OPTIONS =
      List.of(
          "-XX:TieredStopAtLevel=1",
          "-XX:Tier3InvocationThreshold=2000",
          "-XX:Tier3MinInvocationThreshold=1000",
          "-XX:Tier3CompileThreshold=10000");

  /**
   * For a JVM that runs a copy of the jar, where the CDS archive would not match and would disable
   * the JDK's default archive.
   */
  static final String OPTIONS_WITHOUT_ARCHIVE =
      String.join(" ", MINIMAL_JIT_OPTIONS) + " -Xlog:disable";

  /**
   * Workers have this option. A JVM rejects an archive of linked classes unless both have the same
   * module options.
   */
  private static final String NATIVE_ACCESS_OPTION = "--enable-native-access=ALL-UNNAMED";

  private static final String ARCHIVE_OPTION = "-XX:SharedArchiveFile=" + createArchive();

  /** The value of JAVA_TOOL_OPTIONS, which the jar's child processes inherit. */
  static final String OPTIONS =
      OPTIONS_WITHOUT_ARCHIVE + " " + NATIVE_ACCESS_OPTION + " \"" + ARCHIVE_OPTION + "\"";

  /**
   * The same options as arguments, for workers of an in-process run, whose environment cannot be
   * changed.
   */
  static final List<String> WORKER_ARGUMENTS =
      Stream.concat(MINIMAL_JIT_OPTIONS.stream(), Stream.of(ARCHIVE_OPTION))
          .map(option -> "--jvm-option=" + option)
          .toList();

  private FastStart() {}

  /** Creates an archive of the linked classes and lambdas of a short run and its workers. */
  private static Path createArchive() {
    try {
      Path archiveDirectory = Files.createTempDirectory(JarTest.JAR_PATH.getParent(), "classes");
      runJava(
          archiveDirectory,
          "-XX:DumpLoadedClassList=%p.loaded",
          "dev.socketbench.cli.Main run --server netty --client nio --tls jdk --connections 1"
              + " --buffer 1"
              + JarTest.SHORT_RUN_OPTIONS);
      Set<String> classNames = new LinkedHashSet<>();
      try (DirectoryStream<Path> classListFiles =
          Files.newDirectoryStream(archiveDirectory, "*.loaded")) {
        for (Path classListFile : classListFiles) {
          // Each list numbers its classes, and the ids of two lists would clash.
          Files.readAllLines(classListFile, ISO_8859_1)
              .forEach(line -> classNames.add(line.replaceFirst(" id: .*", "")));
        }
      }
      Files.write(archiveDirectory.resolve("classes.txt"), classNames, ISO_8859_1);
      // With G1, which the workers use, the archive also contains heap objects.
      runJava(
          archiveDirectory,
          "-XX:+UseG1GC -XX:+AOTClassLinking " + NATIVE_ACCESS_OPTION,
          "-Xshare:dump -XX:SharedClassListFile=classes.txt -XX:SharedArchiveFile=classes.jsa");
      return archiveDirectory.resolve("classes.jsa");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Ignores the exit code: a missing archive only slows the tests, and they report any underlying
   * failure.
   */
  private static void runJava(Path archiveDirectory, String inheritedOption, String arguments)
      throws IOException {
    List<String> command =
        new ArrayList<>(List.of(JarTest.JAVA_EXECUTABLE, "-cp", JarTest.JAR_PATH.toString()));
    command.addAll(List.of(arguments.split(" ", -1)));
    ProcessBuilder processBuilder =
        new ProcessBuilder(command)
            .directory(archiveDirectory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(
                ProcessBuilder.Redirect.appendTo(archiveDirectory.resolve("output").toFile()));
    processBuilder
        .environment()
        .put("JAVA_TOOL_OPTIONS", OPTIONS_WITHOUT_ARCHIVE + " " + inheritedOption);
    processBuilder.start().onExit().join();
  }
}
