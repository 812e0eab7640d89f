package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/**
 * Read-only periodic data, as a heap array and a direct buffer. The data extends past one period,
 * so a window at any offset in the period is contiguous and can be written or compared without a
 * copy.
 */
public final class Payload {
  static final int ACK_BYTES = 4;

  /**
   * A prime, so that no likely block size divides it: a block that is dropped, repeated or moved
   * shifts the stream against the data. It is small enough to stay in a core's cache.
   */
  private static final int RANDOM_PERIOD = 131_071;

  private final int period;
  private final byte[] array;
  private final ByteBuffer directBuffer;

  private Payload(byte[] pattern, int windowBytes) {
    period = pattern.length;
    array = new byte[period + windowBytes];
    for (int offset = 0; offset < array.length; offset += period) {
      System.arraycopy(pattern, 0, array, offset, Math.min(period, array.length - offset));
    }
    directBuffer = ByteBuffer.allocateDirect(array.length).put(array).clear();
  }

  /** Returns a payload of whole requests, none of which wraps around its end. */
  static Payload of(byte[] request) {
    return new Payload(request, 0);
  }

  static Payload createRequests(int windowBytes) {
    return createRandom(862, windowBytes);
  }

  /** Returns the reply data of a workload that does not echo. */
  static Payload createReplies(Workload workload, int windowBytes) {
    return workload.replySizes().isPresent()
        ? createRandom(863, windowBytes)
        : new Payload("ACK\n".getBytes(US_ASCII), windowBytes);
  }

  private static Payload createRandom(long seed, int windowBytes) {
    byte[] pattern = new byte[RANDOM_PERIOD];
    new SplittableRandom(seed).nextBytes(pattern);
    return new Payload(pattern, windowBytes);
  }

  /** The data on the heap. */
  public byte[] array() {
    return array;
  }

  /** A new view of the data off the heap, whose position and limit belong to the caller. */
  public ByteBuffer newDirectView() {
    return directBuffer.duplicate();
  }

  /** Copies a range that was changed in the array of a flow's own payload. */
  void copyToDirectBuffer(int offset, int byteCount) {
    directBuffer.put(offset, array, offset, byteCount);
  }

  int getWindowBytes() {
    return array.length - period;
  }

  /** Returns the offset of the first byte that equals {@code value}. */
  int indexOf(byte value) {
    int offset = 0;
    while (array[offset] != value) {
      offset++;
    }
    return offset;
  }

  /** Returns {@code offset + count} modulo the period. */
  int advanceOffset(int offset, int byteCount) {
    return (offset + byteCount) % period;
  }
}
