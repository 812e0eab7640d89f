package dev.socketbench.jmh;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.TearDown;

/**
 * Measures the harness overhead per exchange, without a socket: the client and server state
 * machines, payload verification and latency recording. {@code -prof gc} shows that they do not
 * allocate.
 */
@OutputTimeUnit(TimeUnit.NANOSECONDS)
public class HarnessBenchmark extends AbstractBenchmark {
  @Param({"64", "8192", "65536"})
  public int bytes;

  private Load load;
  private Flow flow;
  private Responder responder;
  private ByteBuffer echoBuffer;

  @Setup
  public void open() throws IOException {
    Workload workload = Workload.echo(validateSize(bytes));
    load = new Load(workload, Limit.ofExchanges(Limit.NONE), 1);
    load.start(() -> {});
    flow = load.flows().get(0);
    // Copy the payload, as a real read does, so that verification compares two distinct buffers.
    echoBuffer =
        ByteBuffer.allocateDirect(flow.payload().array().length).put(flow.payload().array());
    responder =
        new Service(workload, Tuning.of(bytes), Throwable::printStackTrace)
            .accepted(null, () -> new SocketSettings(0, 0, null));
  }

  @Benchmark
  public Flow.Step client() {
    Flow.Step step = flow.next();
    int offset = flow.writeOffset();
    flow.wrote(bytes);
    flow.received(echoBuffer.limit(offset + bytes).position(offset));
    return step;
  }

  @Benchmark
  public int server() {
    int replyLength = responder.received(bytes);
    responder.wrote(replyLength);
    return replyLength;
  }

  @TearDown
  public void checkNoFailure() {
    load.failure()
        .ifPresent(cause -> {
          throw new IllegalStateException("the byte check failed", cause);
        });
  }

  public static void main(String[] args) throws Exception {
    run(HarnessBenchmark.class, args);
  }
}
