package dev.socketbench.jmh;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Transport;
import dev.socketbench.core.Workload;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.TearDown;

/** Base class for benchmarks that keep one server connection open for a JMH trial. */
public abstract class AbstractExchangeBenchmark extends AbstractBenchmark {
  private @Nullable LoopbackFixture fixture;
  private ByteBuffer request = ByteBuffer.allocate(0);
  private ByteBuffer reply = ByteBuffer.allocate(0);

  final void openFixture(
      String modelId,
      Transport transport,
      Workload workload,
      int readBytes,
      IntFunction<ByteBuffer> allocator)
      throws IOException {
    request = allocator.apply(workload.requestBytes());
    reply = allocator.apply(workload.replyBytes());
    fixture = new LoopbackFixture(modelId, transport, workload, readBytes);
    fixture.openConnection();
  }

  final void openEchoFixture(
      String modelId, Transport transport, int messageBytes, IntFunction<ByteBuffer> allocator)
      throws IOException {
    openFixture(
        modelId, transport, Workload.echo(validateSize(messageBytes)), messageBytes, allocator);
  }

  /** Returns a workload in which the server sends a 4-byte reply to each complete request. */
  static Workload createAckWorkload(int requestBytes) {
    return new Workload(requestBytes, false, Workload.Reply.ACK, 1, Workload.KEEP_ALIVE, 0);
  }

  final LoopbackFixture getFixture() {
    return requireNonNull(fixture);
  }

  /** Sends the request in writes of at most {@code writeBytes} bytes, then reads the reply. */
  final ByteBuffer runExchange(int writeBytes) throws IOException {
    for (request.clear(); request.position() < request.capacity(); ) {
      getFixture()
          .writeRequest(
              request.limit(Math.min(request.capacity(), request.position() + writeBytes)));
    }
    return readReply();
  }

  final ByteBuffer readReply() throws IOException {
    getFixture().readReply(reply.clear());
    return reply;
  }

  @TearDown
  public void close() throws IOException {
    getFixture().close();
  }
}
