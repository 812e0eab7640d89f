package dev.socketbench.runner.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.Comparator.comparingLong;

import com.sun.security.auth.module.UnixSystem;
import dev.socketbench.worker.protocol.ChildJvm;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** A private directory of class data sharing (CDS) archives: one for each JDK and class path. */
record ArchiveCache(Path directory) {
  static final int MAX_FILE_COUNT = 4;

  private static final Set<PosixFilePermission> OWNER_ONLY =
      PosixFilePermissions.fromString("rwx------");

  /** Writes a complete archive to {@code file}, or throws. */
  interface ArchiveWriter {
    void writeArchive(Path file) throws IOException;
  }

  static ArchiveCache ofCurrentUser() {
    String cacheHome = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return new ArchiveCache(
        (cacheHome.isEmpty()
                ? Path.of(System.getenv().getOrDefault("HOME", ""), ".cache")
                : Path.of(cacheHome))
            .resolve("socketbench-classes"));
  }

  /**
   * Returns the archive of {@code classPath} on this JDK, and calls {@code writer} if it is absent.
   * Returns empty if there can be none, which only makes workers start more slowly.
   */
  Optional<Path> findOrCreateArchive(List<Path> classPath, ArchiveWriter writer) {
    // CDS does not support class directories, and splits an archive's path at a path separator.
    if (!directory.isAbsolute()
        || directory.toString().contains(File.pathSeparator)
        || !classPath.stream().allMatch(Files::isRegularFile)) {
      return Optional.empty();
    }
    try {
      Files.createDirectories(directory, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
      if (!isPrivate()) {
        return Optional.empty();
      }
      Path archive = directory.resolve(computeKey(classPath) + ChildJvm.ARCHIVE_SUFFIX);
      if (!Files.exists(archive)) {
        createArchive(archive, writer);
      }
      Files.setLastModifiedTime(archive, FileTime.from(Instant.now()));
      return Optional.of(archive);
    } catch (IOException | UnsupportedOperationException _) {
      return Optional.empty();
    }
  }

  /** A JVM trusts an archive as it does its own code, so no other user may be able to write one. */
  private boolean isPrivate() throws IOException {
    return Files.getPosixFilePermissions(directory, NOFOLLOW_LINKS).equals(OWNER_ONLY)
        && Files.getAttribute(directory, "unix:uid", NOFOLLOW_LINKS)
            .equals((int) new UnixSystem().getUid());
  }

  /** Identifies a jar as the JVM does when it validates an archive: by path, size and mtime. */
  private static UUID computeKey(List<Path> classPath) throws IOException {
    StringBuilder identity =
        new StringBuilder(System.getProperty("java.home")).append(Runtime.version());
    for (Path jar : classPath) {
      identity.append(
          List.of(jar.toAbsolutePath(), Files.size(jar), Files.getLastModifiedTime(jar)));
    }
    return UUID.nameUUIDFromBytes(identity.toString().getBytes(UTF_8));
  }

  private void createArchive(Path archive, ArchiveWriter writer) throws IOException {
    Path temporaryFile = Files.createTempFile(directory, null, null);
    try {
      deleteLeastRecentlyUsedFiles();
      writer.writeArchive(temporaryFile);
      try (FileChannel channel = FileChannel.open(temporaryFile)) {
        channel.force(true); // A JVM does not verify the contents of an archive.
      }
      Files.move(temporaryFile, archive, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporaryFile);
    }
  }

  private void deleteLeastRecentlyUsedFiles() throws IOException {
    try (Stream<Path> files = Files.list(directory)) {
      files
          .map(Path::toFile)
          .sorted(comparingLong(File::lastModified).reversed())
          .skip(MAX_FILE_COUNT)
          .forEach(File::delete);
    }
  }
}
