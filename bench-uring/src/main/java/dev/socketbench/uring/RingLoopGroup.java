package dev.socketbench.uring;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Ring loops that are assigned connections round-robin. */
final class RingLoopGroup {
  private final List<RingLoop> loops = new ArrayList<>();
  private boolean isClosed;

  RingLoopGroup(int loopCount, int bufferBytes, Consumer<Throwable> onFailure) throws IOException {
    try {
      while (loops.size() < loopCount) {
        loops.add(new RingLoop(bufferBytes, onFailure));
      }
    } catch (IOException | OutOfMemoryError e) {
      close();
      throw e;
    }
  }

  /** Returns the loop for {@code connectionIndex}. */
  RingLoop getLoop(int connectionIndex) {
    return loops.get(Math.floorMod(connectionIndex, loops.size()));
  }

  /** Idempotent, because the descriptors may have been reused after the first call. */
  synchronized void close() {
    if (!isClosed) {
      isClosed = true;
      // In order: the first loop accepts, and must hand nothing to a loop that has ended.
      loops.forEach(RingLoop::close);
    }
  }
}
