package dev.socketbench.nio;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Selector loops that are assigned connections round-robin. Not thread-safe. */
final class SelectorLoopGroup {
  private final List<SelectorLoop> loops = new ArrayList<>();
  private int nextIndex;

  SelectorLoopGroup(int loopCount, int bufferBytes, Consumer<Throwable> onFailure)
      throws IOException {
    try {
      while (loops.size() < loopCount) {
        loops.add(SelectorLoop.start(bufferBytes, onFailure));
      }
    } catch (IOException | OutOfMemoryError e) {
      close();
      throw e;
    }
  }

  SelectorLoop getFirstLoop() {
    return loops.get(0);
  }

  SelectorLoop selectNextLoop() {
    SelectorLoop loop = loops.get(nextIndex);
    nextIndex = (nextIndex + 1) % loops.size();
    return loop;
  }

  void close() {
    // In order: the first loop accepts, and must hand nothing to a loop that has ended.
    for (SelectorLoop loop : loops) {
      loop.close();
      loop.awaitTermination();
    }
  }
}
