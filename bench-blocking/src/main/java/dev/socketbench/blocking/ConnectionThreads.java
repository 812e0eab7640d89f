package dev.socketbench.blocking;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Service;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Threads that each own a socket. Closing the socket is the only way to stop such a thread, because
 * an interrupt does not unblock a {@link Socket}'s read or write.
 */
final class ConnectionThreads {
  static final ThreadFactory PLATFORM_THREAD_FACTORY =
      Thread.ofPlatform().name("socketbench-blocking").daemon().factory();

  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  /** The I/O that a thread performs on its socket. */
  interface IoTask {
    void run() throws IOException;
  }

  private final ThreadFactory threadFactory;
  private final Map<Thread, Closeable> socketsByThread = new ConcurrentHashMap<>();
  private volatile boolean isClosed;

  ConnectionThreads(ThreadFactory threadFactory) {
    this.threadFactory = threadFactory;
  }

  /** Runs {@code task} on a new thread, and closes {@code socket} when it returns or throws. */
  Thread startThread(Closeable socket, IoTask task, Consumer<Throwable> onFailure) {
    Thread thread =
        threadFactory.newThread(() -> {
          try (socket) {
            if (!isClosed) {
              task.run();
            }
          } catch (IOException | RuntimeException | OutOfMemoryError e) {
            onFailure.accept(e);
          } finally {
            socketsByThread.remove(Thread.currentThread());
          }
        });
    socketsByThread.put(thread, socket);
    try {
      thread.start();
    } catch (OutOfMemoryError e) {
      socketsByThread.remove(thread);
      closeQuietly(socket);
      throw e;
    }
    return thread;
  }

  /** Serves an accepted socket on a new thread. */
  void startServerThread(Closeable socket, IoTask task, Service service) {
    startThread(
        socket,
        task,
        failure -> {
          // An IOException means that the client disconnected.
          if (!(failure instanceof IOException)) {
            service.failed(failure);
          }
        });
  }

  /** Repeats {@code acceptTask} on a new thread until {@link #close()}. */
  void startAcceptLoop(Closeable listener, IoTask acceptTask, Service service) {
    IoTask acceptLoop =
        () -> {
          while (!isClosed) {
            try {
              acceptTask.run();
            } catch (IOException | OutOfMemoryError e) {
              if (!isClosed) {
                // Descriptors or threads are exhausted, so an immediate retry would spin.
                service.failed(e);
                sleepNanos(ACCEPT_RETRY_NANOS);
              }
            }
          }
        };
    startThread(listener, acceptLoop, service::failed);
  }

  /** Sleeps for {@code durationNanos}, or until {@link #close()}. */
  void sleepNanos(long durationNanos) {
    if (durationNanos > 0) {
      long deadlineNanos = System.nanoTime() + durationNanos;
      for (long remainingNanos = durationNanos;
          remainingNanos > 0 && !isClosed;
          remainingNanos = deadlineNanos - System.nanoTime()) {
        LockSupport.parkNanos(remainingNanos);
      }
    }
  }

  /** Parks until the condition holds or {@link #close()}. Whoever makes it true must unpark. */
  void parkUntil(BooleanSupplier condition) {
    while (!isClosed && !condition.getAsBoolean()) {
      LockSupport.park();
    }
  }

  boolean isClosed() {
    return isClosed;
  }

  void close() {
    isClosed = true;
    // The acceptor may add one last thread meanwhile, hence the outer loop.
    while (!socketsByThread.isEmpty()) {
      Map<Thread, Closeable> socketSnapshot = Map.copyOf(socketsByThread);
      socketSnapshot.forEach((thread, socket) -> {
        closeQuietly(socket);
        LockSupport.unpark(thread);
      });
      try {
        for (Thread thread : socketSnapshot.keySet()) {
          thread.join();
        }
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return;
      }
    }
  }

  private static void closeQuietly(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      // The descriptor is released even if close fails.
    }
  }
}
