package dev.socketbench.core;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** Compares one connection's incoming bytes with the stream that it should receive. */
final class ReplyVerifier {
  private final Payload expectedPayload;
  private final ByteBuffer expectedBuffer;
  private int offset;

  ReplyVerifier(Payload expectedPayload, int offset) {
    this.expectedPayload = expectedPayload;
    this.expectedBuffer = expectedPayload.newDirectView();
    this.offset = offset;
  }

  /** Sets the expected offset to the first occurrence of {@code firstByte} in the payload. */
  void seekToByte(byte firstByte) {
    offset = expectedPayload.indexOf(firstByte);
  }

  /** Returns the index of the first mismatch in the first {@code byteCount} bytes, or -1. */
  int findMismatch(byte[] bytes, int byteCount) {
    int mismatchIndex =
        Arrays.mismatch(bytes, 0, byteCount, expectedPayload.array(), offset, offset + byteCount);
    offset = expectedPayload.advanceOffset(offset, byteCount);
    return mismatchIndex;
  }

  /** Returns the index of the first mismatch, relative to the position of {@code bytes}, or -1. */
  int findMismatch(ByteBuffer bytes) {
    int byteCount = bytes.remaining();
    int mismatchIndex = bytes.mismatch(expectedBuffer.limit(offset + byteCount).position(offset));
    offset = expectedPayload.advanceOffset(offset, byteCount);
    return mismatchIndex;
  }
}
