package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.socketbench.core.JettyOracle.Reply;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpFramerTest {
  private static final String EXPECTED_TEXT = "ababc";
  private static final ThreadMXBean THREAD_MX_BEAN =
      (ThreadMXBean) ManagementFactory.getThreadMXBean();

  /** For a longer run, pass -Dfuzz.cases=2000000, which fits in the time limit of a test. */
  private static final int FUZZ_CASE_COUNT = Integer.getInteger("fuzz.cases", 5000);

  private static HttpFramer createFramer(boolean isHeadRequest, String expectedText) {
    return new HttpFramer(
        new HttpFramer.Request(isHeadRequest, false),
        OptionalInt.empty(),
        new TextSearch(expectedText.getBytes(ISO_8859_1)));
  }

  /** Parses {@code replyBytes} in fragments that end at {@code splitOffsets} and at its end. */
  private static List<Reply> parseReplies(
      byte[] replyBytes, boolean isHeadRequest, int... splitOffsets) throws ProtocolException {
    HttpFramer framer = createFramer(isHeadRequest, EXPECTED_TEXT);
    List<Reply> replies = new ArrayList<>();
    ByteBuffer bytes = ByteBuffer.wrap(replyBytes);
    for (int i = 0; i <= splitOffsets.length; i++) {
      bytes.limit(i < splitOffsets.length ? splitOffsets[i] : replyBytes.length);
      while (bytes.hasRemaining()) {
        int previousPosition = bytes.position();
        if (framer.readReply(bytes)) {
          replies.add(takeReply(framer, bytes.position()));
        }
        if (bytes.position() == previousPosition) {
          throw new AssertionError("the framer made no progress");
        }
      }
    }
    if (framer.isCloseDelimited()) {
      replies.add(takeReply(framer, replyBytes.length));
    }
    return replies;
  }

  private static Reply takeReply(HttpFramer framer, int endOffset) {
    Reply reply =
        new Reply(
            framer.getStatus(),
            endOffset,
            framer.isKeepAlive(),
            framer.findValidationError() == null);
    framer.reset();
    return reply;
  }

  private static int[] listAllSplitOffsets(byte[] replyBytes) {
    return IntStream.range(1, replyBytes.length).toArray();
  }

  private static byte[] encodeLines(String text) {
    return text.replace("|", "\r\n").getBytes(ISO_8859_1);
  }

  @Property(seed = "9112", tries = 400)
  void matchesJettyAtEverySplitOffset(@ForAll long seed, @ForAll boolean isHeadRequest)
      throws ProtocolException {
    byte[] replyBytes = new HttpReplyGenerator(seed, isHeadRequest).generateStream();
    List<Reply> expectedReplies =
        JettyOracle.parseReplies(replyBytes, isHeadRequest, EXPECTED_TEXT).stream()
            .map(reply ->
                new Reply(
                    reply.status(),
                    reply.end(),
                    reply.keepsAlive(),
                    reply.hasText() && reply.status() < 300))
            .toList();

    assertThat(expectedReplies).isNotEmpty();
    assertThat(parseReplies(replyBytes, isHeadRequest, listAllSplitOffsets(replyBytes)))
        .as(new String(replyBytes, ISO_8859_1))
        .isEqualTo(expectedReplies);
    for (int splitOffset = 0; splitOffset < replyBytes.length; splitOffset++) {
      assertThat(parseReplies(replyBytes, isHeadRequest, splitOffset).equals(expectedReplies))
          .as("cut at %s", splitOffset)
          .isTrue();
    }
  }

  @Test
  void mutatedRepliesParseConsistentlyInBoundedMemory() {
    Random random = new Random(9112);
    byte[] syntaxBytes = encodeLines("| \t:;,-019afx\0");
    int rejectedCount = 0;
    for (int i = 0; i < FUZZ_CASE_COUNT; i++) {
      byte[] replyBytes = new HttpReplyGenerator(random.nextLong(), false).generateStream();
      for (int mutationCount = random.nextInt(6); mutationCount >= 0; mutationCount--) {
        int targetOffset = random.nextInt(replyBytes.length);
        int sourceOffset = random.nextInt(replyBytes.length);
        switch (random.nextInt(3)) {
          case 0 -> replyBytes[targetOffset] = (byte) random.nextInt();
          case 1 -> replyBytes[targetOffset] = syntaxBytes[random.nextInt(syntaxBytes.length)];
          default ->
              System.arraycopy(
                  replyBytes,
                  sourceOffset,
                  replyBytes,
                  targetOffset,
                  random.nextInt(replyBytes.length - Math.max(targetOffset, sourceOffset)));
        }
      }
      long initialAllocatedBytes = THREAD_MX_BEAN.getCurrentThreadAllocatedBytes();
      List<Reply> unsplitReplies = parseRepliesOrNull(replyBytes);
      long allocatedBytes = THREAD_MX_BEAN.getCurrentThreadAllocatedBytes() - initialAllocatedBytes;

      assertThat(parseRepliesOrNull(replyBytes, listAllSplitOffsets(replyBytes)))
          .as("case %s", i)
          .isEqualTo(unsplitReplies);
      // The first cases also load classes.
      assertThat(i < 100 ? 0 : allocatedBytes).as("case %s", i).isLessThan(1 << 20);
      rejectedCount += unsplitReplies == null ? 1 : 0;
    }
    assertThat(rejectedCount).isBetween(FUZZ_CASE_COUNT / 10, FUZZ_CASE_COUNT * 9 / 10);
  }

  private static List<Reply> parseRepliesOrNull(byte[] replyBytes, int... splitOffsets) {
    try {
      return parseReplies(replyBytes, false, splitOffsets);
    } catch (ProtocolException e) {
      return null;
    }
  }

  /** Jetty's parser rejects these, although RFC 9112 requires a client to accept them. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          HTTP/1.1 200 OK|Content-Length:| 2||ok                      # true
          HTTP/1.1 200 OK|Connection: a,|\tclose|Content-Length: 0||  # false
          HTTP/1.1 200 OK|Content-Length: 2, 2|Content-Length: 2||ok  # true
          HTTP/1.1 200 OK|Transfer-Encoding: chunked, gzip||2|ok|0||  # false
          HTTP/1.0 200 OK|Connection: keep-alive|Transfer-Encoding: chunked||0|| # false
          """)
  void acceptsRareButValidReplies(String text, boolean keepsAlive) throws ProtocolException {
    byte[] replyBytes = encodeLines(text);

    assertThat(parseReplies(replyBytes, false, listAllSplitOffsets(replyBytes)))
        .containsExactly(new Reply(200, replyBytes.length, keepsAlive, false));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          -ERR unknown command|                             # does not speak HTTP/1.1: it sent '-ERR unknown command'
          S                                                 # does not speak HTTP/1.1
          HTTP/1.1 2000 OK|                                 # invalid status line
          HTTP/1.1 101 Switching||                          # another protocol
          HTTP/1.1 200 OK|no colon||                        # invalid header: 'no colon'
          HTTP/1.1 200 OK|Content-Length: -1||              # Content-Length
          HTTP/1.1 200 OK|Content-Length: 1x||              # Content-Length
          HTTP/1.1 200 OK|Content-Length: 99999999999999999999|| # Content-Length
          HTTP/1.1 200 OK|Content-Length: 1|Content-Length: 2||  # conflicting Content-Length
          HTTP/1.1 200 OK|Content-Length: 1|Transfer-Encoding: chunked|| # both
          HTTP/1.1 200 OK|Transfer-Encoding: chunked||zz|   # invalid chunk size: 'zz'
          HTTP/1.1 200 OK|Transfer-Encoding: chunked||1|ab| # invalid end of a chunk
          """)
  void rejectsMalformedReplies(String text, String expectedMessage) {
    assertThatThrownBy(() -> parseReplies(encodeLines(text), false))
        .hasMessageContaining(expectedMessage);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          HTTP/1.1 200 OK|A:                               # x
          HTTP/1.1 200 OK|                                 # A: b|
          HTTP/1.1 100 Continue||                          # HTTP/1.1 100 Continue||
          HTTP/1.1 200 OK|Transfer-Encoding: chunked||1;   # x
          HTTP/1.1 200 OK|Transfer-Encoding: chunked||0|   # A: b|
          """)
  void rejectsOversizedHeaders(String prefix, String repeatedText) {
    byte[] replyBytes = encodeLines(prefix + repeatedText.repeat(HttpFramer.MAX_HEADER_BYTES));

    assertThatThrownBy(() -> parseReplies(replyBytes, false))
        .hasMessageContaining("limit of 64 KiB");
  }

  private static byte[] compressText(String text) throws IOException {
    ByteArrayOutputStream compressedBytes = new ByteArrayOutputStream();
    try (OutputStream gzipStream = new GZIPOutputStream(compressedBytes)) {
      gzipStream.write(text.getBytes(ISO_8859_1));
    }
    return compressedBytes.toByteArray();
  }

  @ParameterizedTest
  @CsvSource({"abc, true", "abd, false"})
  void expectedTextIsSearchedInGzipMembers(String suffix, boolean isValid) throws IOException {
    // The second member has every optional header field, and the text spans both members.
    String secondMember = new String(compressText(suffix), ISO_8859_1);
    String body =
        new String(compressText("x".repeat(100_000) + "ab"), ISO_8859_1)
            + secondMember.substring(0, 3)
            + "\036"
            + secondMember.substring(4, 10)
            + "\2\0\0x"
            + "name\0"
            + "comment\0"
            + "cc"
            + secondMember.substring(10);
    String reply =
        "HTTP/1.1 200 OK\r\nContent-Encoding: GZIP\r\nContent-Length: %s\r\n\r\n%s"
            .formatted(body.length(), body);
    byte[] replyBytes = reply.repeat(2).getBytes(ISO_8859_1);
    List<Reply> expectedReplies =
        List.of(
            new Reply(200, reply.length(), true, isValid),
            new Reply(200, replyBytes.length, true, isValid));

    assertThat(parseReplies(replyBytes, false)).isEqualTo(expectedReplies);
    assertThat(parseReplies(replyBytes, false, listAllSplitOffsets(replyBytes)))
        .isEqualTo(expectedReplies);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      textBlock =
          """
          301 |Location: https://b/x|Content-Length: 0||      # --expect-status 301; the Location is 'https://b/x'
          404 |Location: https://b/x|Content-Length: 0||      # instead of 2xx; the body is empty
          415 |grpc-status: 3|Content-Length: 0||             # it speaks gRPC
          200 |Content-Encoding: br|Content-Length: 1||x      # only gzip can be decoded
          200 |Content-Encoding: gzip|Content-Length: 5||ababc # not valid gzip
          """)
  void validationErrorNamesCauseThatHeaderShows(String text, String expectedMessage)
      throws ProtocolException {
    HttpFramer framer = createFramer(false, EXPECTED_TEXT);
    framer.readReply(ByteBuffer.wrap(encodeLines("HTTP/1.1 " + text)));

    assertThat(framer.findValidationError()).contains(expectedMessage);
  }

  @ParameterizedTest
  @CsvSource({
    "000006040000000000000500004000, speaks HTTP/2",
    "0000080700000000000000000000000001, speaks HTTP/2",
    "000006040000000001000500004000, does not speak HTTP/1.1"
  })
  void http2IsNamedOnlyForItsFirstFrame(String hexBytes, String expectedMessage) {
    assertThatThrownBy(() -> parseReplies(HexFormat.of().parseHex(hexBytes), false))
        .hasMessageContaining(expectedMessage);
  }

  @Test
  void validationErrorIncludesStatusAndBodyPrefix() throws ProtocolException {
    HttpFramer framer = createFramer(false, "");
    framer.readReply(
        ByteBuffer.wrap(
            encodeLines("HTTP/1.1 503 |Content-Length: 1007||\u001bbusy|" + "x".repeat(1000))));

    assertThat(framer.findValidationError())
        .startsWith("the server replied with status 503 instead of 2xx; the body is")
        .endsWith("'\\x1bbusy\\r\\n" + "x".repeat(193) + "...'");
  }
}
