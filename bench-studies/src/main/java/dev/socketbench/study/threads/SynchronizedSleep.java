package dev.socketbench.study.threads;

import static java.util.Objects.requireNonNullElseGet;

import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A {@code --work} class that blocks inside {@code synchronized}, as older JDBC drivers do while
 * they hold their connection's lock. The locks are uncontended.
 */
public final class SynchronizedSleep implements Callable<Object> {
  static final long WAIT_MILLIS = 5;

  /** Publishes the locks to other threads, which prevents JIT lock elision. */
  private final Queue<Object> spareLocks = new ConcurrentLinkedQueue<>();

  @Override
  public Object call() throws InterruptedException {
    Object lock = requireNonNullElseGet(spareLocks.poll(), Object::new);
    synchronized (lock) {
      Thread.sleep(WAIT_MILLIS);
    }
    spareLocks.add(lock);
    return lock;
  }
}
