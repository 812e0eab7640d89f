package dev.socketbench.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.schedule.RoundScheduler;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A worker's crash is stored, wherever in the round it happens. */
class CrashTest {
  @TempDir Path outputDirectory;

  @ParameterizedTest
  @CsvSource({
    "server, Close, 1, 0", // Between two sessions.
    "server, Close, 2, 0", // After the last session.
    "client, Close, 2, 0",
    "server, CollectUsage, 1, 0", // In a measured session.
    "server, Close, 1, 16ms", // Between two sessions of the warm-up.
    "server, CollectUsage, 1, 16ms",
    "server, CollectUsage, 2, 16ms"
  })
  void crashIsStoredAsErrorTrial(
      String crashingSide, String requestType, int occurrence, String warmUpDuration)
      throws Exception {
    InProcessWorkers workers = new InProcessWorkers();
    AtomicInteger requestCount = new AtomicInteger();
    workers.interceptor =
        (side, _, request) -> {
          if (side.equals(crashingSide)
              && request.getClass().getSimpleName().equals(requestType)
              && requestCount.incrementAndGet() == occurrence) {
            throw new IOException("injected crash");
          }
          return Optional.<Message>empty();
        };

    List<Trial> trials =
        measureRound(
            "{server: nio, client: nio, connections: 1, buffer: [64, 128], rounds: 1, slice: off,"
                + (" duration: 5ms, warmup: " + warmUpDuration + "}"),
            workers);

    assertThat(trials)
        .filteredOn(trial -> !trial.result().isOk())
        .isNotEmpty()
        .allSatisfy(trial -> {
          assertThat(trial.result().getOutcome()).isEqualTo(Outcome.ERROR);
          assertThat(trial.result().getMessage()).startsWith(crashingSide + ": the worker died");
        })
        .extracting(trial -> trial.cell().get(Axis.BUFFER))
        .doesNotHaveDuplicates();
  }

  private List<Trial> measureRound(String yaml, InProcessWorkers workers) throws Exception {
    Plan plan = PlanFile.parse(yaml, "plan");
    RunInfo runInfo = new RunInfo("1", "now", null, "", 1, plan, List.of(), List.of(), List.of());
    List<Trial> trials = new ArrayList<>();
    try (ResultDirectory resultDirectory = ResultDirectory.create(outputDirectory, runInfo);
        Placement placement = new Placement(plan, workers);
        RunContext runContext =
            new RunContext(placement, resultDirectory, InstantSource.system(), (_, _) -> {});
        Round round =
            new Round(
                runContext,
                RoundScheduler.listRemainingBatches(plan, 1, List.of()).getFirst(),
                trials::add)) {
      round.measureAllCases();
    }
    return trials;
  }
}
