package dev.socketbench.nio;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * One client of the server. It is interested in exactly one thing at a time:
 *
 * <pre>
 *            read; the whole reply is written at once (the usual case)
 *               +---+
 *               v   |        short write
 *   open -->  OP_READ  ----------------------->  OP_WRITE
 *              |  |   <-----------------------      ^
 *          EOF |  |       the rest is written       | short write
 *              v  +---->  service wait  ------------+
 *            close
 * </pre>
 *
 * <p>Not reading while a reply is pending is the back-pressure: a client that never reads costs one
 * buffer. It also means that nothing is owed any more by the time EOF is seen.
 */
class ServerConnection extends SelectorHandler {
  final SelectionKey key;

  private final ByteChannel channel;
  private final SelectorLoop loop;
  private final Service service;
  private final Responder responder;
  private final ServiceWait serviceWait;

  /** Borrowed from the loop, from a read until its reply is written. */
  private @Nullable ByteBuffer buffer;

  private @Nullable ByteBuffer reply;
  private boolean isInServiceWait;

  /** Serves a socket, through {@code channel}: the socket itself, or a layer over it. */
  ServerConnection(
      SocketChannel socket,
      ByteChannel channel,
      SelectorLoop loop,
      Service service,
      ServiceWait serviceWait)
      throws IOException {
    this.serviceWait = serviceWait;
    this.channel = channel;
    this.loop = loop;
    this.service = service;
    this.key = loop.registerChannel(socket, OP_READ, this);
    this.responder = service.accepted(socket.getRemoteAddress(), () -> SocketSettings.of(socket));
  }

  @Override
  void onReady(int readyOps) throws IOException {
    if (reply == null) {
      readRequests();
    } else if (isInServiceWait) {
      // Clears OP_READ lazily: few clients send during the service wait, and clearing and restoring
      // it costs two system calls.
      key.interestOps(0);
    } else {
      writeReply(reply);
    }
  }

  @Override
  void onTimer() throws IOException {
    isInServiceWait = false;
    writeReply(requireNonNull(reply));
  }

  private void readRequests() throws IOException {
    buffer = loop.borrowBuffer();
    int byteCount = channel.read(buffer);
    if (byteCount < 0) {
      close(); // A closed peer stays readable for ever.
    } else if (responder.received(byteCount) == 0) {
      releaseBuffer();
    } else {
      reply = responder.reply(buffer.flip());
      isInServiceWait = serviceWait.beginWait(responder, loop, this);
      if (!isInServiceWait) {
        // Writes first, and sets OP_WRITE only after a partial write: a socket is nearly always
        // writable, and each change of the interest set is a system call.
        writeReply(reply);
      }
    }
  }

  private void writeReply(ByteBuffer pendingReply) throws IOException {
    responder.wrote(channel.write(pendingReply));
    if (pendingReply.hasRemaining()) {
      key.interestOps(OP_WRITE);
    } else {
      releaseBuffer();
      key.interestOps(OP_READ);
    }
  }

  private void releaseBuffer() {
    if (buffer != null) {
      loop.returnBuffer(buffer);
    }
    buffer = null;
    reply = null;
  }

  @Override
  void onFailure(Throwable cause) {
    // An IOException means that the client disconnected.
    if (!(cause instanceof IOException)) {
      service.failed(cause);
    }
    close();
  }

  private void close() {
    releaseBuffer();
    responder.closed();
    closeChannel(channel, service);
  }

  static void closeChannel(Channel channel, Service service) {
    try {
      channel.close(); // This cancels the key too.
    } catch (IOException e) {
      service.failed(e);
    }
  }
}
