package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.getThroughputTitle;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Builds the summary table that is printed to the terminal at the end of a run. */
public final class SummaryTable {
  static final int MAX_ROWS = 12;
  private static final int MAX_COLUMNS = 3;
  private static final String NOT_JUDGED = "not judged";

  private final Analysis analysis;
  private final Grid grid;

  private SummaryTable(Analysis analysis, Grid grid) {
    this.analysis = analysis;
    this.grid = grid;
  }

  /** Returns the table of the main sweep, or else of the first sweep with a measured throughput. */
  public static Optional<Table> of(Analysis analysis) {
    Optional<Table> answerTable = SweepAnswer.of(analysis).flatMap(SweepAnswer::summaryTable);
    if (answerTable.isPresent()) {
      return answerTable;
    }
    Stream<Grid> gridsWithThroughput =
        analysis.listMeasuredGrids().stream()
            .filter(grid ->
                grid.getCells().stream().anyMatch(cell -> cell.getThroughput().isPresent()));
    return analysis
        .findMainGrid()
        .or(gridsWithThroughput::findFirst)
        .map(grid ->
            new RequestTables(analysis, grid)
                .buildSummaryTable()
                .orElseGet(() -> of(analysis, grid)));
  }

  /**
   * Returns one row per cell if {@code grid} has one case or no ratios, one row per case if it fits
   * {@code MAX_ROWS} and {@code MAX_COLUMNS}, and otherwise each contender's range of ratios.
   */
  public static Table of(Analysis analysis, Grid grid) {
    SummaryTable summaryTable = new SummaryTable(analysis, grid);
    int caseCount = grid.listMeasuredCases().size();
    if (caseCount == 1 || !grid.hasRatios()) {
      return summaryTable.buildTableByCell();
    }
    return caseCount <= MAX_ROWS && grid.getContenderNames().size() <= 1 + MAX_COLUMNS
        ? summaryTable.buildTableByCase()
        : summaryTable.buildTableByContender();
  }

  private Table buildTableByCell() {
    List<CellSummary> cells =
        GridCharts.sampleItemsEvenly(
            grid.getCells(), grid.hasRatios() ? Integer.MAX_VALUE : MAX_ROWS);
    TableBuilder<CellSummary> tableBuilder = GridTables.createKeyedBuilder(grid, cells);
    tableBuilder.column(getThroughputTitle(grid), SummaryTable::formatSpeed);
    if (grid.hasRatios()) {
      tableBuilder.optionalColumn(
          "Difference",
          cell -> isBaseline(cell) ? Optional.of("baseline") : formatDifference(cell));
    }
    tableBuilder.optionalColumn(
        "CPU/request", cell -> cell.getServerCpuNanos().map(IntervalFormatter::formatTime));
    tableBuilder.optionalColumn("p99", SummaryTable::formatP99);
    if (grid.hasRatios()) {
      return tableBuilder.build(formatCaption());
    }
    String caption = getThroughputTitle(grid) + ", server CPU and latency";
    if (cells.size() < grid.getCells().size()) {
      caption +=
          " (%s of %s results)".formatted(cells.size(), Units.formatCount(grid.getCells().size()));
    }
    return tableBuilder.build(caption);
  }

  /** The summary has no legend, so {@code LOWER_BOUND} is the only mark that it shows. */
  static Optional<String> formatP99(CellSummary cell) {
    String prefix = cell.isLatencyLowerBound() ? Mark.LOWER_BOUND.getSymbol() : "";
    return DisplayValues.findLatency(cell, Latency::p99)
        .flatMap(DisplayValue::interval)
        .map(p99 -> prefix + IntervalFormatter.formatTime(p99));
  }

  private Table buildTableByCase() {
    TableBuilder<Ranking> tableBuilder =
        GridTables.createKeyedBuilder(
            grid,
            grid.getVaryingAxes(),
            analysis.getRankings(grid),
            ranking -> ranking.cells().getFirst());
    grid.getContenderNames()
        .forEach((index, name) ->
            tableBuilder.optionalColumn(
                name, ranking -> ranking.findCell(index).map(this::formatResult)));
    return tableBuilder.build(formatCaption());
  }

  /** Formats the difference from the baseline, or the throughput if {@code cell} has none. */
  private String formatResult(CellSummary cell) {
    return isBaseline(cell) ? formatSpeed(cell) : formatDifference(cell).orElse(formatSpeed(cell));
  }

  private Table buildTableByContender() {
    String caseCount = TextUtils.formatCount(grid.listMeasuredCases().size(), "case");
    return Table.builder(analysis.getThroughputComparisons().compareOverall(grid))
        .keyColumn(
            GridTables.formatHeader(grid.getComparedAxis()),
            row -> grid.getContenderNames().getOrDefault(row.contender(), ""))
        .column(
            "Overall",
            row -> row.isValid() ? RatioFormatter.formatVerdict(row.estimate()) : NOT_JUDGED)
        .optionalColumn("Worst case", row -> formatMinRatio(row, Comparator.naturalOrder()))
        .optionalColumn("Best case", row -> formatMinRatio(row, Comparator.reverseOrder()))
        .build(formatCaption() + ", over " + caseCount);
  }

  /** Formats the contender's per-case ratio that is first in {@code ratioComparator}. */
  private Optional<String> formatMinRatio(
      OverallComparison overallComparison, Comparator<Double> ratioComparator) {
    return analysis.getThroughputComparisons().compareWithBaseline(grid).stream()
        .filter(
            comparison -> comparison.getCell().getContenderIndex() == overallComparison.contender())
        .flatMap(comparison -> comparison.estimate().stream())
        .map(estimate -> estimate.getRatio().value())
        .min(ratioComparator)
        .map(RatioFormatter::formatSignedPercent);
  }

  private boolean isBaseline(CellSummary cell) {
    return cell.getContenderIndex() == grid.getBaselineIndex();
  }

  private Optional<String> formatDifference(CellSummary cell) {
    Comparison comparison =
        analysis.getThroughputComparisons().comparePair(grid.pairWithBaseline(cell));
    return comparison
        .estimate()
        .filter(_ -> cell.isStable())
        .map(estimate ->
            comparison.isInvalid() ? NOT_JUDGED : RatioFormatter.formatVerdict(estimate));
  }

  static String formatSpeed(CellSummary cell) {
    return cell.isStable()
        ? MetricFormatter.formatValue(cell.getUnit(), cell.getThroughput().orElseThrow())
        : ReasonFormatter.describeFailure(cell, "");
  }

  private String formatCaption() {
    String levelText =
        IntervalFormatter.formatLevel(analysis.getThroughputComparisons().getConfidenceLevel());
    String intervalsText =
        analysis.getRankings(grid).stream().anyMatch(Ranking::hasEnoughRounds)
            ? levelText + " confidence intervals"
            : "too few rounds for intervals";
    return "%s relative to %s (%s)"
        .formatted(getThroughputTitle(grid), describeBaseline(grid), intervalsText);
  }
}
