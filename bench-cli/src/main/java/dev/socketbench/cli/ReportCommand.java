package dev.socketbench.cli;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.study.Study;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "report", description = "Prints the full report of stored results.")
final class ReportCommand extends Subcommand {
  @Parameters(paramLabel = "DIR", description = "A result directory.")
  private Path resultDirectory = Path.of("");

  @Option(
      names = "--format",
      paramLabel = "text|md|csv|json|html|jmh",
      description = "Default: text.")
  private ReportFormat format = ReportFormat.TEXT;

  @Option(
      names = "--charts",
      paramLabel = "FOLDER",
      description =
          "Also write each chart to this directory as an SVG file. The Markdown report then links"
              + " to them.")
  private Optional<Path> chartDirectory = Optional.empty();

  @Override
  public Integer call() throws IOException {
    Results results = Results.read(resultDirectory);
    results.truncationWarning().ifPresent(warning -> printWarning("warning: " + warning));
    Report report = Study.createReport(results);
    chartDirectory.ifPresent(directory -> writeCharts(report, directory));
    getOut()
        .print(
            format == ReportFormat.TEXT
                ? report.renderText(getTerminal().getStyle())
                : report.renderAs(format, chartDirectory));
    return 0;
  }

  private void writeCharts(Report report, Path directory) {
    try {
      String chartCountText = TextUtils.formatCount(report.writeCharts(directory), "chart");
      getErr()
          .println(
              "Wrote " + chartCountText + " to " + TextUtils.toSingleLine(directory.toString()));
    } catch (IOException e) {
      throw BadInputException.of(directory, e).withLocation("--charts");
    }
  }
}
