package dev.socketbench.jmh;

import dev.socketbench.core.Transport;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/**
 * Measures a connect followed by one small echo. The difference from {@link RoundTripBenchmark} is
 * the time that a connection pool saves, including the cost of starting a thread per client.
 */
public class ConnectBenchmark extends AbstractExchangeBenchmark {
  private static final int MESSAGE_BYTES = 64;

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

  @Setup
  public void open() throws IOException {
    openEchoFixture(model, Transport.TCP, MESSAGE_BYTES, ByteBuffer::allocateDirect);
  }

  @Benchmark
  public ByteBuffer connectAndEcho() throws IOException {
    try (SocketChannel channel = getFixture().openConnection()) {
      // SO_LINGER 0 closes with RST and avoids TIME_WAIT, which would exhaust the ephemeral ports
      // within seconds.
      channel.setOption(StandardSocketOptions.SO_LINGER, 0);
      return runExchange(MESSAGE_BYTES);
    }
  }

  public static void main(String[] args) throws Exception {
    run(ConnectBenchmark.class, args);
  }
}
