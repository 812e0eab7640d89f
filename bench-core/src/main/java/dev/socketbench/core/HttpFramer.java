package dev.socketbench.core;

import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Frames HTTP/1.1 replies by RFC 9112, and checks each one's status and body as they pass.
 *
 * <pre>
 *    +--- 1xx ---+
 *    v           |
 * STATUS ---> HEADERS -+-> no body ----------------------------------+-> END
 *                      +-> BODY, of Content-Length ------------------+
 *                      +-> BODY_TO_CLOSE                             |
 *                      +-> CHUNK_SIZE -+-> 0 -> TRAILERS ------------+
 *                              ^       +-> CHUNK -> CHUNK_END -+
 *                              +-------------------------------+
 * </pre>
 */
final class HttpFramer implements ReplyFramer {
  /** Maximum number of consecutive non-body bytes, including interim replies. */
  static final int MAX_HEADER_BYTES = 64 * 1024;

  private static final long NO_LENGTH = -1;
  private static final int REQUEST_TIMEOUT = 408;

  private static final String HTTP_1_REMEDY =
      "only HTTP/1.1 can be measured, so use a port that serves it";

  /** Two empty lines. */
  private static final int MAX_PADDING_BYTES = 4;

  private enum State {
    STATUS,
    HEADERS,
    BODY,
    BODY_TO_CLOSE,
    CHUNK_SIZE,
    CHUNK,
    CHUNK_END,
    TRAILERS,
    END
  }

  /**
   * The properties of the request that affect reply framing.
   *
   * @param hasConnectionClose whether the request has {@code Connection: close}, which the reply
   *     need not repeat
   */
  record Request(boolean isHead, boolean hasConnectionClose) {}

  private final Request request;
  private final OptionalInt expectedStatus;
  private final HttpBodyChecker bodyChecker;
  private final HttpLine line = new HttpLine();

  private State state = State.STATUS;
  private long headerBytes;

  private int paddingBytes;

  /**
   * Whether {@code line} holds a complete header, which line folding may extend (RFC 9112, 5.2).
   */
  private boolean isHeaderPending;

  /** Remaining bytes of the body or of its current chunk. */
  private long remainingBytes;

  private long bodyBytes;

  // Parsed from the status line and the headers.
  private int statusCode;
  private boolean isHttp10;
  private boolean hasConnectionClose;
  private boolean hasConnectionKeepAlive;
  private boolean hasTransferEncoding;
  private boolean isChunked;

  /** The cause of an unexpected status and its remedy, if a header shows them. */
  private @Nullable String statusDiagnosis;

  HttpFramer(Request request, OptionalInt expectedStatus, TextSearch expectedText) {
    this.request = request;
    this.expectedStatus = expectedStatus;
    this.bodyChecker = new HttpBodyChecker(expectedText);
  }

  /** Some servers send a line break after the body, outside Content-Length (RFC 9112, 9.2). */
  @Override
  public void skipPadding(ByteBuffer bytes) {
    while (!hasStarted() && paddingBytes < MAX_PADDING_BYTES && bytes.hasRemaining()) {
      byte nextByte = bytes.get(bytes.position());
      if (nextByte != '\r' && nextByte != '\n') {
        return;
      }
      bytes.position(bytes.position() + 1);
      paddingBytes++;
    }
  }

  @Override
  public boolean readReply(ByteBuffer bytes) throws ProtocolException {
    while (state != State.END && bytes.hasRemaining()) {
      switch (state) {
        case BODY_TO_CLOSE -> readBody(bytes, bytes.remaining());
        case BODY, CHUNK -> {
          int byteCount = (int) Math.min(remainingBytes, bytes.remaining());
          readBody(bytes, byteCount);
          remainingBytes -= byteCount;
          if (remainingBytes == 0) {
            state = state == State.BODY ? State.END : State.CHUNK_END;
          }
        }
        default -> readLine(bytes);
      }
    }
    return state == State.END;
  }

  private void readLine(ByteBuffer bytes) throws ProtocolException {
    int startPosition = bytes.position();
    if (isHeaderPending && bytes.get(startPosition) != ' ' && bytes.get(startPosition) != '\t') {
      parseHeader();
      line.clear();
    }
    isHeaderPending = false;
    boolean isLineComplete = line.appendUntilLineFeed(bytes);
    // Some servers send an extra empty line after an interim reply.
    boolean followsInterim = state == State.STATUS && statusCode != 0;
    boolean isPadding =
        followsInterim && (line.isEmpty() || (!isLineComplete && line.mayStartWith("\r\n")));
    if (state == State.STATUS && !isPadding && !line.mayStartWith("HTTP/1.")) {
      throw new ProtocolException(
          line.startsWithHttp2Frame()
              ? "the server speaks HTTP/2, as gRPC servers do; " + HTTP_1_REMEDY
              : "the server does not speak HTTP/1.1: it sent " + line);
    }
    headerBytes += bytes.position() - startPosition;
    if (headerBytes > MAX_HEADER_BYTES) {
      throw new ProtocolException(
          "a reply's headers are longer than the limit of " + MAX_HEADER_BYTES / 1024 + " KiB");
    }
    if (isLineComplete && state == State.HEADERS && !line.isEmpty()) {
      isHeaderPending = true;
    } else if (isLineComplete) {
      state = isPadding ? State.STATUS : parseLine();
      line.clear();
    }
  }

  private State parseLine() throws ProtocolException {
    return switch (state) {
      case STATUS -> parseStatusLine();
      case HEADERS -> selectBodyState();
      case CHUNK_SIZE -> {
        remainingBytes = line.parseNumber(16);
        checkSyntax(
            remainingBytes >= 0 && (line.skipSpaces() < 0 || line.peekByte() == ';'), "chunk size");
        yield remainingBytes == 0 ? State.TRAILERS : State.CHUNK;
      }
      case CHUNK_END -> {
        checkSyntax(line.isEmpty(), "end of a chunk");
        yield State.CHUNK_SIZE;
      }
      default -> line.isEmpty() ? State.END : State.TRAILERS;
    };
  }

  private State parseStatusLine() throws ProtocolException {
    long minorVersion = line.skipPrefix("http/1.") ? line.parseNumber(10) : -1;
    long parsedStatusCode = line.skipPrefix(" ") ? line.parseNumber(10) : -1;
    checkSyntax(
        minorVersion >= 0
            && parsedStatusCode >= 100
            && parsedStatusCode <= 999
            && (line.peekByte() < 0 || line.peekByte() == ' '),
        "status line");
    statusCode = (int) parsedStatusCode;
    isHttp10 = minorVersion == 0;
    remainingBytes = NO_LENGTH;
    hasConnectionClose = request.hasConnectionClose();
    hasConnectionKeepAlive = false;
    hasTransferEncoding = false;
    isChunked = false;
    return State.HEADERS;
  }

  private void parseHeader() throws ProtocolException {
    if (line.skipPrefix("content-length:")) {
      do {
        line.skipSpaces();
        long contentLength = line.parseNumber(10);
        checkSyntax(
            contentLength >= 0
                && line.isAtItemEnd()
                && (remainingBytes == NO_LENGTH || remainingBytes == contentLength),
            "or conflicting Content-Length");
        remainingBytes = contentLength;
      } while (line.moveToNextItem());
    } else if (line.skipPrefix("transfer-encoding:")) {
      for (; line.moveToNextItem(); line.skipToDelimiter(',')) {
        hasTransferEncoding = true;
        isChunked = line.skipItem("chunked");
      }
    } else if (line.skipPrefix("connection:")) {
      for (; line.moveToNextItem(); line.skipToDelimiter(',')) {
        hasConnectionClose |= line.skipItem("close");
        hasConnectionKeepAlive |= line.skipItem("keep-alive");
      }
    } else if (line.skipPrefix("content-encoding:")) {
      bodyChecker.readEncodings(line);
      return;
    } else if (!hasExpectedStatus() && diagnoseStatus()) {
      return;
    } else {
      checkSyntax(line.skipToDelimiter(':') || line.isTruncated(), "header");
      return;
    }
    checkSyntax(
        !line.isTruncated(), "header, of more than " + HttpLine.MAX_BUFFERED_BYTES + " bytes");
  }

  /** Returns whether the header in {@code line} explains an unexpected status. */
  private boolean diagnoseStatus() {
    if (statusCode / 100 == 3 && line.skipPrefix("location:")) {
      line.skipSpaces();
      statusDiagnosis =
          "redirects are not followed, so measure its Location or give --expect-status %s; the Location is %s"
              .formatted(statusCode, line.quoteRemainder());
    } else if (statusCode >= 400 && line.skipPrefix("grpc-status:")) {
      statusDiagnosis = "it speaks gRPC, which needs HTTP/2; " + HTTP_1_REMEDY;
    } else {
      return false;
    }
    return true;
  }

  /** The rules of RFC 9112, 6.3, in their order. */
  private State selectBodyState() throws ProtocolException {
    if (statusCode == 101) {
      throw new ProtocolException("the server switched to another protocol (status 101)");
    } else if (statusCode < 200) {
      return State.STATUS;
    } else if (request.isHead() || statusCode == 204 || statusCode == 304) {
      return State.END;
    } else if (hasTransferEncoding && remainingBytes != NO_LENGTH) {
      throw new ProtocolException("a reply has both Transfer-Encoding and Content-Length");
    } else if (isChunked) {
      return State.CHUNK_SIZE;
    } else if (remainingBytes == NO_LENGTH) {
      return State.BODY_TO_CLOSE;
    }
    return remainingBytes == 0 ? State.END : State.BODY;
  }

  private void checkSyntax(boolean isValid, String elementName) throws ProtocolException {
    if (!isValid) {
      throw new ProtocolException("a reply has an invalid " + elementName + ": " + line);
    }
  }

  private void readBody(ByteBuffer bytes, int byteCount) {
    int startPosition = bytes.position();
    int limit = bytes.limit();
    bodyChecker.readBody(bytes.limit(startPosition + byteCount), !hasExpectedStatus());
    bytes.limit(limit).position(startPosition + byteCount);
    bodyBytes += byteCount;
    headerBytes = 0;
  }

  private boolean hasExpectedStatus() {
    return expectedStatus.isPresent()
        ? statusCode == expectedStatus.getAsInt()
        : statusCode / 100 == 2;
  }

  @Override
  public boolean mayContinueIdleTimeout(ByteBuffer bytes) {
    return hasStarted() || bytes.get(bytes.position()) == 'H';
  }

  @Override
  public boolean isIdleTimeout() {
    return statusCode == REQUEST_TIMEOUT;
  }

  @Override
  public boolean hasStarted() {
    return state != State.STATUS || headerBytes > 0;
  }

  @Override
  public boolean isCloseDelimited() {
    return state == State.BODY_TO_CLOSE;
  }

  @Override
  public int getStatus() {
    return statusCode;
  }

  @Override
  public boolean isKeepAlive() {
    return !hasConnectionClose
        && !isCloseDelimited()
        && (!isHttp10 || (hasConnectionKeepAlive && !hasTransferEncoding));
  }

  @Override
  public @Nullable String findValidationError() {
    if (hasExpectedStatus() && bodyChecker.hasExpectedText()) {
      return null;
    }
    String expectation =
        hasExpectedStatus()
            ? ", but without " + bodyChecker.getExpectedText()
            : " instead of " + (expectedStatus.isPresent() ? expectedStatus.getAsInt() : "2xx");
    return "the server replied with status "
        + statusCode
        + expectation
        + "; "
        + (statusDiagnosis != null ? statusDiagnosis : bodyChecker.describeBody());
  }

  @Override
  public long getBodyBytes() {
    return bodyBytes;
  }

  @Override
  public void reset() {
    bodyBytes = 0;
    state = State.STATUS;
    statusCode = 0;
    line.clear();
    isHeaderPending = false;
    headerBytes = 0;
    bodyChecker.reset();
    statusDiagnosis = null;
    paddingBytes = 0;
  }
}
