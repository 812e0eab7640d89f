package dev.socketbench.blocking;

import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import dev.socketbench.support.TlsRecords;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A client connection over {@link Socket} streams. It sets a timeout only in {@link
 * #pollIdleSocket()}, which only a real server needs: a timeout turns every later read into read,
 * poll, read.
 */
final class StreamConnection implements BlockingClient.Connection {
  private final SocketAddress targetAddress;
  private final Tuning tuning;
  private final Flow flow;
  private final @Nullable SocketLayer<Socket> socketLayer;
  private final byte[] buffer;
  private final ReplaceableSocket<Socket> socket = new ReplaceableSocket<>();
  private InputStream inputStream = InputStream.nullInputStream();
  private OutputStream outputStream = OutputStream.nullOutputStream();

  /** Whether TLS has read the end of the socket's stream, which it does not after close_notify. */
  private boolean isTruncated;

  /**
   * An {@code SSLSocket} reports a missing close_notify as a normal end, so this one records it.
   */
  private final class TlsTransport extends Socket {
    TlsTransport() {
      super(Proxy.NO_PROXY);
    }

    @Override
    public InputStream getInputStream() throws IOException {
      return new FilterInputStream(super.getInputStream()) {
        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
          int byteCount = super.read(bytes, offset, length);
          isTruncated |= byteCount < 0;
          return byteCount;
        }
      };
    }
  }

  /** Takes a null {@code socketLayer} for plain text. */
  StreamConnection(
      SocketAddress targetAddress,
      Tuning tuning,
      Flow flow,
      @Nullable SocketLayer<Socket> socketLayer) {
    this.targetAddress = targetAddress;
    this.tuning = tuning;
    this.flow = flow;
    this.socketLayer = socketLayer;
    this.buffer = new byte[tuning.readBytes()];
  }

  @Override
  public void openSocket() throws IOException {
    try {
      outputStream.close(); // Under TLS, this sends a close_notify on the connection before.
    } catch (IOException e) {
      // The peer has disconnected, so close_notify is unnecessary.
    }
    // The plain constructor would consult the proxy settings on every connect.
    Socket newSocket =
        socket.replaceSocket(socketLayer == null ? new Socket(Proxy.NO_PROXY) : new TlsTransport());
    isTruncated = false;
    tuning.applyTo(newSocket);
    newSocket.connect(targetAddress);
    Socket layeredSocket = socketLayer == null ? newSocket : socketLayer.wrapSocket(newSocket);
    inputStream = layeredSocket.getInputStream();
    outputStream = layeredSocket.getOutputStream();
  }

  @Override
  public void writeRequest() throws IOException {
    int byteCount = Math.min(flow.writeLength(), BlockingClient.WRITE_SLICE_BYTES);
    outputStream.write(flow.payload().array(), flow.writeOffset(), byteCount);
    flow.wrote(byteCount);
  }

  @Override
  public void readReplies() throws IOException {
    int byteCount = inputStream.read(buffer);
    if (byteCount >= 0) {
      flow.received(buffer, byteCount);
    } else if (isTruncated) {
      throw TlsRecords.createTruncationError();
    } else {
      flow.peerClosed();
    }
  }

  @Override
  public void pollIdleSocket() throws IOException {
    socket.getSocket().setSoTimeout(1);
    try {
      while (flow.isIdle()) {
        readReplies();
      }
    } catch (SocketTimeoutException e) {
      // The connection is still open.
    } finally {
      if (flow.isIdle()) {
        socket.getSocket().setSoTimeout(0);
      }
    }
  }

  @Override
  public @Nullable SocketAddress getLocalAddress() {
    return socket.getSocket().getLocalSocketAddress();
  }

  @Override
  public SocketSettings getSettings() throws IOException {
    return SocketSettings.of(socket.getSocket());
  }

  @Override
  public OptionalInt getUnreadBytes() throws IOException {
    return OptionalInt.of(socket.getSocket().getInputStream().available());
  }

  @Override
  public void discardInput() throws IOException {
    socket.getSocket().getInputStream().transferTo(OutputStream.nullOutputStream());
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
