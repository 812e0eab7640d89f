package dev.socketbench.core;

import static dev.socketbench.core.ReplyFramer.EXCERPT_BYTES;

import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import org.jspecify.annotations.Nullable;

/** Searches the decoded body of each reply for a text, and keeps its start for an error message. */
final class HttpBodyChecker {
  private final TextSearch expectedText;
  private final byte[] excerpt = new byte[EXCERPT_BYTES];
  private @Nullable GzipDecoder gzipDecoder;
  private boolean isGzip;
  private @Nullable String decodingError;
  private int excerptBytes;
  private int matchedBytes;

  HttpBodyChecker(TextSearch expectedText) {
    this.expectedText = expectedText;
  }

  /** Reads the value of a Content-Encoding header, at the cursor of {@code line}. */
  void readEncodings(HttpLine line) {
    for (; line.moveToNextItem(); line.skipToDelimiter(',')) {
      if (!isGzip && (line.skipItem("gzip") || line.skipItem("x-gzip"))) {
        isGzip = true;
      } else if (!hasExpectedText() && !line.skipItem("identity")) {
        decodingError =
            "only gzip can be decoded, so ask for that in Accept-Encoding; the reply has " + line;
      }
    }
  }

  /**
   * Reads a part of the body, which is the remaining {@code bytes}, and may move their position.
   *
   * @param needsExcerpt whether the reply is invalid whatever its body
   */
  void readBody(ByteBuffer bytes, boolean needsExcerpt) {
    if (!needsMoreBytes(needsExcerpt)) {
      return;
    } else if (!isGzip) {
      searchText(bytes);
      return;
    }
    gzipDecoder = gzipDecoder == null ? new GzipDecoder() : gzipDecoder;
    try {
      ByteBuffer decodedBytes;
      do {
        decodedBytes = gzipDecoder.decodeNext(bytes);
        searchText(decodedBytes);
      } while (decodedBytes.limit() > 0 && needsMoreBytes(needsExcerpt));
    } catch (DataFormatException e) {
      decodingError = "the body is not valid gzip (" + e.getMessage() + ")";
    }
  }

  private boolean needsMoreBytes(boolean needsExcerpt) {
    return decodingError == null
        && (!hasExpectedText() || (needsExcerpt && excerptBytes < EXCERPT_BYTES));
  }

  private void searchText(ByteBuffer bytes) {
    int copiedBytes = Math.min(bytes.remaining(), EXCERPT_BYTES - excerptBytes);
    bytes.get(bytes.position(), excerpt, excerptBytes, copiedBytes);
    excerptBytes += copiedBytes;
    for (int i = bytes.position(); i < bytes.limit() && !hasExpectedText(); i++) {
      matchedBytes = expectedText.advanceMatch(matchedBytes, bytes.get(i));
    }
  }

  boolean hasExpectedText() {
    return expectedText.isFound(matchedBytes);
  }

  TextSearch getExpectedText() {
    return expectedText;
  }

  /** Quotes the start of the body, or says why it cannot be decoded. */
  String describeBody() {
    return decodingError != null
        ? decodingError
        : "the body is "
            + (excerptBytes == 0 ? "empty" : ReplyFramer.quoteBytes(excerpt, excerptBytes));
  }

  void reset() {
    if (isGzip && gzipDecoder != null) {
      gzipDecoder.reset();
    }
    isGzip = false;
    decodingError = null;
    excerptBytes = 0;
    matchedBytes = 0;
  }
}
