package dev.socketbench.runner.host;

import dev.socketbench.worker.protocol.ControlChannel;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A worker's output other than control messages. Thread-safe. */
final class WorkerOutput {
  private static final int MAX_RECENT_LINES = 6;
  private static final int MAX_PENDING_LINES = 10_000;

  private final Deque<String> recentLines = new ArrayDeque<>();

  /** Lines buffered until the log sink is set. */
  private final List<String> pendingLines = new ArrayList<>();

  private @Nullable Consumer<String> logSink;

  synchronized void addLine(String rawLine) {
    if (rawLine.isBlank()) {
      return;
    }
    String line = ControlChannel.redactJavaOptions(rawLine);
    if (logSink != null) {
      logSink.accept(line);
    } else if (pendingLines.size() < MAX_PENDING_LINES) {
      pendingLines.add(line);
    }
    if (!line.startsWith("\tat ")) {
      recentLines.add(line.substring(0, Math.min(line.length(), 300)));
      if (recentLines.size() > MAX_RECENT_LINES) {
        recentLines.removeFirst();
      }
    }
  }

  synchronized void setLogSink(Consumer<String> sink) {
    logSink = sink;
    pendingLines.forEach(sink);
    pendingLines.clear();
  }

  /** The last few lines, without stack frames. */
  synchronized List<String> getRecentLines() {
    return List.copyOf(recentLines);
  }
}
