package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/** Generates valid HTTP replies with random framing, from a seed. */
final class HttpReplyGenerator {
  private static final List<String> IRRELEVANT_HEADERS =
      List.of(
          "X-Content-Length: 7",
          "Content-Length-Range: 1",
          "Connection-Id: close",
          "X-Note: Transfer-Encoding: chunked",
          "Keep-Alive: timeout=5",
          "Empty:",
          "Set-Cookie: " + "c".repeat(300));

  private final Random random;
  private final boolean isHeadRequest;
  private final StringBuilder streamText = new StringBuilder();

  HttpReplyGenerator(long seed, boolean isHeadRequest) {
    this.random = new Random(seed);
    this.isHeadRequest = isHeadRequest;
  }

  /** The replies of one connection, which the server then closes. */
  byte[] generateStream() {
    int replyCount = 1 + random.nextInt(3);
    for (int i = 1; i <= replyCount; i++) {
      while (random.nextInt(5) == 0) {
        streamText.append(
            pickRandomString(
                "HTTP/1.1 100 Continue\r\n\r\n", "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"));
      }
      appendReply(i == replyCount);
    }
    return streamText.toString().getBytes(ISO_8859_1);
  }

  private void appendReply(boolean isLastReply) {
    boolean isHttp10 = random.nextInt(5) == 0;
    String status = pickRandomString("200", "200", "201", "204", "304", "404", "503");
    String lineEnding = pickRandomString("\r\n", "\r\n", "\r\n", "\n");
    streamText.append(isHttp10 ? "HTTP/1.0 " : "HTTP/1.1 ").append(status);
    streamText.append(pickRandomString(" OK", " ", " Some Long Reason", "")).append(lineEnding);

    List<String> headers = new ArrayList<>();
    random
        .ints(random.nextInt(3), 0, IRRELEVANT_HEADERS.size())
        .forEach(i -> headers.add(IRRELEVANT_HEADERS.get(i)));
    if (isLastReply && random.nextBoolean()) {
      headers.add(
          formatHeader(
              "Connection", pickRandomString("close", "TE, close", "close , TE", "closed")));
    } else if (isHttp10 || random.nextBoolean()) {
      headers.add(formatHeader("Connection", pickRandomString("keep-alive", "TE,keep-alive")));
    }
    String body = generateBody();
    boolean isChunked = !isHttp10 && random.nextBoolean();
    if (isChunked) {
      headers.add(formatHeader("Transfer-Encoding", pickRandomString("chunked", "gzip, chunked")));
    } else if (!isLastReply || random.nextBoolean()) {
      headers.add(formatHeader("Content-Length", pickRandomString("", "00") + body.length()));
    }
    Collections.shuffle(headers, random);
    headers.forEach(header -> streamText.append(header).append(lineEnding));
    streamText.append(lineEnding);
    if (!isHeadRequest && !status.endsWith("204") && !status.equals("304")) {
      streamText.append(isChunked ? encodeChunks(body) : body);
    }
  }

  private String formatHeader(String name, String value) {
    return randomizeCase(name)
        + pickRandomString(":", ": ", ": \t ")
        + randomizeCase(value)
        + pickRandomString("", "", " ");
  }

  /** The body's tokens resemble HTTP framing and prefixes of the search pattern. */
  private String generateBody() {
    StringBuilder body = new StringBuilder();
    for (int i = random.nextInt(8); i > 0; i--) {
      body.append(
          pickRandomString(
              "ab", "ab", "c", "a", "\r\n", "0\r\n\r\n", "HTTP/1.1 200 OK\r\n", "\0\u00ff"));
    }
    return body.toString();
  }

  private String encodeChunks(String body) {
    StringBuilder chunks = new StringBuilder();
    for (int offset = 0, chunkSize; offset < body.length(); offset += chunkSize) {
      chunkSize = 1 + random.nextInt(body.length() - offset);
      chunks
          .append(formatChunkSize(chunkSize))
          .append(body, offset, offset + chunkSize)
          .append("\r\n");
    }
    return chunks
        + formatChunkSize(0)
        + pickRandomString("", "", "Digest: x\r\n", "A: 1\r\nB: 2\r\n")
        + "\r\n";
  }

  private String formatChunkSize(int chunkSize) {
    return pickRandomString("", "0")
        + randomizeCase(Integer.toHexString(chunkSize))
        + pickRandomString("", "", ";a", ";a=1;b=\"x;y\"")
        + "\r\n";
  }

  private String randomizeCase(String token) {
    StringBuilder mixedCaseToken = new StringBuilder();
    token
        .chars()
        .map(c -> random.nextBoolean() ? Character.toUpperCase(c) : Character.toLowerCase(c))
        .forEach(mixedCaseToken::appendCodePoint);
    return mixedCaseToken.toString();
  }

  private String pickRandomString(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
