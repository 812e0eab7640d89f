package dev.socketbench.core;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Assertions;

/** A flow and a responder joined by two queues, which deliver fragments of random size. */
final class SimulatedConnection {
  final AtomicLong clock = new AtomicLong();
  final Load load;
  final Flow flow;
  final Responder responder;
  final List<Integer> writeLengths = new ArrayList<>();
  int connectionCount;
  long waitedNanos;

  /** Maps each reply byte's offset and value to the bytes that the flow receives. */
  BiFunction<Long, Byte, List<Byte>> replyMutator = (offset, value) -> List.of(value);

  private final Deque<Byte> requestQueue = new ArrayDeque<>();
  private final Deque<Byte> replyQueue = new ArrayDeque<>();
  private final Random random;
  private final int maxFragmentBytes;
  private long replyOffset;

  SimulatedConnection(Workload workload, Limit limit, long seed, int maxFragmentBytes)
      throws IOException {
    this.random = new Random(seed);
    this.maxFragmentBytes = maxFragmentBytes;
    load = new Load(workload, limit, 1, false, clock::get);
    flow = load.flows().get(0);
    responder =
        new Service(workload, Tuning.of(maxFragmentBytes), Assertions::fail)
            .accepted(null, () -> new SocketSettings(0, 0, null));
  }

  void run() {
    load.start(() -> {});
    while (runClientStep() != Flow.Step.DONE) {
      runServerStep();
    }
    while (!requestQueue.isEmpty()) {
      runServerStep();
    }
  }

  private Flow.Step runClientStep() {
    Flow.Step step = flow.next();
    switch (step) {
      case WRITE -> {
        writeLengths.add(flow.writeLength());
        int byteCount = pickFragmentSize(flow.writeLength());
        for (int i = 0; i < byteCount; i++) {
          requestQueue.add(flow.payload().array()[flow.writeOffset() + i]);
        }
        flow.wrote(byteCount);
      }
      case READ -> {
        byte[] bytes = removeFragment(replyQueue, Math.min(load.readBytes(), replyQueue.size()));
        if (random.nextBoolean()) {
          flow.received(bytes, bytes.length);
        } else {
          flow.received(ByteBuffer.wrap(bytes));
        }
      }
      case WAIT -> clock.addAndGet(flow.nanosUntilDue());
      case RECONNECT -> {
        connectionCount++;
        flow.reconnected();
      }
      case DONE -> {}
    }
    return step;
  }

  private void runServerStep() {
    if (!requestQueue.isEmpty()) {
      byte[] bytes = removeFragment(requestQueue, requestQueue.size());
      int replyLength = responder.received(bytes.length);
      waitedNanos += replyLength > 0 ? responder.waitNanos() : 0;
      byte[] reply = responder.reply(bytes);
      for (int i = 0; i < replyLength; i++) {
        replyQueue.addAll(replyMutator.apply(replyOffset++, reply[i]));
      }
      responder.wrote(replyLength);
    }
  }

  private int pickFragmentSize(int maxBytes) {
    return maxBytes == 0 ? 0 : 1 + random.nextInt(Math.min(maxBytes, maxFragmentBytes));
  }

  private byte[] removeFragment(Deque<Byte> queue, int maxBytes) {
    byte[] bytes = new byte[pickFragmentSize(maxBytes)];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = queue.remove();
    }
    return bytes;
  }
}
