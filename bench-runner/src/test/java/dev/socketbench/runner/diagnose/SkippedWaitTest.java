package dev.socketbench.runner.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Load;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.worker.protocol.Message;
import java.util.List;
import java.util.Optional;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SkippedWaitTest {
  @ParameterizedTest
  @CsvSource({
    "65, true, ECHO, ERROR",
    "5100, true, ECHO, OK",
    "65, false, ECHO, OK",
    "65, true, STREAM, OK"
  })
  void replyBeforeServiceWaitIsAnError(
      long latencyMicros, boolean isModelServer, WorkloadKind workload, Outcome expectedOutcome) {
    Histogram latencies = new Histogram(2);
    latencies.recordValueWithCount(1000 * latencyMicros, 100);
    Usage usage =
        new Usage(
            1,
            1,
            new Usage.CpuTime(0L, null, null, null),
            Usage.ContextSwitches.UNKNOWN,
            Usage.Memory.UNKNOWN,
            Usage.JvmActivity.UNKNOWN,
            null,
            null);
    long elapsedNanos = 100_000 * latencyMicros;
    Message.ClientMeasurement clientReport =
        new Message.ClientMeasurement(
            null,
            new long[] {100},
            new long[] {elapsedNanos},
            List.of(new Load.Window(0, elapsedNanos, 100)),
            0,
            0,
            new Measurement.Traffic(100, 100, 0, HistogramCodec.encodeHistogram(latencies), 0L),
            usage,
            null,
            null,
            0,
            null,
            null);
    TrialAccumulator accumulator =
        new TrialAccumulator(
            Cell.DEFAULT
                .with(Axis.CONNECTIONS, 1L)
                .with(Axis.WORKLOAD, workload)
                .with(Axis.SERVICE_WAIT, ServiceWaits.of(5_000_000L)));
    accumulator.addSession(
        new SessionResult(
            List.of(clientReport),
            Optional.empty(),
            Optional.empty(),
            new SessionDiagnosis(),
            0,
            0));

    assertThat(
            accumulator
                .toMeasurement(
                    new TrialConditions(false, false, isModelServer, 0, 0, Long.MAX_VALUE))
                .getOutcome())
        .isEqualTo(expectedOutcome);
  }
}
