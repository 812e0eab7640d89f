package dev.socketbench.support;

import dev.socketbench.core.Tls;
import java.nio.ByteBuffer;
import java.util.Arrays;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/**
 * Drives one connection's {@link SSLEngine}, and does no I/O: the caller reads into {@link
 * #beginRead()} and writes from {@link #getOutboundBuffer()}. After the handshake, one thread may
 * decrypt while another encrypts.
 *
 * <p>The buffers are on the heap, because the JDK's ciphers work on arrays.
 */
public final class TlsRecords {
  private static final ByteBuffer EMPTY_BUFFER = ByteBuffer.allocate(0);
  private static final int HEADER_BYTES = 5;

  private static final int MAX_RECORDS_PER_WRITE = 8;

  /** What the handshake waits for. */
  public enum HandshakeAction {
    READ,
    WRITE,
    NONE
  }

  private final Tls tls;
  private final SSLEngine engine;

  // Each holds its unused bytes between its position and its limit.
  private final ByteBuffer inboundBuffer;
  private final ByteBuffer plaintextBuffer;
  private ByteBuffer outboundBuffer = EMPTY_BUFFER.duplicate();

  // For each record in outboundBuffer: its end offset and its plaintext length.
  private final int[] recordEnds = new int[MAX_RECORDS_PER_WRITE];
  private final int[] recordPlaintextBytes = new int[MAX_RECORDS_PER_WRITE];
  private int recordCount;
  private int sentRecordCount;

  /** Begins the handshake. {@code readBytes} is the plaintext size of one read. */
  public TlsRecords(Tls tls, int readBytes) throws SSLException {
    this.tls = tls;
    engine = tls.newEngine();
    inboundBuffer = ByteBuffer.allocate(Tls.recordsBytes(readBytes)).flip();
    plaintextBuffer = ByteBuffer.allocate(engine.getSession().getApplicationBufferSize()).flip();
    engine.beginHandshake();
  }

  /** Advances the handshake until it needs I/O or is complete. */
  public HandshakeAction advanceHandshake() throws SSLException {
    while (true) {
      runDelegatedTasks();
      HandshakeStatus status = engine.getHandshakeStatus();
      if (status == HandshakeStatus.NEED_WRAP) {
        wrapRecord(EMPTY_BUFFER);
      } else if (outboundBuffer.hasRemaining()) {
        return HandshakeAction.WRITE;
      } else if (engine.isInboundDone()) {
        throw new SSLException("the peer closed the connection during the TLS handshake");
      } else if (status != HandshakeStatus.NEED_UNWRAP) {
        tls.established(engine.getSession());
        return HandshakeAction.NONE;
      } else if (!unwrapRecord()) {
        return HandshakeAction.READ;
      }
    }
  }

  /** The buffer to read from the socket into. Call {@link #endRead()} after the read. */
  public ByteBuffer beginRead() {
    return inboundBuffer.compact();
  }

  /** Ends the read into the buffer of {@link #beginRead()}. Call it even if the read failed. */
  public void endRead() {
    inboundBuffer.flip();
  }

  /**
   * Whether {@link #decryptRecords} can go on without a read. A selector cannot see these bytes.
   */
  public boolean hasBufferedInput() {
    return plaintextBuffer.hasRemaining()
        || engine.isInboundDone()
        || (inboundBuffer.remaining() >= HEADER_BYTES
            && inboundBuffer.remaining()
                >= HEADER_BYTES + inboundBuffer.getChar(inboundBuffer.position() + 3));
  }

  /**
   * Moves plain text of one record into the buffer. Returns its length, or 0 if a read is needed,
   * or -1 after the peer's close_notify.
   */
  public int decryptRecords(ByteBuffer destination) throws SSLException {
    while (!plaintextBuffer.hasRemaining()) {
      if (engine.isInboundDone()) {
        return -1;
      } else if (!inboundBuffer.hasRemaining() || !unwrapRecord()) {
        return 0;
      }
      runDelegatedTasks();
    }
    int byteCount = Math.min(plaintextBuffer.remaining(), destination.remaining());
    destination.put(plaintextBuffer.array(), plaintextBuffer.position(), byteCount);
    plaintextBuffer.position(plaintextBuffer.position() + byteCount);
    return byteCount;
  }

  /**
   * Reports that the socket's stream ended before a close_notify, and returns -1 on a server.
   *
   * @throws SSLException on a client, whose reply may have been truncated
   */
  public int handleEndOfStream() throws SSLException {
    if (engine.getUseClientMode()) {
      throw createTruncationError();
    }
    return -1;
  }

  /** The failure of a client's read at an end of stream that no close_notify preceded. */
  public static SSLException createTruncationError() {
    return new SSLException("the server's TLS stream ended without close_notify");
  }

  /** Decrypts one record, and returns false if it is incomplete. */
  private boolean unwrapRecord() throws SSLException {
    Status status;
    try {
      status = engine.unwrap(inboundBuffer, plaintextBuffer.clear()).getStatus();
    } finally {
      plaintextBuffer.flip();
    }
    boolean isBufferFull = inboundBuffer.remaining() == inboundBuffer.capacity();
    if (status == Status.BUFFER_OVERFLOW || (status == Status.BUFFER_UNDERFLOW && isBufferFull)) {
      throw new SSLException("a TLS record is longer than the standard allows");
    }
    return status != Status.BUFFER_UNDERFLOW;
  }

  /**
   * Encrypts a prefix of {@code plaintext}, unless earlier records are unwritten. Only {@link
   * #consumeSentPlaintext} advances the position of {@code plaintext}.
   */
  public void encryptPlaintext(ByteBuffer plaintext) throws SSLException {
    if (outboundBuffer.hasRemaining()) {
      return;
    }
    int startPosition = plaintext.position();
    for (recordCount = sentRecordCount = 0;
        recordCount < MAX_RECORDS_PER_WRITE && plaintext.hasRemaining();
        recordCount++) {
      SSLEngineResult result = wrapRecord(plaintext);
      if (result.getStatus() == Status.CLOSED) {
        throw new SSLException("the TLS connection is closed");
      }
      recordPlaintextBytes[recordCount] = result.bytesConsumed();
      recordEnds[recordCount] = outboundBuffer.limit();
    }
    plaintext.position(startPosition);
  }

  /** The bytes to write to the socket. */
  public ByteBuffer getOutboundBuffer() {
    return outboundBuffer;
  }

  /** Advances {@code plaintext} past each fully written record, and returns the byte count. */
  public int consumeSentPlaintext(ByteBuffer plaintext) {
    int byteCount = 0;
    while (sentRecordCount < recordCount
        && recordEnds[sentRecordCount] <= outboundBuffer.position()) {
      byteCount += recordPlaintextBytes[sentRecordCount++];
    }
    plaintext.position(plaintext.position() + byteCount);
    return byteCount;
  }

  /** Appends a close_notify to the outbound buffer, and returns that buffer. */
  public ByteBuffer encodeCloseNotify() throws SSLException {
    engine.closeOutbound();
    wrapRecord(EMPTY_BUFFER);
    return outboundBuffer;
  }

  /** Appends one record to {@code outboundBuffer}, which grows on demand. */
  private SSLEngineResult wrapRecord(ByteBuffer plaintext) throws SSLException {
    if (!outboundBuffer.hasRemaining()) {
      outboundBuffer.limit(0);
    }
    int startPosition = outboundBuffer.position();
    int endPosition = outboundBuffer.limit();
    int requiredCapacity = endPosition + engine.getSession().getPacketBufferSize();
    if (outboundBuffer.capacity() < requiredCapacity) {
      // The extra capacity avoids a reallocation for each short handshake record.
      outboundBuffer =
          ByteBuffer.wrap(Arrays.copyOf(outboundBuffer.array(), requiredCapacity + 4096));
    }
    try {
      return engine.wrap(plaintext, outboundBuffer.clear().position(endPosition));
    } finally {
      outboundBuffer.flip().position(startPosition);
    }
  }

  /** Runs key exchange and signature tasks on the calling thread, as every other model does. */
  private void runDelegatedTasks() {
    for (Runnable task = engine.getDelegatedTask();
        task != null;
        task = engine.getDelegatedTask()) {
      task.run();
    }
  }
}
