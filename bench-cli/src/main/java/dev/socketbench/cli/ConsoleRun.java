package dev.socketbench.cli;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.PhaseTimes;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.Report;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.runner.Runner;
import dev.socketbench.runner.host.TrialFailure;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/**
 * Console front end of a run: prints the estimate, progress and report, and computes the exit code.
 */
final class ConsoleRun {
  private final PlanRun planRun;
  private final PrintWriter out;
  private final PrintWriter err;
  private final Terminal terminal;
  private final boolean showsDetails;
  private final boolean isQuiet;

  /**
   * {@code showsDetails} prints every trial and the full report. {@code isQuiet} suppresses
   * progress.
   */
  ConsoleRun(PlanRun planRun, Subcommand command, boolean showsDetails, boolean isQuiet) {
    this.planRun = planRun;
    this.out = command.getOut();
    this.err = command.getErr();
    this.terminal = command.getTerminal();
    this.showsDetails = showsDetails;
    this.isQuiet = isQuiet;
  }

  /** Prints the cells and the estimated duration without measuring. */
  int printDryRun() {
    for (Sweep sweep : planRun.getPlan().listSweeps()) {
      out.println(
          (sweep.name().isEmpty() ? "Cells" : "Sweep " + TextUtils.quoteValue(sweep.name()))
              + ", "
              + TextUtils.formatCount(sweep.getRoundCount(), "round")
              + ":");
      sweep.listCases().stream()
          .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
          .forEach(cell -> out.println("  " + TextUtils.toSingleLine(cell.toString())));
      if (sweep.hasAutoConnections()) {
        out.println("  --connections auto starts with this count, and raises it.");
      }
    }
    planRun.listNotes().forEach(note -> out.println(TextUtils.escapeControls(note)));
    out.println(ProgressPrinter.formatEstimate(planRun.getPlan(), planRun.estimateRun()));
    return 0;
  }

  /** Measures the run, which is open in {@code resultDirectory}. Ctrl-C interrupts it. */
  Report measurePlan(Path resultDirectory) throws IOException, TrialFailure, InterruptedException {
    try (var _ = new InterruptOnShutdown()) {
      try {
        planRun.listNotes().forEach(this::printMessage);
        return isQuiet ? planRun.measure(new PlanRun.Observer() {}) : measureWithProgress();
      } catch (InterruptedException e) {
        String quotedPath = TextUtils.quoteForShell(resultDirectory.toString());
        err.println("Interrupted. The finished trials are stored. To continue:");
        err.println("  socketbench run --resume " + TextUtils.escapeControls(quotedPath));
        throw e;
      } catch (TrialFailure e) {
        printReport(planRun.createReport(), resultDirectory);
        throw e;
      }
    }
  }

  private Report measureWithProgress() throws IOException, TrialFailure, InterruptedException {
    Runner.RunEstimate estimate = planRun.estimateRun();
    printMessage(ProgressPrinter.formatEstimate(planRun.getPlan(), estimate));
    long startNanos = System.nanoTime();
    try (ProgressPrinter progressPrinter =
        new ProgressPrinter(
            planRun.getPlan(),
            estimate,
            () -> planRun.createReport().getAnalysis(),
            err,
            showsDetails,
            () -> Duration.ofNanos(System.nanoTime() - startNanos))) {
      if (terminal.supportsRedraw()) {
        progressPrinter.enableLiveDisplay(
            terminal.findStderrColumns().orElse(Terminal.DEFAULT_COLUMNS));
      }
      progressPrinter.startUpdates();
      return planRun.measure(progressPrinter);
    }
  }

  private void printMessage(String message) {
    TextUtils.wrapText(message, terminal.findStderrColumns().orElse(Integer.MAX_VALUE))
        .forEach(err::println);
  }

  private static String formatTimes(PhaseTimes times) {
    return "Time spent: start %s, warm-up %s, sessions %s, measurement %s, %sreport %s."
        .formatted(
            Units.formatNanos((double) times.startNanos()),
            Units.formatNanos((double) times.warmUpNanos()),
            Units.formatNanos((double) times.sessionNanos()),
            Units.formatNanos((double) times.measurementNanos()),
            times.profileNanos() == 0
                ? ""
                : "profiling " + Units.formatNanos((double) times.profileNanos()) + ", ",
            Units.formatNanos((double) times.reportNanos()));
  }

  /** Prints {@code report}, and returns the exit code. */
  int printReport(Report report, Path resultDirectory) {
    if (terminal.isStdoutTerminal() && !isQuiet) {
      out.println();
    }
    out.print(
        showsDetails
            ? report.renderText(terminal.getStyle())
            : report.renderSummary(terminal.getStyle(Terminal.DEFAULT_COLUMNS)));
    if (terminal.isStdoutTerminal()) {
      out.println();
    }
    out.flush();
    Analysis analysis = report.getAnalysis();
    Optional<Requirement> requirement = report.findRequirement();
    if (showsDetails || !terminal.isStdoutTerminal()) {
      // Repeat the verdict on stderr: it explains the exit code, and stdout is long or redirected.
      requirement.ifPresent(gateResult -> printMessage(gateResult.describeResult()));
    }
    if (showsDetails && !isQuiet) {
      planRun.findPhaseTimes().ifPresent(times -> printMessage(formatTimes(times)));
    }
    boolean allTrialsSkipped =
        analysis.getResults().trials().stream()
            .allMatch(trial -> trial.result().getOutcome() == Outcome.SKIPPED);
    if (allTrialsSkipped) {
      err.println("socketbench: nothing could run; see socketbench doctor");
    }
    err.println(
        (showsDetails ? "Report: " : "Full report: ")
            + TextUtils.escapeControls(
                resultDirectory.resolve(ResultDirectory.REPORT_FILE).toString()));
    return allTrialsSkipped || !analysis.listFailures().isEmpty()
        ? Main.EXIT_FAILED
        : requirement.map(gateResult -> Main.toExitCode(gateResult.getStatus())).orElse(0);
  }
}
