package dev.socketbench.core;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The server side of one connection, as a state machine without I/O or allocation. The model
 * reports each read and receives the reply's length. It must not read again until that reply is
 * written.
 *
 * <p>Not thread-safe.
 */
public final class Responder {
  private static final byte[] EMPTY_ARRAY = {};

  private final Service service;
  private final Workload workload;
  private final ReplyCounter replyCounter;
  private final @Nullable ByteBuffer replyBuffer;
  private final int peerPort;
  private final int connectionIndex;
  private final boolean isHandingOff;

  /** Event counter. Its release-write publishes the plain fields below to the watchdog thread. */
  private final AtomicLong progressCounter = new AtomicLong();

  private long readBytes;
  private long writtenBytes;
  private long pendingReplyBytes;
  private byte[] replyCopy = EMPTY_ARRAY;
  private long requestCount;
  private long newRequestCount;
  private long handedOffNanos;
  private int replyOffset;
  private int replyLength;
  private long waitNanos;
  private long firstReadNanos;
  private long lastReadNanos;

  Responder(Service service, int peerPort, int connectionIndex) {
    this.connectionIndex = connectionIndex;
    this.isHandingOff = service.isHandingOff();
    this.service = service;
    this.workload = service.getWorkload();
    this.peerPort = peerPort;
    this.replyCounter = new ReplyCounter(service.getReplySizes());
    this.replyBuffer = echoes() ? null : service.getReplyPayload().newDirectView();
    if (service.getReplySizes().isMixed()) {
      byte firstByte = (byte) connectionIndex;
      replyCounter.resetSequence(firstByte);
      replyOffset = service.getReplyPayload().indexOf(firstByte);
    }
  }

  /**
   * Reports a read of {@code byteCount} bytes, and returns the length of the reply, perhaps 0.
   * Unless the service hands off, this also does the work of any request among the bytes.
   */
  public int received(int byteCount) {
    long previousRequestCount = requestCount;
    readBytes += byteCount;
    // An echo starts with a request's first byte, so there a request counts once it has begun.
    requestCount =
        (echoes() ? readBytes + workload.requestBytes() - 1 : readBytes) / workload.requestBytes();
    newRequestCount = requestCount - previousRequestCount;
    if (isHandingOff) {
      handedOffNanos = System.nanoTime();
    } else {
      waitNanos =
          service
              .getBackend()
              .processRequests(connectionIndex, previousRequestCount, newRequestCount);
    }
    if (echoes()) {
      replyLength = byteCount;
    } else if (workload.reply() == Workload.Reply.ACK) {
      long previousReplyBytes = replyCounter.computeTotalBytes(previousRequestCount);
      replyOffset = service.getReplyPayload().advanceOffset(replyOffset, replyLength);
      replyLength = (int) (replyCounter.computeTotalBytes(requestCount) - previousReplyBytes);
    } else if (byteCount > 0) {
      // With no reply, only the receiver knows when the bytes arrived.
      lastReadNanos = System.nanoTime();
      firstReadNanos = readBytes == byteCount ? lastReadNanos : firstReadNanos;
    }
    pendingReplyBytes += replyLength;
    publishProgress();
    return replyLength;
  }

  /** How long to wait before writing the reply to the last read. It is usually 0. */
  public long waitNanos() {
    return waitNanos;
  }

  /** Whether the last read brought a request, and not just a part of one. */
  public boolean hasRequests() {
    return newRequestCount > 0;
  }

  /**
   * For a service that hands off: does the work of the last read's requests, and blocks for their
   * wait or until it is interrupted. Only {@link #closed()} may be called in the meantime.
   */
  public void runRequests() {
    long startNanos = System.nanoTime();
    long serviceWaitNanos =
        service
            .getBackend()
            .processRequests(connectionIndex, requestCount - newRequestCount, newRequestCount);
    long nowNanos = System.nanoTime();
    for (long deadlineNanos = nowNanos + serviceWaitNanos;
        deadlineNanos - nowNanos > 0 && !Thread.currentThread().isInterrupted(); ) {
      LockSupport.parkNanos(deadlineNanos - nowNanos);
      nowNanos = System.nanoTime();
    }
    service.getBackend().recordHandOff(startNanos - handedOffNanos, nowNanos - startNanos);
  }

  /** Whether a reply consists of the bytes that were read. */
  public boolean echoes() {
    return workload.reply() == Workload.Reply.ECHO;
  }

  /**
   * Returns an array with the reply at offset 0, given the read buffer {@code input}. Unlike {@link
   * #replyArray}, it may copy.
   */
  public byte[] reply(byte[] input) {
    if (replyOffset == 0) {
      return replyArray(input);
    }
    replyCopy = replyCopy.length < replyLength ? new byte[replyLength] : replyCopy;
    System.arraycopy(replyArray(input), replyOffset, replyCopy, 0, replyLength);
    return replyCopy;
  }

  /** A buffer whose remaining bytes are the reply, given one whose remaining bytes were read. */
  public ByteBuffer reply(ByteBuffer input) {
    return replyBuffer == null
        ? input
        : replyBuffer.limit(replyOffset + replyLength).position(replyOffset);
  }

  /** The array that has the reply at {@link #replyOffset()}, given the one that was read into. */
  public byte[] replyArray(byte[] input) {
    return echoes() ? input : service.getReplyPayload().array();
  }

  /** Where the reply starts in {@link #replyArray}, and in {@link #payload()}. */
  public int replyOffset() {
    return replyOffset;
  }

  /** The data that replies come from, unless they are echoes. */
  public Payload payload() {
    return service.getReplyPayload();
  }

  /** Reports {@code byteCount} reply bytes written to the socket. */
  public void wrote(int byteCount) {
    if (byteCount > 0) {
      writtenBytes += byteCount;
      pendingReplyBytes -= byteCount;
      publishProgress();
    }
  }

  /** Reports that the connection is closed, for whatever reason. */
  public void closed() {
    service.removeResponder(this);
  }

  private void publishProgress() {
    progressCounter.setRelease(progressCounter.getPlain() + 1);
  }

  Service.ConnectionState getState() {
    return new Service.ConnectionState(
        progressCounter.getAcquire(),
        peerPort,
        readBytes,
        writtenBytes,
        pendingReplyBytes,
        firstReadNanos,
        lastReadNanos);
  }
}
