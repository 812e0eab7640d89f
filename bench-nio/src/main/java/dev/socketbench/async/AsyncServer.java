package dev.socketbench.async;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousServerSocketChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.Channel;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;

/** Accepts a connection, starts its first read, and accepts again. */
final class AsyncServer implements Server {
  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final ChannelGroupPool pool;
  private final AsynchronousServerSocketChannel listener;
  private final SocketAddress address;
  private final Tuning tuning;
  private final Service service;
  private final AsyncChannelLayer channelLayer;
  private final Queue<ByteBuffer> bufferPool = new ConcurrentLinkedQueue<>();
  private final CallbackCompletionHandler<AsynchronousSocketChannel, ChannelGroupPool>
      acceptHandler =
          new CallbackCompletionHandler<>(
              (channel, _) -> onAccepted(channel), (cause, _) -> onAcceptFailed(cause));

  private AsyncServer(
      ChannelGroupPool pool,
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      AsyncChannelLayer channelLayer)
      throws IOException {
    this.pool = pool;
    this.tuning = tuning;
    this.service = service;
    this.channelLayer = channelLayer;
    listener = AsynchronousServerSocketChannel.open(pool.getGroup());
    tuning.applyTo(listener);
    address = listener.bind(bindAddress, tuning.backlog()).getLocalAddress();
  }

  static Server start(
      SocketAddress bindAddress, Tuning tuning, Service service, AsyncChannelLayer channelLayer)
      throws IOException {
    ChannelGroupPool pool = new ChannelGroupPool(tuning.loops());
    try {
      AsyncServer server = new AsyncServer(pool, bindAddress, tuning, service, channelLayer);
      server.acceptConnection();
      return server;
    } catch (IOException e) {
      pool.close();
      throw e;
    }
  }

  private void acceptConnection() {
    listener.accept(pool, acceptHandler);
  }

  private void onAccepted(AsynchronousSocketChannel channel) {
    try {
      tuning.applyTo(channel);
      // A pending read must have its buffer already, so even an idle connection holds one.
      ByteBuffer buffer =
          Objects.requireNonNullElseGet(
              bufferPool.poll(), () -> ByteBuffer.allocateDirect(tuning.readBytes()));
      Responder responder =
          service.accepted(channel.getRemoteAddress(), () -> SocketSettings.of(channel));
      var _ =
          channelLayer
              .wrapChannel(channel)
              .whenComplete((layeredChannel, handshakeFailure) -> {
                Consumer<Throwable> closeCallback =
                    cause -> {
                      responder.closed();
                      bufferPool.add(buffer);
                      closeConnection(
                          cause instanceof EOFException && handshakeFailure == null
                              ? layeredChannel
                              : channel,
                          cause);
                    };
                if (handshakeFailure == null) {
                  new AsyncServerConnection(layeredChannel, buffer, responder, pool, closeCallback)
                      .readRequests();
                } else {
                  closeCallback.accept(handshakeFailure);
                }
              });
    } catch (IOException | OutOfMemoryError e) {
      closeConnection(channel, e);
    }
    acceptConnection();
  }

  private void closeConnection(Channel channel, Throwable cause) {
    // An IOException means that the client disconnected.
    if (!(cause instanceof IOException) && listener.isOpen()) {
      service.failed(cause);
    }
    try {
      channel.close();
    } catch (IOException e) {
      service.failed(e);
    }
  }

  private void onAcceptFailed(Throwable cause) {
    if (listener.isOpen() && !pool.getGroup().isShutdown()) {
      service.failed(cause);
      pool.scheduleTask(
          this::acceptConnection, ACCEPT_RETRY_NANOS); // An immediate retry would spin.
    }
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    pool.close();
  }
}
