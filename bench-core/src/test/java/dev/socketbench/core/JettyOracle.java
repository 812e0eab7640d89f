package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jetty.http.HttpException;
import org.eclipse.jetty.http.HttpField;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.http.HttpParser;
import org.eclipse.jetty.http.HttpVersion;

/** Parses a connection's replies with Jetty, as the reference implementation. */
final class JettyOracle implements HttpParser.ResponseHandler {
  /** A final reply, which ends before the byte at offset {@code end}. */
  record Reply(int status, int end, boolean keepsAlive, boolean hasText) {}

  private final StringBuilder body = new StringBuilder();
  private int status;
  private boolean keepsAlive;
  private boolean isMessageComplete;

  static List<Reply> parseReplies(byte[] replyBytes, boolean isHeadRequest, String expectedText) {
    List<Reply> replies = new ArrayList<>();
    ByteBuffer bytes = ByteBuffer.wrap(replyBytes);
    while (bytes.hasRemaining()) {
      JettyOracle handler = new JettyOracle();
      HttpParser parser = new HttpParser(handler);
      parser.setHeadResponse(isHeadRequest);
      parser.parseNext(bytes);
      boolean isCloseDelimited = !handler.isMessageComplete;
      if (isCloseDelimited) {
        parser.atEOF();
        parser.parseNext(bytes);
      }
      if (!handler.isMessageComplete) {
        throw new AssertionError("Jetty found no end of the reply: " + parser);
      }
      if (handler.status >= 200) {
        replies.add(
            new Reply(
                handler.status,
                bytes.position(),
                handler.keepsAlive && !isCloseDelimited,
                handler.body.toString().contains(expectedText)));
      }
    }
    return replies;
  }

  @Override
  public void startResponse(HttpVersion version, int statusCode, String reason) {
    status = statusCode;
    keepsAlive = version == HttpVersion.HTTP_1_1;
  }

  @Override
  public void parsedHeader(HttpField field) {
    if (field.getHeader() == HttpHeader.CONNECTION) {
      keepsAlive = !field.contains("close") && (keepsAlive || field.contains("keep-alive"));
    }
  }

  @Override
  public boolean headerComplete() {
    return false;
  }

  @Override
  public boolean content(ByteBuffer content) {
    body.append(ISO_8859_1.decode(content));
    return false;
  }

  @Override
  public boolean contentComplete() {
    return false;
  }

  @Override
  public boolean messageComplete() {
    isMessageComplete = true;
    return true;
  }

  @Override
  public void earlyEOF() {
    throw new AssertionError("Jetty found a reply cut off");
  }

  @Override
  public void badMessage(HttpException failure) {
    throw new AssertionError("Jetty refused a reply: " + failure);
  }
}
