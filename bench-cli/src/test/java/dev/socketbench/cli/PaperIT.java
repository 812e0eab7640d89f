package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.runner.host.LocalHost;
import dev.socketbench.study.Study;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import tools.jackson.databind.JsonNode;

/**
 * Reproduces a subset of the paper's experiment, or all of it with -Ppaper. It asserts outcomes,
 * not throughput.
 */
@Isolated("its figures are printed, so it measures as a user's run does")
@Execution(ExecutionMode.SAME_THREAD)
class PaperIT extends JarTest {
  PaperIT() {
    environment.clear();
  }

  private Map<String, String> runStudy(String studyName, String options) throws Exception {
    // A run never overwrites results, so each build needs a new output directory.
    Path outputDirectory =
        Files.createTempDirectory(
            Files.createDirectories(JAR_PATH.resolveSibling(studyName)), "run");
    startJar("study paper" + options, "--out", outputDirectory.toString()).assertExitCode(0);
    Results results = Results.read(outputDirectory);
    Report report = Study.createReport(results);
    Files.writeString(
        outputDirectory.resolveSibling("report.md"), report.renderAs(ReportFormat.MD));
    Path htmlReport =
        Files.copy(
            outputDirectory.resolve("report.html"),
            outputDirectory.resolveSibling("report.html"),
            StandardCopyOption.REPLACE_EXISTING);
    JsonNode json = JSON.readTree(report.renderAs(ReportFormat.JSON));
    System.out.println(report.renderSummary(new TextStyle(80, false)));
    System.out.println("Report: " + htmlReport);

    Map<String, String> verdicts =
        json.path("findings")
            .valueStream()
            .collect(
                toMap(
                    finding -> finding.path("id").asString(),
                    finding -> finding.path("verdict").asString()));
    assertThat(results.trials())
        .filteredOn(trial -> trial.cell().getBufferBytes() == 8192)
        .isNotEmpty()
        .allMatch(trial -> trial.result().isOk());
    assertThat(results.trials())
        .filteredOn(trial -> trial.cell().get(CLIENT).equals("nio"))
        .isNotEmpty()
        .noneMatch(trial -> trial.result().getOutcome() == Outcome.DEADLOCK);
    if (OS.LINUX.isCurrentOs()) {
      assertThat(verdicts).containsEntry("blocking-deadlocks", "holds");
    }
    return verdicts;
  }

  /**
   * Returns options for one core per side on an emulated LAN, omitting what this machine does not
   * support.
   */
  private static String buildClosestSetupOptions() {
    try (LocalHost localHost = new LocalHost(List.of(), 0)) {
      boolean supportsWire =
          localHost.findLinkSkipReason(Cell.DEFAULT.with(RTT, RTT.parse("200us"))).isEmpty();
      boolean supportsPinning =
          localHost.getCpuPlan().findPinningError().isEmpty()
              && localHost.getCpuPlan().findUnsupportedReason(new Cores.Count(1)).isEmpty();
      return (supportsWire ? " --link 1gbit --rtt 200us --socket-buffer 32k" : "")
          + (supportsPinning ? " --cores 1" : " --cores auto");
    }
  }

  @Test
  void reproducesFirstRowAndDeadlockOfPaper() throws Exception {
    assertThat(
            runStudy(
                "paper",
                buildClosestSetupOptions()
                    + " --connections 1,4,8,16,32,64 --buffer 8192,262144 --server blocking,nio"
                    + " --client same --versus server --server-buffer same --rounds 1 --warmup 0"
                    + " --duration 400ms"))
        .containsKey("blocking-faster-at-few-threads")
        .doesNotContainEntry("blocking-faster-at-few-threads", "untestable")
        .doesNotContainEntry("gap-closes-by-64-threads", "untestable");
  }

  @Test
  @EnabledIfSystemProperty(
      named = "paper.full",
      matches = "true",
      disabledReason = "it takes half an hour for each core count; use -Ppaper")
  @Timeout(value = 6, unit = TimeUnit.HOURS)
  void reproducesPaperAtFullSize() throws Exception {
    assertThat(runStudy("paper-full", " --full"))
        .containsEntry("nio-always-works-at-8192", "holds")
        .containsEntry("the-two-kinds-interoperate", "holds");
  }
}
