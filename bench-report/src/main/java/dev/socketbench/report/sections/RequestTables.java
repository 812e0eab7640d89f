package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeBaseline;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import java.util.List;
import java.util.Optional;

/** The tables of one sweep's results by request name. They are empty without a mix. */
public record RequestTables(Analysis analysis, Grid grid) {
  private static final int MAX_SUMMARY_ROWS = 25;

  /** Returns the comparison table and the table of measured values. */
  List<Block> buildBlocks() {
    return List.of(
        buildComparisonTable(listComparisons(), ""), buildValueTable(listRequests(), ""));
  }

  /** Returns the table for the terminal, or empty if the sweep's totals are to be shown. */
  Optional<Table> buildSummaryTable() {
    List<Comparison> comparisons = listComparisons();
    List<CellSummary> requests = listRequests();
    if (!grid.hasRequestVerdicts() || requests.isEmpty()) {
      return Optional.empty();
    } else if (!comparisons.isEmpty() && comparisons.size() <= MAX_SUMMARY_ROWS) {
      return Optional.of(buildComparisonTable(comparisons, ""));
    }
    List<Comparison> differences =
        comparisons.stream().filter(Comparison::isDecisive).limit(MAX_SUMMARY_ROWS).toList();
    if (!differences.isEmpty()) {
      return Optional.of(
          buildComparisonTable(differences, describeOmittedRows(differences, comparisons)));
    }
    List<CellSummary> firstRequests = requests.stream().limit(MAX_SUMMARY_ROWS).toList();
    return Optional.of(
        buildValueTable(firstRequests, describeOmittedRows(firstRequests, requests)));
  }

  private static String describeOmittedRows(List<?> displayedRows, List<?> allRows) {
    int omittedCount = allRows.size() - displayedRows.size();
    return omittedCount == 0
        ? ""
        : " Rows that are only in the full report: " + Units.formatCount(omittedCount) + ".";
  }

  private List<Comparison> listComparisons() {
    return analysis.getRequestComparisons().compareWithBaseline(grid).stream()
        .filter(
            comparison -> comparison.estimate().isPresent() || comparison.metric() == Metric.SPEED)
        .filter(comparison -> grid.hasRatios() && !comparison.getCell().getTrials().isEmpty())
        .toList();
  }

  private List<CellSummary> listRequests() {
    return grid.getCells().stream()
        .filter(cell -> cell.countOkRounds() > 0)
        .flatMap(cell -> cell.listRequests().stream())
        .toList();
  }

  private Table buildComparisonTable(List<Comparison> comparisons, String note) {
    boolean hasOneContender =
        comparisons.stream().map(comparison -> comparison.pair().name()).distinct().count() == 1;
    TableBuilder<Comparison> tableBuilder =
        GridTables.createKeyedBuilder(
            grid,
            hasOneContender ? grid.getVaryingAxes() : grid.listKeyAxes(),
            comparisons,
            Comparison::getCell);
    String intervalsText =
        comparisons.stream().anyMatch(comparison -> comparison.getRoundCount() > 1)
            ? "with %s confidence intervals"
                .formatted(
                    IntervalFormatter.formatLevel(
                        analysis.getRequestComparisons().getConfidenceLevel()))
            : "from one round";
    return addComparisonColumns(
            tableBuilder,
            describeBaseline(grid),
            hasOneContender
                ? GridFormatter.describeContender(grid, comparisons.getFirst().getCell())
                : "Contender")
        .build(
            "Each request of the mix relative to %s, %s.%s"
                .formatted(describeBaseline(grid), intervalsText, note));
  }

  /** Adds the request, the metric, its two values, their ratio and the verdict. */
  public static TableBuilder<Comparison> addComparisonColumns(
      TableBuilder<Comparison> tableBuilder, String referenceHeader, String contenderHeader) {
    return tableBuilder
        .keyColumn("Request", row -> row.getCell().findRequestName().orElse("(all)"))
        .keyColumn("Figure", row -> getShortName(row.metric()))
        .column(referenceHeader, row -> formatMean(row.getReference(), row.metric()))
        .column(contenderHeader, row -> formatMean(row.getCell(), row.metric()))
        .styledColumn(
            "Ratio",
            row -> DisplayValues.getRatio(row).toTableValue(DisplayValue::formatWithBounds))
        .column("Verdict", RequestTables::formatVerdict);
  }

  private static String getShortName(Metric metric) {
    return switch (metric) {
      case SPEED -> "requests/s";
      case P50 -> "p50";
      case P99 -> "p99";
      case SERVER_CPU -> "CPU/request";
      case TOTAL_CPU -> "CPUs busy";
    };
  }

  /** Formats the geometric mean over the rounds, which is what a ratio divides. */
  static String formatMean(CellSummary cell, Metric metric) {
    if (metric == Metric.SPEED) {
      return MetricFormatter.formatThroughput(cell);
    }
    return cell.computeMean(metric)
        .map(mean ->
            metric == Metric.TOTAL_CPU
                ? IntervalFormatter.formatNumber(mean, mean.value())
                : IntervalFormatter.formatTime(mean))
        .orElse(Table.MISSING);
  }

  private static String formatVerdict(Comparison comparison) {
    if (comparison.noVerdictReason().isPresent()) {
      return comparison.estimate().isPresent() ? "not judged" : "not compared";
    }
    return comparison.hasEnoughRounds()
        ? MetricFormatter.formatVerdict(comparison.metric(), comparison.getVerdict())
        : "too few rounds";
  }

  private Table buildValueTable(List<CellSummary> requests, String note) {
    return GridTables.createKeyedBuilder(grid, requests)
        .keyColumn("Request", request -> request.findRequestName().orElseThrow())
        .markedColumn(
            "Requests/s",
            request -> request.getExchangesPerSecond().map(DisplayValue::of),
            DisplayValue::formatValue)
        .styledColumn("p50", request -> GridTables.formatLatency(request, Latency::p50))
        .styledColumn("p90", request -> GridTables.formatLatency(request, Latency::p90))
        .styledColumn("p99", request -> GridTables.formatLatency(request, Latency::p99))
        .styledColumn("Max", request -> GridTables.formatLatency(request, Latency::max))
        .build(
            "Throughput and latency of each request of the mix, over all rounds%s.%s"
                .formatted(
                    grid.getSweep().findSlo().isPresent() ? ", at each capacity" : "", note));
  }
}
