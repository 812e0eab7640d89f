package dev.socketbench.cli;

import java.io.PrintWriter;
import java.util.List;

/** The last lines of an ANSI terminal, which are replaced in place. Not thread-safe. */
final class LiveDisplay {
  private static final String DISABLE_WRAP = "\033[?7l";
  private static final String ENABLE_WRAP = "\033[?7h";
  private static final String ERASE_BELOW = "\033[J";

  private final PrintWriter writer;
  private List<String> displayedLines = List.of();

  LiveDisplay(PrintWriter writer) {
    this.writer = writer;
  }

  /**
   * Replaces the displayed lines, and writes only from the first that differs. Line wrapping is
   * disabled meanwhile, so that each of {@code lines} occupies exactly one row.
   */
  void showLines(List<String> lines) {
    if (lines.equals(displayedLines)) {
      return;
    }
    int unchangedCount = 0;
    while (unchangedCount < Math.min(lines.size(), displayedLines.size())
        && lines.get(unchangedCount).equals(displayedLines.get(unchangedCount))) {
      unchangedCount++;
    }
    StringBuilder output = new StringBuilder("\r");
    if (unchangedCount < displayedLines.size()) {
      output.append("\033[").append(displayedLines.size() - unchangedCount).append('A');
    }
    output.append(ERASE_BELOW).append(DISABLE_WRAP);
    lines.subList(unchangedCount, lines.size()).forEach(line -> output.append(line).append("\r\n"));
    writer.append(output.append(ENABLE_WRAP)).flush();
    displayedLines = List.copyOf(lines);
  }
}
