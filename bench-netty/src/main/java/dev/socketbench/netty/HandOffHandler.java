package dev.socketbench.netty;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import io.netty.channel.ChannelHandlerContext;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/**
 * Runs requests on other threads, as gRPC and Quarkus do: an executor takes each one, and a task on
 * the channel's loop writes its reply. Giving the handler an {@code EventExecutorGroup} would tie
 * each connection to one thread, so that a slow request held up the other connections there.
 */
final class HandOffHandler extends ServerHandler {
  private final Executor executor;

  HandOffHandler(
      Responder responder,
      Service service,
      BackpressureHandler backpressureHandler,
      Executor executor) {
    super(responder, service, backpressureHandler);
    this.executor = executor;
  }

  @Override
  boolean beginWait(ChannelHandlerContext context) {
    if (responder.hasRequests()) {
      executor.execute(() -> runRequests(context));
    }
    return responder.hasRequests();
  }

  private void runRequests(ChannelHandlerContext context) {
    responder.runRequests();
    try {
      context.executor().execute(() -> endWait(context));
    } catch (RejectedExecutionException e) {
      // The server has been closed, and has released the reply.
    }
  }
}
