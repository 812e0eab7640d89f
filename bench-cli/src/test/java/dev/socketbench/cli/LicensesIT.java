package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LicensesIT {
  @Test
  void jarContainsLicenseForEveryBundledLibrary() throws IOException {
    try (FileSystem jarFileSystem = FileSystems.newFileSystem(JarTest.JAR_PATH);
        Stream<Path> entries = Files.walk(jarFileSystem.getPath("META-INF/licenses"))) {
      List<String> files = entries.filter(Files::isRegularFile).map(Path::toString).toList();
      String readme = Files.readString(jarFileSystem.getPath("META-INF/licenses/README.txt"));

      assertThat(
              Pattern.compile("(\\S+):(\\S+):jar:")
                  .matcher(
                      Files.readString(jarFileSystem.getPath("META-INF/licenses/DEPENDENCIES.txt")))
                  .results())
          .hasSizeGreaterThan(20)
          .allSatisfy(libraryMatch ->
              assertThat(
                      readme.contains(" " + libraryMatch.group(1) + " ")
                          || files.stream()
                              .anyMatch(file -> file.contains("/" + libraryMatch.group(2) + "-")))
                  .as(libraryMatch.group())
                  .isTrue());
    }
  }
}
