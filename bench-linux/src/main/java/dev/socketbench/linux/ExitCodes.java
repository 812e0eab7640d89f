package dev.socketbench.linux;

import java.io.File;
import java.util.Map;
import java.util.Set;

/** Interprets the exit codes of processes. */
public final class ExitCodes {
  /** Shells and the JDK report termination by signal N as this offset plus N. */
  private static final int SIGNAL_OFFSET = 128;

  /** The fatal signals whose numbers are the same on Linux and macOS. */
  private static final Map<Integer, String> SIGNAL_NAMES =
      Map.of(
          1, "SIGHUP", 2, "SIGINT", 3, "SIGQUIT", 4, "SIGILL", 5, "SIGTRAP", 6, "SIGABRT", 8,
          "SIGFPE", 9, "SIGKILL", 11, "SIGSEGV", 15, "SIGTERM");

  private ExitCodes() {}

  /**
   * Whether {@code exitCode} reports SIGHUP, SIGINT, SIGKILL or SIGTERM, which come from outside.
   */
  public static boolean isExternalTermination(int exitCode) {
    return Set.of(1, 2, 9, 15).contains(exitCode - SIGNAL_OFFSET);
  }

  /** Returns text such as "7" or "139 (SIGSEGV)". */
  public static String formatExitCode(int exitCode) {
    String signalName = SIGNAL_NAMES.get(exitCode - SIGNAL_OFFSET);
    return exitCode
        + (signalName != null && File.separatorChar == '/' ? " (" + signalName + ")" : "");
  }
}
