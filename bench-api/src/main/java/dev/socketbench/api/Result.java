package dev.socketbench.api;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.report.Report;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.Study;
import java.nio.file.Path;
import java.util.List;

/** The result of a run, computed from the trials in its result directory. It is not thread-safe. */
public final class Result {
  private final Path resultDirectory;
  private final Report report;

  Result(Path resultDirectory, Report report) {
    this.resultDirectory = resultDirectory;
    this.report = report;
  }

  /**
   * Reads the results of this or an earlier release, complete or not.
   *
   * @throws IllegalArgumentException if {@code directory} contains no results, or they are corrupt
   */
  public static Result open(Path directory) {
    return new Result(directory, Study.createReport(Results.read(directory)));
  }

  public Path folder() {
    return resultDirectory;
  }

  /** The report's advice, for people to read. Its wording may change between releases. */
  public String recommendation() {
    return report.formatAdvice();
  }

  /** Every metric, for every pair of contenders in every case of the plan, measured or not. */
  public List<Comparison> comparisons() {
    return report.getAnalysis().listComparisons().stream().map(Comparison::new).toList();
  }

  /** Returns a line for each corrupt, stalled or error trial that was not repeated successfully. */
  public List<String> failures() {
    return report.getAnalysis().listFailures().stream()
        .map(trial ->
            "round %s, %s: %s: %s"
                .formatted(
                    trial.round(),
                    trial.cell(),
                    trial.result().getOutcome(),
                    trial.result().getMessage()))
        .toList();
  }

  /**
   * The gate of {@code --require}, over the rounds that are stored. To have a run add rounds until
   * the gate is settled, also set the plan key {@code require}.
   *
   * @param percent how much worse than the baseline a contender may be, from 1 to below 100
   */
  public Gate require(double percent) {
    if (!(percent >= 1 && percent < 100)) {
      throw new IllegalArgumentException(
          "require: " + percent + " is not accepted; use a percentage from 1 to below 100");
    }
    return new Gate(
        Requirement.ofSingleRun(report.getAnalysis(), percent / 100, 1 - Interval.ALPHA));
  }
}
