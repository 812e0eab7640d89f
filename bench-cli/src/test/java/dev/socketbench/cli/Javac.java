package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.IoModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/** Compiles a user's code. */
final class Javac {
  private Javac() {}

  static void compileSource(Path sourceFile, Path classPath, Path outputDirectory) {
    assertThat(
            ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(
                    System.out,
                    System.err,
                    "-proc:none",
                    "--class-path=" + classPath,
                    "-d",
                    outputDirectory.toString(),
                    sourceFile.toString()))
        .isZero();
  }

  /**
   * Compiles the model of docs/own-model.md into {@code outputDirectory}, and registers it as a
   * service.
   */
  static void compileDocumentedModel(Path classPath, Path outputDirectory) throws IOException {
    String markdown = Files.readString(Path.of("../docs/own-model.md"));
    Path servicesDirectory = Files.createDirectories(outputDirectory.resolve("META-INF/services"));
    Files.writeString(servicesDirectory.resolve(IoModel.class.getName()), "example.PlainModel");
    String sourceCode = markdown.split("```java", -1)[1].split("```", -1)[0];
    compileSource(
        Files.writeString(outputDirectory.resolve("PlainModel.java"), sourceCode),
        classPath,
        outputDirectory);
  }
}
