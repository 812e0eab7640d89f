package dev.socketbench.nio;

import dev.socketbench.core.Responder;
import java.util.concurrent.Executor;

/** The delay between reading a request and writing its reply. It does not block the loop. */
interface ServiceWait {
  /** A timer, as with an asynchronous driver. */
  ServiceWait TIMER =
      (responder, loop, connection) -> {
        if (responder.waitNanos() > 0) {
          loop.scheduleTimer(connection, responder.waitNanos());
        }
        return responder.waitNanos() > 0;
      };

  /**
   * Runs the requests on {@code executor}, which may block. Completion is posted to the loop's task
   * queue, so channels, keys and buffers stay confined to the loop's thread.
   */
  static ServiceWait withExecutor(Executor executor) {
    return (responder, loop, connection) -> {
      if (responder.hasRequests()) {
        executor.execute(() -> {
          responder.runRequests();
          loop.executeTask(() -> SelectorLoop.fireTimer(connection));
        });
      }
      return responder.hasRequests();
    };
  }

  /**
   * Returns false if there is no wait. Otherwise the loop later calls {@code connection.onTimer()}.
   */
  boolean beginWait(Responder responder, SelectorLoop loop, SelectorHandler connection);
}
