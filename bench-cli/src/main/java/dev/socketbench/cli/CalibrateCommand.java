package dev.socketbench.cli;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.api.internal.PlanSource;
import dev.socketbench.cli.calibrate.Calibration;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.report.Report;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.MarkdownRenderer;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.runner.host.TrialFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "calibrate",
    description = {
      "Checks our figures against plain C, iperf3 and sockperf.",
      "It needs Linux, two CPUs and cc."
    })
final class CalibrateCommand extends Subcommand {
  private static final int MAX_ROUNDS = 1000;

  private enum Format {
    TEXT,
    MD
  }

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Each round takes about a minute. Default: 8.")
  private int rounds = 8;

  @Option(names = "--format", paramLabel = "text|md", description = "Default: text.")
  private Format format = Format.TEXT;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description =
          "Where to store the results. Default: a new directory under socketbench-results.")
  private @Nullable Path outputDirectory;

  @Override
  public Integer call() throws IOException, TrialFailure, InterruptedException {
    if (rounds < 1 || rounds > MAX_ROUNDS) {
      throw new BadInputException("use a whole number from 1 to " + MAX_ROUNDS)
          .withLocation("--rounds");
    }
    Path resultDirectory =
        outputDirectory != null ? outputDirectory : PlanRun.chooseOutputDirectory();
    ResultDirectory.checkNoConflictingFiles(resultDirectory, Optional.empty());
    String[] existingFiles = resultDirectory.toFile().list();
    if (existingFiles != null && existingFiles.length > 0) {
      // The sources and binaries of the other tools are written there too.
      throw new BadInputException("is not empty; give a new directory")
          .withLocation("--out " + resultDirectory);
    }
    Calibration calibration = new Calibration(resultDirectory);
    PlanSource planSource =
        PlanSource.of(
            calibration.createPlan(rounds),
            "run",
            resultDirectory.resolve(ResultDirectory.PLAN_FILE).toString());
    calibration.compilePrograms();
    try (PlanRun planRun = PlanRun.start(planSource, new SettingValues(), resultDirectory)) {
      Report report = new ConsoleRun(planRun, this, false, false).measurePlan(planRun.open());
      try (var _ = new InterruptOnShutdown()) {
        return printComparison(calibration, report.getAnalysis(), resultDirectory);
      }
    }
  }

  private int printComparison(Calibration calibration, Analysis analysis, Path resultDirectory)
      throws IOException, InterruptedException {
    getErr().println("Report: " + resultDirectory.resolve(ResultDirectory.REPORT_FILE));
    getErr().println("Running the other tools, for about a minute and a half.");
    Document document = calibration.buildComparisonReport(analysis);
    Files.writeString(
        resultDirectory.resolve("calibration.md"), MarkdownRenderer.renderDocument(document));
    getOut()
        .print(
            format == Format.MD
                ? MarkdownRenderer.renderDocument(document)
                : TextRenderer.renderDocument(document, getTerminal().getStyle()));
    return analysis.listFailures().isEmpty() ? 0 : Main.EXIT_FAILED;
  }
}
