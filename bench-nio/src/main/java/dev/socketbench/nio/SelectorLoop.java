package dev.socketbench.nio;

import dev.socketbench.support.WakeupTimer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/**
 * One thread that serves many channels: it waits until some are ready, lets their handlers do what
 * can be done without blocking, and waits again.
 *
 * <p>Other threads may call only {@link #executeTask}, {@link #close()} and {@link
 * #awaitTermination()}. All else belongs to the loop's thread, which is why it needs no locks.
 */
final class SelectorLoop {
  private final Selector selector = Selector.open();
  private final Thread thread = new Thread(this::run, "socketbench-nio");
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Queue<SelectorHandler> timers =
      new PriorityQueue<>((a, b) -> Long.signum(a.dueNanos - b.dueNanos));
  private final WakeupTimer wakeupTimer = new WakeupTimer(selector::wakeup);
  private final Deque<ByteBuffer> bufferPool = new ArrayDeque<>();
  private final int bufferBytes;
  private final Consumer<Throwable> onFailure;
  private volatile boolean isClosed;

  private SelectorLoop(int bufferBytes, Consumer<Throwable> onFailure) throws IOException {
    this.bufferBytes = bufferBytes;
    this.onFailure = onFailure;
  }

  static SelectorLoop start(int bufferBytes, Consumer<Throwable> onFailure) throws IOException {
    SelectorLoop loop = new SelectorLoop(bufferBytes, onFailure);
    loop.thread.setDaemon(true);
    loop.thread.start();
    return loop;
  }

  private void run() {
    try (selector) {
      try {
        while (!isClosed) {
          // With a consumer, the selector keeps no set of selected keys to fill and clear.
          selector.select(SelectorLoop::dispatchReadyKey);
          runTasks();
          runTimers();
        }
      } finally {
        wakeupTimer.close();
        runTasks(); // One may carry a channel, which must be registered to be closed below.
        for (SelectionKey key : selector.keys()) {
          key.channel().close();
        }
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      onFailure.accept(e);
    }
  }

  private static void dispatchReadyKey(SelectionKey key) {
    SelectorHandler handler = (SelectorHandler) key.attachment();
    try {
      handler.onReady(key.readyOps());
    } catch (IOException | OutOfMemoryError e) {
      handler.onFailure(e);
    }
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  private void runTimers() {
    if (timers.isEmpty()) {
      return;
    }
    long nowNanos = System.nanoTime();
    while (!timers.isEmpty() && timers.element().dueNanos - nowNanos <= 0) {
      fireTimer(timers.remove());
    }
    if (!timers.isEmpty()) {
      wakeupTimer.scheduleWakeup(timers.element().dueNanos);
    }
  }

  static void fireTimer(SelectorHandler handler) {
    try {
      handler.onTimer();
    } catch (IOException | OutOfMemoryError e) {
      handler.onFailure(e);
    }
  }

  /** Runs the task on the loop's thread. */
  void executeTask(Runnable task) {
    if (Thread.currentThread().equals(thread)) {
      task.run();
    } else {
      tasks.add(task);
      selector.wakeup();
    }
  }

  SelectionKey registerChannel(SelectableChannel channel, int interestOps, SelectorHandler handler)
      throws IOException {
    return channel.configureBlocking(false).register(selector, interestOps, handler);
  }

  /**
   * Calls the handler's {@link SelectorHandler#onTimer()} after a delay. It may have one such call
   * pending.
   */
  void scheduleTimer(SelectorHandler handler, long delayNanos) {
    handler.dueNanos = System.nanoTime() + delayNanos;
    timers.add(handler);
  }

  /**
   * Borrows an empty direct buffer from the pool. Connections return it once it has no unsent data,
   * so thousands of them usually share one buffer, which stays in the CPU cache.
   */
  ByteBuffer borrowBuffer() {
    ByteBuffer pooledBuffer = bufferPool.pollFirst();
    return pooledBuffer != null ? pooledBuffer.clear() : ByteBuffer.allocateDirect(bufferBytes);
  }

  void returnBuffer(ByteBuffer buffer) {
    bufferPool.addFirst(buffer);
  }

  /** Ends the loop, which closes every channel registered with it. */
  void close() {
    isClosed = true;
    selector.wakeup();
  }

  void awaitTermination() {
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
