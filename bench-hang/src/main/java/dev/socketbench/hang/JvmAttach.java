package dev.socketbench.hang;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.io.InputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;

/**
 * A client of HotSpot's attach socket. It replaces {@code jcmd}, which sends SIGQUIT whoever
 * handles it, and leaves its trigger file behind if it is killed.
 */
final class JvmAttach {
  private static final Duration ATTACH_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

  private final long pid;
  private final String procDirectory;
  private final Path tempDirectory;

  JvmAttach(long pid) {
    this.pid = pid;
    procDirectory = "proc/" + ProcessTable.findLiveThread(pid);
    tempDirectory = Path.of("/", procDirectory, "root/tmp");
  }

  boolean isJvm() {
    return ProcFs.forCurrentSystem()
        .readFile(procDirectory + "/maps")
        .orElse("")
        .contains("/libjvm.so");
  }

  String dumpPlatformThreads() throws IOException {
    return runCommand("Thread.print");
  }

  /** Includes virtual threads. The JVM writes this dump in its own file system, as its own user. */
  String dumpAllThreads() throws IOException {
    Path dumpDirectory = Files.createTempDirectory(tempDirectory, "socketbench");
    Path dumpFile = dumpDirectory.resolve("threads");
    dumpDirectory.toFile().deleteOnExit();
    dumpFile.toFile().deleteOnExit();
    try {
      Files.setAttribute(dumpDirectory, "unix:uid", getUid(), NOFOLLOW_LINKS);
      runCommand("Thread.dump_to_file /tmp/" + dumpDirectory.getFileName() + "/threads");
      try (InputStream inputStream = Files.newInputStream(dumpFile, NOFOLLOW_LINKS)) {
        return new String(inputStream.readAllBytes(), UTF_8);
      }
    } finally {
      Files.deleteIfExists(dumpFile);
      Files.delete(dumpDirectory);
    }
  }

  private String runCommand(String command) throws IOException {
    long namespacePid = SocketWaits.readNamespacePid("proc/" + pid);
    Path socketPath = tempDirectory.resolve(".java_pid" + namespacePid);
    if (!Files.exists(socketPath, NOFOLLOW_LINKS)) {
      startListener(socketPath, tempDirectory.resolve(".attach_pid" + namespacePid));
    }
    if (Files.isSymbolicLink(socketPath)
        || !Files.getAttribute(socketPath, "unix:uid", NOFOLLOW_LINKS).equals(getUid())) {
      throw new IOException(socketPath.getFileName() + " is not a socket of the JVM's user");
    }
    try (SocketChannel channel = SocketChannel.open(UnixDomainSocketAddress.of(socketPath))) {
      // The protocol version, the operation and three arguments, each terminated by NUL.
      channel.write(UTF_8.encode(String.join("\0", "1", "jcmd", command, "", "", "")));
      FutureTask<byte[]> readTask =
          new FutureTask<>(Channels.newInputStream(channel)::readAllBytes);
      Thread.startVirtualThread(readTask);
      String response = new String(readTask.get(ATTACH_TIMEOUT.toNanos(), NANOSECONDS), UTF_8);
      if (!response.startsWith("0\n")) {
        throw new IOException(command + " failed with status " + response);
      }
      return response;
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("no response within " + Units.formatDuration(ATTACH_TIMEOUT), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("interrupted", e);
    }
  }

  /** HotSpot opens {@code socketPath} if it receives SIGQUIT while {@code triggerFile} exists. */
  private void startListener(Path socketPath, Path triggerFile) throws IOException {
    Optional<String> signalRisk = SigquitCheck.findRisk(procDirectory);
    if (signalRisk.isPresent()) {
      throw new IOException(
          "attaching needs SIGQUIT, which was not sent because " + signalRisk.get());
    }
    Files.createFile(triggerFile).toFile().deleteOnExit();
    try {
      Files.setAttribute(triggerFile, "unix:uid", getUid(), NOFOLLOW_LINKS);
      SystemCommands.runCommand(List.of("/bin/sh", "-c", "kill -s QUIT " + pid));
      long deadlineNanos = System.nanoTime() + ATTACH_TIMEOUT.toNanos();
      while (!Files.exists(socketPath, NOFOLLOW_LINKS)) {
        if (System.nanoTime() - deadlineNanos > 0 || !Files.exists(tempDirectory)) {
          throw new IOException("it did not open its attach socket");
        }
        LockSupport.parkNanos(POLL_INTERVAL.toNanos());
      }
    } finally {
      Files.deleteIfExists(triggerFile);
    }
  }

  private Object getUid() throws IOException {
    return Files.getAttribute(Path.of("/", procDirectory), "unix:uid");
  }
}
