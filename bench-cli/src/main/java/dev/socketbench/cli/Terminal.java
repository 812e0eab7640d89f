package dev.socketbench.cli;

import dev.socketbench.linux.SystemCommands;
import dev.socketbench.report.document.TextStyle;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Whether stdout and stderr are terminals, and the terminal's width and color support. */
record Terminal(
    boolean isStdoutTerminal, boolean isStderrTerminal, Map<String, String> environment) {
  static final Terminal NONE = new Terminal(false, false, Map.of());
  static final int DEFAULT_COLUMNS = 80;

  static Terminal detectTerminal() {
    return new Terminal(isTerminal(1), isTerminal(2), System.getenv());
  }

  /** Returns the style of stdout, with {@code defaultColumns} if the terminal width is unknown. */
  TextStyle getStyle(int defaultColumns) {
    return new TextStyle(findColumns(isStdoutTerminal).orElse(defaultColumns), supportsColor());
  }

  /** Returns the style of stdout for a full report. */
  TextStyle getStyle() {
    return getStyle(TextStyle.PLAIN.columns());
  }

  Optional<Integer> findStderrColumns() {
    return findColumns(isStderrTerminal);
  }

  /** Returns whether stderr supports a {@link LiveDisplay}. */
  boolean supportsRedraw() {
    return isStderrTerminal && supportsAnsi();
  }

  private boolean supportsColor() {
    return isStdoutTerminal && supportsAnsi() && environment.getOrDefault("NO_COLOR", "").isEmpty();
  }

  /** Windows Terminal interprets escape sequences, but the legacy Windows console prints them. */
  private boolean supportsAnsi() {
    return !"dumb".equals(environment.get("TERM"))
        && (File.separatorChar == '/' || environment.containsKey("WT_SESSION"));
  }

  private Optional<Integer> findColumns(boolean isAttachedToTerminal) {
    return parseWidth(environment.getOrDefault("COLUMNS", ""))
        .or(() -> isAttachedToTerminal ? queryColumnsWithStty() : Optional.empty());
  }

  private static Optional<Integer> queryColumnsWithStty() {
    try {
      String rowsAndColumns =
          SystemCommands.runCommand(
              List.of("stty", "size"), Optional.of(Path.of("/dev/tty")), Duration.ofSeconds(2));
      return parseWidth(rowsAndColumns.replaceFirst("\\d+ ", ""));
    } catch (IOException e) {
      return Optional.empty();
    }
  }

  private static Optional<Integer> parseWidth(String text) {
    return text.matches("[1-9]\\d{0,3}") ? Optional.of(Integer.valueOf(text)) : Optional.empty();
  }

  /**
   * Checks {@code fileDescriptor} in /proc. The fallback, {@code System.console()}, only reports
   * whether both stdin and stdout are terminals.
   */
  @SuppressWarnings("SystemConsoleNull") // JDK 25 returns null without a terminal.
  private static boolean isTerminal(int fileDescriptor) {
    try {
      Path linkTarget = Files.readSymbolicLink(Path.of("/proc/self/fd/" + fileDescriptor));
      return linkTarget.toString().matches("/dev/(pts/|tty|console).*");
    } catch (IOException e) {
      return System.console() != null && System.console().isTerminal();
    }
  }
}
