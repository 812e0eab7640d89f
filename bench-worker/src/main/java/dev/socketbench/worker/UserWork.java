package dev.socketbench.worker;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.worker.protocol.UserClassPath;
import dev.socketbench.worker.protocol.WorkClasses;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps the single instance of a {@code --work} class in a server JVM. It tracks calls in order to
 * report those that throw or hang. The instance's output goes to the worker's log.
 */
final class UserWork {
  /**
   * The number of frames that an error message keeps from the top and from the bottom of a stack
   * trace.
   */
  private static final int HEAD_AND_TAIL_FRAME_COUNT = 5;

  /** A virtual thread's {@code toString()} names a carrier, and its state, only while mounted. */
  private static final Pattern BLOCKED_ON_CARRIER_PATTERN =
      Pattern.compile("]/(waiting|timed_waiting|blocked)@");

  /**
   * An exception from user code. It is never classified as resource exhaustion, even for "Too many
   * open files".
   */
  static final class UserWorkException extends IOException {
    private static final long serialVersionUID = 1;

    private UserWorkException(String message) {
      super(message);
    }
  }

  private final String className;
  private final ClassLoader classLoader;
  private final Callable<?> workInstance;

  /** The start time of each call in progress. */
  private final Map<Thread, Long> startNanosByThread = new ConcurrentHashMap<>();

  private final LongAdder totalCallNanos = new LongAdder();

  /** Instantiates {@code className}. An {@link AutoCloseable} instance is closed at JVM exit. */
  UserWork(String className) throws IOException {
    this.className = className;
    UserClassPath classPath =
        UserClassPath.ofThisWorker()
            .orElseThrow(() -> new IOException("this worker was not started to run --work"));
    Class<?> workClass =
        WorkClasses.loadWorkClass(classPath, className, ClassLoader.getSystemClassLoader());
    classLoader =
        requireNonNullElse(workClass.getClassLoader(), ClassLoader.getPlatformClassLoader());
    Object newInstance;
    try {
      newInstance = callWithLoader(() -> workClass.getConstructor().newInstance());
    } catch (Exception | LinkageError e) {
      boolean isWrapped =
          e instanceof InvocationTargetException || e instanceof ExceptionInInitializerError;
      throw logFailure("could not be created", isWrapped ? requireNonNullElse(e.getCause(), e) : e);
    }
    workInstance =
        newInstance instanceof Callable<?> callable
            ? callable
            : Executors.callable((Runnable) newInstance);
    if (newInstance instanceof AutoCloseable closeable) {
      Thread shutdownHook = new Thread(() -> closeInstance(closeable));
      shutdownHook.setContextClassLoader(classLoader);
      Runtime.getRuntime().addShutdownHook(shutdownHook);
    }
  }

  /**
   * Sets the context class loader during {@code action}, for JDBC drivers and logging libraries.
   */
  private <T> T callWithLoader(Callable<T> action) throws Exception {
    Thread thread = Thread.currentThread();
    ClassLoader previousLoader = thread.getContextClassLoader();
    thread.setContextClassLoader(classLoader);
    try {
      return action.call();
    } finally {
      thread.setContextClassLoader(previousLoader);
    }
  }

  private void closeInstance(AutoCloseable closeable) {
    try {
      closeable.close();
    } catch (Exception e) {
      var _ = logFailure("could not be closed", e);
    }
  }

  /**
   * Returns the task for one session. It stores its first exception in {@code firstFailure}, and is
   * a no-op once that is set.
   */
  Runnable createTask(AtomicReference<@Nullable Throwable> firstFailure) {
    return () -> {
      if (firstFailure.get() != null) {
        return;
      }
      long startNanos = System.nanoTime();
      startNanosByThread.put(Thread.currentThread(), startNanos);
      try {
        var _ = callWithLoader(workInstance);
      } catch (Throwable e) {
        synchronized (firstFailure) {
          if (firstFailure.get() == null) {
            firstFailure.set(logFailure("failed", e));
          }
        }
      } finally {
        startNanosByThread.remove(Thread.currentThread());
        totalCallNanos.add(System.nanoTime() - startNanos);
      }
    };
  }

  private UserWorkException logFailure(String description, Throwable cause) {
    cause.printStackTrace(System.err);
    return new UserWorkException(
        "--work %s %s: %s (its stack trace is in the logs directory)"
            .formatted(className, description, cause));
  }

  /** Returns the total duration of the calls since the previous reset. */
  long getAndResetNanos() {
    return totalCallNanos.sumThenReset();
  }

  boolean isRunning() {
    return !startNanosByThread.isEmpty();
  }

  /**
   * Describes a call that has been running for at least {@code minNanos}, with its stack: one that
   * pins its carrier thread, since others may only be waiting for that, or else the oldest.
   */
  Optional<String> describeStalledCall(long minNanos) {
    long nowNanos = System.nanoTime();
    List<Map.Entry<Thread, Long>> stalledCalls =
        startNanosByThread.entrySet().stream()
            .filter(callEntry -> nowNanos - callEntry.getValue() >= minNanos)
            .sorted(Comparator.comparingLong(callEntry -> callEntry.getValue() - nowNanos))
            .toList();
    for (Map.Entry<Thread, Long> callEntry : stalledCalls) {
      Optional<String> pinningDescription = describePinning(callEntry.getKey());
      if (pinningDescription.isPresent()) {
        return Optional.of(describeCall(callEntry, nowNanos, pinningDescription.get()));
      }
    }
    return stalledCalls.stream()
        .findFirst()
        .map(callEntry ->
            describeCall(callEntry, nowNanos, "if it needs that long, raise --stall-timeout"));
  }

  private String describeCall(Map.Entry<Thread, Long> callEntry, long nowNanos, String diagnosis) {
    return "--work %s has not returned after %s; %s. It is at %s"
        .formatted(
            className,
            Units.formatNanos((double) (nowNanos - callEntry.getValue())),
            diagnosis,
            formatStack(callEntry.getKey()));
  }

  /** Names the cause if {@code thread} is a virtual thread that is blocked and still mounted. */
  private static Optional<String> describePinning(Thread thread) {
    if (!thread.isVirtual() || !BLOCKED_ON_CARRIER_PATTERN.matcher(thread.toString()).find()) {
      return Optional.empty();
    }
    String cause =
        Stream.of(thread.getStackTrace())
            .filter(frame -> frame.getMethodName().equals("<clinit>"))
            .findFirst()
            .map(frame ->
                ", because it blocks in the static initializer of %s. Initialize that class in the --work class's constructor"
                    .formatted(frame.getClassName()))
            .orElse("");
    return Optional.of(
        "its virtual thread is pinned to its carrier, which can run no other virtual thread"
            + cause);
  }

  private static String formatStack(Thread thread) {
    List<String> frames =
        Stream.of(thread.getStackTrace())
            .takeWhile(frame -> !frame.getClassName().equals(UserWork.class.getName()))
            .map(StackTraceElement::toString)
            .collect(Collectors.toCollection(ArrayList::new));
    System.err.println(
        frames.stream()
            .collect(joining("\n\tat ", "A call of --work has not returned:\n\tat ", "")));
    if (frames.size() > 2 * HEAD_AND_TAIL_FRAME_COUNT) {
      frames.subList(HEAD_AND_TAIL_FRAME_COUNT, frames.size() - HEAD_AND_TAIL_FRAME_COUNT).clear();
      frames.add(HEAD_AND_TAIL_FRAME_COUNT, "... (the whole stack is in the logs directory)");
    }
    return String.join(" <- ", frames);
  }
}
