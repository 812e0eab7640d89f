package dev.socketbench.worker.protocol;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** This JVM's effective class path, which is passed to child JVMs. */
public final class ClassPath {
  private ClassPath() {}

  /**
   * Returns the jars and directories in search order. Build tools and test launchers often use
   * custom class loaders, whose entries are not in {@code java.class.path}.
   */
  public static List<Path> listEntries() {
    List<Path> entries = new ArrayList<>();
    ClassLoader harnessLoader = ClassPath.class.getClassLoader();
    for (ClassLoader initialLoader :
        Arrays.asList(harnessLoader, Thread.currentThread().getContextClassLoader())) {
      List<Path> chainEntries = new ArrayList<>();
      for (ClassLoader loader = initialLoader; loader != null; loader = loader.getParent()) {
        chainEntries.addAll(0, listLoaderEntries(loader));
      }
      entries.addAll(chainEntries);
    }
    return entries.stream().distinct().toList();
  }

  /**
   * Returns the value for {@code java -cp}. It is absolute, so that a class archive is valid in any
   * working directory.
   */
  public static String formatEntries() {
    return listEntries().stream()
        .map(entry -> entry.toAbsolutePath().toString())
        .collect(joining(File.pathSeparator));
  }

  private static List<Path> listLoaderEntries(ClassLoader loader) {
    if (loader.equals(ClassLoader.getSystemClassLoader())) {
      return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
          .map(Path::of)
          .toList();
    }
    return loader instanceof URLClassLoader urlLoader
        ? Stream.of(urlLoader.getURLs()).flatMap(url -> toFilePath(url).stream()).toList()
        : List.of();
  }

  /** Returns the path of {@code url}, or empty if it is not a {@code file:} URL. */
  public static Optional<Path> toFilePath(URL url) {
    if (!url.getProtocol().equals("file")) {
      return Optional.empty();
    }
    try {
      return Optional.of(Path.of(url.toURI()));
    } catch (URISyntaxException e) {
      return Optional.of(new File(url.getPath()).toPath()); // Some tools do not escape spaces.
    }
  }
}
