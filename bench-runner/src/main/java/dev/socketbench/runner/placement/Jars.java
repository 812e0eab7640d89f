package dev.socketbench.runner.placement;

import dev.socketbench.worker.protocol.ClassPath;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Resolves a class path to jars, which are identified by content hash. */
final class Jars {
  private Jars() {}

  /**
   * Returns {@code classPath} as jars that can be copied to another host. Manifest Class-Path
   * entries are resolved as the JVM does, and a class directory is packed into a temporary jar.
   */
  static List<Path> resolveJars(List<Path> classPath) throws IOException {
    Set<Path> entries = new LinkedHashSet<>();
    for (Path entry : classPath) {
      collectEntries(entry, entries);
    }
    List<Path> jars = new ArrayList<>();
    for (Path entry : entries) {
      jars.add(Files.isDirectory(entry) ? packDirectory(entry) : entry);
    }
    return jars;
  }

  @SuppressWarnings("deprecation") // Like the JVM, and unlike URI, URL accepts unescaped names.
  private static void collectEntries(Path path, Set<Path> entries) throws IOException {
    Path entry = path.toAbsolutePath().normalize();
    if (!Files.exists(entry) || !entries.add(entry) || Files.isDirectory(entry)) {
      return;
    }
    try (JarFile jar = new JarFile(entry.toFile())) {
      Manifest manifest = jar.getManifest();
      String manifestClassPath =
          manifest == null ? null : manifest.getMainAttributes().getValue("Class-Path");
      for (String classPathEntry :
          manifestClassPath == null ? new String[0] : manifestClassPath.split(" ", -1)) {
        collectEntries(
            ClassPath.toFilePath(new URL(entry.toUri().toURL(), classPathEntry)).orElse(entry),
            entries);
      }
    }
  }

  /** The jar is reproducible, so a host that has it cached needs no second upload. */
  private static Path packDirectory(Path directory) throws IOException {
    if (Path.of("").toAbsolutePath().startsWith(directory)) {
      // With "." on the class path, all of the user's files would be uploaded.
      throw new IOException(directory + " holds the working directory; put its classes in a jar");
    }
    Path jar = Files.createTempFile("socketbench-", ".jar");
    jar.toFile().deleteOnExit();
    try (Stream<Path> files = Files.walk(directory, FileVisitOption.FOLLOW_LINKS);
        ZipOutputStream zipStream = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
        ZipEntry entry =
            new ZipEntry(directory.relativize(file).toString().replace(File.separatorChar, '/'));
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
        zipStream.putNextEntry(entry);
        Files.copy(file, zipStream);
      }
    }
    return jar;
  }

  static String computeHash(Path jar) throws IOException {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(jar)), 0, 10);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("every JVM has SHA-256", e);
    }
  }

  /**
   * Returns the hash of the jar that contains this class. Agent and coordinator must have the same.
   */
  static String computeBuildHash() throws IOException {
    Path codeSourcePath =
        Path.of(
            URI.create(Jars.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    return Files.isRegularFile(codeSourcePath) ? computeHash(codeSourcePath) : "unpackaged";
  }
}
