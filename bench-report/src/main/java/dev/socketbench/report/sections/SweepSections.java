package dev.socketbench.report.sections;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.Slo;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.document.Block;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Builds the per-sweep sections of a report. */
public final class SweepSections {
  private final List<Block> blocks = new ArrayList<>();

  /** Blocks already in the report, used to skip duplicates. */
  private final Set<Block> emittedBlocks;

  private SweepSections(List<Block> precedingBlocks) {
    emittedBlocks = new HashSet<>(precedingBlocks);
  }

  /** Returns the introduction of a run that is not a study. */
  public static List<Block> buildIntroduction(Analysis analysis) {
    Grid grid = analysis.findMainGrid().orElse(null);
    List<Block> answerBlocks =
        SweepAnswer.of(analysis).map(SweepAnswer::introduction).orElse(List.of());
    if (grid == null) {
      return answerBlocks;
    }
    List<Block> blocks = new ArrayList<>();
    if (analysis.listMeasuredGrids().size() > 1) {
      String text =
          "This run has several groups of tests. The headline and these first results cover ";
      blocks.add(new Block.Paragraph(text + TextUtils.quoteValue(grid.getName()) + "."));
    }
    List<Program> programs =
        analysis.getResults().run().plan().getValues().listValues(Options.PROGRAM);
    if (!programs.isEmpty()) {
      String text = "External programs, which are not socketbench's own Java servers: ";
      List<String> programNames = programs.stream().map(Program::name).toList();
      blocks.add(new Block.Paragraph(text + TextUtils.formatList(programNames) + "."));
    }
    blocks.addAll(answerBlocks.isEmpty() ? buildIntroduction(analysis, grid) : answerBlocks);
    return blocks;
  }

  /** Returns the winner table, and the chart and table of ratios with confidence intervals. */
  public static List<Block> buildIntroduction(Analysis analysis, Grid grid) {
    List<Block> blocks = new ArrayList<>();
    if (grid.hasRequestVerdicts()) {
      new RequestTables(analysis, grid)
          .buildBlocks().stream().filter(block -> !block.isEmpty()).forEach(blocks::add);
    } else if (grid.hasRatios()) {
      VerdictTables verdictTables = new VerdictTables(analysis, grid);
      new WinnerTable(analysis, grid).buildTable().ifPresent(blocks::add);
      blocks.add(verdictTables.buildRatioChart());
      blocks.add(verdictTables.buildSpeedTable());
    }
    return blocks;
  }

  /** Returns every table and chart that is not in {@code precedingBlocks}. */
  public static List<Block> buildRemainingBlocks(List<Block> precedingBlocks, Analysis analysis) {
    SweepSections sections = new SweepSections(precedingBlocks);
    sections.addSection("Where the winner changes", CrossoverSection.buildBlocks(analysis));
    analysis.listMeasuredGrids().forEach(grid -> sections.addGridSections(analysis, grid));
    return sections.blocks;
  }

  private void addGridSections(Analysis analysis, Grid grid) {
    String headingSuffix = grid.getName().isEmpty() ? "" : ": " + grid.getName();
    GridTables gridTables = new GridTables(grid);
    GridCharts gridCharts = new GridCharts(grid);
    Optional<Slo> slo = grid.getSweep().findSlo();
    addSection("Requests" + headingSuffix, new RequestTables(analysis, grid).buildBlocks());
    if (grid.hasRequestVerdicts()) {
      blocks.add(
          new Block.Paragraph(
              "The throughput, latency and cost below are totals over all requests of the mix."));
    }
    addSection(
        GridFormatter.getThroughputTitle(grid) + headingSuffix,
        List.of(
            slo.map(gridTables::buildCapacityTable).orElseGet(gridTables::buildThroughputTable)),
        gridCharts.buildSamplingNote(),
        gridCharts.buildThroughputCharts());
    addSection(
        "Verdicts" + headingSuffix,
        buildIntroduction(analysis, grid),
        grid.hasRatios() && !grid.hasRequestVerdicts()
            ? new VerdictTables(analysis, grid).buildTables()
            : List.of());
    addSection(
        "Latency" + headingSuffix,
        List.of(gridTables.buildLatencyTable(), gridTables.buildQueueTable()),
        slo.map(gridCharts::buildLatencyByRateCharts).orElseGet(gridCharts::buildLatencyCharts));
    addSection(
        "Cost" + headingSuffix, List.of(gridTables.buildCostTable()), gridCharts.buildCpuCharts());
    addSection("Replies" + headingSuffix, List.of(ReplySummary.buildTable(grid)));
    addSection("Why they differ" + headingSuffix, CostBreakdown.buildBlocks(analysis, grid));
  }

  @SafeVarargs
  private void addSection(String heading, List<? extends Block>... blockGroups) {
    int headingIndex = blocks.size();
    for (List<? extends Block> blockGroup : blockGroups) {
      blockGroup.stream()
          .filter(block -> !block.isEmpty())
          .filter(emittedBlocks::add)
          .forEachOrdered(blocks::add);
    }
    if (blocks.size() > headingIndex) {
      blocks.add(headingIndex, new Block.Heading(heading));
    }
  }
}
