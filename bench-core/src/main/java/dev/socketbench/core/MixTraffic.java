package dev.socketbench.core;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** What the flows of a load with a {@link ProtocolMix} share, and the results of each request. */
final class MixTraffic {
  private final MixLayout layout;
  private final List<RequestTotals> requests = new ArrayList<>();
  private final List<RequestSource> sources = new ArrayList<>();
  private final LongSupplier sequence;

  /** The fixed requests, one after another. */
  private final Payload fixedPayload;

  MixTraffic(ProtocolMix mix, int pipeline) {
    layout = new MixLayout(mix);
    ProtocolMix.Sequence sequenceValues = mix.partition().sequence();
    AtomicLong nextValue = new AtomicLong(sequenceValues.first());
    sequence = () -> nextValue.getAndAdd(sequenceValues.step());

    int flowCount = mix.countLocalConnections();
    int fixedByteCount = 0;
    for (ProtocolMix.Request request : mix.requests()) {
      RequestTotals totals = new RequestTotals(request, fixedByteCount, flowCount);
      requests.add(totals);
      fixedByteCount += totals.isFixed() ? request.protocol().requestBytes() : 0;
    }
    ByteBuffer fixedBytes = ByteBuffer.allocate(fixedByteCount);
    requests.stream()
        .filter(RequestTotals::isFixed)
        .flatMap(totals -> totals.getProtocol().getTemplate().streamText())
        .forEach(fixedBytes::put);
    fixedPayload = Payload.of(fixedBytes.array());

    for (int i = 0; i < flowCount; i++) {
      sources.add(new RequestSource(this, i, pipeline));
    }
  }

  MixLayout getLayout() {
    return layout;
  }

  List<RequestTotals> getRequests() {
    return requests;
  }

  RequestSource getSource(int flowIndex) {
    return sources.get(flowIndex);
  }

  LongSupplier getSequence() {
    return sequence;
  }

  Payload getFixedPayload() {
    return fixedPayload;
  }

  /** Returns the 90th percentile latency of the slowest named request so far. */
  long computeSlowLatencyNanos() {
    return requests.stream()
        .mapToLong(totals -> totals.getLatencies().getValueAtPercentile(90))
        .max()
        .orElseThrow();
  }

  /** Discards the lead-in's counts. Every flow must be waiting for the next phase. */
  void endLeadIn() {
    requests.forEach(RequestTotals::endLeadIn);
    sources.forEach(RequestSource::resetCounts);
  }

  /** Restarts the seeded choices of every flow, none of which may be sending. */
  void beginPhase(boolean isLeadIn) {
    sources.forEach(source -> source.beginPhase(isLeadIn));
  }

  Optional<String> findFirstError() {
    return requests.stream()
        .flatMap(totals -> totals.getReplyRecorder().findFirstError().map(totals::addName).stream())
        .findFirst();
  }

  List<Load.RequestResult> listResults(LoadPhase phase) {
    return IntStream.range(0, requests.size()).mapToObj(i -> createResult(i, phase)).toList();
  }

  private Load.RequestResult createResult(int requestIndex, LoadPhase phase) {
    long exchangeCount = 0;
    long requestBytes = 0;
    long receivedBytes = 0;
    long lastReplyNanos = 0;
    double steadyExchanges = 0;
    boolean hasSteadyInterval = false;
    for (int i = 0; i < sources.size(); i++) {
      RequestSource.Lane lane = sources.get(i).findLane(requestIndex);
      if (lane != null) {
        exchangeCount += lane.exchangeCount;
        requestBytes += lane.requestBytes;
        receivedBytes += lane.receivedBytes;
        lastReplyNanos = Math.max(lastReplyNanos, lane.lastReplyNanos);
        steadyExchanges += lane.steadyExchanges;
        hasSteadyInterval = phase.hasSteadyInterval(i);
      }
    }

    RequestTotals totals = requests.get(requestIndex);
    Histogram latencies = totals.getLatencies();
    double exchangesPerNano;
    if (exchangeCount == 0) {
      exchangesPerNano = 0;
    } else if (hasSteadyInterval) {
      long steadyNanos = phase.getLimit().durationNanos() - phase.getRampUpNanos();
      exchangesPerNano = steadyExchanges / steadyNanos / phase.getWindowCount();
    } else if (phase.getLimit().intervalNanos() > 0) {
      // On any server the last reply may come one minimum latency after the window's end.
      long busyNanos = lastReplyNanos - latencies.getMinValue() - phase.getStartNanos(0);
      exchangesPerNano =
          (double) exchangeCount / Math.max(phase.getLimit().durationNanos(), busyNanos);
    } else {
      long elapsedNanos = phase.listWindows().stream().mapToLong(Load.Window::elapsedNanos).sum();
      exchangesPerNano = (double) exchangeCount / Math.max(1, elapsedNanos);
    }
    return new Load.RequestResult(
        totals.getName(),
        exchangeCount,
        1e9 * exchangesPerNano,
        latencies,
        requestBytes,
        receivedBytes,
        totals.getReplyRecorder().takeSnapshot());
  }
}
