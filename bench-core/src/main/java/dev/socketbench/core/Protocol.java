package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * The traffic for an external server: one request, and a framer that delimits and validates each
 * reply. Only a {@link ProtocolModel} receives flows with a protocol.
 */
public final class Protocol {
  private static final int MAX_HEAD_BYTES = 256 * 1024;

  private static final Pattern CONNECTION_CLOSE_PATTERN =
      Pattern.compile("(?im)^connection:(.*,)?[ \\t]*close\\b");

  private final RequestTemplate request;
  private final Supplier<ReplyFramer> framerFactory;
  private final boolean stopsAtError;

  private Protocol(
      RequestTemplate request, Supplier<ReplyFramer> framerFactory, boolean stopsAtError) {
    if (request.getMaxBytes() == 0) {
      throw new IllegalArgumentException("request must not be empty");
    }
    this.request = request;
    this.framerFactory = framerFactory;
    this.stopsAtError = stopsAtError;
  }

  /**
   * HTTP/1.1.
   *
   * @param request a whole request, as it goes on the wire
   * @param status the status that each reply must have, or empty for any 2xx
   * @param bodyText what each body must contain, which may be nothing
   */
  public static Protocol http(byte[] request, OptionalInt status, byte[] bodyText) {
    return http(RequestTemplate.of(request), status, bodyText);
  }

  /** HTTP/1.1, with a request that may have placeholders. */
  public static Protocol http(RequestTemplate request, OptionalInt status, byte[] bodyText) {
    String headers =
        request
            .streamText()
            .map(text -> new String(text, 0, Math.min(text.length, MAX_HEAD_BYTES), ISO_8859_1))
            .collect(joining())
            .split("\r\n\r\n", 2)[0];
    var requestProperties =
        new HttpFramer.Request(
            headers.startsWith("HEAD "), CONNECTION_CLOSE_PATTERN.matcher(headers).find());
    TextSearch bodySearch = new TextSearch(bodyText);
    return new Protocol(request, () -> new HttpFramer(requestProperties, status, bodySearch), true);
  }

  /** A request that always gets exactly this reply. */
  public static Protocol raw(byte[] request, byte[] reply) {
    if (reply.length == 0) {
      throw new IllegalArgumentException("the expected reply must not be empty");
    }
    byte[] expectedReply = reply.clone();
    return new Protocol(
        RequestTemplate.of(request), () -> new FixedReplyFramer(expectedReply), true);
  }

  /**
   * Returns a copy that continues after a reply fails validation. Such a reply is counted in {@link
   * Load#replyCounts()}, and not as an exchange.
   */
  public Protocol countingErrors() {
    return new Protocol(request, framerFactory, false);
  }

  /** The size of the request, or its maximum size if it has placeholders. */
  public int requestBytes() {
    return request.getMaxBytes();
  }

  RequestTemplate getTemplate() {
    return request;
  }

  ReplyFramer createFramer() {
    return framerFactory.get();
  }

  boolean stopsAtError() {
    return stopsAtError;
  }
}
