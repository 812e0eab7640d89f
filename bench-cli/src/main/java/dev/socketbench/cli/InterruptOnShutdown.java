package dev.socketbench.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;

/**
 * A shutdown hook that interrupts the constructing thread on Ctrl-C, and delays JVM exit until
 * {@code close()} or a timeout, so that the thread can clean up.
 */
final class InterruptOnShutdown implements AutoCloseable {
  private static final long CLEANUP_TIMEOUT_SECONDS = 20;

  private final CountDownLatch cleanupLatch = new CountDownLatch(1);
  private final Thread shutdownHook;

  InterruptOnShutdown() {
    Thread ownerThread = Thread.currentThread();
    shutdownHook = new Thread(() -> interruptAndAwaitCleanup(ownerThread));
    Runtime.getRuntime().addShutdownHook(shutdownHook);
  }

  private void interruptAndAwaitCleanup(Thread ownerThread) {
    ownerThread.interrupt();
    try {
      var _ = cleanupLatch.await(CLEANUP_TIMEOUT_SECONDS, SECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    cleanupLatch.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(shutdownHook);
    } catch (IllegalStateException _) {
      // The JVM is shutting down, and the hook has just been released.
    }
  }
}
