package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.JAVA;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Slices;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.support.TemporaryDirectories;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a short A/A test of two identical servers to estimate the precision achievable on this
 * machine.
 */
final class NoiseCheck {
  private static final String PLAN_YAML =
      "{server: [nio, nio], client: nio, connections: 1, buffer: 8k, rounds: 1, slice: 20ms,"
          + " duration: 1s, warmup: 300ms}";

  private NoiseCheck() {}

  static String run(SettingValues optionValues)
      throws IOException, TrialFailure, InterruptedException {
    Plan plan =
        PlanFile.parse(PLAN_YAML, "doctor")
            .withOverrides(optionValues)
            .mapAxisValues(JAVA, javaHomes -> javaHomes.subList(0, 1));
    // java.io.tmpdir may be read-only, and doctor must still run to report that.
    Optional<File> temporaryDirectory = TemporaryDirectories.findLibraryDirectory();
    if (temporaryDirectory.isEmpty()) {
      return "Noise: not known, because no temporary directory can be used. Set java.io.tmpdir.";
    }
    List<Trial> trials = measureTrials(plan, temporaryDirectory.get().toPath());
    Slices firstSlices = trials.get(0).result().sessions().slices();
    Slices secondSlices = trials.get(1).result().sessions().slices();
    return (firstSlices == null || secondSlices == null
            ? "Noise: not known, because the test run could not alternate between two equal"
                + " servers."
            : describeNoise(firstSlices, secondSlices))
        + trials.get(0).result().warnings().stream()
            .filter(warning ->
                Set.of(WarningType.BUSY_MACHINE, WarningType.STEAL).contains(warning.getType()))
            .map(warning -> " " + warning.message())
            .collect(joining());
  }

  /**
   * Runs {@code plan} in a temporary subdirectory of {@code parentDirectory}, and then deletes the
   * subdirectory.
   */
  private static List<Trial> measureTrials(Plan plan, Path parentDirectory)
      throws IOException, TrialFailure, InterruptedException {
    try (var _ = new InterruptOnShutdown()) {
      Path resultDirectory = Files.createTempDirectory(parentDirectory, "socketbench-");
      try {
        PlanRun planRun =
            PlanRun.start(PlanSource.of(plan, "doctor"), new SettingValues(), resultDirectory);
        return planRun.runToCompletion().getAnalysis().getResults().trials();
      } finally {
        try (Stream<Path> files = Files.walk(resultDirectory)) {
          files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
        }
      }
    }
  }

  private static String describeNoise(Slices firstSlices, Slices secondSlices) {
    double[] logRatios =
        IntStream.range(
                0, Math.min(firstSlices.exchanges().length, secondSlices.exchanges().length))
            .mapToDouble(i ->
                Math.log(computeThroughput(firstSlices, i) / computeThroughput(secondSlices, i)))
            .filter(Double::isFinite)
            .toArray();
    if (logRatios.length < 2) {
      return "Noise: too high to measure. Almost no requests completed in the test run.";
    }
    double standardDeviation = Mean.of(logRatios).standardError() * Math.sqrt(logRatios.length);
    SettingValues defaultSettings = new SettingValues();
    long roundCount = Sweep.DEFAULT_ROUNDS;
    double sliceCount =
        (double) roundCount * defaultSettings.get(Options.DURATION) / MILLISECONDS.toNanos(20);
    double precision =
        Math.expm1(
            new Mean(0, standardDeviation / Math.sqrt(sliceCount), roundCount - 1)
                .computeHalfWidth(Interval.ALPHA));
    return "Noise: two equal servers differ by %s from one 20 ms turn to the next, on one connection. At best, a default run will measure a difference to within %s. Variation between JVM launches adds to that.%s"
        .formatted(
            Units.formatPercent(Math.expm1(standardDeviation)),
            Units.formatPercent(Math.max(0.01, precision)),
            2 * precision > Verdict.MARGIN - 1
                ? " This machine is noisy: to detect a 5% gap, use --precision 2% or a longer"
                    + " --duration."
                : "");
  }

  private static double computeThroughput(Slices slices, int sliceIndex) {
    return (double) slices.exchanges()[sliceIndex] / slices.elapsedMicros()[sliceIndex];
  }
}
