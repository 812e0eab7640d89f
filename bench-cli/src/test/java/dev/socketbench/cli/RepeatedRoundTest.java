package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RepeatedRoundTest {
  private static final String PLAN_YAML =
      "{server: [blocking, nio], client: nio, connections: 1, buffer: 1k, require: 10%, rounds: ";

  @Test
  void killedWorkerDoesNotFailRunAfterRoundIsRepeated(@TempDir Path tempDirectory)
      throws IOException {
    SyntheticRuns.MeasurementGenerator singleFailureGenerator =
        (round, contender, cell) ->
            round == 2 && contender == 1
                ? Measurement.ofOutcome(Outcome.ERROR, "the worker died with exit code 137")
                : SyntheticRuns.createOkResult(cell, 1000, 1e4, 1e6);
    try (ResultDirectory resultDirectory =
        ResultDirectory.create(
            tempDirectory, SyntheticRuns.of(PLAN_YAML + "4}", singleFailureGenerator).run())) {
      for (Trial trial : SyntheticRuns.of(PLAN_YAML + "5}", singleFailureGenerator).trials()) {
        resultDirectory.appendTrial(trial);
      }
    }
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);

    int exitCode =
        Main.executeCommand(
            writer,
            writer,
            Terminal.NONE,
            "run",
            "--details",
            "--resume",
            tempDirectory.toString());

    assertThat(exitCode).as(output.toString()).isZero();
    assertThat(output.toString()).contains("exit code 137");
  }
}
