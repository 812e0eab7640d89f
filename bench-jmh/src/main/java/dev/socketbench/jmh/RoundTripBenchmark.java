package dev.socketbench.jmh;

import dev.socketbench.core.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Measures one echo for each server model and message size. With a single connection, system calls
 * and thread wake-ups dominate, so the models differ little.
 */
public class RoundTripBenchmark extends AbstractExchangeBenchmark {
  @Param({
    "blocking",
    "blocking-channel",
    "virtual",
    "nio",
    "async",
    "netty",
    "netty-epoll",
    "netty-uring",
    "uring"
  })
  public String model = "";

  @Param({"64", "8192", "65536"})
  public int bytes;

  @Setup
  public void open() throws IOException {
    openEchoFixture(model, Transport.TCP, bytes, ByteBuffer::allocateDirect);
  }

  @Benchmark
  public ByteBuffer echo() throws IOException {
    return runExchange(bytes);
  }

  public static void main(String[] args) throws Exception {
    run(RoundTripBenchmark.class, args);
  }
}
