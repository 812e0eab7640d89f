package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.linux.Libc;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An event loop for many channels. One system call submits all queued operations and waits for
 * completions, which are then dispatched to the handlers.
 *
 * <p>Other threads may call only {@link #executeTask} and {@link #close()}. All other state is
 * confined to the loop's thread, so it needs no locks.
 */
final class RingLoop extends RingHandler {
  // The user_data values of operations that belong to no channel.
  static final long CANCEL_USER_DATA = -1;
  private static final long WAKEUP_USER_DATA = -2;

  private static final long CANCEL_RETRY_NANOS = MILLISECONDS.toNanos(10);
  private static final long CANCEL_TIMEOUT_NANOS = SECONDS.toNanos(10);

  /**
   * Loops whose operations never completed. They are retained because the kernel may use their
   * memory.
   */
  private static final Queue<RingLoop> LEAKED_LOOPS = new ConcurrentLinkedQueue<>();

  private final Thread thread = new Thread(this::run, "socketbench-uring");
  private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
  private final Queue<RingHandler> timers =
      new PriorityQueue<>((a, b) -> Long.signum(a.dueNanos - b.dueNanos));
  private final Ring ring;
  private final BufferPool bufferPool;
  private final int wakeUpFd;
  private final Consumer<Throwable> onFailure;

  /** By descriptor. */
  private @Nullable Channel[] channels = {};

  private int openChannelCount;
  private boolean isCancelRetryScheduled;
  private boolean isTerminated;
  private volatile boolean isClosed;

  /** Starts the loop's thread. */
  RingLoop(int bufferBytes, Consumer<Throwable> onFailure) throws IOException {
    this.onFailure = onFailure;
    ring = new Ring();
    bufferPool = new BufferPool(ring, bufferBytes);
    wakeUpFd = (int) Libc.EVENTFD.call(0, Socket.O_CLOEXEC);
    try {
      Libc.checkResult(wakeUpFd);
      thread.setDaemon(true);
      thread.start();
    } catch (IOException | OutOfMemoryError e) {
      ring.close();
      Libc.CLOSE.call(wakeUpFd);
      throw e;
    }
  }

  private void run() {
    try (ring) {
      ring.enableForCurrentThread();
      ring.prepareMultishotPoll(WAKEUP_USER_DATA, wakeUpFd);
      try {
        while (!isClosed) {
          runIteration();
        }
      } finally {
        closeChannels();
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      onFailure.accept(e);
    } finally {
      isTerminated = true;
      if (openChannelCount > 0) {
        LEAKED_LOOPS.add(this);
      }
    }
  }

  private void runIteration() {
    runTasks();
    long nanosToTimer = runTimers();
    ring.submitAndWait(bufferPool.refillBufferRing() ? 0 : nanosToTimer);
    dispatchCompletions();
  }

  private void dispatchCompletions() {
    while (ring.pollCompletion()) {
      if (ring.getUserData() >= 0) {
        requireNonNull(channels[Channel.decodeDescriptor(ring.getUserData())]).onCompletion();
      } else if (ring.getUserData() == WAKEUP_USER_DATA && ring.isLastCompletion()) {
        ring.prepareMultishotPoll(WAKEUP_USER_DATA, wakeUpFd);
      } else if (ring.getUserData() == CANCEL_USER_DATA
          && ring.getResult() < 0
          && !isCancelRetryScheduled) {
        // A cancel misses an operation that the kernel is just retrying, which may then wait again.
        isCancelRetryScheduled = true;
        scheduleTimer(this, CANCEL_RETRY_NANOS);
      }
    }
  }

  @Override
  void onTimer() {
    isCancelRetryScheduled = false;
    Arrays.stream(channels).filter(Objects::nonNull).forEach(Channel::cancelOperationsIfClosing);
  }

  @Override
  void onFailure(IOException cause) {
    onFailure.accept(cause);
  }

  private void runTasks() {
    for (Runnable task = tasks.poll(); task != null; task = tasks.poll()) {
      task.run();
    }
  }

  /** Runs the timers that are due, and returns the time until the next one. */
  private long runTimers() {
    long nowNanos = timers.isEmpty() ? 0 : System.nanoTime();
    while (!timers.isEmpty() && timers.element().dueNanos - nowNanos <= 0) {
      timers.remove().onTimer();
    }
    return timers.isEmpty() ? Ring.NO_TIMEOUT : timers.element().dueNanos - System.nanoTime();
  }

  /** Cancels every operation, and waits for the last completion of each. */
  private void closeChannels() throws IOException {
    isTerminated = true;
    timers.removeIf(handler -> !handler.equals(this));
    Arrays.stream(channels).filter(Objects::nonNull).forEach(Channel::close);
    long deadlineNanos = System.nanoTime() + CANCEL_TIMEOUT_NANOS;
    while (openChannelCount > 0) {
      long remainingNanos = deadlineNanos - System.nanoTime();
      if (remainingNanos <= 0) {
        throw new IOException("io_uring did not cancel the operations of a closed socket");
      }
      ring.submitAndWait(Math.min(remainingNanos, runTimers()));
      dispatchCompletions();
    }
  }

  /** Runs the task on the loop's thread. */
  void executeTask(Runnable task) {
    tasks.add(task);
    if (!isClosed && !Thread.currentThread().equals(thread)) {
      Libc.EVENTFD_WRITE.call(wakeUpFd, 1);
    }
  }

  /**
   * Takes ownership of {@code socket}. If the loop has terminated, the returned channel is closed.
   */
  Channel registerSocket(Socket socket, RingHandler handler) {
    if (socket.fd() >= channels.length) {
      channels = Arrays.copyOf(channels, 2 * socket.fd() + 1);
    }
    Channel channel = new Channel(this, ring, socket, handler);
    channels[socket.fd()] = channel;
    openChannelCount++;
    if (isTerminated) {
      channel.close();
    }
    return channel;
  }

  void unregisterSocket(Socket socket) {
    channels[socket.fd()] = null;
    openChannelCount--;
  }

  /**
   * Calls the handler's {@link RingHandler#onTimer()} after a delay. It may have one such call
   * pending.
   */
  void scheduleTimer(RingHandler handler, long delayNanos) {
    handler.dueNanos = System.nanoTime() + delayNanos;
    timers.add(handler);
  }

  BufferPool getBufferPool() {
    return bufferPool;
  }

  /** Ends the loop, which closes every channel, and waits for that. Call it once. */
  void close() {
    isClosed = true;
    Libc.EVENTFD_WRITE.call(wakeUpFd, 1);
    boolean wasInterrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        wasInterrupted = true; // The descriptor below must outlive the thread.
      }
    }
    runTasks(); // One may carry a socket, which is closed by being registered.
    Libc.CLOSE.call(wakeUpFd);
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
