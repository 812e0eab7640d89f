package dev.socketbench.jmh;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.socketbench.core.Transport;
import java.io.BufferedOutputStream;
import java.io.BufferedWriter;
import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Measures sending 1,000 lines of 80 characters, pre-encoded or through an encoder, flushed per
 * line or once. Flushing costs far more than encoding. Based on the encoding comparison on the
 * Tcler's Wiki page "Socket Performance Analysis".
 */
public class TextBenchmark extends AbstractExchangeBenchmark {
  private static final int LINE_COUNT = 1000;
  private static final String LINE = "0123456789".repeat(8).substring(1) + "\n";
  private static final byte[] LINE_BYTES = LINE.getBytes(US_ASCII);

  public enum Encoding {
    BYTES,
    UTF_8,
    ISO_8859_1
  }

  public enum Flush {
    LINE,
    BLOCK
  }

  @Param public Encoding encoding = Encoding.BYTES;
  @Param public Flush flush = Flush.LINE;

  private OutputStream stream = OutputStream.nullOutputStream();
  private Writer writer = Writer.nullWriter();

  @Setup
  public void open() throws IOException {
    openFixture(
        "blocking",
        Transport.TCP,
        createAckWorkload(LINE_COUNT * LINE.length()),
        65_536,
        ByteBuffer::allocateDirect);
    OutputStream socketOutput = getFixture().openConnection().socket().getOutputStream();
    stream = new BufferedOutputStream(socketOutput);
    writer =
        new BufferedWriter(
            new OutputStreamWriter(
                socketOutput,
                encoding == Encoding.UTF_8 ? StandardCharsets.UTF_8 : StandardCharsets.ISO_8859_1));
  }

  @Benchmark
  public ByteBuffer sendLines() throws IOException {
    Flushable sink = encoding == Encoding.BYTES ? stream : writer;
    for (int lineNumber = 1; lineNumber <= LINE_COUNT; lineNumber++) {
      if (encoding == Encoding.BYTES) {
        stream.write(LINE_BYTES);
      } else {
        writer.write(LINE);
      }
      if (flush == Flush.LINE || lineNumber == LINE_COUNT) {
        sink.flush();
      }
    }
    return readReply();
  }

  public static void main(String[] args) throws Exception {
    run(TextBenchmark.class, args);
  }
}
