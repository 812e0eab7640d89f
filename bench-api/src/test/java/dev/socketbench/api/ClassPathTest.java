package dev.socketbench.api;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.worker.protocol.ClassPath;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Tests that workers load socketbench and a custom model from each class path layout. */
@Execution(ExecutionMode.CONCURRENT)
class ClassPathTest {
  @TempDir Path tempDirectory;

  @Test
  void workersLoadFromClassDirectories() throws Exception {
    launchShortRun(
        createClassPath().stream().map(Path::toString).collect(joining(File.pathSeparator)));
  }

  /**
   * The client is local and loads through the manifest. The server receives the entries as jars.
   */
  @Test
  @DisabledOnOs(OS.WINDOWS)
  void localAndRemoteWorkersLoadFromManifestOnlyJar() throws Exception {
    Path cacheDirectory = tempDirectory.resolve("cache");

    launchShortRun(createManifestJar(), "exec:env 'XDG_CACHE_HOME=" + cacheDirectory + "'");

    assertThat(cacheDirectory.resolve("socketbench")).isDirectoryContaining("glob:**.jar");
  }

  @Test
  void workersLoadFromContextClassLoaderUrls() throws Exception {
    Thread thread = Thread.currentThread();
    ClassLoader originalLoader = thread.getContextClassLoader();
    URL[] extraUrls = {
      CustomModel.registerService(tempDirectory.resolve("my classes")).toUri().toURL()
    };
    try (URLClassLoader classLoader = new URLClassLoader(extraUrls, originalLoader)) {
      thread.setContextClassLoader(classLoader);
      ShortRun.of("own").run(tempDirectory.resolve("result"));
    } finally {
      thread.setContextClassLoader(originalLoader);
    }

    assertCustomModelWasMeasured();
  }

  private List<Path> createClassPath() throws IOException {
    List<Path> classPathEntries = new ArrayList<>(ClassPath.listEntries());
    classPathEntries.add(CustomModel.registerService(tempDirectory.resolve("my classes")));
    classPathEntries.add(tempDirectory.resolve("never built"));
    return classPathEntries;
  }

  private String createManifestJar() throws IOException {
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    manifest
        .getMainAttributes()
        .putValue(
            "Class-Path",
            createClassPath().stream()
                .map(entry -> entry.toUri().toASCIIString())
                .collect(joining(" ")));
    Path jarFile = tempDirectory.resolve("booter.jar");
    new JarOutputStream(Files.newOutputStream(jarFile), manifest).close();
    return jarFile.toString();
  }

  /** Runs a program that uses the API, and asserts that the call returns and prints nothing. */
  private void launchShortRun(String classPath, String... hostArguments) throws Exception {
    String javaExecutable = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    List<String> command =
        new ArrayList<>(
            List.of(
                javaExecutable,
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                ShortRun.class.getName(),
                "result"));
    command.addAll(List.of(hostArguments));
    Path outputFile = tempDirectory.resolve("printed");
    ProcessBuilder processBuilder =
        new ProcessBuilder(command)
            .directory(tempDirectory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(outputFile.toFile());
    // The JVM prints a notice for each of these variables.
    processBuilder.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_OPTIONS"));
    Process process = processBuilder.start();
    try {
      process.waitFor();
    } finally {
      process.destroyForcibly();
    }

    assertThat(outputFile).hasContent("returned");
    assertCustomModelWasMeasured();
  }

  private void assertCustomModelWasMeasured() {
    assertThat(Results.read(tempDirectory.resolve("result")).run().command())
        .startsWith("java -cp ")
        .containsAnyOf("my classes", "booter.jar");
    assertThat(Results.read(tempDirectory.resolve("result")).trials())
        .singleElement()
        .satisfies(trial -> {
          assertThat(trial.cell().get(Axis.SERVER)).isEqualTo("own");
          assertThat(trial.result().getOutcome())
              .as(trial.result().getMessage())
              .isEqualTo(Outcome.OK);
        });
  }
}
