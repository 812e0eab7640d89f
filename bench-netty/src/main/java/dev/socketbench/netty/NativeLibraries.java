package dev.socketbench.netty;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.support.TemporaryDirectories;
import java.io.File;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Diagnoses a failure to load one of Netty's native libraries. */
final class NativeLibraries {
  static final String WORKDIR_PROPERTY = "io.netty.native.workdir";

  private NativeLibraries() {}

  /**
   * Returns the root cause's message with a specific remediation, or else {@code
   * defaultRemediation}.
   */
  static Optional<String> describeLoadFailure(
      @Nullable Throwable cause, String defaultRemediation) {
    File workDirectory =
        new File(
            System.getProperty(
                WORKDIR_PROPERTY, TemporaryDirectories.getDefaultDirectory().getPath()));
    return Optional.ofNullable(cause)
        .map(failure ->
            describeLoadFailure(failure, defaultRemediation, workDirectory, new File("/lib")));
  }

  static String describeLoadFailure(
      Throwable failure,
      String defaultRemediation,
      File workDirectory,
      File systemLibraryDirectory) {
    Throwable rootCause = failure;
    while (rootCause.getCause() != null) {
      rootCause = rootCause.getCause();
    }
    if (!TemporaryDirectories.canLoadLibrariesFrom(workDirectory)) {
      return "Netty's directory for native libraries cannot be written, or is mounted noexec; name"
          + " another with --jvm-option=-D"
          + WORKDIR_PROPERTY
          + "=DIRECTORY";
    }
    boolean hasMusl =
        Stream.of(requireNonNullElse(systemLibraryDirectory.list(), new String[0]))
            .anyMatch(name -> name.startsWith("ld-musl"));
    return rootCause.getMessage()
        + "; "
        + (hasMusl && rootCause instanceof UnsatisfiedLinkError
            ? "this system has musl, as Alpine does, and Netty's libraries are built for glibc; use"
                + " the model netty with --tls jdk, or an image with glibc"
            : defaultRemediation);
  }
}
