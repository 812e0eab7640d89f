package dev.socketbench.blocking;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** A thread for each client, reading into a direct buffer. */
record ChannelServer(SocketAddress address, ConnectionThreads threads) implements Server {
  static Server start(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      SocketLayer<ByteChannel> socketLayer)
      throws IOException {
    ServerSocketChannel listener = tuning.listen(bindAddress);
    ConnectionThreads threads = new ConnectionThreads(ConnectionThreads.PLATFORM_THREAD_FACTORY);
    // Direct buffers are pooled, because they are slow to allocate and are freed only by GC.
    Queue<ByteBuffer> bufferPool = new ConcurrentLinkedQueue<>();
    threads.startAcceptLoop(
        listener,
        () -> {
          SocketChannel channel = listener.accept();
          threads.startServerThread(
              channel,
              () -> serveConnection(channel, socketLayer, tuning, service, threads, bufferPool),
              service);
        },
        service);
    return new ChannelServer(listener.getLocalAddress(), threads);
  }

  private static void serveConnection(
      SocketChannel channel,
      SocketLayer<ByteChannel> socketLayer,
      Tuning tuning,
      Service service,
      ConnectionThreads threads,
      Queue<ByteBuffer> bufferPool)
      throws IOException {
    tuning.applyTo(channel);
    ByteBuffer buffer =
        Objects.requireNonNullElseGet(
            bufferPool.poll(), () -> ByteBuffer.allocateDirect(tuning.readBytes()));
    Responder responder =
        service.accepted(channel.getRemoteAddress(), () -> SocketSettings.of(channel));
    try (ByteChannel stream = socketLayer.wrapSocket(channel)) {
      while (stream.read(buffer.clear()) >= 0) {
        if (responder.received(buffer.position()) > 0) {
          threads.sleepNanos(responder.waitNanos());
          ByteBuffer reply = responder.reply(buffer.flip());
          while (reply.hasRemaining()) {
            responder.wrote(stream.write(reply));
          }
        }
      }
    } finally {
      responder.closed();
      bufferPool.add(buffer);
    }
  }

  @Override
  public void close() {
    threads.close();
  }
}
