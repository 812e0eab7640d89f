package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.report.Report;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests the paper study's report for the stored run and for synthetic runs. */
class PaperReportTest {
  private static final SettingValues ONE_CORE_OPTIONS =
      new SettingValues().parseOption(CORES, List.of("1"));

  /**
   * A request takes 400 us with blocking and 500 us with nio. Blocking deadlocks at 64 KiB and
   * above.
   */
  private static final SyntheticRuns.MeasurementGenerator SLOW_NIO_GENERATOR =
      (round, contender, cell) -> {
        boolean isBlocking = cell.get(SERVER).equals("blocking");
        return isBlocking && cell.getBufferBytes() >= 65_536
            ? SyntheticRuns.createDeadlockResult()
            : SyntheticRuns.createOkResult(
                cell, cell.getConnectionCount() * 1e6 / (isBlocking ? 400 : 500));
      };

  @Test
  void storedRunReportsLargestErrorAndConstantBaseline() throws IOException {
    Report report = Study.createReport(Results.read(Path.of("../results/paper-full")));

    assertThat(report.formatAdvice())
        .contains(
            "Of its 10 claims, 6 hold",
            "2 fail",
            "10% (Table III, blocking) to 62% (Table II, nio)",
            "12 to 157 us");
    assertThat(report.renderAs(ReportFormat.MD))
        .contains(
            "| III | blocking | 2 | 1 | 48 of 48 | 10% | 18% |",
            "In 27 of the 42 timed results",
            "Tables III and V fail this test",
            "| 8192 | ours, 100 MiB | \\~7903 (7903) |");
    assertThat(report.renderSummary(new TextStyle(80, false)).lines()).hasSizeLessThanOrEqualTo(35);
  }

  @Test
  void nioOverheadIsDifferenceInRequestTime() {
    assertThat(
            SyntheticStudies.createReport("paper", ONE_CORE_OPTIONS, SLOW_NIO_GENERATOR)
                .formatAdvice())
        .contains("with few threads\", holds.", "For us its extra time is +100");
  }

  @Test
  void loopbackOnlyRunReportsNoFitOrLinkSaturation() throws IOException {
    SettingValues loopbackOptions =
        new SettingValues()
            .parseOption(CORES, List.of("1"))
            .parseOption(LINK, List.of("loopback"))
            .parseOption(RTT, List.of("0"));

    assertThat(
            SyntheticStudies.createReport("paper", loopbackOptions, SLOW_NIO_GENERATOR)
                .renderAs(ReportFormat.MD))
        .contains(
            "We ran its tests on our loopback.",
            "This run did not emulate their network.",
            "We deadlocked in 12 tests that they finished")
        .doesNotContain("emulated LAN", "fitted", "fill the link");
  }

  @Test
  void singleRoundIsMarkedAndHasNoSpeedupCurve() throws IOException {
    SettingValues singleRoundOptions =
        new SettingValues()
            .parseOption(CORES, List.of("1"))
            .parseOption(Options.ROUNDS, List.of("1"));
    Report report = SyntheticStudies.createReport("paper", singleRoundOptions, SLOW_NIO_GENERATOR);

    assertThat(report.renderSummary(new TextStyle(120, false)))
        .contains("~: single trial", "~5120", "~+100 us");
    assertThat(report.renderAs(ReportFormat.MD)).contains("needs two or more rounds");
  }
}
