package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the {@code socketbench} script against a fake {@code java} that reports a version. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it needs sh")
class LauncherTest {
  @TempDir Path tempDirectory;
  private Path jar;
  private Path logFile;

  @BeforeEach
  void createCheckout() throws IOException {
    Files.copy(Path.of("../socketbench"), tempDirectory.resolve("socketbench"));
    jar =
        Files.createFile(
            Files.createDirectories(tempDirectory.resolve("bench-cli/target"))
                .resolve("socketbench.jar"));
    logFile = tempDirectory.resolve("my jdk/bin/java.log");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.8.0_402-b06", "9+181", "17.0.15+6-Debian-1deb12u1", "24-ea+3"})
  void olderJdkIsRejectedInOneLine(String javaVersion) throws Exception {
    assertThat(runLauncher(javaVersion, "doctor", 1))
        .startsWith("socketbench: needs JDK 25 or later")
        .contains("bin/java is " + javaVersion + ";", "JAVA_HOME")
        .hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"25.0.3+9-LTS", "26-ea+3", "100+1", "unknown"})
  void otherJdkStartsExactlyOneJvmOnceArchiveExists(String javaVersion) throws Exception {
    runLauncher(javaVersion, "doctor", 0);
    Files.delete(logFile);
    runLauncher(javaVersion, "doctor", 0);

    assertThat(logFile)
        .content()
        .hasLineCount(1)
        .contains("-XX:SharedArchiveFile=" + jar.resolveSibling("socketbench.jsa"))
        .endsWith(" -jar " + jar + " doctor\n");
  }

  @Test
  void archiveIsWrittenAgainForNewerJar() throws Exception {
    Path archive = Files.writeString(jar.resolveSibling("socketbench.jsa"), "stale");
    Files.setLastModifiedTime(archive, FileTime.fromMillis(0));

    runLauncher("25", "doctor", 0);

    assertThat(archive).hasContent("classes");
  }

  @Test
  void serveRunsWithDefaultJvmOptions() throws Exception {
    runLauncher("25", "serve", 0);

    assertThat(logFile).hasContent("-jar " + jar + " serve");
  }

  /** Returns stdout and stderr. The fake logs the arguments of each call that would start a JVM. */
  private String runLauncher(String javaVersion, String command, int expectedExitCode)
      throws IOException, InterruptedException {
    Path javaExecutable =
        Files.createDirectories(tempDirectory.resolve("my jdk/bin")).resolve("java");
    Files.writeString(
        javaExecutable,
        """
        #!/bin/sh
        case $1 in
          -fullversion)
            echo 'NOTE: Picked up JDK_JAVA_OPTIONS: -Xmx1g' >&2
            echo 'openjdk full version "%s"' >&2 ;;
          *) echo "$*" >>"$0.log" ;;
        esac
        case $2 in -XX:ArchiveClassesAtExit=*) echo classes >"${2#*=}" ;; esac
        """
            .formatted(javaVersion));
    assertThat(javaExecutable.toFile().setExecutable(true)).isTrue();
    ProcessBuilder processBuilder =
        new ProcessBuilder("sh", tempDirectory.resolve("socketbench").toString(), command)
            .redirectErrorStream(true);
    processBuilder.environment().keySet().retainAll(Set.of("PATH"));
    processBuilder.environment().put("JAVA_HOME", tempDirectory.resolve("my jdk").toString());
    Process process = processBuilder.start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isEqualTo(expectedExitCode);
    return output;
  }
}
