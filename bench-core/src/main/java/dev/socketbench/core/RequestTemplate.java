package dev.socketbench.core;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The bytes of a request, as fixed text and placeholders. */
public final class RequestTemplate {
  /** The length of the longest {@code long}, and of a UUID. */
  private static final int MAX_NUMBER_BYTES = 20;

  private static final int UUID_BYTES = 36;

  /** A piece of a request. */
  public sealed interface Part permits Text, BodyLength, Placeholder {}

  /** Bytes that are the same in every request. */
  @SuppressWarnings("ArrayRecordComponent")
  public record Text(byte[] bytes) implements Part {}

  /** The size of the rendered body, in decimal. It may occur only in the head. */
  public record BodyLength() implements Part {}

  private final Part[] head;
  private final Part[] body;
  private final int maxHeadBytes;
  private final int maxBodyBytes;

  /** Creates the template of a request that consists of {@code head} and then {@code body}. */
  public RequestTemplate(List<Part> head, List<Part> body) {
    maxBodyBytes = computeMaxBytes(body);
    boolean hasFixedBody = body.stream().allMatch(Text.class::isInstance);
    Text fixedLength = new Text(Integer.toString(maxBodyBytes).getBytes(US_ASCII));
    List<Part> resolvedHead =
        joinTexts(
            head.stream()
                .map(part -> hasFixedBody && part instanceof BodyLength ? fixedLength : part)
                .toList());
    maxHeadBytes = computeMaxBytes(resolvedHead);
    this.head = resolvedHead.toArray(Part[]::new);
    this.body = body.toArray(Part[]::new);
  }

  /** Joins adjacent texts, so that each is rendered with one copy. */
  private static List<Part> joinTexts(List<Part> parts) {
    List<Part> joinedParts = new ArrayList<>();
    for (Part part : parts) {
      if (part instanceof Text(byte[] bytes)
          && !joinedParts.isEmpty()
          && joinedParts.getLast() instanceof Text(byte[] previousBytes)) {
        ByteBuffer joinedBytes = ByteBuffer.allocate(previousBytes.length + bytes.length);
        joinedParts.set(
            joinedParts.size() - 1, new Text(joinedBytes.put(previousBytes).put(bytes).array()));
      } else {
        joinedParts.add(part);
      }
    }
    return joinedParts;
  }

  /** Returns the template of a request that never changes. */
  public static RequestTemplate of(byte[] request) {
    return new RequestTemplate(List.of(new Text(request.clone())), List.of());
  }

  /** Returns the most bytes that {@code parts} can render to. */
  private static int computeMaxBytes(List<Part> parts) {
    int totalBytes = 0;
    for (Part part : parts) {
      int partBytes =
          switch (part) {
            case Text(byte[] bytes) -> bytes.length;
            case Placeholder.RandomLine(List<byte[]> lines) ->
                lines.stream().mapToInt(line -> line.length).max().orElseThrow();
            case Placeholder.RandomUuid _ -> UUID_BYTES;
            case BodyLength _, Placeholder.RandomInt _, Placeholder.SequenceNumber _ ->
                MAX_NUMBER_BYTES;
          };
      totalBytes = Math.addExact(totalBytes, partBytes);
    }
    return totalBytes;
  }

  /** Whether every request has the same bytes. */
  boolean isFixed() {
    return Stream.concat(Stream.of(head), Stream.of(body)).allMatch(Text.class::isInstance);
  }

  /** Returns the fixed text of the head and then of the body, without the placeholders. */
  Stream<byte[]> streamText() {
    return Stream.concat(Stream.of(head), Stream.of(body))
        .mapMulti((part, consumer) -> {
          if (part instanceof Text(byte[] bytes)) {
            consumer.accept(bytes);
          }
        });
  }

  Part[] getHead() {
    return head;
  }

  Part[] getBody() {
    return body;
  }

  int getMaxHeadBytes() {
    return maxHeadBytes;
  }

  int getMaxBytes() {
    return Math.addExact(maxHeadBytes, maxBodyBytes);
  }
}
