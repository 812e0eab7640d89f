package dev.socketbench.report.analysis;

import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** Percentiles of all the exchanges of some trials, in nanoseconds. */
public record Latency(long min, long p50, long p90, long p99, long p999, long max) {
  /** A percentile's chart label and accessor. */
  public record Percentile(String name, ToDoubleFunction<Latency> nanos) {}

  public static final List<Percentile> PERCENTILES =
      List.of(
          new Percentile("p50", Latency::p50),
          new Percentile("p90", Latency::p90),
          new Percentile("p99", Latency::p99),
          new Percentile("p99.9", Latency::p999),
          new Percentile("max", Latency::max));

  /** Merges the trials' histograms. A one-way stream has none. */
  public static Optional<Latency> of(List<Measurement> measurements) {
    Histogram histogram =
        HistogramCodec.mergeHistograms(
            measurements.stream()
                .flatMap(measurement -> Stream.ofNullable(measurement.getEncodedLatency())));
    if (histogram.getTotalCount() == 0) {
      return Optional.empty();
    }
    return Optional.of(
        new Latency(
            histogram.getMinValue(),
            histogram.getValueAtPercentile(50),
            histogram.getValueAtPercentile(90),
            histogram.getValueAtPercentile(99),
            histogram.getValueAtPercentile(99.9),
            histogram.getMaxValue()));
  }
}
