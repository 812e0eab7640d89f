package dev.socketbench.nio;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Accepts on the first loop, and assigns the connections to all loops round-robin. */
final class NioServer extends SelectorHandler implements Server {
  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  /** Makes the handler of an accepted channel, which registers itself with the loop. */
  interface ConnectionFactory {
    ServerConnection createConnection(SocketChannel channel, SelectorLoop loop) throws IOException;
  }

  private final ServerSocketChannel listener;
  private final SocketAddress address;
  private final SelectorLoopGroup loops;
  private final Tuning tuning;
  private final Service service;
  private final ConnectionFactory connectionFactory;

  private NioServer(
      ServerSocketChannel listener,
      Tuning tuning,
      Service service,
      ConnectionFactory connectionFactory)
      throws IOException {
    this.listener = listener;
    this.address = listener.getLocalAddress();
    this.loops = new SelectorLoopGroup(tuning.loops(), tuning.readBytes(), service::failed);
    this.tuning = tuning;
    this.service = service;
    this.connectionFactory = connectionFactory;
  }

  static Server start(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      ConnectionFactory connectionFactory)
      throws IOException {
    ServerSocketChannel listener = tuning.listen(bindAddress);
    try {
      NioServer server = new NioServer(listener, tuning, service, connectionFactory);
      server.loops.getFirstLoop().executeTask(server::onTimer);
      return server;
    } catch (IOException | OutOfMemoryError e) {
      listener.close();
      throw e;
    }
  }

  @Override
  void onReady(int readyOps) throws IOException {
    SocketChannel channel = listener.accept();
    if (channel != null) {
      SelectorLoop loop = loops.selectNextLoop();
      loop.executeTask(() -> serveConnection(channel, loop));
    }
  }

  /** The loop's selector keeps the connection alive from here on. */
  private void serveConnection(SocketChannel channel, SelectorLoop loop) {
    try {
      tuning.applyTo(channel);
      var _ = connectionFactory.createConnection(channel, loop);
    } catch (IOException e) {
      ServerConnection.closeChannel(channel, service); // The client has already disconnected.
    }
  }

  /**
   * Pauses accepting: when descriptors are exhausted the listener stays ready, and the loop would
   * spin.
   */
  @Override
  void onFailure(Throwable cause) {
    service.failed(cause);
    setInterestOps(0);
    loops.getFirstLoop().scheduleTimer(this, ACCEPT_RETRY_NANOS);
  }

  @Override
  void onTimer() {
    setInterestOps(OP_ACCEPT);
  }

  private void setInterestOps(int interestOps) {
    try {
      loops.getFirstLoop().registerChannel(listener, interestOps, this);
    } catch (IOException e) {
      service.failed(e);
    }
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    loops.close();
  }
}
