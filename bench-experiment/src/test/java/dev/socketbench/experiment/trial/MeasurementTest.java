package dev.socketbench.experiment.trial;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import java.util.List;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

class MeasurementTest {
  @Test
  void trafficSumMergesCountsLatenciesAndReplies() {
    Histogram latencyHistogram = new Histogram(2);
    latencyHistogram.recordValue(100);
    Measurement.Traffic partialTraffic =
        new Measurement.Traffic(
            10, 1, 5, HistogramCodec.encodeHistogram(latencyHistogram), 20L, Replies.ofErrors(1));

    Measurement.Traffic totalTraffic =
        Measurement.Traffic.sum(
            List.of(partialTraffic, new Measurement.Traffic(0, 0, 0, null, null), partialTraffic),
            1);

    assertThat(totalTraffic)
        .isEqualTo(
            new Measurement.Traffic(20, 2, 10, totalTraffic.latency(), 40L, Replies.ofErrors(2)));
    assertThat(totalTraffic.decodeLatencies().getCountAtValue(100)).isEqualTo(2);
  }

  @Test
  void copiesKeepQueueStatistics() {
    QueueStats queueStats = new QueueStats(null, null, 950, 1);
    Measurement timedOutMeasurement =
        new Measurement(
            new Measurement.Termination(Outcome.TIMEOUT, "timed out", null, false),
            new Measurement.Traffic(1, 1, 1, null, null),
            Measurement.Connections.NONE,
            null,
            null,
            Measurement.Sessions.NONE,
            List.of(),
            null,
            queueStats);

    assertThat(
            List.of(
                timedOutMeasurement.withMessage("redacted"),
                timedOutMeasurement.withTotalReplies(2),
                timedOutMeasurement.withWarnings(List.of()),
                timedOutMeasurement.withCapacity(new Capacity(null, 1, List.of()))))
        .extracting(Measurement::queueStats)
        .containsOnly(queueStats);
  }
}
