package dev.socketbench.async;

import dev.socketbench.core.Tls;
import dev.socketbench.support.TlsRecords;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousByteChannel;
import java.nio.channels.CompletionHandler;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import javax.net.ssl.SSLException;

/** TLS over an asynchronous channel. One read and one write may be pending at a time. */
final class AsyncTlsChannel implements AsynchronousByteChannel {
  /**
   * Bounds the recursion depth: a read of buffered plaintext calls its handler, which reads again.
   */
  private static final int MAX_NESTED_READS = 16;

  /** An action whose {@code IOException} must be passed to a completion handler. */
  private interface IoAction {
    void run() throws IOException;
  }

  private final AsynchronousByteChannel socket;
  private final TlsRecords records;
  private int nestedReadCount;

  private AsyncTlsChannel(AsynchronousByteChannel socket, TlsRecords records) {
    this.socket = socket;
    this.records = records;
  }

  static AsyncChannelLayer createLayer(Tls tls, int readBytes) {
    return socket -> {
      CompletableFuture<AsynchronousByteChannel> handshakeFuture = new CompletableFuture<>();
      runIoAction(
          () ->
              new AsyncTlsChannel(socket, new TlsRecords(tls, readBytes))
                  .advanceHandshake(handshakeFuture),
          handshakeFuture::completeExceptionally);
      return handshakeFuture;
    };
  }

  private void advanceHandshake(CompletableFuture<AsynchronousByteChannel> handshakeFuture)
      throws IOException {
    Consumer<Throwable> onFailure = handshakeFuture::completeExceptionally;
    switch (records.advanceHandshake()) {
      case NONE -> handshakeFuture.complete(this);
      case WRITE -> flushRecords(() -> advanceHandshake(handshakeFuture), onFailure);
      case READ ->
          readFromSocket(
              () -> advanceHandshake(handshakeFuture),
              () ->
                  onFailure.accept(
                      new EOFException("the peer closed the connection during the TLS handshake")),
              onFailure);
    }
  }

  @Override
  public <A> void read(
      ByteBuffer destination, A attachment, CompletionHandler<Integer, ? super A> handler) {
    Consumer<Throwable> onFailure = cause -> handler.failed(cause, attachment);
    runIoAction(
        () -> {
          int byteCount = records.decryptRecords(destination);
          if (byteCount == 0) {
            nestedReadCount = 0;
            readFromSocket(
                () -> read(destination, attachment, handler),
                () -> handler.completed(records.handleEndOfStream(), attachment),
                onFailure);
          } else if (++nestedReadCount < MAX_NESTED_READS) {
            handler.completed(byteCount, attachment);
          } else {
            // An empty read completes at once, and the group unwinds the stack when it is deep.
            nestedReadCount = 0;
            socket.read(
                ByteBuffer.allocate(0),
                this,
                createCompletionHandler(() -> handler.completed(byteCount, attachment), onFailure));
          }
        },
        onFailure);
  }

  @Override
  public <A> void write(
      ByteBuffer plaintext, A attachment, CompletionHandler<Integer, ? super A> handler) {
    Consumer<Throwable> onFailure = cause -> handler.failed(cause, attachment);
    runIoAction(
        () -> {
          records.encryptPlaintext(plaintext);
          flushRecords(
              () -> handler.completed(records.consumeSentPlaintext(plaintext), attachment),
              onFailure);
        },
        onFailure);
  }

  private void readFromSocket(IoAction onSuccess, IoAction onEof, Consumer<Throwable> onFailure) {
    socket.read(
        records.beginRead(),
        this,
        new CallbackCompletionHandler<>(
            (byteCount, _) -> {
              records.endRead();
              runIoAction(byteCount < 0 ? onEof : onSuccess, onFailure);
            },
            (cause, _) -> onFailure.accept(cause)));
  }

  /** Performs one write, which may be partial. */
  private void flushRecords(IoAction onSuccess, Consumer<Throwable> onFailure) {
    socket.write(records.getOutboundBuffer(), this, createCompletionHandler(onSuccess, onFailure));
  }

  private static CallbackCompletionHandler<Integer, Object> createCompletionHandler(
      IoAction onSuccess, Consumer<Throwable> onFailure) {
    return new CallbackCompletionHandler<>(
        (byteCount, _) -> runIoAction(onSuccess, onFailure), (cause, _) -> onFailure.accept(cause));
  }

  private static void runIoAction(IoAction action, Consumer<Throwable> onFailure) {
    try {
      action.run();
    } catch (IOException e) {
      onFailure.accept(e);
    }
  }

  @Override
  public Future<Integer> read(ByteBuffer destination) {
    throw new UnsupportedOperationException("use a completion handler");
  }

  @Override
  public Future<Integer> write(ByteBuffer plaintext) {
    throw new UnsupportedOperationException("use a completion handler");
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  /** No write may be pending. The close_notify goes out only if the socket has room for it. */
  @Override
  public void close() throws IOException {
    try {
      var _ = socket.write(records.encodeCloseNotify());
    } catch (SSLException e) {
      // The connection has failed, and needs no close_notify.
    }
    socket.close();
  }
}
