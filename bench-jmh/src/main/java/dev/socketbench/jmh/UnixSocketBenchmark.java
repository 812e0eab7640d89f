package dev.socketbench.jmh;

import dev.socketbench.core.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** One small echo over TCP and over a Unix-domain socket, which skips the TCP stack. */
public class UnixSocketBenchmark extends AbstractExchangeBenchmark {
  private static final int MESSAGE_BYTES = 64;

  @Param({"blocking-channel", "nio", "netty", "netty-epoll", "netty-uring", "uring"})
  public String model = "";

  @Param public Transport transport = Transport.TCP;

  @Setup
  public void open() throws IOException {
    openEchoFixture(model, transport, MESSAGE_BYTES, ByteBuffer::allocateDirect);
  }

  @Benchmark
  public ByteBuffer echo() throws IOException {
    return runExchange(MESSAGE_BYTES);
  }

  public static void main(String[] args) throws Exception {
    run(UnixSocketBenchmark.class, args);
  }
}
