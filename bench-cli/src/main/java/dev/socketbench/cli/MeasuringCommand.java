package dev.socketbench.cli;

import static java.util.Objects.requireNonNull;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.runner.host.TrialFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Base class of {@code run} and {@code study}, with the output directory and verbosity options. */
abstract class MeasuringCommand extends Subcommand {
  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Where to store the results. Default: a new directory under socketbench-results.")
  private @Nullable Path outputDirectory;

  @Option(
      names = "--resume",
      paramLabel = "DIR",
      description = "Finish an interrupted run, with its stored plan.")
  private @Nullable Path resumeDirectory;

  @Option(
      names = "--dry-run",
      description = "List what would be measured and estimate the time, without measuring.")
  private boolean dryRun;

  @Option(
      names = "--details",
      description = "Print a line for each trial and the whole report, not just the summary.")
  private boolean details;

  @Option(names = "--quiet", description = "Print no progress.")
  private boolean quiet;

  /** Returns the positional arguments that are values of {@code --server}. */
  List<String> listServerArguments() {
    return List.of();
  }

  final boolean isResuming() {
    return resumeDirectory != null;
  }

  /**
   * Resumes the run that is stored in {@code resumeDirectory}.
   *
   * @param changesPlan whether the subcommand has arguments that would change the stored plan
   */
  final int resumeRun(boolean changesPlan, @Nullable String studyName)
      throws IOException, TrialFailure, InterruptedException {
    SettingValues optionValues = SettingOptions.readOptionValues(getSpec(), listServerArguments());
    if (changesPlan || outputDirectory != null) {
      throw new BadInputException(
              "uses the stored plan and directory; leave the other options out, except --details,"
                  + " --quiet, --dry-run and those whose values were hidden")
          .withLocation("--resume");
    }
    Path resultDirectory = requireNonNull(resumeDirectory);
    Results storedResults = Results.readVerbatim(resultDirectory);
    if (studyName != null && !studyName.equalsIgnoreCase(storedResults.run().study())) {
      throw new BadInputException(
              resultDirectory + " does not hold study " + TextUtils.quoteValue(studyName))
          .withLocation("--resume");
    }
    storedResults.truncationWarning().ifPresent(getErr()::println);
    return executePlanRun(PlanRun.resumeRun(storedResults, resultDirectory, optionValues));
  }

  final int startRun(PlanSource planSource) throws IOException, TrialFailure, InterruptedException {
    return executePlanRun(
        PlanRun.start(
            planSource,
            SettingOptions.readOptionValues(getSpec(), listServerArguments()),
            outputDirectory));
  }

  private int executePlanRun(PlanRun planRun)
      throws IOException, TrialFailure, InterruptedException {
    try (planRun) {
      ConsoleRun consoleRun = new ConsoleRun(planRun, this, details, quiet);
      if (dryRun) {
        return consoleRun.printDryRun();
      }
      Path resultDirectory = planRun.open();
      return consoleRun.printReport(consoleRun.measurePlan(resultDirectory), resultDirectory);
    }
  }
}
