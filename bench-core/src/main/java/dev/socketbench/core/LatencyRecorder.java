package dev.socketbench.core;

import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;

/**
 * Records the latencies of many flows. One histogram per connection would use more memory than the
 * buffers of 16,000 connections, and a single one would be contended. Connections are assigned to
 * event loops round-robin, so loops seldom share a stripe.
 */
final class LatencyRecorder {
  private static final long MAX_LATENCY_NANOS = TimeUnit.HOURS.toNanos(1);
  private static final int LATENCY_DIGITS = 2;

  private final Histogram[] stripes;

  LatencyRecorder(int flowCount) {
    stripes =
        Stream.generate(() -> new AtomicHistogram(MAX_LATENCY_NANOS, LATENCY_DIGITS))
            .limit(Math.min(flowCount, 4 * Runtime.getRuntime().availableProcessors()))
            .toArray(Histogram[]::new);
  }

  void recordLatency(int flowIndex, long latencyNanos) {
    stripes[flowIndex % stripes.length].recordValue(Math.min(latencyNanos, MAX_LATENCY_NANOS));
  }

  void reset() {
    Stream.of(stripes).forEach(Histogram::reset);
  }

  Histogram mergeStripes() {
    Histogram mergedHistogram = new Histogram(MAX_LATENCY_NANOS, LATENCY_DIGITS);
    Stream.of(stripes).forEach(mergedHistogram::add);
    return mergedHistogram;
  }
}
