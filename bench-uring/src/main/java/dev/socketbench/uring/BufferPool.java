package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * The receive buffers of one loop. A few are provided to the kernel, which selects one only when
 * data arrives, so an idle connection holds none. Each selected buffer is replaced, so slow
 * connections cannot starve the others.
 */
final class BufferPool {
  private static final int MAX_PROVIDED_BYTES = 8 << 20;

  private final Ring ring;
  private final int bufferBytes;
  private final Deque<Buffer> freeBuffers = new ArrayDeque<>();
  private final Deque<Channel> waitingChannels = new ArrayDeque<>();

  /** The provided buffers, by id. Only the first {@link #activeIdCount} ids are used. */
  private final @Nullable Buffer[] providedBuffers;

  private int activeIdCount;

  BufferPool(Ring ring, int bufferBytes) {
    this.ring = ring;
    this.bufferBytes = bufferBytes;
    providedBuffers =
        new Buffer
            [Math.max(1, Math.min(Ring.BUFFER_RING_ENTRY_COUNT, MAX_PROVIDED_BYTES / bufferBytes))];
  }

  /** Removes and returns the buffer {@code bufferId}, which the kernel has filled. */
  Buffer takeBuffer(int bufferId) {
    Buffer buffer = requireNonNull(providedBuffers[bufferId]);
    providedBuffers[bufferId] = null;
    return buffer;
  }

  /** Returns {@code buffer} to the pool. No pending operation may refer to it. */
  void releaseBuffer(Buffer buffer) {
    freeBuffers.addFirst(buffer);
  }

  /**
   * Queues a channel whose receive failed with ENOBUFS, and increases the provided buffer count.
   */
  void enqueueWaiter(Channel channel) {
    waitingChannels.add(channel);
    activeIdCount = Math.min(activeIdCount + 1, providedBuffers.length);
  }

  /**
   * Replaces the consumed buffers, and restarts one waiting receive per buffer. Returns whether any
   * channel is still waiting.
   */
  boolean refillBufferRing() {
    for (int bufferId = 0; bufferId < activeIdCount; bufferId++) {
      if (providedBuffers[bufferId] == null) {
        Buffer buffer =
            freeBuffers.isEmpty() ? Buffer.allocate(bufferBytes) : freeBuffers.removeFirst();
        providedBuffers[bufferId] = buffer;
        ring.provideBuffer(bufferId, buffer);
      }
      if (!waitingChannels.isEmpty()) {
        waitingChannels.remove().submitReceive();
      }
    }
    return !waitingChannels.isEmpty();
  }
}
