package dev.socketbench.core;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Delimits and validates the replies of one connection, under any fragmentation. It does no I/O,
 * and allocates only for error messages.
 */
interface ReplyFramer {
  /** Maximum number of reply bytes in an error message. */
  int EXCERPT_BYTES = 200;

  /**
   * Consumes bytes up to the end of the current reply, and returns whether the reply is complete.
   *
   * @throws ProtocolException if the reply cannot be delimited
   */
  boolean readReply(ByteBuffer bytes) throws ProtocolException;

  /** Consumes any bytes that the protocol allows between replies. */
  default void skipPadding(ByteBuffer bytes) {}

  /** Whether these bytes, which answer no request, may belong to an idle timeout notice. */
  default boolean mayContinueIdleTimeout(ByteBuffer bytes) {
    return false;
  }

  /** Whether the current reply, complete or not, is what a server sends at its idle timeout. */
  default boolean isIdleTimeout() {
    return false;
  }

  /** Whether the start of the next reply is unknown. The current reply must be complete. */
  default boolean isOutOfSync() {
    return false;
  }

  /** Whether any byte of the current reply has arrived. */
  boolean hasStarted();

  /** Whether EOF at this point completes the current reply. */
  boolean isCloseDelimited();

  /** Returns the complete reply's status, or 0 if the protocol has none. */
  int getStatus();

  /** Returns the complete reply's body size, or 0 if the protocol has fixed-size replies. */
  default long getBodyBytes() {
    return 0;
  }

  /** Whether the connection is reusable after the complete reply. */
  boolean isKeepAlive();

  /**
   * Describes how the complete reply differs from the expected one, or returns null if it matches.
   */
  @Nullable String findValidationError();

  /** Resets the state for the next reply. */
  void reset();

  /** Bytes as quoted text on one line, with the escapes that {@code --expect} takes. */
  static String quoteBytes(byte[] bytes, int byteCount) {
    StringBuilder quotedText = new StringBuilder("'");
    for (int i = 0; i < Math.min(byteCount, EXCERPT_BYTES); i++) {
      int byteValue = Byte.toUnsignedInt(bytes[i]);
      int escapeIndex = "\r\n\t\\".indexOf(byteValue);
      if (escapeIndex >= 0) {
        quotedText.append('\\').append("rnt\\".charAt(escapeIndex));
      } else if (byteValue < ' ' || byteValue > '~') {
        quotedText.append("\\x%02x".formatted(byteValue));
      } else {
        quotedText.append((char) byteValue);
      }
    }
    return quotedText.append(byteCount >= EXCERPT_BYTES ? "...'" : "'").toString();
  }
}
