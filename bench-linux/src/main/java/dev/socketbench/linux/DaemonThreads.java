package dev.socketbench.linux;

import java.io.IOException;

/** Starts daemon threads for stream I/O tasks. */
public final class DaemonThreads {
  /** A task that terminates when its stream closes. */
  public interface Task {
    void run() throws IOException, InterruptedException;
  }

  private DaemonThreads() {}

  public static void startThread(String threadName, Task task) {
    Thread.ofPlatform()
        .daemon()
        .name("socketbench-" + threadName)
        .start(() -> runTaskQuietly(task));
  }

  private static void runTaskQuietly(Task task) {
    try {
      task.run();
    } catch (IOException | InterruptedException _) {
      // The peer has disconnected. The thread that waits for its response reports the failure.
    }
  }
}
