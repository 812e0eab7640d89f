package dev.socketbench.worker.protocol;

import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.SuspensionDetector;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The request loop of a worker or a network emulator. It exits the JVM on EOF or heartbeat timeout,
 * so that the JVM never outlives its coordinator.
 */
public final class ControlServer {
  /**
   * Counts heartbeats instead of elapsed time, so that suspending the whole run causes no timeout.
   */
  private static final int MAX_MISSED_HEARTBEATS = 30;

  /** Returns the response to a JSON request. All calls come from one thread. */
  public interface RequestHandler {
    Message handleRequest(String line) throws IOException, InterruptedException;
  }

  private ControlServer() {}

  /** Passes each request on stdin to {@code handler}. Never returns. */
  public static void serveRequests(RequestHandler handler) {
    ControlChannel channel = ControlChannel.openToParent();
    SuspensionDetector.onContinue(() ->
        DaemonThreads.startThread(
            "continued", () -> channel.writeLine(ControlChannel.CONTINUED_MARKER)));
    AtomicInteger missedHeartbeatCount = new AtomicInteger();
    BlockingQueue<String> requestQueue = new LinkedBlockingQueue<>(16);
    channel.startHeartbeat(() -> {
      if (missedHeartbeatCount.incrementAndGet() > MAX_MISSED_HEARTBEATS) {
        System.exit(0);
      }
    });
    DaemonThreads.startThread(
        "requests",
        () -> {
          try {
            while (true) {
              channel.sendMessage(handler.handleRequest(requestQueue.take()));
            }
          } finally {
            System.exit(1); // Stops the heartbeats, since no thread handles requests.
          }
        });
    try {
      for (String line = channel.readLine(); line != null; line = channel.readLine()) {
        missedHeartbeatCount.set(0);
        if (!line.isEmpty() && !LargeArrays.receiveChunk(line) && !requestQueue.offer(line)) {
          break; // Protocol violation: a coordinator awaits each response.
        }
      }
    } catch (IOException e) {
      System.err.println(e.getMessage());
    }
    System.exit(0);
  }
}
