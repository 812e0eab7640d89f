package dev.socketbench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Message;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClockOffsetTest implements Worker.WorkerTransport {
  private static final Timeouts.RpcTimeout RPC_TIMEOUT =
      new Timeouts.RpcTimeout(Duration.ofSeconds(30), Duration.ofSeconds(30));

  /** The one-way delays of each request and its reply, in nanoseconds. */
  private static final long[][] ONE_WAY_DELAYS_NANOS = {
    {900, 100}, {50, 450}, {20, 20}, {300, 10}, {10, 700}
  };

  @ParameterizedTest
  @ValueSource(longs = {-3_600_000_000_000L, -7, 0, 5_000_000})
  void offsetUsesProbeWithMinimumRtt(long offsetNanos) throws Exception {
    assertThat(measureOffset("ssh://far", offsetNanos)).isEqualTo(new ClockOffset(offsetNanos, 40));
  }

  @Test
  void localWorkerHasZeroOffset() throws Exception {
    assertThat(measureOffset(Environment.LOCAL, 5_000_000)).isEqualTo(new ClockOffset(0, 0));
  }

  private ClockOffset measureOffset(String hostName, long offsetNanos) throws Exception {
    ByteArrayOutputStream replyBuffer = new ByteArrayOutputStream();
    ControlChannel workerChannel =
        new ControlChannel(InputStream.nullInputStream(), replyBuffer, 1024);
    Deque<Long> clockReadings = new ArrayDeque<>();
    long nowNanos = 1_700_000_000_000_000_000L;
    for (long[] delayNanos : ONE_WAY_DELAYS_NANOS) {
      clockReadings.add(nowNanos);
      workerChannel.sendMessage(new Message.CurrentTime(nowNanos + delayNanos[0] + offsetNanos));
      nowNanos += delayNanos[0] + delayNanos[1];
      clockReadings.add(nowNanos);
    }
    ControlChannel coordinatorChannel =
        new ControlChannel(
            new ByteArrayInputStream(replyBuffer.toByteArray()),
            OutputStream.nullOutputStream(),
            1024);
    try (Worker worker = new Worker(Environment.CLIENT_SIDE, hostName, coordinatorChannel, this)) {
      return ClockOffset.of(worker, clockReadings::remove, RPC_TIMEOUT);
    }
  }

  @Override
  public String describeExit() {
    return "it had no more replies";
  }

  @Override
  public void terminateWorker(boolean isResponsive) {}
}
