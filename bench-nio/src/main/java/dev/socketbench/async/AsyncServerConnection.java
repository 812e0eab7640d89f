package dev.socketbench.async;

import dev.socketbench.core.Responder;
import java.io.EOFException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousByteChannel;
import java.util.function.Consumer;

/**
 * One client of the server: read, perhaps wait, write until all is written, and read again. With
 * one operation pending at a time it needs no lock, and it has back-pressure.
 */
final class AsyncServerConnection {
  private final AsynchronousByteChannel channel;
  private final ByteBuffer buffer;
  private final Responder responder;
  private final ChannelGroupPool pool;
  private final Consumer<Throwable> closeCallback;
  private final CallbackCompletionHandler<Integer, ByteBuffer> readHandler =
      new CallbackCompletionHandler<>(this::onReadComplete, (cause, _) -> close(cause));
  private final CallbackCompletionHandler<Integer, ByteBuffer> writeHandler =
      new CallbackCompletionHandler<>(this::onWriteComplete, (cause, _) -> close(cause));

  AsyncServerConnection(
      AsynchronousByteChannel channel,
      ByteBuffer buffer,
      Responder responder,
      ChannelGroupPool pool,
      Consumer<Throwable> closeCallback) {
    this.channel = channel;
    this.buffer = buffer;
    this.responder = responder;
    this.pool = pool;
    this.closeCallback = closeCallback;
  }

  void readRequests() {
    channel.read(buffer.clear(), buffer, readHandler);
  }

  private void onReadComplete(int byteCount, ByteBuffer readBuffer) {
    if (byteCount < 0) {
      close(new EOFException());
    } else if (responder.received(byteCount) == 0) {
      readRequests();
    } else if (responder.waitNanos() > 0) {
      pool.scheduleTask(
          () -> writeReply(responder.reply(readBuffer.flip())), responder.waitNanos());
    } else {
      writeReply(responder.reply(readBuffer.flip()));
    }
  }

  private void writeReply(ByteBuffer reply) {
    channel.write(reply, reply, writeHandler);
  }

  private void onWriteComplete(int byteCount, ByteBuffer reply) {
    responder.wrote(byteCount);
    if (reply.hasRemaining()) {
      writeReply(reply);
    } else {
      readRequests();
    }
  }

  private void close(Throwable cause) {

    closeCallback.accept(cause);
  }
}
