package dev.socketbench.runner.host;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.linux.ExitCodes;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalInt;

/** A control channel transport over a process's standard input and output. */
public record ProcessTransport(Process process) implements Worker.WorkerTransport {
  /** Enough time for this process to handle a signal that has terminated its children. */
  public static final long SIGNAL_DELAY_MILLIS = 500;

  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);

  /** Allows for shutdown hooks, such as closing a {@code --work} instance, on a loaded machine. */
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(15);

  @Override
  public String describeExit() throws InterruptedException {
    // Ctrl-C also signals the workers. The delay lets the coordinator handle the signal before it
    // stores their exit as an error, and lets their last output arrive.
    Thread.sleep(SIGNAL_DELAY_MILLIS);
    return process.waitFor(EXIT_TIMEOUT.toSeconds(), SECONDS)
        ? "the worker died with exit code " + ExitCodes.formatExitCode(process.exitValue())
        : "the worker closed its output";
  }

  @Override
  public OptionalInt findExitCode() {
    return process.isAlive() ? OptionalInt.empty() : OptionalInt.of(process.exitValue());
  }

  /** A worker exits when its input closes. That lets a profiler in it write its file. */
  @Override
  public void terminateWorker(boolean isResponsive) {
    try {
      process.getOutputStream().close();
      process
          .onExit()
          .completeOnTimeout(
              process, isResponsive ? SHUTDOWN_TIMEOUT.toMillis() : 300, MILLISECONDS)
          .join();
    } catch (IOException e) {
      // The process has already exited.
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }
}
