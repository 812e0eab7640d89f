package dev.socketbench.worker.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.socketbench.experiment.plan.Link;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PacketQueueTest {
  private static final long NANOS_PER_MILLI = 1_000_000;

  /** The virtio header, IP and TCP with timestamps. */
  private static final int HEADER_BYTES = 10 + 20 + 32;

  private final List<Integer> deliveredSequenceNumbers = new ArrayList<>();
  private ByteBuffer ringBuffer;
  private PacketQueue queue;

  private void createQueue(long bitsPerSecond, long rttNanos, double lossPercent, long seed) {
    Link link = new Link(OptionalLong.of(bitsPerSecond), rttNanos, lossPercent);
    createQueue(link, PacketQueue.computeRingBytes(link), seed);
  }

  private void createQueue(Link link, int ringBytes, long seed) {
    ringBuffer = ByteBuffer.allocate(ringBytes);
    queue = new PacketQueue(link, new SplittableRandom(seed), ringBuffer);
    deliveredSequenceNumbers.clear();
  }

  /** Enqueues a packet with {@code sequenceNumber} at the start and the end of its payload. */
  private void sendPacket(int sequenceNumber, int payloadBytes, long nowNanos) {
    int offset = queue.getTailPacketOffset();
    Arrays.fill(ringBuffer.array(), offset, offset + HEADER_BYTES + payloadBytes, (byte) 0);
    ringBuffer
        .putChar(offset + 4, (char) (payloadBytes > 1448 ? 1448 : 0))
        .put(offset + 10, (byte) 0x45)
        .put(offset + 10 + 20 + 12, (byte) 0x80)
        .putInt(offset + HEADER_BYTES, sequenceNumber)
        .putInt(offset + HEADER_BYTES + payloadBytes - 4, sequenceNumber);
    queue.enqueuePacket(HEADER_BYTES + payloadBytes, nowNanos);
  }

  private void deliverPacketsUntil(long nowNanos) {
    while (queue.getNanosUntilDue(nowNanos) <= 0) {
      int sequenceNumber = ringBuffer.getInt(queue.getHeadPacketOffset() + HEADER_BYTES);
      assertThat(ringBuffer.getInt(queue.getHeadPacketOffset() + queue.getHeadPacketSize() - 4))
          .isEqualTo(sequenceNumber);
      deliveredSequenceNumbers.add(sequenceNumber);
      queue.dequeuePacket(nowNanos);
    }
  }

  @Test
  void forwardingAllocatesNothingPerPacket() {
    createQueue(1_000_000_000, NANOS_PER_MILLI, 1, 1);
    ThreadMXBean threadBean = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    int packetCount = 100_000;

    long initialBytes = threadBean.getCurrentThreadAllocatedBytes();
    for (int i = 0; i < packetCount; i++) {
      long nowNanos = i * NANOS_PER_MILLI;
      sendPacket(i, 100, nowNanos);
      while (queue.getNanosUntilDue(nowNanos) <= 0) {
        queue.dequeuePacket(nowNanos);
      }
    }
    long allocatedBytes = threadBean.getCurrentThreadAllocatedBytes() - initialBytes;

    // Class loading allocates once. One object per packet would be at least 16 bytes each.
    assertThat(allocatedBytes).isLessThan(packetCount);
    assertThat(queue.readCounters().deliveredPackets()).isGreaterThan(packetCount / 2);
  }

  @Test
  void packetDelayIsSerializationTimePlusHalfRtt() {
    createQueue(1_000_000_000, 10 * NANOS_PER_MILLI, 0, 1);

    sendPacket(1, 1448, 7);

    assertThat(queue.getNanosUntilDue(7)).isEqualTo(1538 * 8 + 5 * NANOS_PER_MILLI);
    deliverPacketsUntil(7 + 1538 * 8 + 5 * NANOS_PER_MILLI + 40);
    assertThat(queue.readCounters().lateNanos()).isEqualTo(40);
  }

  @Test
  void bypassKeepsRateLimitAndSkipsDelay() {
    createQueue(1_000_000_000, 10 * NANOS_PER_MILLI, 0, 1);

    queue.setBypassed(true);
    sendPacket(1, 1448, 0);
    assertThat(queue.getNanosUntilDue(0)).isEqualTo(1538 * 8);
    deliverPacketsUntil(NANOS_PER_MILLI);

    queue.setBypassed(false);
    sendPacket(2, 1448, NANOS_PER_MILLI);
    assertThat(queue.getNanosUntilDue(NANOS_PER_MILLI)).isEqualTo(1538 * 8 + 5 * NANOS_PER_MILLI);
  }

  @Test
  void messageDelayIncludesAllFrames() {
    createQueue(100_000_000, 2 * NANOS_PER_MILLI, 0, 1);

    sendPacket(1, 40 * 1448, 0);
    sendPacket(2, 100_000 - 40 * 1448, 0);

    // 100,000 bytes are 70 frames, each with 90 bytes of overhead.
    long lastDueNanos = (100_000 + 70 * 90) * 80 + NANOS_PER_MILLI;
    deliverPacketsUntil(lastDueNanos - 1);
    assertThat(deliveredSequenceNumbers).containsExactly(1);
    deliverPacketsUntil(lastDueNanos);
    assertThat(deliveredSequenceNumbers).containsExactly(1, 2);
    assertThat(queue.readCounters().frames()).isEqualTo(70);
  }

  @Test
  void fullQueueTailDropsAndRecovers() {
    createQueue(100_000_000, NANOS_PER_MILLI, 0, 1);

    IntStream.range(0, 1000).forEach(sequenceNumber -> sendPacket(sequenceNumber, 1448, 0));
    deliverPacketsUntil(1000 * NANOS_PER_MILLI);

    // The 50 ms queue holds 406 frames, and one more is in transmission.
    assertThat(deliveredSequenceNumbers).isEqualTo(IntStream.range(0, 407).boxed().toList());
    assertThat(queue.readCounters().overflowFrames()).isEqualTo(593);
    sendPacket(1000, 1448, 1000 * NANOS_PER_MILLI);
    deliverPacketsUntil(1001 * NANOS_PER_MILLI);
    assertThat(deliveredSequenceNumbers).endsWith(1000);
  }

  @Test
  void ringOverflowPreservesPacketOrderAndContent() {
    createQueue(new Link(OptionalLong.empty(), 40, 0), 400_000, 1);
    Random random = new Random(5);

    for (int nowNanos = 0; nowNanos < 5000; nowNanos++) {
      sendPacket(nowNanos, 8 + random.nextInt(65_000), nowNanos);
      deliverPacketsUntil(nowNanos);
    }

    assertThat(deliveredSequenceNumbers)
        .hasSizeBetween(1500, 4000)
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void lossMatchesRateAndIsDeterministicPerSeed() {
    List<List<Integer>> deliveriesByRun = new ArrayList<>();
    for (long seed : new long[] {1, 1, 2}) {
      createQueue(1_000_000_000, 0, 1, seed);
      for (int sequenceNumber = 0; sequenceNumber < 50_000; sequenceNumber++) {
        sendPacket(sequenceNumber, 8, sequenceNumber * NANOS_PER_MILLI);
        deliverPacketsUntil((sequenceNumber + 1) * NANOS_PER_MILLI);
      }
      assertThat(queue.readCounters().lostFrames())
          .isBetween(420L, 580L)
          .isEqualTo(50_000 - deliveredSequenceNumbers.size());
      deliveriesByRun.add(List.copyOf(deliveredSequenceNumbers));
    }
    assertThat(deliveriesByRun.get(0).equals(deliveriesByRun.get(1))).isTrue();
    assertThat(deliveriesByRun.get(0).equals(deliveriesByRun.get(2))).isFalse();
  }
}
