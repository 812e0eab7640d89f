package dev.socketbench.api.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElseGet;

import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Redactor;
import dev.socketbench.experiment.plan.RestoredPlan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.PhaseTimes;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.compare.UnsettledCases;
import dev.socketbench.report.sections.WarningFormatter;
import dev.socketbench.runner.RunPhase;
import dev.socketbench.runner.Runner;
import dev.socketbench.runner.TrialSink;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.placement.HostCheck;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.placement.ResumeCheck;
import dev.socketbench.study.Study;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One run, new or resumed, from the checks before it to the report after it. It prints nothing. The
 * thread that measures can be interrupted, which stops the workers and keeps what was measured.
 */
public final class PlanRun implements AutoCloseable {
  /** Receives progress events on the measuring thread, between measurements. */
  public interface Observer extends RunPhase.Listener {
    @Override
    default void onPhaseEntered(int round, RunPhase phase) {}

    default void onTrialStored(Trial trial) {}
  }

  private final Results storedResults;
  private final Supplier<ResultDirectory> directorySupplier;
  private final Placement placement;
  private final Runner runner;
  private final Redactor redactor;
  private @Nullable ResultDirectory resultDirectory;

  private PlanRun(
      Results storedResults,
      UnaryOperator<Plan> planValidator,
      Supplier<ResultDirectory> directorySupplier) {
    this.storedResults = storedResults;
    this.directorySupplier = directorySupplier;
    this.redactor = Redactor.of(storedResults.run().plan());
    try {
      this.placement = new Placement(planValidator.apply(storedResults.run().plan()));
    } catch (BadInputException e) {
      throw redactor.redactSecrets(e);
    }
    this.runner =
        new Runner(storedResults, placement, UnsettledCases::listCases, InstantSource.system());
  }

  /**
   * Creates a new run of {@code planSource}, overridden by {@code options}. If {@code
   * outputDirectory} is null, a timestamped directory is used.
   */
  public static PlanRun start(
      PlanSource planSource, SettingValues options, @Nullable Path outputDirectory) {
    // A default name is chosen as late as possible, because a concurrent run could take it.
    Supplier<Path> pathSupplier =
        () -> requireNonNullElseGet(outputDirectory, PlanRun::chooseOutputDirectory);
    List<String> command = new ArrayList<>(planSource.command());
    if (planSource.file() != null) {
      if (outputDirectory == null) {
        return start(
            planSource, options, pathSupplier.get()); // The repeat command contains the directory.
      }
      command.add(RepeatCommand.formatPlanFile(planSource.file(), outputDirectory));
    }
    RunInfo runInfo = RunInfoFactory.of(planSource.plan(), options, planSource.study(), command);
    if (outputDirectory != null) {
      ResultDirectory.checkNoConflictingFiles(
          outputDirectory, Optional.ofNullable(planSource.file()));
    }
    return new PlanRun(
        new Results(runInfo, List.of(), Optional.empty()),
        UnaryOperator.identity(),
        () -> ResultDirectory.create(pathSupplier.get(), runInfo));
  }

  /** Returns a timestamped directory path that does not exist yet. */
  public static Path chooseOutputDirectory() {
    String directoryName =
        String.format(Locale.ROOT, "%tFT%<tH-%<tM-%<tS", LocalDateTime.now(ZoneId.systemDefault()));
    Path directory = Path.of("socketbench-results", directoryName);
    for (int suffix = 2; Files.exists(directory); suffix++) {
      directory = directory.resolveSibling(directoryName + "-" + suffix);
    }
    return directory;
  }

  /**
   * Resumes a stored run.
   *
   * @param storedResults what {@link Results#readVerbatim} read from {@code resultDirectory}
   * @param secrets the options whose values were redacted
   */
  public static PlanRun resumeRun(
      Results storedResults, Path resultDirectory, SettingValues secrets) {
    RestoredPlan restoredPlan = new RestoredPlan(storedResults.run().plan(), secrets);
    List<Trial> trials =
        storedResults.trials().stream()
            .map(trial ->
                new Trial(
                    trial.round(),
                    trial.sweep(),
                    trial.contender(),
                    restoredPlan.restoreCell(trial.cell()),
                    trial.sameClient(),
                    trial.result()))
            .toList();
    return new PlanRun(
        new Results(
            storedResults.run().withPlan(restoredPlan.getPlan()),
            trials,
            storedResults.truncationWarning()),
        RunInfoFactory::validatePlan,
        () -> ResultDirectory.openForResume(resultDirectory, storedResults, restoredPlan));
  }

  /** Returns the plan without its secrets. */
  public Plan getPlan() {
    return storedResults.run().redactSecrets(redactor).plan();
  }

  public Runner.RunEstimate estimateRun() {
    return runner.estimateRun();
  }

  /** Returns the redacted notes on how the plan was adapted, and on the trials that cannot run. */
  public List<String> listNotes() {
    List<String> notes = new ArrayList<>(storedResults.run().redactSecrets(redactor).notes());
    estimateRun()
        .skipCountsByReason()
        .forEach((reason, trialCount) ->
            notes.add(
                "Skipping %s: %s."
                    .formatted(
                        TextUtils.formatCount(trialCount, "trial"), redactor.redactLabel(reason))));
    return notes;
  }

  /** Checks every host, then opens the result directory and returns its path. */
  public Path open() throws IOException, TrialFailure, InterruptedException {
    try {
      Plan plan = storedResults.run().plan();
      if (estimateRun().trialCount() > 0 || plan.hasAdaptiveRounds()) {
        ResumeCheck.checkEnvironments(storedResults, placement);
      }
      List<Environment> hostEnvironments =
          new ArrayList<>(HostCheck.checkRemoteHosts(placement, plan));
      hostEnvironments.addAll(HostCheck.checkEmulators(placement, plan));
      // An interrupted probe resembles a missing capability, so its result must not be stored.
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      resultDirectory = directorySupplier.get();
      for (Environment hostEnvironment : hostEnvironments) {
        resultDirectory.storeMetadata(hostEnvironment);
      }
      return resultDirectory.getPath();
    } catch (BadInputException e) {
      throw redactor.redactSecrets(e);
    } catch (TrialFailure e) {
      throw e.withMessage(redactor::redactMessage);
    }
  }

  /** Opens, measures and closes the run, without reporting progress. */
  public Report runToCompletion() throws IOException, TrialFailure, InterruptedException {
    try (this) {
      open();
      return measure(new Observer() {});
    }
  }

  /**
   * Runs the remaining trials and writes the HTML report, even if the run ends early. Call {@link
   * #open} first.
   *
   * @throws TrialFailure if workers cannot be started
   */
  public Report measure(Observer observer) throws IOException, TrialFailure, InterruptedException {
    ResultDirectory directory = requireNonNull(resultDirectory);
    TrialSink trialSink =
        measuredTrial -> {
          Trial trial = WarningFormatter.addMessages(measuredTrial);
          directory.appendTrial(trial);
          observer.onTrialStored(directory.redactTrial(trial));
        };
    try {
      runner.run(directory, trialSink, observer);
    } catch (TrialFailure e) {
      writeReport(directory);
      throw e.withMessage(directory.getRedactor()::redactMessage);
    } catch (InterruptedException e) {
      writeReport(directory);
      throw e;
    }
    return writeReport(directory);
  }

  /** Returns the report of the trials that are stored so far. */
  public Report createReport() {
    return Study.createReport(requireNonNull(resultDirectory).getResults());
  }

  /** Returns the stored times. Unlike a report's own, they include writing that report. */
  public Optional<PhaseTimes> findPhaseTimes() {
    return Optional.ofNullable(requireNonNull(resultDirectory).getResults().run().times());
  }

  private Report writeReport(ResultDirectory directory) throws IOException {
    long startNanos = System.nanoTime();
    Report report = createReport();
    directory.writeReport(report.renderAs(ReportFormat.HTML));
    directory.addPhaseTimes(PhaseTimes.ofReport(System.nanoTime() - startNanos));
    return report;
  }

  @Override
  public void close() throws IOException {
    try (placement) {
      if (resultDirectory != null) {
        resultDirectory.close();
      }
    }
  }
}
