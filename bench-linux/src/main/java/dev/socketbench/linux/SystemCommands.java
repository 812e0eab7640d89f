package dev.socketbench.linux;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Finds and runs external commands. */
public final class SystemCommands {
  private SystemCommands() {}

  /** Searches PATH, then the sbin directories, which contain iproute2 but are often not on PATH. */
  public static Optional<String> findExecutable(String executableName) {
    String searchPath = requireNonNullElse(System.getenv("PATH"), "");
    return Stream.concat(
            Arrays.stream(searchPath.split(File.pathSeparator, -1)),
            Stream.of("/usr/sbin", "/sbin"))
        .map(directory -> new File(directory, executableName))
        .filter(file -> file.isFile() && file.canExecute())
        .map(File::getPath)
        .findFirst();
  }

  /** Runs {@code command} with a 30 s timeout and no input. */
  public static String runCommand(List<String> command) throws IOException {
    return runCommand(command, Optional.empty(), Duration.ofSeconds(30));
  }

  /**
   * Runs {@code command}, with the optional file {@code inputFile} as stdin, and returns its
   * output. On failure, the output is the message of the exception.
   */
  public static String runCommand(List<String> command, Optional<Path> inputFile, Duration timeout)
      throws IOException {
    ProcessBuilder processBuilder = new ProcessBuilder(command).redirectErrorStream(true);
    inputFile.ifPresent(file -> processBuilder.redirectInput(file.toFile()));
    Process process = processBuilder.start();
    process.getOutputStream().close();
    // Reads on a separate thread, because a child process may keep the pipe open past the timeout.
    FutureTask<byte[]> outputTask = new FutureTask<>(process.getInputStream()::readAllBytes);
    DaemonThreads.startThread("output", outputTask::run);
    try {
      String output = new String(outputTask.get(timeout.toNanos(), NANOSECONDS), UTF_8).strip();
      if (!process.waitFor(timeout.toNanos(), NANOSECONDS) || process.exitValue() != 0) {
        throw new IOException(output.replaceAll("[\\s\\p{Cntrl}]+", " "));
      }
      return output;
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("no answer within " + timeout.toSeconds() + " s", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    } finally {
      process.destroyForcibly();
    }
  }
}
