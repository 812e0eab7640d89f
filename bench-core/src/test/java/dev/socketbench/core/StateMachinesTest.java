package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@PropertyDefaults(tries = 300)
class StateMachinesTest {
  private static final String SEED = "862";

  @Property(seed = SEED)
  void everyWorkloadFinishesExactlyUnderAnyFragmentation(
      @ForAll Workload.Reply replyMode,
      @ForAll @IntRange(min = 2, max = 300) int requestBytes,
      @ForAll boolean splitsRequest,
      @ForAll @IntRange(min = 1, max = 5) int pipelineDepth,
      @ForAll @IntRange(min = 1, max = 20) int exchangeCount,
      @ForAll @IntRange(min = 1, max = 700) int maxFragmentBytes,
      @ForAll long seed)
      throws IOException {
    Workload workload =
        new Workload(requestBytes, splitsRequest, replyMode, pipelineDepth, Workload.KEEP_ALIVE, 7);
    SimulatedConnection connection =
        new SimulatedConnection(workload, Limit.ofExchanges(exchangeCount), seed, maxFragmentBytes);
    connection.run();

    assertThat(connection.load.failure()).isEmpty();
    assertThat(connection.load.state(0).exchanges()).isEqualTo(exchangeCount);
    assertThat(connection.responder.getState().readBytes())
        .isEqualTo((long) requestBytes * exchangeCount);
    assertThat(connection.load.state(0).receivedBytes())
        .isEqualTo((long) workload.replyBytes() * exchangeCount);
    int expectedReplyCount = replyMode == Workload.Reply.NONE ? 0 : exchangeCount;
    assertThat(connection.load.latencies().getTotalCount()).isEqualTo(expectedReplyCount);
    assertThat(connection.waitedNanos).isEqualTo(7L * expectedReplyCount);
  }

  private static Workload createRpcWorkload(int pipelineDepth, ReplySizes.Choice... choices) {
    return new Workload(
        7,
        false,
        Workload.Reply.ACK,
        pipelineDepth,
        Workload.KEEP_ALIVE,
        0,
        Optional.of(new ReplySizes(List.of(choices))));
  }

  @Property(seed = SEED)
  void mixedReplySizesMatchWeightsUnderAnyFragmentation(
      @ForAll @IntRange(min = 1, max = 5) int pipelineDepth,
      @ForAll @IntRange(min = 1, max = 700) int maxFragmentBytes,
      @ForAll long seed)
      throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            createRpcWorkload(
                pipelineDepth, new ReplySizes.Choice(1, 9), new ReplySizes.Choice(501, 1)),
            Limit.ofExchanges(100),
            seed,
            maxFragmentBytes);
    connection.run();

    assertThat(connection.load.failure()).isEmpty();
    assertThat(connection.load.state(0).exchanges()).isEqualTo(100);
    assertThat(connection.load.state(0).receivedBytes())
        .isEqualTo(connection.responder.getState().writtenBytes())
        .isBetween(100L + 8 * 500, 100L + 12 * 500);
  }

  @Test
  void largeRepliesAreStaggeredAcrossConnections() throws IOException {
    Service service =
        new Service(
            createRpcWorkload(1, new ReplySizes.Choice(1, 9), new ReplySizes.Choice(501, 1)),
            Tuning.of(7),
            Assertions::fail);
    int largeReplyCount = 0;
    for (int i = 0; i < 100; i++) {
      largeReplyCount +=
          service.accepted(null, () -> new SocketSettings(0, 0, null)).received(7) / 501;
    }
    assertThat(largeReplyCount).isBetween(8, 12);
  }

  @ParameterizedTest
  @CsvSource({"dropped, 4096", "repeated, 8192", "swapped, 4096"})
  void misplacedBlockInLargeReplyIsDetected(String faultType, long offset) throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            createRpcWorkload(1, new ReplySizes.Choice(65_536, 1)), Limit.ofExchanges(1), 1, 5000);
    List<Byte> block = new ArrayList<>();
    connection.replyMutator =
        (byteOffset, value) -> {
          boolean isInBlock = byteOffset >= 4096 && byteOffset < 8192;
          List<Byte> outputBytes =
              new ArrayList<>(
                  isInBlock && !faultType.equals("repeated") ? List.of() : List.of(value));
          if (isInBlock) {
            block.add(value);
          }
          if (byteOffset == (faultType.equals("repeated") ? 8191 : 12_287)
              && !faultType.equals("dropped")) {
            outputBytes.addAll(block);
          }
          return outputBytes;
        };
    connection.run();
    assertThat(connection.load.failure().orElseThrow())
        .hasMessageContaining("wrong byte at offset " + offset + " ");
  }

  @ParameterizedTest
  @EnumSource(Workload.Reply.class)
  void workRunsOncePerRequest(Workload.Reply replyMode) throws IOException {
    AtomicInteger runCount = new AtomicInteger();
    Responder responder =
        new Service(
                new Workload(10, false, replyMode, 4, Workload.KEEP_ALIVE, 0),
                Tuning.of(100),
                new Backend(ServiceWaits.NONE, Backend.NO_POOL, runCount::incrementAndGet),
                Assertions::fail)
            .accepted(null, () -> new SocketSettings(0, 0, null));
    List.of(3, 3, 4, 25, 5).forEach(responder::received);
    assertThat(runCount).hasValue(4);
  }

  @Property(seed = SEED)
  void flippedByteIsDetectedAtItsOffset(
      @ForAll @IntRange(max = 999) int offset,
      @ForAll @IntRange(min = 1, max = 200) int maxFragmentBytes,
      @ForAll long seed)
      throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(Workload.echo(100), Limit.ofExchanges(10), seed, maxFragmentBytes);
    connection.replyMutator =
        (byteOffset, value) -> List.of(byteOffset == offset ? (byte) (value ^ 1) : value);
    connection.run();
    assertThat(connection.load.failure().orElseThrow())
        .isInstanceOf(CorruptReplyException.class)
        .hasMessageContaining("offset " + offset + " ");
  }

  @Property(seed = SEED)
  void duplicatedByteIsDetected(@ForAll @IntRange(max = 900) int offset, @ForAll long seed)
      throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(Workload.echo(100), Limit.ofExchanges(10), seed, 64);
    connection.replyMutator =
        (byteOffset, value) -> byteOffset == offset ? List.of(value, value) : List.of(value);
    connection.run();
    assertThat(connection.load.failure()).containsInstanceOf(CorruptReplyException.class);
  }

  @Property(seed = SEED)
  void shortLivedConnectionSendsConfiguredRequestCount(
      @ForAll @IntRange(max = 4) int requestCount,
      @ForAll @IntRange(min = 1, max = 3) int pipelineDepth,
      @ForAll long seed)
      throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            new Workload(10, false, Workload.Reply.ACK, pipelineDepth, requestCount, 0),
            Limit.ofExchanges(6),
            seed,
            8);
    connection.run();
    assertThat(connection.connectionCount).isEqualTo(6);
    assertThat(connection.load.state(0).exchanges()).isEqualTo(6);
    assertThat(connection.responder.getState().readBytes()).isEqualTo(60L * requestCount);
  }

  @Test
  void splitRequestUsesSeparateWritesAndRepliesAfterLastByte() throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            new Workload(128, true, Workload.Reply.ACK, 1, Workload.KEEP_ALIVE, 0),
            Limit.ofExchanges(20),
            1,
            1000);
    connection.run();
    assertThat(connection.writeLengths).allMatch(length -> length <= 64);
    assertThat(connection.responder.received(127)).isZero();
    assertThat(connection.responder.received(1)).isEqualTo(4);
  }

  @Test
  void openLoopMeasuresLatencyFromDueTime() throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            Workload.echo(1),
            new Limit(Limit.NONE, SECONDS.toNanos(3), MILLISECONDS.toNanos(1)),
            1,
            1);
    connection.replyMutator =
        (offset, value) -> {
          connection.clock.addAndGet(offset == 1000 ? MILLISECONDS.toNanos(500) : 0);
          return List.of(value);
        };
    connection.run();
    assertThat(connection.load.state(0).exchanges()).isEqualTo(3000);
    assertThat(connection.load.latencies().getValueAtPercentile(99))
        .isBetween(MILLISECONDS.toNanos(465), MILLISECONDS.toNanos(475));
    assertThat(connection.load.state(0).lateExchanges()).isEqualTo(489);
  }

  @Test
  void pacedRequestIsSentOnTimeWhileAnotherIsInFlight() throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(
            new Workload(1, false, Workload.Reply.ECHO, 2, Workload.KEEP_ALIVE, 0),
            new Limit(9, Limit.NONE, 100),
            1,
            1);
    connection.flow.readsWhileWaiting();
    assertThat(connection.flow.next()).isEqualTo(Flow.Step.WRITE);
    connection.flow.wrote(1);
    assertThat(connection.flow.next()).isEqualTo(Flow.Step.WAIT);
    connection.clock.set(100);
    assertThat(connection.flow.next()).isEqualTo(Flow.Step.WRITE);
    connection.flow.wrote(1);
    assertThat(connection.flow.next()).isEqualTo(Flow.Step.READ);
  }

  @Test
  void exchangesDoNotAllocate() throws IOException {
    SimulatedConnection connection =
        new SimulatedConnection(Workload.echo(64), Limit.ofExchanges(Limit.NONE), 1, 64);
    ByteBuffer echoBuffer = connection.flow.payload().newDirectView();
    Runnable exchangeTask =
        () -> {
          connection.flow.next();
          int offset = connection.flow.writeOffset();
          connection.flow.wrote(64);
          connection.responder.wrote(connection.responder.received(64));
          connection.flow.received(echoBuffer.limit(offset + 64).position(offset));
        };
    exchangeTask.run();
    var threadMxBean = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long initialAllocatedBytes = threadMxBean.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < 100_000; i++) {
      exchangeTask.run();
    }
    assertThat(threadMxBean.getCurrentThreadAllocatedBytes() - initialAllocatedBytes)
        .isLessThan(100_000);
    assertThat(connection.load.state(0).exchanges()).isEqualTo(100_001);
  }
}
