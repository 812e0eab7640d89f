package dev.socketbench.runner.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Load;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.worker.protocol.Message;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class UnfairnessDetectorTest {
  private static final long SLICE_NANOS = 20_000_000;

  /**
   * Creates five slices in which 4 of 64 connections complete {@code highExchangeCount} exchanges.
   */
  private static SessionResult createSessionResult(
      long highExchangeCount, long lowExchangeCount, long maxLatencyNanos) {
    long[] exchangeCounts =
        IntStream.range(0, 64)
            .mapToLong(i -> i < 4 ? highExchangeCount : lowExchangeCount)
            .toArray();
    Histogram latencies = new Histogram(2);
    latencies.recordValue(maxLatencyNanos);
    Usage usage =
        new Usage(
            1,
            1,
            new Usage.CpuTime(null, null, null, null),
            Usage.ContextSwitches.UNKNOWN,
            Usage.Memory.UNKNOWN,
            Usage.JvmActivity.UNKNOWN,
            null,
            null);
    Message.ClientMeasurement clientReport =
        new Message.ClientMeasurement(
            null,
            exchangeCounts,
            new long[64],
            Collections.nCopies(5, new Load.Window(0, SLICE_NANOS, 1)),
            0,
            0,
            new Measurement.Traffic(1, 1, 0, HistogramCodec.encodeHistogram(latencies), 0L),
            usage,
            null,
            null,
            0,
            null,
            null);
    return new SessionResult(
        List.of(clientReport), Optional.empty(), Optional.empty(), new SessionDiagnosis(), 0, 0);
  }

  @Test
  void starvationUntilSliceEndTruncatesLatency() {
    Warning warning =
        UnfairnessDetector.detectUnfairness(
                Cell.DEFAULT, List.of(createSessionResult(1000, 5, SLICE_NANOS)))
            .orElseThrow();
    assertThat(warning.getMetric("connections")).isEqualTo(60);
    assertThat(warning.isLatencyTruncated()).isTrue();
  }

  @Test
  void shortStarvationDoesNotTruncateLatency() {
    assertThat(
            UnfairnessDetector.detectUnfairness(
                    Cell.DEFAULT, List.of(createSessionResult(1000, 50, SLICE_NANOS / 10)))
                .orElseThrow()
                .isLatencyTruncated())
        .isFalse();
  }

  @Test
  void randomVariationIsNotReported() {
    SessionResult fairSession = createSessionResult(1000, 500, SLICE_NANOS);
    SessionResult unfairSession = createSessionResult(1000, 5, SLICE_NANOS);
    assertThat(
            UnfairnessDetector.detectUnfairness(
                Cell.DEFAULT, List.of(fairSession, unfairSession, fairSession)))
        .isEmpty();
    assertThat(
            UnfairnessDetector.detectUnfairness(
                Cell.DEFAULT, List.of(createSessionResult(20, 1, SLICE_NANOS))))
        .isEmpty();
    assertThat(
            UnfairnessDetector.detectUnfairness(
                Cell.DEFAULT.with(Axis.LOSS, 1.0), List.of(unfairSession)))
        .isEmpty();
  }
}
