package dev.socketbench.jmh;

import dev.socketbench.core.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Measures one echo with a heap buffer and with a direct buffer. The JDK copies a heap buffer
 * through a temporary direct buffer on every call, which is measurable only for large messages.
 */
public class BufferBenchmark extends AbstractExchangeBenchmark {
  public enum Memory {
    HEAP,
    DIRECT
  }

  @Param public Memory memory = Memory.HEAP;

  @Param({"64", "8192", "262144"})
  public int bytes;

  @Setup
  public void open() throws IOException {
    openEchoFixture(
        "nio",
        Transport.TCP,
        bytes,
        memory == Memory.HEAP ? ByteBuffer::allocate : ByteBuffer::allocateDirect);
  }

  @Benchmark
  public ByteBuffer echo() throws IOException {
    return runExchange(bytes);
  }

  public static void main(String[] args) throws Exception {
    run(BufferBenchmark.class, args);
  }
}
