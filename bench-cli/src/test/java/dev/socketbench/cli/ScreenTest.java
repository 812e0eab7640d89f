package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user sees of a run, with both streams together, and of the help. */
class ScreenTest {
  private static final String ESCAPE = "\u001b";

  @TempDir Path tempDirectory;

  @BeforeEach
  void storeCompletedRun() throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: [blocking, nio], connections: 8, buffer: 8k, rounds: 6}",
            (round, contender, cell) ->
                SyntheticRuns.createOkResult(cell, 1000 + 300 * contender + round, 1e4, 1e6));
    try (ResultDirectory resultDirectory = ResultDirectory.create(tempDirectory, results.run())) {
      for (Trial trial : results.trials()) {
        resultDirectory.appendTrial(trial);
      }
    }
  }

  private String captureOutput(Terminal terminal, String commandLine) {
    StringWriter output = new StringWriter();
    PrintWriter writer = new PrintWriter(output, true);
    String[] args = commandLine.split(" ", -1);
    args[args.length - 1] = args[args.length - 1].replace("DIR", tempDirectory.toString());
    assertThat(Main.executeCommand(writer, writer, terminal, args)).as(output.toString()).isZero();
    return output.toString();
  }

  @Test
  void summaryFitsOneScreenAndEndsWithReportPath() {
    String output = captureOutput(Terminal.NONE, "run --resume DIR");

    assertThat(output).contains("estimated time", "Use nio").doesNotContain("To repeat it", ESCAPE);
    assertThat(output.lines())
        .hasSizeLessThanOrEqualTo(24)
        .endsWith("Full report: " + tempDirectory.resolve("report.html"))
        .allMatch(
            commandLine -> commandLine.length() <= 80 || commandLine.startsWith("Full report: "));
  }

  @Test
  void quietDetailsPrintOnlyReportAndPath() {
    assertThat(captureOutput(Terminal.NONE, "run --quiet --details --resume DIR"))
        .isEqualToNormalizingNewlines(
            captureOutput(Terminal.NONE, "report DIR")
                + "Report: "
                + tempDirectory.resolve("report.html")
                + "\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"run --quiet --resume DIR", "run --help"})
  void columnsVariableSetsWidthOfPipedOutput(String commandLine) {
    assertThat(
            captureOutput(new Terminal(false, false, Map.of("COLUMNS", "60")), commandLine).lines())
        .allMatch(
            outputLine -> outputLine.length() <= 60 || outputLine.startsWith("Full report: "));
  }

  @ParameterizedTest
  @ValueSource(strings = {"run --resume DIR", "report DIR", "--help"})
  void colorRequiresTerminalAndUnsetNoColor(String commandLine) {
    Map<String, String> environment = Map.of("COLUMNS", "80", "WT_SESSION", "1");

    assertThat(captureOutput(new Terminal(true, false, environment), commandLine)).contains(ESCAPE);
    assertThat(captureOutput(new Terminal(false, true, environment), commandLine))
        .doesNotContain(ESCAPE);
    assertThat(
            captureOutput(
                new Terminal(true, true, Map.of("COLUMNS", "80", "NO_COLOR", "1")), commandLine))
        .doesNotContain(ESCAPE);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "0", "-5", "wide", "99999999999"})
  void invalidColumnsVariableIsIgnored(String columns) {
    assertThat(new Terminal(false, false, Map.of("COLUMNS", columns)).getStyle(77).columns())
        .isEqualTo(77);
  }

  @ParameterizedTest
  @ValueSource(strings = {"run --help", "help study"})
  void helpStartsWithExamplesAndGroupsAllOptionsByTopic(String commandLine) {
    String helpText = captureOutput(Terminal.NONE, commandLine);
    String topicsText =
        helpText.substring(helpText.indexOf("What to compare:"), helpText.indexOf("Other:"));

    assertThat(helpText.lines().limit(6)).contains("Examples:");
    assertThat(Options.ALL)
        .allSatisfy(
            setting -> assertThat(topicsText).containsPattern(setting.getOptionName() + "[=, ]"));
  }

  @Test
  void completionListsOptionsModelsAndStudies() {
    assertThat(captureOutput(Terminal.NONE, "completion"))
        .contains("--details", "--socket-buffer", "\"netty-epoll\"", "\"quick\"");
  }
}
