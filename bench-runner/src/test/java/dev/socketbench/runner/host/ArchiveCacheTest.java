package dev.socketbench.runner.host;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@DisabledOnOs(OS.WINDOWS)
class ArchiveCacheTest {
  @TempDir private Path tempDirectory;
  private Path cacheDirectory;
  private Path jar;
  private int writeCount;

  @BeforeEach
  void createJar() throws IOException {
    cacheDirectory = tempDirectory.resolve("cache/classes");
    jar = Files.writeString(tempDirectory.resolve("a.jar"), "a");
  }

  @Test
  void archiveIsWrittenOnceInPrivateDirectory() throws IOException {
    Path archive = findOrCreateArchive().orElseThrow();

    assertThat(findOrCreateArchive()).contains(archive);
    assertThat(archive).hasContent("archive 1");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(cacheDirectory)))
        .isEqualTo("rwx------");
  }

  @Test
  void changedJarGetsNewArchiveAndEvictsLeastRecentlyUsed() throws IOException {
    Path oldestArchive = findOrCreateArchive().orElseThrow();
    Files.setLastModifiedTime(oldestArchive, FileTime.fromMillis(0));

    for (int index = 1; index <= ArchiveCache.MAX_FILE_COUNT; index++) {
      Files.setLastModifiedTime(jar, FileTime.fromMillis(index * 1000L));
      assertThat(findOrCreateArchive().orElseThrow()).hasContent("archive " + (index + 1));
    }

    assertThat(cacheDirectory.toFile().list()).hasSize(ArchiveCache.MAX_FILE_COUNT);
    assertThat(oldestArchive).doesNotExist();
  }

  @Test
  void failedWriteLeavesNoFile() {
    Optional<Path> archive =
        new ArchiveCache(cacheDirectory)
            .findOrCreateArchive(
                List.of(jar),
                file -> {
                  Files.writeString(file, "truncated");
                  throw new IOException("No space left on device");
                });

    assertThat(archive).isEmpty();
    assertThat(cacheDirectory).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rwxrwx---", "rwx---rwx", "r-x------"})
  void sharedOrReadOnlyDirectoryIsNotUsed(String permissions) throws IOException {
    assertThat(findOrCreateArchive()).isPresent();
    Files.setPosixFilePermissions(cacheDirectory, PosixFilePermissions.fromString(permissions));

    assertThat(findOrCreateArchive()).isEmpty();
  }

  @Test
  void classDirectoryHasNoArchive() {
    jar = tempDirectory;

    assertThat(findOrCreateArchive()).isEmpty();
    assertThat(cacheDirectory).doesNotExist();
  }

  private Optional<Path> findOrCreateArchive() {
    return new ArchiveCache(cacheDirectory)
        .findOrCreateArchive(
            List.of(jar), file -> Files.writeString(file, "archive " + ++writeCount));
  }
}
