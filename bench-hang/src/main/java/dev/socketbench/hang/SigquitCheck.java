package dev.socketbench.hang;

import dev.socketbench.linux.ProcFs;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Decides whether SIGQUIT would start a JVM's attach listener and do nothing else. Linux shows that
 * a signal has a handler but not whose, so a process passes only if it contains no native code that
 * could have replaced HotSpot's.
 */
final class SigquitCheck {
  private static final long SIGQUIT_MASK = 1 << 2;
  private static final Pattern EXECUTABLE_MAPPING =
      Pattern.compile("(?m)^\\S+ ..x. [^/\\n]*(/.*?)(?: \\(deleted\\))?$");
  private static final Pattern LIBJVM =
      Pattern.compile("(.*?)(?:/jre)?/lib/(?:\\w+/){1,2}libjvm\\.so");

  /** The C and C++ runtimes and zlib, which the JDK itself links. */
  private static final Pattern SYSTEM_LIBRARY =
      Pattern.compile(
          ".*/(ld-[^/]*|lib(c|m|z|dl|rt|pthread|resolv|nss_\\w+|gcc_s|stdc\\+\\+)(-[\\d.]+)?)"
              + "\\.so[.\\d]*");

  /** The JDK loads this when Java code looks up a C function, such as {@code sigaction}. */
  private static final String FOREIGN_FUNCTION_LIBRARY = "/libsyslookup.so";

  /** HotSpot starts these during initialization, the first only if it handles signals. */
  private static final List<String> REQUIRED_THREADS = List.of("Signal Dispatch", "Service Thread");

  private static final Pattern OPTION_FILE =
      Pattern.compile("[\\x00\\s=]@|-XX:(Flags|VMOptionsFile)=");

  private static final Pattern PERF_DATA_FILE = Pattern.compile("(?m)/tmp/hsperfdata_[^/]+/\\d+$");
  private static final Pattern ATTACH_CAPABILITY =
      Pattern.compile("sun\\.rt\\.jvmCapabilities\\x00+([01])");

  private SigquitCheck() {}

  /** Returns why the JVM at {@code procDirectory}, such as "proc/12", must not be signaled. */
  static Optional<String> findRisk(String procDirectory) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    String taskDirectory = procDirectory + "/task/";
    String memoryMaps = procFs.readFile(procDirectory + "/maps").orElse("");
    return findRisk(
        memoryMaps,
        procFs.listDirectory(taskDirectory).stream()
            .flatMap(threadId -> procFs.readFile(taskDirectory + threadId + "/comm").stream())
            .toList(),
        Long.parseUnsignedLong(
            procFs.readField(procDirectory + "/status", "SigCgt").orElse("0"), 16),
        procFs.readFile(procDirectory + "/cmdline").orElse("")
            + procFs.readFile(procDirectory + "/environ").orElse(""),
        readAttachCapability(procDirectory, memoryMaps));
  }

  /** Reads whether attach is enabled from the JVM's performance counters, if it exports them. */
  private static Optional<Boolean> readAttachCapability(String procDirectory, String memoryMaps) {
    return PERF_DATA_FILE
        .matcher(memoryMaps)
        .results()
        .flatMap(fileMatch ->
            ProcFs.forCurrentSystem()
                .readFile(procDirectory + "/root" + fileMatch.group())
                .stream())
        .flatMap(perfData -> ATTACH_CAPABILITY.matcher(perfData).results())
        .map(match -> match.group(1).equals("1"))
        .findFirst();
  }

  static Optional<String> findRisk(
      String memoryMaps,
      List<String> threadNames,
      long caughtSignalMask,
      String jvmOptions,
      Optional<Boolean> attachCapability) {
    List<String> binaryPaths =
        EXECUTABLE_MAPPING.matcher(memoryMaps).results().map(match -> match.group(1)).toList();
    Optional<String> javaHome =
        binaryPaths.stream()
            .flatMap(binaryPath -> LIBJVM.matcher(binaryPath).results())
            .map(match -> match.group(1) + "/")
            .findFirst();
    for (String binaryPath : binaryPaths) {
      boolean isInJdk = javaHome.filter(binaryPath::startsWith).isPresent();
      if (binaryPath.endsWith(FOREIGN_FUNCTION_LIBRARY)
          || !(isInJdk || SYSTEM_LIBRARY.matcher(binaryPath).matches())) {
        return Optional.of(
            "native code (%s) may handle it; to avoid the signal, use -XX:+StartAttachListener"
                .formatted(binaryPath.substring(binaryPath.lastIndexOf('/') + 1)));
      }
    }
    if ((caughtSignalMask & SIGQUIT_MASK) == 0 || !threadNames.containsAll(REQUIRED_THREADS)) {
      return Optional.of("the JVM is still starting, or does not handle signals");
    }
    // With attach disabled, the JVM would print a thread dump to its own standard output.
    if (!attachCapability.orElse(!jvmOptions.contains("-XX:+DisableAttachMechanism"))) {
      return Optional.of("the JVM has attach disabled");
    }
    return attachCapability.isEmpty() && OPTION_FILE.matcher(jvmOptions).find()
        ? Optional.of("an option file may have disabled attach")
        : Optional.empty();
  }
}
