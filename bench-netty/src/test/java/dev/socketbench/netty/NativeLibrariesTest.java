package dev.socketbench.netty;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibrariesTest {
  private final Throwable linkFailure =
      new IllegalStateException(new UnsatisfiedLinkError("no symbol"));

  @TempDir File directory;

  @Test
  void muslIsReportedOnlyForLinkErrorOnMuslSystem() throws IOException {
    assertThat(NativeLibraries.describeLoadFailure(linkFailure, "usual", directory, directory))
        .isEqualTo("no symbol; usual");
    Files.createFile(directory.toPath().resolve("ld-musl-x86_64.so.1"));
    assertThat(NativeLibraries.describeLoadFailure(linkFailure, "usual", directory, directory))
        .contains("musl", "glibc");
    assertThat(
            NativeLibraries.describeLoadFailure(
                new IOException("forbidden"), "usual", directory, directory))
        .isEqualTo("forbidden; usual");
  }

  @Test
  void unusableDirectoryErrorNamesSystemProperty() {
    assertThat(
            NativeLibraries.describeLoadFailure(
                linkFailure, "usual", new File(directory, "missing"), directory))
        .contains("io.netty.native.workdir")
        .doesNotContain("usual");
  }
}
