package dev.socketbench.hang;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SigquitCheckTest {
  private static final String MEMORY_MAPS =
      """
      01-02 r-xp 00 fe:00 1    /opt/my jdk/bin/java
      02-03 r-xp 00 fe:00 2    /opt/my jdk/lib/server/libjvm.so (deleted)
      03-04 r-xp 00 fe:00 3    /usr/lib/x86_64-linux-gnu/libc.so.6
      04-05 r-xp 00 fe:00 4    /lib/ld-musl-x86_64.so.1
      05-06 r--p 00 fe:00 5    /usr/lib/locale/locale-archive
      06-07 rwxp 00 00:00 0
      07-08 r-xp 00 00:00 0    [vdso]
      """;
  private static final List<String> THREAD_NAMES =
      List.of("java", "Signal Dispatch", "Service Thread");
  private static final Optional<Boolean> NO_PERF_DATA = Optional.empty();

  @Test
  void acceptsAnInitializedJvmWithoutOtherNativeCode() {
    assertThat(SigquitCheck.findRisk(MEMORY_MAPS, THREAD_NAMES, 4, "java", NO_PERF_DATA)).isEmpty();
    assertThat(SigquitCheck.findRisk(MEMORY_MAPS, THREAD_NAMES, 4, "java\0@a", Optional.of(true)))
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "/bin/host",
        "/tmp/jna1.tmp",
        "/lib/libcrash.so",
        "/opt/my jdk/lib/libsyslookup.so"
      })
  void rejectsNativeCodeThatCanReplaceTheHandler(String binaryPath) {
    String memoryMaps = MEMORY_MAPS + "08-09 r-xp 00 fe:00 6    " + binaryPath;
    assertThat(
            SigquitCheck.findRisk(memoryMaps, THREAD_NAMES, 4, "java", Optional.of(true))
                .orElseThrow())
        .contains("native code");
  }

  @Test
  void rejectsAJvmThatIsStartingOrHasNoHandler() {
    assertThat(SigquitCheck.findRisk(MEMORY_MAPS, List.of("java"), 4, "java", NO_PERF_DATA))
        .isPresent();
    assertThat(SigquitCheck.findRisk(MEMORY_MAPS, THREAD_NAMES, 3, "java", NO_PERF_DATA))
        .isPresent();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-XX:+DisableAttachMechanism", "@options", "-XX:VMOptionsFile=options"})
  void rejectsOptionsThatCanDisableAttach(String option) {
    assertThat(SigquitCheck.findRisk(MEMORY_MAPS, THREAD_NAMES, 4, "java\0" + option, NO_PERF_DATA))
        .isPresent();
  }
}
