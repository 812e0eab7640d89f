package dev.socketbench.core;

import java.security.SecureRandom;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/** Renders one flow's requests into a buffer that it reuses, without allocating. */
final class RequestRenderer {
  private static final SecureRandom UUID_SEEDS = new SecureRandom();

  private final Payload payload;
  private final byte[] buffer;
  private final LongSupplier sequence;
  private final SplittableRandom uuidRandom = new SplittableRandom(UUID_SEEDS.nextLong());
  private SplittableRandom random = new SplittableRandom(0);

  private int position;
  private int requestOffset;
  private int requestBytes;

  RequestRenderer(int maxRequestBytes, LongSupplier sequence) {
    this.payload = Payload.of(new byte[maxRequestBytes]);
    this.buffer = payload.array();
    this.sequence = sequence;
  }

  /** Restarts the values of {@code RandomInt} and {@code RandomLine} from {@code newRandom}. */
  void setRandom(SplittableRandom newRandom) {
    random = newRandom;
  }

  /** Overwrites the previous request, which must have been written or abandoned. */
  void renderRequest(RequestTemplate template) {
    // The head holds the body's length, so it is rendered second and then moved up to the body.
    int bodyOffset = template.getMaxHeadBytes();
    int bodyBytes = renderParts(template.getBody(), bodyOffset, 0);
    int headBytes = renderParts(template.getHead(), 0, bodyBytes);
    requestOffset = bodyOffset - headBytes;
    requestBytes = headBytes + bodyBytes;
    System.arraycopy(buffer, 0, buffer, requestOffset, headBytes);
    payload.copyToDirectBuffer(requestOffset, requestBytes);
  }

  /** Renders {@code parts} at {@code offset}, and returns their length. */
  private int renderParts(RequestTemplate.Part[] parts, int offset, int bodyBytes) {
    position = offset;
    for (RequestTemplate.Part part : parts) {
      switch (part) {
        case RequestTemplate.Text(byte[] bytes) -> putBytes(bytes);
        case RequestTemplate.BodyLength _ -> putDecimal(bodyBytes);
        case Placeholder.RandomInt(long min, long max) -> putDecimal(random.nextLong(min, max + 1));
        case Placeholder.SequenceNumber _ -> putDecimal(sequence.getAsLong());
        case Placeholder.RandomUuid _ -> putUuid();
        case Placeholder.RandomLine(List<byte[]> lines) ->
            putBytes(lines.get(random.nextInt(lines.size())));
      }
    }
    return position - offset;
  }

  private void putBytes(byte[] bytes) {
    System.arraycopy(bytes, 0, buffer, position, bytes.length);
    position += bytes.length;
  }

  private void putDecimal(long value) {
    if (value < 0) {
      buffer[position++] = '-';
    }
    int digitCount = 1;
    for (long rest = value / 10; rest != 0; rest /= 10) {
      digitCount++;
    }
    long rest = Math.abs(value);
    for (int i = digitCount - 1; i >= 0; i--, rest /= 10) {
      buffer[position + i] = (byte) ('0' + rest % 10);
    }
    position += digitCount;
  }

  /** Sets the version and variant bits as in RFC 9562, 5.4. */
  private void putUuid() {
    long highBits = (uuidRandom.nextLong() & ~0xF000L) | 0x4000L;
    long lowBits = (ThreadLocalRandom.current().nextLong() >>> 2) | Long.MIN_VALUE;
    for (int i = 0; i < 32; i++) {
      if (i == 8 || i == 12 || i == 16 || i == 20) {
        buffer[position++] = '-';
      }
      long bits = i < 16 ? highBits : lowBits;
      buffer[position++] = (byte) Character.forDigit((int) (bits >>> (60 - 4 * (i % 16))) & 15, 16);
    }
  }

  Payload getPayload() {
    return payload;
  }

  int getRequestOffset() {
    return requestOffset;
  }

  int getRequestBytes() {
    return requestBytes;
  }
}
