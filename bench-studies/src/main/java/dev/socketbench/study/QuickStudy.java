package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.sections.GridCharts;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.sections.OverviewSection;
import dev.socketbench.report.sections.Recommendation;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.sections.SummaryTable;
import dev.socketbench.report.sections.SweepSections;
import dev.socketbench.report.sections.VerdictTables;
import dev.socketbench.report.sections.WarningSummary;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;

/** The introductory study: compares three servers, and demonstrates a deadlock and its fix. */
final class QuickStudy {
  private QuickStudy() {}

  static StudyResult evaluateStudy(Analysis analysis) {
    Conclusion summary =
        Recommendation.buildConclusion(analysis)
            .orElseGet(() -> OverviewSection.buildConclusion(analysis));
    List<String> deadlockPoints =
        describeDeadlock(TrialSelection.of(analysis).filterBySweep("deadlock"));
    StudyResultBuilder resultBuilder = new StudyResultBuilder();
    Grid grid = analysis.findMainGrid().orElse(null);
    if (grid == null) {
      return resultBuilder.build(summary.withFindings(deadlockPoints));
    }
    List<Block> introduction = SweepSections.buildIntroduction(analysis, grid);
    List<Block> verdictTables = new ArrayList<>(new VerdictTables(analysis, grid).buildTables());
    verdictTables.removeAll(introduction);
    resultBuilder.addSection("Verdicts");
    resultBuilder.addBlocks(verdictTables);
    resultBuilder.addSection("Throughput", new GridTables(grid).buildThroughputTable());
    resultBuilder.addBlocks(new GridCharts(grid).buildThroughputCharts());
    return resultBuilder
        .build(
            summary.withFindings(WarningSummary.summarizeSweep(grid)).withFindings(deadlockPoints))
        .withIntroduction(introduction)
        .withTerminalBlocks(List.of(SummaryTable.of(analysis, grid)));
  }

  private static List<String> describeDeadlock(TrialSelection trials) {
    if (!trials.hasOutcome(Outcome.DEADLOCK)) {
      return trials.hasOnlyOutcome(Outcome.OK)
          ? List.of(
              "No client deadlocked here. To search for a write that does, run study deadlock.")
          : List.of();
    }
    Cell cell = trials.filterByOutcome(Outcome.DEADLOCK).getFirstCell();
    String remediation =
        trials.filter(trial -> trial.cell().equals(cell.with(CLIENT, "nio"))).hasOutcome(Outcome.OK)
            ? " To avoid it, read while you write. The nio client does, and it completed the same"
                + " request."
            : "";
    String socketBufferText = SOCKET_BUFFER.formatCellValue(cell);
    return List.of(
        "A %s client deadlocked writing %s through %s socket buffers.%s"
            .formatted(
                cell.get(CLIENT), BUFFER.formatCellValue(cell), socketBufferText, remediation));
  }
}
