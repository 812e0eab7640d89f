package dev.socketbench.runner.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.runner.diagnose.TrialAccumulator;
import dev.socketbench.runner.diagnose.TrialConditions;
import java.util.List;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@DisabledOnOs(value = OS.WINDOWS, disabledReason = "requires sh")
class WorkerExitTest {
  @ParameterizedTest
  @CsvSource({
    "server, local, exit 134, true",
    "server, local, exit 255, true",
    "server, local, kill -KILL $$, false",
    "server, lab, exit 255, false",
    "client, local, exit 134, false"
  })
  void onlyServerThatExitsByItselfHasCrashed(
      String side, String hostName, String script, boolean expectedCrash) throws Exception {
    TrialAccumulator accumulator = new TrialAccumulator(Cell.DEFAULT);
    try (Worker worker = Worker.startProcess(side, hostName, List.of("sh", "-c", script))) {
      assertThatExceptionOfType(TrialFailure.class)
          .isThrownBy(() -> worker.queryCapabilities(List.of()))
          .satisfies(failure -> accumulator.recordWarmUpFailure(failure.toMessage(), 0));
    }

    Measurement measurement =
        accumulator.toMeasurement(new TrialConditions(false, false, true, 0, 0, Long.MAX_VALUE));
    assertThat(measurement.getOutcome()).isEqualTo(Outcome.ERROR);
    assertThat(measurement.ending().serverCrashed()).isEqualTo(expectedCrash);
  }
}
