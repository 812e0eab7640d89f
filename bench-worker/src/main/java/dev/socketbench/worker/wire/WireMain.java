package dev.socketbench.worker.wire;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.Libc;
import dev.socketbench.linux.ResourceUsage;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.ControlServer;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.WireCounters;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/** The entry point of the network emulator JVM, and its forwarding loop. */
public final class WireMain {
  /** Limits consecutive reads, so that due packets are delivered on time. */
  private static final int MAX_READS_PER_ITERATION = 8;

  private static final long LONG_SLEEP_NANOS = MILLISECONDS.toNanos(2);
  private static final long BUSY_POLL_NANOS = MICROSECONDS.toNanos(400);

  /** Unlike arena memory, an anonymous mapping commits a page only on its first write. */
  private static final int MAP_PRIVATE_ANONYMOUS = 0x22;

  private static @Nullable WireMain instance;

  private final TunPair devices;
  private final List<MemorySegment> ringSegments;
  private final List<PacketQueue> queues;

  private WireMain(Message.StartEmulator request) throws IOException {
    Link link = request.link();
    devices =
        new TunPair(
            List.of(request.serverDevice(), request.clientDevice()), link.lossPercent() == 0);
    SplittableRandom random = new SplittableRandom(request.seed());
    int ringBytes = PacketQueue.computeRingBytes(link);
    ringSegments =
        List.of(
            Libc.mapMemory(ringBytes, MAP_PRIVATE_ANONYMOUS, -1, 0),
            Libc.mapMemory(ringBytes, MAP_PRIVATE_ANONYMOUS, -1, 0));
    queues =
        ringSegments.stream()
            .map(ringSegment -> new PacketQueue(link, random.split(), ringSegment.asByteBuffer()))
            .toList();
  }

  public static void main(String[] args) {
    ControlServer.serveRequests(WireMain::handleRequest);
  }

  private static Message handleRequest(String requestLine) {
    try {
      switch (ControlChannel.parseMessage(requestLine, Message.EmulatorRequest.class)) {
        case Message.StartEmulator request -> {
          instance = new WireMain(request);
          DaemonThreads.startThread("forwarding", instance::runForwardingLoop);
        }
        case Message.BypassEmulator(boolean isBypassed) ->
            requireNonNull(instance).queues.forEach(queue -> queue.setBypassed(isBypassed));
        case Message.GetEmulatorStatus _ -> {}
      }
      return new Message.EmulatorStatus(requireNonNull(instance).readCounters());
    } catch (IOException e) {
      return new Message.Failed(Outcome.ERROR, String.valueOf(e.getMessage()));
    }
  }

  private WireCounters readCounters() {
    long cpuNanos = ResourceUsage.readCurrentUsage().cpuNanos().orElse(0);
    return new WireCounters(
        System.nanoTime(), cpuNanos, queues.get(0).readCounters(), queues.get(1).readCounters());
  }

  /** Allocates nothing, because a GC pause would delay packets. */
  private void runForwardingLoop() {
    try {
      while (true) {
        forwardPackets();
      }
    } finally {
      System.exit(1);
    }
  }

  private void forwardPackets() {
    long nowNanos = System.nanoTime();
    long dueNanos =
        Math.min(
            queues.get(0).getNanosUntilDue(nowNanos), queues.get(1).getNanosUntilDue(nowNanos));
    awaitPacket(Math.min(dueNanos, HOURS.toNanos(1)));
    for (int deviceIndex = 0; deviceIndex < 2; deviceIndex++) {
      PacketQueue queue = queues.get(deviceIndex);
      long ringAddress = ringSegments.get(deviceIndex).address();
      for (int readCount = 0;
          devices.isReadable(deviceIndex) && readCount < MAX_READS_PER_ITERATION;
          readCount++) {
        int packetBytes =
            devices.readPacket(deviceIndex, ringAddress + queue.getTailPacketOffset());
        if (packetBytes <= 0) {
          break;
        }
        queue.enqueuePacket(packetBytes, System.nanoTime());
      }
      for (nowNanos = System.nanoTime();
          queue.getNanosUntilDue(nowNanos) <= 0;
          nowNanos = System.nanoTime()) {
        devices.writePacket(
            1 - deviceIndex, ringAddress + queue.getHeadPacketOffset(), queue.getHeadPacketSize());
        queue.dequeuePacket(nowNanos);
      }
    }
  }

  /**
   * Wakeup latency is high after a long sleep, so this wakes {@code BUSY_POLL_NANOS} early and then
   * busy-polls.
   */
  private void awaitPacket(long nanosUntilDue) {
    if (nanosUntilDue < LONG_SLEEP_NANOS) {
      devices.awaitReadable(Math.max(0, nanosUntilDue));
      return;
    }
    long dueNanos = System.nanoTime() + nanosUntilDue;
    devices.awaitReadable(nanosUntilDue - BUSY_POLL_NANOS);
    while (!devices.isReadable(0) && !devices.isReadable(1) && dueNanos - System.nanoTime() > 0) {
      devices.awaitReadable(0);
    }
  }
}
