package dev.socketbench.async;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.AsynchronousChannelGroup;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;

/** The threads that run handlers, and a timer, which NIO.2 lacks. */
final class ChannelGroupPool {
  private static final ThreadFactory THREAD_FACTORY =
      Thread.ofPlatform().name("socketbench-async").daemon().factory();

  private final AsynchronousChannelGroup group;

  /** It starts its thread with its first task, and drops tasks that come after the end. */
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, THREAD_FACTORY, new ThreadPoolExecutor.DiscardPolicy());

  ChannelGroupPool(int threadCount) throws IOException {
    // The default group would add threads without bound.
    group = AsynchronousChannelGroup.withFixedThreadPool(threadCount, THREAD_FACTORY);
  }

  AsynchronousChannelGroup getGroup() {
    return group;
  }

  void scheduleTask(Runnable task, long delayNanos) {
    var _ = timer.schedule(task, delayNanos, NANOSECONDS);
  }

  /** Closes every channel of the group. */
  void close() {
    try {
      timer.shutdownNow();
      group.shutdownNow();
      var _ = group.awaitTermination(1, MINUTES) && timer.awaitTermination(1, MINUTES);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
