package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static dev.socketbench.report.sections.GridFormatter.getThroughputTitle;
import static java.util.stream.Collectors.toMap;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.MetricComparisons;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;

/** The tables and the chart of one sweep's comparisons. */
public record VerdictTables(Analysis analysis, Grid grid) {
  /** Maximum number of ratios in one chart. */
  private static final int MAX_CHART_RATIOS = 36;

  /**
   * A per-case or overall comparison.
   *
   * @param keys values of the key columns
   * @param label category label in a chart
   * @param note the bottleneck, or the reason that there is no verdict
   */
  private record Row(
      List<String> keys,
      String label,
      int contender,
      DisplayValue ratio,
      String verdict,
      int rounds,
      String note) {}

  /** Returns the non-empty comparison tables. */
  public List<Table> buildTables() {
    return Stream.of(buildSpeedTable(), buildPairwiseTable(), buildCostTable())
        .filter(tableBuilder -> !tableBuilder.rows().isEmpty())
        .toList();
  }

  /** Plots the throughput ratios, with the overall ratios last. */
  Chart buildRatioChart() {
    List<Row> rows = buildMeasuredRows(analysis.getThroughputComparisons());
    List<String> allLabels = rows.stream().map(Row::label).distinct().toList();
    int seriesCount = Math.max(1, grid.getContenderNames().size() - 1);
    List<String> labels =
        GridCharts.sampleItemsEvenly(allLabels, Math.max(2, MAX_CHART_RATIOS / seriesCount));
    GridCharts gridCharts = new GridCharts(grid);
    List<Chart.Series> series =
        gridCharts.buildSeries(
            rows.stream().filter(row -> labels.contains(row.label())).toList(),
            Row::contender,
            row -> List.of(new Chart.Point(row.label(), row.ratio())));
    String title = formatRelativeTitle(getThroughputTitle(grid));
    if (labels.size() < allLabels.size()) {
      title += ", in %s of %s rows".formatted(labels.size(), Units.formatCount(allLabels.size()));
    }
    title = GridFormatter.formatChartTitle(grid, title);
    String yTitle = "ratio" + describeIntervals();
    return new Chart(title, Chart.Kind.RATIOS, "case", yTitle, true, labels, series)
        .withConditions(gridCharts.describeConditions());
  }

  Table buildSpeedTable() {
    String caption = formatRelativeTitle(getThroughputTitle(grid)) + describeIntervals();
    return createKeyedBuilder(buildRows(analysis.getThroughputComparisons()), Row::keys)
        .styledColumn("Ratio", row -> row.ratio().toTableValue(DisplayValue::formatWithBounds))
        .column("Verdict", Row::verdict)
        .column("Rounds", row -> Units.formatCount(row.rounds()))
        .column("Limited by", Row::note)
        .build(caption + ". \"Unclear\" means too noisy to tell.");
  }

  private Table buildPairwiseTable() {
    List<Comparison> comparisons =
        analysis.getThroughputComparisons().compareHeadToHead(grid).stream()
            .filter(comparison -> comparison.getVerdict().hasWinner())
            .toList();
    String caption =
        "Proven differences in %s that do not involve %s%s."
            .formatted(getThroughputName(grid), describeBaseline(grid), describeIntervals());
    return GridTables.createKeyedBuilder(grid, grid.listKeyAxes(), comparisons, Comparison::getCell)
        .column("Against", row -> row.pair().referenceName())
        .styledColumn(
            "Ratio",
            row -> DisplayValues.getRatio(row).toTableValue(DisplayValue::formatWithBounds))
        .column("Verdict", row -> MetricFormatter.formatVerdict(row.metric(), row.getVerdict()))
        .build(caption);
  }

  private Table buildCostTable() {
    Map<List<String>, Row> cpuRows = indexRowsByKeys(analysis.getCpuComparisons());
    Map<List<String>, Row> p99Rows = indexRowsByKeys(analysis.getP99Comparisons());
    List<List<String>> caseKeys =
        buildRows(analysis.getThroughputComparisons()).stream()
            .map(Row::keys)
            .filter(keys -> cpuRows.containsKey(keys) || p99Rows.containsKey(keys))
            .toList();
    TableBuilder<List<String>> tableBuilder = createKeyedBuilder(caseKeys, keys -> keys);
    addRatioColumns(tableBuilder, "CPU", cpuRows);
    if (!p99Rows.isEmpty()) {
      addRatioColumns(tableBuilder, "p99", p99Rows);
    }
    return tableBuilder.build(
        formatRelativeTitle("Server CPU per request and p99 latency") + ". " + formatCostNote());
  }

  private static void addRatioColumns(
      TableBuilder<List<String>> tableBuilder, String header, Map<List<String>, Row> rows) {
    Function<List<String>, Optional<Row>> rowLookup = keys -> Optional.ofNullable(rows.get(keys));
    tableBuilder.markedColumn(
        header, keys -> rowLookup.apply(keys).map(Row::ratio), DisplayValue::formatWithBounds);
    tableBuilder.exportHeader(header + " ratio");
    tableBuilder.column("Verdict", keys -> rowLookup.apply(keys).map(Row::verdict).orElse(""));
    tableBuilder.exportHeader(header + " verdict");
  }

  private String formatCostNote() {
    if (grid.getSweep().findSlo().isPresent()) {
      return "They are not judged, because each was measured at its own capacity.";
    }
    String levelsText =
        formatLevel(analysis.getCpuComparisons())
            + " and "
            + formatLevel(analysis.getP99Comparisons());
    return "Lower is better."
        + (hasIntervals() ? " The confidence intervals are at " + levelsText + "." : "");
  }

  private Map<List<String>, Row> indexRowsByKeys(MetricComparisons comparisons) {
    return buildMeasuredRows(comparisons).stream()
        .collect(toMap(Row::keys, row -> row, (firstRow, _) -> firstRow));
  }

  private List<Row> buildMeasuredRows(MetricComparisons comparisons) {
    return buildRows(comparisons).stream().filter(row -> row.rounds() > 0).toList();
  }

  /** Omits the overall rows if the grid has one case, because they would be duplicates. */
  private List<Row> buildRows(MetricComparisons comparisons) {
    List<Row> rows = new ArrayList<>();
    for (Comparison comparison : comparisons.compareWithBaseline(grid)) {
      if (!comparison.getCell().getTrials().isEmpty()) {
        rows.add(toRow(comparison));
      }
    }
    if (!grid.getVaryingAxes().isEmpty()) {
      comparisons.compareOverall(grid).forEach(comparison -> rows.add(toRow(comparison)));
    }
    return rows;
  }

  private Row toRow(Comparison comparison) {
    CellSummary cell = comparison.getCell();
    Optional<String> reason = ReasonFormatter.describeNoVerdict(comparison);
    return new Row(
        grid.formatLabels(cell, grid.listKeyAxes()),
        formatChartLabel(cell),
        cell.getContenderIndex(),
        DisplayValues.getRatio(comparison),
        reason.isEmpty()
            ? MetricFormatter.formatVerdict(comparison.metric(), comparison.getVerdict())
            : comparison.estimate().isPresent() ? "not judged" : "not compared",
        comparison.getRoundCount(),
        reason.or(() -> GridTables.describeBottleneck(grid, cell)).orElse(""));
  }

  /** Returns a label such as "8 KiB, 64 connections". */
  private String formatChartLabel(CellSummary cell) {
    StringJoiner label = new StringJoiner(", ").setEmptyValue("this traffic");
    for (Axis<?> axis : grid.getVaryingAxes()) {
      label.add(
          axis.equals(Axis.BUFFER)
              ? grid.formatLabel(cell, axis)
              : describeAxisValues(grid, cell, List.of(axis)));
    }
    return label.toString();
  }

  private Row toRow(OverallComparison comparison) {
    RatioEstimate estimate = comparison.estimate();
    boolean hasVerdict =
        comparison.isValid()
            && (comparison.metric() == Metric.SPEED || grid.getSweep().findSlo().isEmpty());
    String scope = comparison.excludedCells().isEmpty() ? "all" : "some";
    String name = grid.getContenderNames().getOrDefault(comparison.contender(), "");
    return new Row(
        Table.concatRow(Collections.nCopies(grid.getVaryingAxes().size(), scope), name),
        "overall",
        comparison.contender(),
        hasVerdict
            ? DisplayValue.ofRatio(estimate.getRatio())
            : DisplayValue.ofUnmarkedRatio(estimate.getRatio()),
        hasVerdict
            ? MetricFormatter.formatVerdict(comparison.metric(), estimate.getVerdict())
            : "not judged",
        estimate.roundCount(),
        "");
  }

  private String formatRelativeTitle(String metricName) {
    return metricName + " relative to " + describeBaseline(grid);
  }

  private String describeIntervals() {
    return hasIntervals()
        ? ", with " + formatLevel(analysis.getThroughputComparisons()) + " confidence intervals"
        : ", from one round";
  }

  private static String formatLevel(MetricComparisons comparisons) {
    return IntervalFormatter.formatLevel(comparisons.getConfidenceLevel());
  }

  private boolean hasIntervals() {
    return grid.getCells().stream().anyMatch(cell -> cell.countOkRounds() > 1);
  }

  private <R> TableBuilder<R> createKeyedBuilder(
      List<R> rows, Function<R, List<String>> keysExtractor) {
    return Table.builder(rows)
        .keyColumns(GridTables.formatHeaders(grid.listKeyAxes()), keysExtractor);
  }
}
