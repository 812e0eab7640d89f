package dev.socketbench.runner.diagnose;

import static dev.socketbench.experiment.plan.Axis.EXCHANGES;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.worker.protocol.TcpEvents;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramIterationValue;

/** Detects exchanges that are delayed by TCP timers while the CPUs and the link are idle. */
record TcpDelayDetector(
    Cell cell, Measurement result, TrialConditions conditions, Optional<TcpEvents> tcpEvents) {
  /** Just under Linux's shortest TCP timer, the 40 ms delayed acknowledgement. */
  private static final long MIN_TCP_TIMER_NANOS = MILLISECONDS.toNanos(35);

  /** Linux's delayed acknowledgement fires after 40 ms, plus up to two scheduler ticks. */
  private static final long MIN_DELAYED_ACK_NANOS = MILLISECONDS.toNanos(39);

  private static final long MAX_DELAYED_ACK_NANOS = MILLISECONDS.toNanos(49);

  /** On a real network of unknown bandwidth, a higher throughput may be limited by the link. */
  private static final double MIN_NETWORK_BYTES_PER_SECOND = 10e6;

  /** The initial congestion window: 10 segments. */
  static final long INITIAL_WINDOW_BYTES = 14_480;

  /**
   * Returns a warning if delayed exchanges took most of the time. The CPUs and the link must be
   * idle.
   */
  Optional<Warning> detectTcpDelay() {
    if (result.getEncodedLatency() == null
        || cell.get(TRANSPORT) != Transport.TCP
        || cell.getLink().lossPercent() > 0
        || (conditions.realNetwork()
            && result.getBytesPerSecond() > MIN_NETWORK_BYTES_PER_SECOND)) {
      return Optional.empty();
    }
    long thresholdNanos =
        MIN_TCP_TIMER_NANOS
            + computeMaxRoundTrips() * cell.getLink().rttNanos()
            + 2 * cell.computeMaxServiceNanos() * Math.max(1, cell.get(EXCHANGES));
    // In an open loop one pause delays many requests, so there they are counted and not timed.
    boolean isOpenLoop = cell.get(RATE).isPresent();
    // Open-loop latencies also include queueing at a server that cannot sustain the rate.
    double intervalNanos =
        (double) result.getElapsedNanos() / Math.max(1, result.getExchangeCount());
    if (isOpenLoop
        && intervalNanos * cell.getConnectionCount() * cell.get(PIPELINE) < thresholdNanos) {
      return Optional.empty();
    }
    Histogram latencies = result.traffic().decodeLatencies();
    double slowWeight = 0;
    double totalWeight = 0;
    for (HistogramIterationValue bucket : latencies.recordedValues()) {
      double weight =
          (double) bucket.getCountAtValueIteratedTo()
              * (isOpenLoop ? 1 : bucket.getValueIteratedTo());
      totalWeight += weight;
      slowWeight += bucket.getValueIteratedTo() >= thresholdNanos ? weight : 0;
    }
    if (slowWeight <= totalWeight / 2) {
      return Optional.empty();
    }
    long slowCount = latencies.getCountBetweenValues(thresholdNanos, latencies.getMaxValue());
    Map<String, Number> metrics = new HashMap<>();
    metrics.put("slowestNanos", latencies.getMaxValue());
    metrics.put("slowExchanges", Math.ceilDiv(slowCount, cell.get(PIPELINE)));
    metrics.put("realNetwork", conditions.realNetwork() ? 1 : 0);
    metrics.put("otherServer", conditions.modelServer() ? 0 : 1);
    if (tcpEvents.isPresent()) {
      metrics.put("tcpTimers", tcpEvents.get().timerExpirations());
      metrics.put("fullWindows", tcpEvents.get().zeroWindows());
      metrics.put("backlogOverflows", tcpEvents.get().backlogOverflows());
    }
    return Optional.of(Warning.of(WarningType.CRAWL, metrics))
        .filter(warning -> conditions.modelServer() || hasTcpEvidence(warning, latencies));
  }

  /**
   * An external server's service time is unknown, and any slow reply triggers a delayed
   * acknowledgement. So its latency is attributed to TCP only if a sender had a reason to wait for
   * it.
   */
  private boolean hasTcpEvidence(Warning warning, Histogram latencies) {
    if (cell.getWorkload().reconnects() && warning.getMetric("backlogOverflows") > 0) {
      return true;
    }
    long medianNanos = latencies.getValueAtPercentile(50) - cell.getLink().rttNanos();
    // Nagle's algorithm holds data for exactly one delayed acknowledgement.
    boolean matchesDelayedAck =
        medianNanos >= MIN_DELAYED_ACK_NANOS && medianNanos <= MAX_DELAYED_ACK_NANOS;
    // The counters include other programs' traffic, and a small message cannot fill a window.

    boolean exceedsInitialWindow =
        result.getMaxDirectionBytes() * cell.get(PIPELINE)
            > INITIAL_WINDOW_BYTES * result.getExchangeCount();
    boolean fillsWindow =
        cell.exceedsSocketBuffer(1)
            || (exceedsInitialWindow
                && 2 * warning.getMetric("fullWindows") >= warning.getMetric("slowExchanges"));
    // It holds only data that follows unacknowledged data: the rest of a reply, or of a request.
    boolean serverMayHoldData =
        tcpEvents
            .filter(events -> 2 * events.partialReplyWaits() > events.replyWaits())
            .isPresent();
    boolean clientMayHoldData =
        !cell.get(NODELAY)
            && (exceedsInitialWindow
                || cell.get(PIPELINE) > 1
                || cell.get(WORKLOAD) == WorkloadKind.WRITE_WRITE_READ);
    return warning.hasFrequentTcpTimers()
        && (fillsWindow || (matchesDelayedAck && (serverMayHoldData || clientMayHoldData)));
  }

  /** Counts the round trips of a handshake, a request and its reply at the minimum window size. */
  private long computeMaxRoundTrips() {
    long windowBytes =
        Math.min(INITIAL_WINDOW_BYTES, cell.get(SOCKET_BUFFER).orElse(Long.MAX_VALUE));
    long messageBytes = Math.max(cell.getExchangeBytes(), cell.getMaxMessageBytes());
    return (cell.usesTls() ? 3 : 2)
        + Math.max(1, cell.get(EXCHANGES))
        + 2 * messageBytes * cell.get(PIPELINE) / windowBytes;
  }
}
