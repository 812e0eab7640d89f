package dev.socketbench.support;

import dev.socketbench.core.Tls;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;

/**
 * TLS over a channel, with that channel's blocking mode. In non-blocking mode, a partial write must
 * be retried with the same remaining bytes, because they may already be encrypted.
 */
public final class TlsChannel implements ByteChannel {
  private final ByteChannel socket;
  private final TlsRecords records;

  /** Wraps a connected channel. {@link #advanceHandshake()} comes next. */
  public TlsChannel(ByteChannel socket, Tls tls, int readBytes) throws IOException {
    this.socket = socket;
    this.records = new TlsRecords(tls, readBytes);
  }

  /** Wraps a connected channel that blocks, and waits for the handshake. */
  public static TlsChannel openAndHandshake(ByteChannel socket, Tls tls, int readBytes)
      throws IOException {
    TlsChannel channel = new TlsChannel(socket, tls, readBytes);
    var unusedInterestOps = channel.advanceHandshake();
    return channel;
  }

  /** Advances the handshake, and returns the interest op to wait for, or 0 if it is complete. */
  public int advanceHandshake() throws IOException {
    while (true) {
      switch (records.advanceHandshake()) {
        case NONE -> {
          return 0;
        }
        case WRITE -> {
          if (socket.write(records.getOutboundBuffer()) == 0) {
            return SelectionKey.OP_WRITE;
          }
        }
        case READ -> {
          int byteCount = readFromSocket();
          if (byteCount < 0) {
            throw new EOFException("the peer closed the connection during the TLS handshake");
          } else if (byteCount == 0) {
            return SelectionKey.OP_READ;
          }
        }
      }
    }
  }

  @Override
  public int read(ByteBuffer destination) throws IOException {
    while (true) {
      int byteCount = records.decryptRecords(destination);
      if (byteCount != 0) {
        return byteCount;
      }
      byteCount = readFromSocket();
      if (byteCount <= 0) {
        return byteCount < 0 ? records.handleEndOfStream() : 0;
      }
    }
  }

  private int readFromSocket() throws IOException {
    try {
      return socket.read(records.beginRead());
    } finally {
      records.endRead();
    }
  }

  /** Whether input is buffered here, where a selector cannot detect it. */
  public boolean hasBufferedInput() {
    return records.hasBufferedInput();
  }

  @Override
  public int write(ByteBuffer plaintext) throws IOException {
    int byteCount = 0;
    do {
      records.encryptPlaintext(plaintext);
      socket.write(records.getOutboundBuffer());
      byteCount += records.consumeSentPlaintext(plaintext);
    } while (plaintext.hasRemaining() && !records.getOutboundBuffer().hasRemaining());
    return byteCount;
  }

  @Override
  public boolean isOpen() {
    return socket.isOpen();
  }

  /** Only the thread that reads and writes may call this. Others close the channel underneath. */
  @Override
  public void close() throws IOException {
    try {
      socket.write(records.encodeCloseNotify());
    } catch (IOException e) {
      // The peer has disconnected, so close_notify is unnecessary.
    }
    socket.close();
  }
}
