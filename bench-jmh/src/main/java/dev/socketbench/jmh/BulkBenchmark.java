package dev.socketbench.jmh;

import dev.socketbench.core.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Measures a one-way transfer of 1 MiB for each write and read size. A system call has a nearly
 * fixed cost, so the time decreases with {@code bytes} until copying dominates.
 */
public class BulkBenchmark extends AbstractExchangeBenchmark {
  @Param({"blocking", "blocking-channel", "nio", "netty"})
  public String model = "";

  @Param({"1024", "16384", "131072"})
  public int bytes;

  @Setup
  public void open() throws IOException {
    openFixture(
        model,
        Transport.TCP,
        createAckWorkload(1 << 20),
        validateSize(bytes),
        ByteBuffer::allocateDirect);
  }

  @Benchmark
  public ByteBuffer sendOneMebibyte() throws IOException {
    return runExchange(bytes);
  }

  public static void main(String[] args) throws Exception {
    run(BulkBenchmark.class, args);
  }
}
