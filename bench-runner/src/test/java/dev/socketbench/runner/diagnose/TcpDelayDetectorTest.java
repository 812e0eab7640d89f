package dev.socketbench.runner.diagnose;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.worker.protocol.TcpEvents;
import java.util.List;
import java.util.Optional;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TcpDelayDetectorTest {
  private static final int REQUEST_COUNT = 20;

  @ParameterizedTest
  @CsvSource({
    "100, 100, 20, 0, 10, false",
    "3000, 100, 20, 0, 10, false",
    "50, 100, 20, 0, 10, false",
    "100, 100, 20, 20, 10, false",
    "100, 500000, 20, 1, 10, false",
    "44, 100, 0, 0, 10, false",
    "44, 100, 20, 0, 10, true",
    "44, 100, 20, 0, 0, false", // The server took 44 ms to begin its reply.
    "44, 100, 20, 0, 1, false",
    "200, 500000, 20, 20, 0, true"
  })
  void slowExternalServerWarnsOnlyWithTcpEvidence(
      long latencyMillis,
      long requestBytes,
      long timerCount,
      long fullWindowCount,
      long partialReplyWaits,
      boolean expectedWarning) {
    long latencyNanos = MILLISECONDS.toNanos(latencyMillis);
    Histogram latencies = new Histogram(2);
    latencies.recordValueWithCount(latencyNanos, REQUEST_COUNT);
    Measurement measurement =
        new Measurement(
            Measurement.Termination.OK,
            new Measurement.Traffic(
                REQUEST_COUNT * requestBytes,
                REQUEST_COUNT,
                REQUEST_COUNT * latencyNanos,
                HistogramCodec.encodeHistogram(latencies),
                null),
            Measurement.Connections.NONE,
            null,
            null,
            Measurement.Sessions.NONE,
            List.of(),
            null);
    TrialConditions externalServerConditions = new TrialConditions(false, false, false, 0, 0, 0);
    TcpEvents tcpEvents = new TcpEvents(timerCount, fullWindowCount, 0, 10, partialReplyWaits);

    assertThat(
            new TcpDelayDetector(
                    Cell.DEFAULT, measurement, externalServerConditions, Optional.of(tcpEvents))
                .detectTcpDelay()
                .isPresent())
        .isEqualTo(expectedWarning);
  }
}
