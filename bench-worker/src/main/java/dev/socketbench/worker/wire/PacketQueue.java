package dev.socketbench.worker.wire;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.worker.protocol.WireCounters;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The packet queue for one direction of the wire. A packet is due after its queueing delay,
 * serialization time and propagation delay. Packet handling does not allocate, and the caller
 * supplies all timestamps.
 */
final class PacketQueue {
  /** The maximum IP packet plus the virtio header that describes segmentation offload. */
  static final int MAX_PACKET_BYTES = 65_536 + 64;

  /** The maximum queueing delay, which is the same as on a rate-limited link without the wire. */
  private static final long QUEUE_NANOS = MILLISECONDS.toNanos(50);

  private static final int MIN_QUEUE_FRAMES = 32;
  private static final int FULL_FRAME_BYTES = 1538;
  private static final int MAX_RING_BYTES = 128 << 20;

  /** Each ring slot starts with the packet's due time, size and wire size. */
  private static final int SLOT_HEADER_BYTES = 16;

  private static final int MAX_SLOT_BYTES = SLOT_HEADER_BYTES + MAX_PACKET_BYTES;

  private final ByteBuffer ringBuffer;
  private final double nanosPerByte;
  private final long delayNanos;
  private final long queueNanos;
  private final double lossProbability;
  private final SplittableRandom random;
  private int headOffset;
  private int tailOffset;
  private int packetCount;
  private long transmitEndNanos = Long.MIN_VALUE;
  private volatile boolean isBypassed;

  // Written by the forwarding thread, and read by the request thread.
  private final AtomicLong totalFrameCount = new AtomicLong();
  private final AtomicLong lostFrameCount = new AtomicLong();
  private final AtomicLong overflowFrameCount = new AtomicLong();
  private final AtomicLong deliveredPacketCount = new AtomicLong();
  private final AtomicLong deliveredBytes = new AtomicLong();
  private final AtomicLong lateNanos = new AtomicLong();

  /** Creates a queue that stores its packets in {@code ringBuffer}. */
  PacketQueue(Link link, SplittableRandom random, ByteBuffer ringBuffer) {
    this.ringBuffer = ringBuffer.order(ByteOrder.nativeOrder());
    this.nanosPerByte =
        link.bitsPerSecond().stream().mapToDouble(bitsPerSecond -> 8e9 / bitsPerSecond).sum();
    this.delayNanos = link.rttNanos() / 2;
    this.queueNanos =
        Math.max(QUEUE_NANOS, Math.round(MIN_QUEUE_FRAMES * FULL_FRAME_BYTES * nanosPerByte));
    this.lossProbability = link.lossPercent() / 100;
    this.random = random;
  }

  /** Returns twice the queued and in-flight bytes of {@code link}, up to {@code MAX_RING_BYTES}. */
  static int computeRingBytes(Link link) {
    double bufferedBytes =
        link.getPayloadBytesPerSecond().orElse(Double.MAX_VALUE)
            * (QUEUE_NANOS + link.rttNanos() / 2.0)
            / 1e9;
    return (int) Math.min(MAX_RING_BYTES, 2 * bufferedBytes + 8 * MAX_SLOT_BYTES);
  }

  /**
   * While bypassed, packets are neither delayed nor dropped at random. The rate limit still
   * applies.
   */
  void setBypassed(boolean isBypassed) {
    this.isBypassed = isBypassed;
  }

  /**
   * Returns the ring offset at which to store the next packet. Space for one packet is always free.
   */
  int getTailPacketOffset() {
    return tailOffset + SLOT_HEADER_BYTES;
  }

  /**
   * Enqueues or drops the packet of {@code packetBytes} bytes that is stored at {@link
   * #getTailPacketOffset}.
   */
  void enqueuePacket(int packetBytes, long nowNanos) {
    int frameCount = EthernetFrames.countFrames(ringBuffer, getTailPacketOffset(), packetBytes);
    totalFrameCount.addAndGet(frameCount);
    int nextSlotOffset = computeNextSlot(tailOffset, packetBytes);
    if (transmitEndNanos > nowNanos + queueNanos || !isSlotFree(nextSlotOffset)) {
      overflowFrameCount.addAndGet(frameCount);
      return;
    }
    int wireBytes = EthernetFrames.computeWireBytes(ringBuffer, getTailPacketOffset(), packetBytes);
    transmitEndNanos = Math.max(transmitEndNanos, nowNanos) + Math.round(wireBytes * nanosPerByte);
    // Offload is disabled on a lossy link, so each packet is one frame.
    if (!isBypassed && lossProbability > 0 && random.nextDouble() < lossProbability) {
      lostFrameCount.addAndGet(frameCount);
      return;
    }
    ringBuffer
        .putLong(tailOffset, transmitEndNanos + (isBypassed ? 0 : delayNanos))
        .putInt(tailOffset + 8, packetBytes)
        .putInt(tailOffset + 12, wireBytes);
    tailOffset = nextSlotOffset;
    packetCount++;
  }

  /**
   * Returns whether a maximum-size packet fits at {@code slotOffset} without overwriting a queued
   * packet.
   */
  private boolean isSlotFree(int slotOffset) {
    int oldestSlotOffset = packetCount == 0 ? tailOffset : headOffset;
    return slotOffset > oldestSlotOffset
        ? oldestSlotOffset <= tailOffset
        : slotOffset + MAX_SLOT_BYTES <= oldestSlotOffset;
  }

  private int computeNextSlot(int slotOffset, int packetBytes) {
    int nextSlotOffset = (slotOffset + SLOT_HEADER_BYTES + packetBytes + 63) & -64;
    return nextSlotOffset + MAX_SLOT_BYTES > ringBuffer.capacity() ? 0 : nextSlotOffset;
  }

  /** Returns the time until the oldest packet is due: zero or negative if it is already due. */
  long getNanosUntilDue(long nowNanos) {
    return packetCount == 0 ? Long.MAX_VALUE : ringBuffer.getLong(headOffset) - nowNanos;
  }

  /** Returns the ring offset of the oldest packet. */
  int getHeadPacketOffset() {
    return headOffset + SLOT_HEADER_BYTES;
  }

  int getHeadPacketSize() {
    return ringBuffer.getInt(headOffset + 8);
  }

  /** Removes the oldest packet, which was delivered at {@code nowNanos}. */
  void dequeuePacket(long nowNanos) {
    deliveredPacketCount.addAndGet(1);
    deliveredBytes.addAndGet(ringBuffer.getInt(headOffset + 12));
    lateNanos.addAndGet(-getNanosUntilDue(nowNanos));
    headOffset = computeNextSlot(headOffset, getHeadPacketSize());
    if (--packetCount == 0) {
      // Rewinds to the start of the ring, which is still in the CPU cache.
      headOffset = 0;
      tailOffset = 0;
    }
  }

  WireCounters.Direction readCounters() {
    return new WireCounters.Direction(
        totalFrameCount.get(),
        lostFrameCount.get(),
        overflowFrameCount.get(),
        deliveredPacketCount.get(),
        deliveredBytes.get(),
        lateNanos.get());
  }
}
