package dev.socketbench.core;

import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Decodes gzip (RFC 1952) under any fragmentation, without allocation. {@code GZIPInputStream}
 * would block for its input. Checksums are not verified.
 */
final class GzipDecoder {
  /** The two magic bytes, and the deflate method. */
  private static final int SIGNATURE = 0x088b1f;

  /** The fields of a gzip member, in order. */
  private enum Field {
    SIGNATURE(0, 3),
    FLAGS(0, 1),
    METADATA(0, 6),
    EXTRA_LENGTH(4, 2),
    EXTRA(4, 0),
    NAME(8, 0),
    COMMENT(16, 0),
    HEADER_CRC(2, 2),
    DATA(0, 0),
    TRAILER(0, 8);

    /** The flag that announces an optional field, or 0. */
    final int flag;

    /** The size of a fixed-size field, or 0. */
    final int byteCount;

    Field(int flag, int byteCount) {
      this.flag = flag;
      this.byteCount = byteCount;
    }
  }

  private static final Field[] FIELDS = Field.values();

  private final Inflater inflater = new Inflater(true);
  private final ByteBuffer output = ByteBuffer.allocate(1024);
  private Field field = Field.SIGNATURE;
  private int fieldOffset;

  /** The first bytes of the current field, as a little-endian number. */
  private int fieldValue;

  private int flags;
  private int extraBytes;

  /**
   * Consumes some of {@code input}, and returns decoded bytes that are valid until the next call.
   * They are empty only if more input is needed.
   */
  ByteBuffer decodeNext(ByteBuffer input) throws DataFormatException {
    output.clear();
    while (output.position() == 0 && (input.hasRemaining() || field == Field.DATA)) {
      if (field != Field.DATA) {
        readFieldByte(Byte.toUnsignedInt(input.get()));
        continue;
      }
      inflater.setInput(input);
      inflater.inflate(output);
      if (inflater.finished()) {
        inflater.reset();
        advanceField();
      } else if (!input.hasRemaining()) {
        break;
      }
    }
    return output.flip();
  }

  private void readFieldByte(int nextByte) throws DataFormatException {
    fieldValue |= fieldOffset < 3 ? nextByte << (Byte.SIZE * fieldOffset) : 0;
    fieldOffset++;
    boolean isComplete =
        switch (field) {
          case NAME, COMMENT -> nextByte == 0;
          case EXTRA -> fieldOffset == extraBytes;
          default -> fieldOffset == field.byteCount;
        };
    if (isComplete) {
      if (field == Field.SIGNATURE && fieldValue != SIGNATURE) {
        throw new DataFormatException("no gzip signature");
      }
      flags = field == Field.FLAGS ? fieldValue : flags;
      extraBytes = field == Field.EXTRA_LENGTH ? fieldValue : extraBytes;
      advanceField();
    }
  }

  /** Moves to the next field that is present. Another member may follow the trailer. */
  @SuppressWarnings("EnumOrdinal") // The constants are in wire order.
  private void advanceField() {
    do {
      field = FIELDS[(field.ordinal() + 1) % FIELDS.length];
    } while ((flags & field.flag) != field.flag || (field == Field.EXTRA && extraBytes == 0));
    fieldOffset = 0;
    fieldValue = 0;
  }

  /** Resets the state for the next stream. */
  void reset() {
    inflater.reset();
    field = Field.SIGNATURE;
    fieldOffset = 0;
    fieldValue = 0;
  }
}
