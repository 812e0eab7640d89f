package dev.socketbench.linux;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Proxy;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Detects suspensions of this process: Ctrl-Z, system sleep, or a paused container or virtual
 * machine.
 */
public final class SuspensionDetector implements AutoCloseable {
  private static final long TICK_MILLIS = 100;
  private static final long MIN_SUSPENSION_NANOS = SECONDS.toNanos(1);

  private final InstantSource clock;
  private volatile long lastTickNanos;
  private volatile boolean isClosed;
  private final AtomicLong suspensionCount = new AtomicLong();

  /**
   * Starts to poll the wall clock, which unlike the monotonic clock advances during system sleep.
   */
  public SuspensionDetector(InstantSource clock) {
    this.clock = clock;
    lastTickNanos = WallClock.getEpochNanos(clock);
    DaemonThreads.startThread("suspensions", this::pollClock);
  }

  private void pollClock() throws InterruptedException {
    ProcFs procFs = ProcFs.forCurrentSystem();
    for (long runQueueNanos = procFs.readRunQueueNanos(); !isClosed; ) {
      Thread.sleep(TICK_MILLIS);
      long nowNanos = WallClock.getEpochNanos(clock);
      long previousRunQueueNanos = runQueueNanos;
      runQueueNanos = procFs.readRunQueueNanos();
      // Run queue delay, which is long with thousands of runnable threads, is not a suspension.
      if (nowNanos - lastTickNanos - (runQueueNanos - previousRunQueueNanos)
          > MIN_SUSPENSION_NANOS) {
        suspensionCount.incrementAndGet();
      }
      lastTickNanos = nowNanos;
    }
  }

  /**
   * Returns the number of suspensions, after waiting for the polling thread to record a recent one.
   */
  public long getSuspensionCount() throws InterruptedException {
    long observedTickNanos = lastTickNanos;
    while (lastTickNanos == observedTickNanos
        && WallClock.getEpochNanos(clock) - observedTickNanos > MIN_SUSPENSION_NANOS) {
      Thread.sleep(TICK_MILLIS);
    }
    return suspensionCount.get();
  }

  @Override
  public void close() {
    isClosed = true;
  }

  /**
   * Runs {@code action} on every SIGCONT. A worker cannot use clock gaps to detect suspension,
   * because GC pauses also cause them and must remain in the results.
   */
  public static void onContinue(Runnable action) {
    try {
      // Uses reflection, because a direct reference causes a compiler warning that cannot be
      // suppressed.
      Class<?> signalClass = Class.forName("sun.misc.Signal");
      Class<?> handlerClass = Class.forName("sun.misc.SignalHandler");
      signalClass
          .getMethod("handle", signalClass, handlerClass)
          .invoke(
              null,
              signalClass.getConstructor(String.class).newInstance("CONT"),
              Proxy.newProxyInstance(
                  handlerClass.getClassLoader(),
                  new Class<?>[] {handlerClass},
                  (proxy, method, arguments) -> {
                    action.run();
                    return null;
                  }));
    } catch (ReflectiveOperationException e) {
      // Windows has no SIGCONT.
    }
  }
}
