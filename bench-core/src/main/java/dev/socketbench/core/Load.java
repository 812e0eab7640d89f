package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * The flows of one trial, with their common start time, latencies and first failure. Only the
 * trial's controlling thread calls it; models see only the flows.
 */
public final class Load {

  private static final int MIN_WINDOW_BYTES = 128 * 1024;
  private static final int PROTOCOL_READ_BYTES = 64 * 1024;

  private final Workload workload;
  private final LongSupplier clock;
  private final Payload requestPayload;
  private final Payload replyPayload;
  private final LatencyRecorder latencyRecorder;
  private final List<Flow> flows;
  private final int connectionCount;
  private final @Nullable MixTraffic mixTraffic;
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  /** Written before {@link Client#start()}, which publishes it safely to the model's threads. */
  private long startNanos;

  private volatile LoadPhase phase;

  /**
   * The traffic of one window, from its first request to its last reply.
   *
   * @param beganNanos how long after the load's start
   */
  public record Window(long beganNanos, long elapsedNanos, long exchanges) {}

  /**
   * A snapshot of one flow for other threads. It is consistent once the flow has stopped
   * progressing.
   *
   * @param progress a counter that increases at each event of the flow
   * @param unsentBytes remaining bytes of the request being written
   * @param lateExchanges number of exchanges that began more than 10 ms after their due time
   * @param finishedNanos the flow's finish time, relative to the load's start
   * @param localPort the TCP port, or 0 if there is none
   * @param receivedSinceWrite whether reply bytes have arrived since the last write
   */
  public record FlowState(
      long progress,
      Flow.Step step,
      long writtenBytes,
      long receivedBytes,
      int unsentBytes,
      long exchanges,
      long lateExchanges,
      long finishedNanos,
      int localPort,
      boolean receivedSinceWrite) {}

  /**
   * The results of one request of a {@link ProtocolMix}, excluding any lead-in. An unnamed request
   * has no throughput or latencies of its own.
   *
   * @param exchangesPerSecond the throughput while all requests were being sent
   * @param latencies in nanoseconds, excluding the ramp-up
   */
  public record RequestResult(
      String name,
      long exchanges,
      double exchangesPerSecond,
      Histogram latencies,
      long requestBytes,
      long receivedBytes,
      Replies replies) {}

  /** Creates one flow per connection. */
  public Load(Workload workload, Limit limit, int connections) {
    this(workload, limit, connections, false, System::nanoTime);
  }

  /**
   * Creates a load that begins with a lead-in bounded by {@code leadIn}. After it, the flows wait
   * with open connections until {@link #proceed} is called.
   */
  public static Load withLeadIn(Workload workload, Limit leadIn, int connections) {
    return new Load(workload, leadIn, connections, true, System::nanoTime);
  }

  /**
   * Makes a load for a {@link ProtocolModel}.
   *
   * @param pipeline how many requests may await their replies on each connection
   * @param hasLeadIn whether the limit is that of a lead-in, as in {@link #withLeadIn}
   */
  public static Load following(
      Protocol protocol, int pipeline, Limit limit, int connections, boolean hasLeadIn) {
    return following(ProtocolMix.of(protocol, connections), pipeline, limit, hasLeadIn);
  }

  /** Makes a load that sends several requests, with one flow for each connection of this host. */
  public static Load following(ProtocolMix mix, int pipeline, Limit limit, boolean hasLeadIn) {
    return following(mix, pipeline, limit, hasLeadIn, System::nanoTime);
  }

  static Load following(
      ProtocolMix mix, int pipeline, Limit limit, boolean hasLeadIn, LongSupplier clock) {
    // Only the traffic pattern applies: the protocol determines the sizes.
    Workload workload =
        new Workload(1, false, Workload.Reply.ACK, pipeline, Workload.KEEP_ALIVE, 0);
    return new Load(
        workload,
        new MixTraffic(mix, pipeline),
        limit,
        mix.countLocalConnections(),
        hasLeadIn,
        clock);
  }

  Load(Workload workload, Limit limit, int connections, boolean hasLeadIn, LongSupplier clock) {
    this(workload, null, limit, connections, hasLeadIn, clock);
  }

  private Load(
      Workload workload,
      @Nullable MixTraffic mixTraffic,
      Limit limit,
      int connections,
      boolean hasLeadIn,
      LongSupplier clock) {
    this.workload = workload;
    this.mixTraffic = mixTraffic;
    this.clock = clock;
    this.connectionCount = connections;
    latencyRecorder = new LatencyRecorder(connections);
    phase = createPhase(limit, new long[] {0}, !hasLeadIn, 0);
    int windowBytes = Math.max(workload.requestBytes(), MIN_WINDOW_BYTES);
    requestPayload =
        mixTraffic == null ? Payload.createRequests(windowBytes) : mixTraffic.getFixedPayload();
    replyPayload =
        workload.reply() == Workload.Reply.ACK
            ? Payload.createReplies(workload, windowBytes)
            : requestPayload;

    List<Flow> createdFlows = new ArrayList<>(connections);
    int offset = 0;
    for (int i = 0; i < connections; i++) {
      if (mixTraffic != null) {
        createdFlows.add(new ProtocolFlow(this, i, mixTraffic.getSource(i)));
        continue;
      }
      createdFlows.add(new PayloadFlow(this, i, offset));
      // Each flow has its own payload offset, which detects a reply sent to the wrong connection.
      offset = requestPayload.advanceOffset(offset, 7919);
    }
    flows = List.copyOf(createdFlows);
  }

  private LoadPhase createPhase(
      Limit limit, long[] startsNanos, boolean isLast, long slowLatencyNanos) {
    if (mixTraffic != null) {
      mixTraffic.beginPhase(!isLast);
    }
    MixLayout layout = mixTraffic == null ? null : mixTraffic.getLayout();
    return new LoadPhase(limit, startsNanos, connectionCount, isLast, layout, slowLatencyNanos);
  }

  /** The flows, to hand to {@link IoModel#connect}. */
  public List<Flow> flows() {
    return flows;
  }

  /** The client's read size: the maximum reply bytes in flight, capped at the payload window. */
  public int readBytes() {
    long inFlightBytes = (long) Math.max(1, workload.replyBytes()) * workload.pipeline();
    return mixTraffic != null
        ? PROTOCOL_READ_BYTES
        : (int) Math.min(inFlightBytes, replyPayload.getWindowBytes());
  }

  /** Records the start time and runs {@code startClient}, which calls {@link Client#start()}. */
  public void start(Runnable startClient) {
    startNanos = clock.getAsLong();
    startClient.run();
  }

  /**
   * Discards the exchanges and latencies of the finished lead-in, and continues the flows in
   * windows of {@code limit}'s duration.
   *
   * @param startsNanos ascending window start times, by {@link #elapsedNanos()}. The first should
   *     be at least {@link #pollNanos} in the future.
   */
  public void proceed(Limit limit, long... startsNanos) {
    if (phase.isLast() || startsNanos.length == 0) {
      throw new IllegalStateException(
          "proceed must be called once, after a lead-in, with at least one window");
    }
    long slowLatencyNanos = 0;
    latencyRecorder.reset();
    if (mixTraffic != null) {
      slowLatencyNanos = mixTraffic.computeSlowLatencyNanos();
      mixTraffic.endLeadIn();
    }
    phase = createPhase(limit, startsNanos.clone(), true, slowLatencyNanos);
    if (failure.get() != null) {
      phase.signalEnd();
    }
  }

  /**
   * Has flows that wait after a lead-in finish without another request. It does nothing once {@link
   * #proceed} has been called, or if there is no lead-in.
   */
  public void finishAfterLeadIn() {
    if (!phase.isLast()) {
      phase = new LoadPhase(phase.getLimit(), new long[0], connectionCount, true, null, 0);
    }
  }

  /**
   * The interval at which each flow polls for the next phase after a lead-in. Each poll wakes a
   * thread or a timer, so the interval grows with {@code connections}.
   */
  public static long pollNanos(int connections) {
    return MILLISECONDS.toNanos(2) + MICROSECONDS.toNanos(40) * connections;
  }

  /**
   * Waits until every flow has finished the current phase or one has failed. Returns false if
   * {@code timeout} expires first.
   */
  public boolean awaitEnd(Duration timeout) throws InterruptedException {
    return phase.awaitEnd(timeout);
  }

  /** The windows of the lead-in, or of what followed it. They are exact once that has ended. */
  public List<Window> windows() {
    return phase.listWindows();
  }

  /** The first failure of any flow. */
  public Optional<Throwable> failure() {
    return Optional.ofNullable(failure.get());
  }

  /** The state of the flow at this index. */
  public FlowState state(int index) {
    return flows.get(index).getState();
  }

  /** The latencies of all exchanges so far, in nanoseconds. */
  public Histogram latencies() {
    return latencyRecorder.mergeStripes();
  }

  void recordLatency(int flowIndex, long latencyNanos) {
    latencyRecorder.recordLatency(flowIndex, latencyNanos);
  }

  /** The results of each request under a {@link Protocol}. They are exact once the flows stop. */
  public List<RequestResult> requestResults() {
    return mixTraffic == null ? List.of() : mixTraffic.listResults(phase);
  }

  /** What has been received under a {@link Protocol}. Other loads count nothing here. */
  public Replies replyCounts() {
    return requestResults().stream()
        .map(RequestResult::replies)
        .reduce(Replies::plus)
        .orElse(Replies.NONE);
  }

  /** The message of the first reply that failed validation. */
  public Optional<String> firstReplyError() {
    return mixTraffic == null ? Optional.empty() : mixTraffic.findFirstError();
  }

  /** The time since the start. */
  public long elapsedNanos() {
    return clock.getAsLong() - startNanos;
  }

  Workload getWorkload() {
    return workload;
  }

  Payload getRequestPayload() {
    return requestPayload;
  }

  Payload getReplyPayload() {
    return replyPayload;
  }

  LoadPhase getPhase() {
    return phase;
  }

  Schedule createSchedule(int index) {
    return new Schedule(phase, index);
  }

  void recordFailure(Throwable cause) {
    failure.compareAndSet(null, cause);
    phase.signalEnd();
  }
}
