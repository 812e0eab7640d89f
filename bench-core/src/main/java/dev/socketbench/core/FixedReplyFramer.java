package dev.socketbench.core;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Expects identical bytes in every reply. A mismatched reply has no known length, so it consumes
 * the rest of the buffer and its connection is closed.
 */
final class FixedReplyFramer implements ReplyFramer {
  private static final int EXCERPT_CONTEXT_BYTES = 40;

  private final byte[] expectedReply;
  private int matchedBytes;
  private @Nullable String validationError;

  FixedReplyFramer(byte[] expectedReply) {
    this.expectedReply = expectedReply;
  }

  @Override
  public boolean readReply(ByteBuffer bytes) {
    int startPosition = bytes.position();
    int comparedBytes = Math.min(bytes.remaining(), expectedReply.length - matchedBytes);
    int equalBytes = 0;
    while (equalBytes < comparedBytes
        && bytes.get(startPosition + equalBytes) == expectedReply[matchedBytes + equalBytes]) {
      equalBytes++;
    }
    matchedBytes += equalBytes;
    bytes.position(startPosition + equalBytes);
    if (equalBytes < comparedBytes) {
      validationError = describeMismatch(bytes);
      bytes.position(bytes.limit());
    }
    return validationError != null || matchedBytes == expectedReply.length;
  }

  private String describeMismatch(ByteBuffer mismatchedBytes) {
    int contextBytes = Math.min(matchedBytes, EXCERPT_CONTEXT_BYTES);
    ByteBuffer excerpt =
        ByteBuffer.allocate(EXCERPT_BYTES)
            .put(expectedReply, matchedBytes - contextBytes, contextBytes);
    excerpt.put(
        mismatchedBytes.slice(
            mismatchedBytes.position(),
            Math.min(mismatchedBytes.remaining(), excerpt.remaining())));
    return "the reply differs from the expected one at offset %s: the server sent %s"
        .formatted(matchedBytes, ReplyFramer.quoteBytes(excerpt.array(), excerpt.position()));
  }

  @Override
  public boolean hasStarted() {
    return matchedBytes > 0;
  }

  @Override
  public boolean isCloseDelimited() {
    return false;
  }

  @Override
  public int getStatus() {
    return 0;
  }

  @Override
  public boolean isKeepAlive() {
    return true;
  }

  @Override
  public boolean isOutOfSync() {
    return validationError != null;
  }

  @Override
  public @Nullable String findValidationError() {
    return validationError;
  }

  @Override
  public void reset() {
    matchedBytes = 0;
    validationError = null;
  }
}
