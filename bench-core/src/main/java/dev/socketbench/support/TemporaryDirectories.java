package dev.socketbench.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds a usable directory when {@code java.io.tmpdir} is read-only, too long, or mounted noexec.
 */
public final class TemporaryDirectories {
  /** The limit is 104 bytes on macOS, and slightly higher on Linux. */
  private static final int MAX_SOCKET_PATH_BYTES = 100;

  private TemporaryDirectories() {}

  public static File getDefaultDirectory() {
    return new File(System.getProperty("java.io.tmpdir"));
  }

  private static Stream<File> listCandidates() {
    return Stream.of(
            getDefaultDirectory().getPath(),
            System.getenv("XDG_RUNTIME_DIR"),
            "/tmp",
            "/dev/shm",
            "/var/tmp",
            System.getProperty("user.home"),
            ".")
        .filter(Objects::nonNull)
        .map(directoryPath -> new File(directoryPath).getAbsoluteFile());
  }

  /** A path that a Unix-domain socket can be bound to. The caller deletes it afterwards. */
  public static Path createSocketPath() throws IOException {
    return listCandidates()
        .map(TemporaryDirectories::createRandomPath)
        .filter(file ->
            file.getPath().getBytes(UTF_8).length <= MAX_SOCKET_PATH_BYTES
                && probeFile(file, createdFile -> true))
        .findFirst()
        .orElseThrow(() ->
            new IOException(
                "no directory is writable and short enough for a Unix-domain socket; name one with"
                    + " --jvm-option=-Djava.io.tmpdir=DIRECTORY"))
        .toPath();
  }

  /** A new empty file that only this user can read. The caller deletes it afterwards. */
  public static Path createFile() throws IOException {
    File directory =
        listCandidates()
            .filter(candidate -> probeFile(createRandomPath(candidate), createdFile -> true))
            .findFirst()
            .orElse(getDefaultDirectory());
    return Files.createTempFile(directory.toPath(), "socketbench-", "");
  }

  /** Returns the first directory that a native library can be extracted to and loaded from. */
  public static Optional<File> findLibraryDirectory() {
    return listCandidates().filter(TemporaryDirectories::canLoadLibrariesFrom).findFirst();
  }

  /**
   * Sets the system {@code propertyName} to a directory for native libraries, unless it is already
   * set.
   */
  public static void setLibraryDirectoryProperty(String propertyName) {
    if (System.getProperty(propertyName) == null) {
      findLibraryDirectory()
          .ifPresent(directory -> System.setProperty(propertyName, directory.getPath()));
    }
  }

  public static boolean canLoadLibrariesFrom(File directory) {
    return probeFile(
        createRandomPath(directory), file -> file.setExecutable(true) && file.canExecute());
  }

  private static File createRandomPath(File directory) {
    return new File(
        directory, "socketbench-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
  }

  /**
   * Creates {@code file}, tests it with {@code predicate} and deletes it. Returns whether all
   * succeeded.
   */
  private static boolean probeFile(File file, Predicate<File> predicate) {
    try {
      if (!file.createNewFile()) {
        return false;
      }
      boolean passesProbe = predicate.test(file);
      return file.delete() && passesProbe;
    } catch (IOException e) {
      return false;
    }
  }
}
