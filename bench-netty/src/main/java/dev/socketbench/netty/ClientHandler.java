package dev.socketbench.netty;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.core.Flow;
import dev.socketbench.support.ConnectRetryPolicy;
import dev.socketbench.support.TlsRecords;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.SocketException;
import org.jspecify.annotations.Nullable;

/**
 * One flow on a Netty channel. At most one write is pending, and Netty keeps reading meanwhile, so
 * it cannot deadlock. It is sharable only so that it can be reused after a reconnect.
 */
@ChannelHandler.Sharable
@SuppressWarnings("FutureReturnValueIgnored") // Failures arrive in a listener or exceptionCaught.
final class ClientHandler extends ChannelInboundHandlerAdapter {
  /** Yields the event loop after this many steps, because a one-way stream might never block. */
  private static final int MAX_STEPS_PER_ITERATION = 64;

  private final Flow flow;
  private final Bootstrap bootstrap;
  private final PipelineLayer pipelineLayer;
  private final ConnectRetryPolicy retryPolicy;

  /** Reused for each write without a copy, which is safe because at most one write is pending. */
  private final ByteBuf payload;

  private final ChannelFutureListener writeListener = this::onWriteComplete;
  private final Runnable resumeTask = this::resumeFlow;
  private final Runnable timerTask = this::onTimer;
  private @Nullable ChannelHandlerContext currentContext;

  /** A write, a connect or a yield is under way, and will call {@link #resumeFlow()}. */
  private boolean isOperationPending;

  private boolean isTimerScheduled;
  private boolean isStarted;

  ClientHandler(
      Flow flow, Bootstrap bootstrap, PipelineLayer pipelineLayer, ConnectRetryPolicy retryPolicy) {
    this.retryPolicy = retryPolicy;
    this.flow = flow;
    this.bootstrap = bootstrap;
    this.pipelineLayer = pipelineLayer;
    flow.readsWhileWaiting();
    this.payload = Unpooled.wrappedBuffer(flow.payload().newDirectView());
  }

  /** Connects, and retries while the server's backlog is full. */
  Future<Channel> openConnection() {
    Promise<Channel> connectPromise = bootstrap.config().group().next().newPromise();
    openConnection(connectPromise);
    return connectPromise;
  }

  private void openConnection(Promise<Channel> connectPromise) {
    ChannelFuture connectFuture = pipelineLayer.connectChannel(bootstrap, this);
    connectFuture.addListener(_ -> {
      if (connectFuture.isSuccess()) {
        retryPolicy.reset();
        connectPromise.setSuccess(connectFuture.channel());
      } else if (connectFuture.cause() instanceof SocketException && retryPolicy.shouldRetry()) {
        currentContext = null;
        bootstrap
            .config()
            .group()
            .schedule(
                () -> openConnection(connectPromise), ConnectRetryPolicy.RETRY_NANOS, NANOSECONDS);
      } else {
        connectPromise.setFailure(connectFuture.cause());
      }
    });
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    currentContext = context;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf reply = (ByteBuf) message;
    if (context.equals(currentContext)) {
      flow.received(reply.internalNioBuffer(reply.readerIndex(), reply.readableBytes()));
    }
    reply.release();
    if (isOperationPending && flow.connectionEnded() && context.equals(currentContext)) {
      // Fails the pending write, whose rest the server may never read. A close_notify would queue
      // behind it, so the close bypasses TLS.
      context.pipeline().firstContext().close();
    }
    advanceFlow();
  }

  void start() {
    isStarted = true;
    advanceFlow();
  }

  /**
   * Runs steps until one would block. It does nothing before the start, when events may already
   * arrive.
   */
  private void advanceFlow() {
    for (int stepCount = 0; isStarted && !isOperationPending; stepCount++) {
      ChannelHandlerContext context = requireNonNull(currentContext);
      if (stepCount == MAX_STEPS_PER_ITERATION) {
        isOperationPending = true;
        context.executor().schedule(resumeTask, 0, NANOSECONDS);
        return;
      }
      switch (flow.next()) {
        case WRITE -> writeRequest(context);
        case WAIT -> {
          if (!isTimerScheduled) {
            isTimerScheduled = true;
            context.executor().schedule(timerTask, flow.nanosUntilDue(), NANOSECONDS);
          }
          return;
        }
        case RECONNECT -> reopenConnection(context);
        case READ, DONE -> {
          return;
        }
      }
    }
  }

  private void writeRequest(ChannelHandlerContext context) {
    int offset = flow.writeOffset();
    int length = flow.writeLength();
    // Reported before the write, because the echo of a large write can arrive before it completes.
    flow.beginWrite(length);
    ChannelFuture writeFuture =
        context.writeAndFlush(payload.retain().setIndex(offset, offset + length));
    if (writeFuture.isSuccess()) {
      flow.endWrite();
    } else {
      isOperationPending = true;
      writeFuture.addListener(writeListener);
    }
  }

  private void reopenConnection(ChannelHandlerContext context) {
    isOperationPending = true;
    currentContext = null;
    context.close();
    Future<Channel> connectFuture = openConnection();
    connectFuture.addListener(_ -> {
      if (connectFuture.isSuccess()) {
        flow.reconnected();
        resumeFlow();
      } else {
        flow.failed(connectFuture.cause());
      }
    });
  }

  private void onWriteComplete(Future<?> writeFuture) {
    if (writeFuture.isSuccess()) {
      flow.endWrite();
    } else {
      flow.writeFailed(writeFuture.cause());
    }
    resumeFlow();
  }

  private void onTimer() {
    isTimerScheduled = false;
    advanceFlow();
  }

  private void resumeFlow() {
    isOperationPending = false;
    advanceFlow();
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (context.equals(currentContext) && !context.executor().isShuttingDown()) {
      SslHandler sslHandler = context.pipeline().get(SslHandler.class);
      if (sslHandler != null
          && sslHandler.handshakeFuture().isSuccess()
          && !sslHandler.sslCloseFuture().isSuccess()) {
        flow.readFailed(TlsRecords.createTruncationError());
      } else {
        flow.peerClosed();
      }
      advanceFlow();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (context.equals(currentContext)) {
      flow.readFailed(cause);
      advanceFlow();
    }
  }
}
