package dev.socketbench.core;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The prefix of one line of an HTTP reply, with a parsing cursor. Framing headers are short, so
 * longer lines are truncated.
 */
final class HttpLine {
  static final int MAX_BUFFERED_BYTES = 256;

  /** Above this value, another digit could overflow a long. */
  private static final long MAX_NUMBER = Long.MAX_VALUE / 32;

  private final byte[] buffer = new byte[MAX_BUFFERED_BYTES];
  private int length;
  private int cursor;

  /** Appends bytes up to a line feed, which it consumes, and returns whether it found one. */
  boolean appendUntilLineFeed(ByteBuffer bytes) {
    int startPosition = bytes.position();
    int limit = bytes.limit();
    int endPosition = startPosition;
    int lineLength = length;
    for (byte nextByte;
        endPosition < limit && (nextByte = bytes.get(endPosition)) != '\n';
        endPosition++, lineLength++) {
      if (lineLength < MAX_BUFFERED_BYTES) {
        buffer[lineLength] = nextByte;
      }
    }
    boolean isComplete = endPosition < limit;
    bytes.position(isComplete ? endPosition + 1 : endPosition);
    length =
        isComplete
                && lineLength > 0
                && lineLength <= MAX_BUFFERED_BYTES
                && buffer[lineLength - 1] == '\r'
            ? lineLength - 1
            : lineLength;
    return isComplete;
  }

  void clear() {
    length = 0;
    cursor = 0;
  }

  boolean isEmpty() {
    return length == 0;
  }

  boolean isTruncated() {
    return length > MAX_BUFFERED_BYTES;
  }

  /** Whether the bytes received so far are consistent with the prefix {@code prefix}. */
  boolean mayStartWith(String prefix) {
    for (int i = 0; i < Math.min(length, prefix.length()); i++) {
      if (buffer[i] != prefix.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** The byte at the cursor, or -1 at the end. */
  int peekByte() {
    return cursor < Math.min(length, MAX_BUFFERED_BYTES) ? Byte.toUnsignedInt(buffer[cursor]) : -1;
  }

  /** Skips the lower-case {@code prefix} if it matches at the cursor, ignoring case. */
  boolean skipPrefix(String prefix) {
    int startPosition = cursor;
    for (int i = 0; i < prefix.length(); i++, cursor++) {
      int nextByte = peekByte();
      if ((nextByte >= 'A' && nextByte <= 'Z' ? nextByte - 'A' + 'a' : nextByte)
          != prefix.charAt(i)) {
        cursor = startPosition;
        return false;
      }
    }
    return true;
  }

  /** Parses the number at the cursor. Returns -1 if there is none or it could overflow. */
  long parseNumber(int radix) {
    long value = -1;
    for (int digit; (digit = Character.digit(peekByte(), radix)) >= 0; cursor++) {
      if (value > MAX_NUMBER) {
        return -1;
      }
      value = Math.max(value, 0) * radix + digit;
    }
    return value;
  }

  /** Moves past any white space, and returns the byte that follows. */
  int skipSpaces() {
    while (peekByte() == ' ' || peekByte() == '\t') {
      cursor++;
    }
    return peekByte();
  }

  /** Moves to the next item of a comma-separated list, and returns whether there is one. */
  boolean moveToNextItem() {
    while (skipSpaces() == ',') {
      cursor++;
    }
    return peekByte() >= 0;
  }

  /** Whether only white space is left of the list's current item. */
  boolean isAtItemEnd() {
    return skipSpaces() < 0 || peekByte() == ',';
  }

  /** Skips the current list item if it equals {@code token}. */
  boolean skipItem(String token) {
    int startPosition = cursor;
    if (skipPrefix(token) && isAtItemEnd()) {
      return true;
    }
    cursor = startPosition;
    return false;
  }

  /** Moves to the next {@code delimiter}, and returns whether there is one. */
  boolean skipToDelimiter(char delimiter) {
    while (peekByte() >= 0 && peekByte() != delimiter) {
      cursor++;
    }
    return peekByte() == delimiter;
  }

  /**
   * Whether the line starts with the header of a SETTINGS or GOAWAY frame on stream 0, which is
   * what an HTTP/2 server sends first (RFC 9113, 3.4).
   */
  boolean startsWithHttp2Frame() {
    return length >= 9
        && buffer[0] == 0
        && (buffer[3] == 4 || buffer[3] == 7)
        && ByteBuffer.wrap(buffer).getInt(5) == 0;
  }

  /** Quotes the line from the cursor on. */
  String quoteRemainder() {
    return ReplyFramer.quoteBytes(
        Arrays.copyOfRange(buffer, cursor, cursor + MAX_BUFFERED_BYTES), length - cursor);
  }

  @Override
  public String toString() {
    return ReplyFramer.quoteBytes(buffer, length);
  }
}
