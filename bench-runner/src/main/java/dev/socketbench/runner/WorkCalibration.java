package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.SERVICE_CPU;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Message;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Converts {@code --service-cpu} to computation steps. The first server that needs it calibrates
 * the step rate once per run, so every contender does the same work in every round.
 */
final class WorkCalibration {
  private final Consumer<Environment> environmentSink;
  private OptionalLong stepsPerMicrosecond;

  /** Reuses the calibration of a resumed run if there is one. A new calibration is stored. */
  WorkCalibration(List<Environment> storedEnvironments, Consumer<Environment> environmentSink) {
    this.environmentSink = environmentSink;
    this.stepsPerMicrosecond =
        storedEnvironments.stream()
            .flatMap(environment ->
                Stream.ofNullable(environment.facts().get(Environment.WORK_STEPS_PER_MICROSECOND)))
            .map(Units.Scale.COUNT::parse)
            .flatMapToLong(OptionalLong::stream)
            .findFirst();
  }

  long computeSteps(Cell cell, Worker serverWorker, Timeouts.RpcTimeout timeout)
      throws TrialFailure, InterruptedException {
    if (cell.get(SERVICE_CPU) == 0) {
      return 0;
    }
    if (stepsPerMicrosecond.isEmpty()) {
      long measuredStepRate =
          serverWorker
              .sendRequest(new Message.CalibrateWork(), Message.WorkSpeed.class, timeout)
              .stepsPerMicrosecond();
      stepsPerMicrosecond = OptionalLong.of(measuredStepRate);
      environmentSink.accept(
          new Environment(
              serverWorker.getSide(),
              serverWorker.getHost(),
              Map.of(Environment.WORK_STEPS_PER_MICROSECOND, String.valueOf(measuredStepRate))));
    }
    return Math.max(1, cell.get(SERVICE_CPU) * stepsPerMicrosecond.getAsLong() / 1000);
  }
}
