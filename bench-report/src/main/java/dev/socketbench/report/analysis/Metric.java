package dev.socketbench.report.analysis;

import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import java.util.List;

/** A quantity by which contenders are compared. */
public enum Metric {
  /** Throughput, or under {@code --slo} the capacity. */
  SPEED,
  SERVER_CPU,
  P99,
  /** The median latency, which is compared for each request of a mix. */
  P50,
  /** The number of CPUs that the server kept busy; see {@link RequestPairs#compareRequests}. */
  TOTAL_CPU;

  /** The metrics that are compared for every cell, with or without a mix. */
  public static final List<Metric> CELL_METRICS = List.of(SPEED, SERVER_CPU, P99);

  /**
   * Returns the value of an ok {@code measurement} in {@code unit}, or NaN if it was not recorded.
   */
  double extractValue(Measurement measurement, Unit unit) {
    Usage serverUsage = measurement.server();
    Capacity capacity = measurement.capacity();
    return switch (this) {
      case SPEED -> {
        if (capacity != null) {
          yield capacity.perSecond() == null ? Double.NaN : (double) capacity.perSecond();
        }
        yield unit == Unit.MIB_PER_SECOND
            ? measurement.getMibPerSecond()
            : measurement.getExchangesPerSecond();
      }
      case SERVER_CPU, TOTAL_CPU ->
          serverUsage == null || serverUsage.getCpuNanos() == null
              ? Double.NaN
              : (double) serverUsage.getCpuNanos()
                  / (this == TOTAL_CPU
                      ? measurement.getElapsedNanos()
                      : measurement.getExchangeCount());
      // At its capacity every contender is near the same bound.
      case P50, P99 ->
          measurement.getEncodedLatency() == null || capacity != null
              ? Double.NaN
              : (double)
                  HistogramCodec.decodeHistogram(measurement.getEncodedLatency())
                      .getValueAtPercentile(this == P50 ? 50 : 99);
    };
  }
}
