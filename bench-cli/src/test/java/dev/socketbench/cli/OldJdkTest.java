package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@DisabledOnOs(OS.WINDOWS)
class OldJdkTest {
  @TempDir Path tempDirectory;

  @ParameterizedTest
  @CsvSource({
    "--java JDK, 17.0.12, has Java 17, 2",
    "--server-java JDK, 24, has Java 24, 2",
    "--server-host exec:env --java JDK --client-hosts exec:env, 1.8.0_402, exec:env has Java 8, 1",
    "--server-host exec:env --server-java JDK, 21.0.4, exec:env has Java 21, 1"
  })
  void oldJdkIsRejectedInOneLineBeforeRun(
      String options, String javaVersion, String expectedText, int expectedExitCode)
      throws IOException {
    Path javaExecutable = Files.createDirectories(tempDirectory.resolve("jdk/bin")).resolve("java");
    Files.writeString(
        javaExecutable, "#!/bin/sh\necho 'openjdk version \"" + javaVersion + "\"' >&2\n");
    assertThat(javaExecutable.toFile().setExecutable(true)).isTrue();
    String[] args = ("run --out OUT " + options).split(" ", -1);
    for (int i = 0; i < args.length; i++) {
      args[i] =
          switch (args[i]) {
            case "JDK" -> tempDirectory.resolve("jdk").toString();
            case "OUT" -> tempDirectory.resolve("out").toString();
            default -> args[i];
          };
    }

    assertThat(Invocation.of(args).assertExitCode(expectedExitCode).err())
        .contains(expectedText, "workers need Java 25", "--program")
        .hasLineCount(1);
    assertThat(tempDirectory.resolve("out")).doesNotExist();
  }
}
