package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.SERVICE_CPU;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.value.Slo;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.MetricComparisons;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.GridCharts;
import dev.socketbench.report.sections.GridFormatter;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.sections.MetricDifference;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.sections.OverviewSection;
import dev.socketbench.report.sections.Recommendation;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.sections.SummaryTable;
import dev.socketbench.report.sections.SweepSections;
import dev.socketbench.report.sections.VerdictTables;
import dev.socketbench.study.evidence.StudyResultBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Reports a service's capacity under its SLO, and how each layer (TLS, CPU work, a database wait)
 * changes the difference between models.
 */
final class ServiceStudy {
  private final Analysis analysis;
  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();

  /** The grids without an SLO that share a baseline. That server may not run in every sweep. */
  private final List<Grid> layerGrids = new ArrayList<>();

  private String baselineName = "";

  ServiceStudy(Analysis analysis) {
    this.analysis = analysis;
    List<Grid> grids = listGrids(false);
    for (Grid grid : grids) {
      if (grid.getBaselineIndex() == grids.getFirst().getBaselineIndex()
          && !compareThroughput(grid).isEmpty()) {
        layerGrids.add(grid);
        baselineName = GridFormatter.describeContender(grids.getFirst(), grid.getBaselineIndex());
      }
    }
  }

  StudyResult evaluateStudy() {
    Optional<Grid> sloGrid = listGrids(true).stream().findFirst();
    sloGrid.ifPresent(this::addCapacitySection);
    Conclusion summary =
        sloGrid
            .flatMap(this::summarizeCapacity)
            .orElseGet(() -> OverviewSection.buildConclusion(analysis));
    if (!layerGrids.isEmpty()) {
      addLayerSection();
      summary = summary.withFindings(describeLayerDifferences());
    }
    return resultBuilder
        .build(summary)
        .withTerminalBlocks(
            sloGrid.stream().<Block>map(grid -> SummaryTable.of(analysis, grid)).toList());
  }

  private List<Grid> listGrids(boolean hasSlo) {
    return analysis.listMeasuredGrids().stream()
        .filter(grid -> grid.getSweep().findSlo().isPresent() == hasSlo)
        .toList();
  }

  private List<OverallComparison> compareThroughput(Grid grid) {
    return analysis.getThroughputComparisons().compareOverall(grid);
  }

  private Optional<Conclusion> summarizeCapacity(Grid grid) {
    List<String> capacityTexts =
        grid.getCells().stream()
            .filter(CellSummary::isStable)
            .sorted(comparingDouble(cell -> cell.getThroughput().orElseThrow().value()))
            .map(cell ->
                "%s (%s)"
                    .formatted(
                        MetricFormatter.formatThroughput(cell),
                        GridFormatter.describeContender(grid, cell.getContenderIndex())))
            .toList();
    if (capacityTexts.isEmpty()) {
      return Optional.empty();
    }
    String sloText = grid.getSweep().findSlo().orElseThrow().describeBound();
    String rangeText =
        "Capacity, the most requests a second with %s, ranges from %s to %s."
            .formatted(sloText, capacityTexts.getFirst(), capacityTexts.getLast());
    return Recommendation.buildConclusion(analysis, grid)
        .map(advice -> Conclusion.of(advice.headline(), rangeText).withFindings(advice.findings()));
  }

  private void addCapacitySection(Grid grid) {
    Slo slo = grid.getSweep().findSlo().orElseThrow();
    resultBuilder.addIntroduction(
        "Every server runs the same RPC service, with %s. The capacity is that of the whole service. "
            .formatted(describeLayers(grid)));
    resultBuilder.addSection("Capacity", new GridTables(grid).buildCapacityTable(slo));
    resultBuilder.addBlocks(new GridCharts(grid).buildThroughputCharts());
    List<Block> verdictBlocks = new ArrayList<>(SweepSections.buildIntroduction(analysis, grid));
    verdictBlocks.addAll(new VerdictTables(analysis, grid).buildTables());
    resultBuilder.addBlocks(verdictBlocks.stream().distinct().toList());
    resultBuilder.addBlocks(new GridCharts(grid).buildLatencyByRateCharts(slo));
  }

  /** Describes the layers enabled in {@code grid}, such as "TLS and a 1ms wait for a database". */
  private static String describeLayers(Grid grid) {
    Cell cell = grid.getCells().getFirst().getCell();
    List<String> layerDescriptions = new ArrayList<>(cell.usesTls() ? List.of("TLS") : List.of());
    if (cell.get(SERVICE_CPU) > 0) {
      layerDescriptions.add(SERVICE_CPU.formatCellValue(cell) + " of CPU work");
    }
    if (cell.hasServiceWait()) {
      layerDescriptions.add("a " + SERVICE_WAIT.formatCellValue(cell) + " wait for a database");
    }
    return layerDescriptions.isEmpty()
        ? "no TLS, work or waiting"
        : TextUtils.formatList(layerDescriptions);
  }

  private List<String> describeLayerDifferences() {
    List<String> summaryPoints = new ArrayList<>();
    summaryPoints.add(
        "The next lines build the service up one layer at a time, and compare throughput without a"
            + " latency limit.");
    for (Grid grid : layerGrids) {
      summaryPoints.add(
          "With %s, %s.".formatted(describeLayers(grid), describeLargestDifference(grid)));
    }
    return summaryPoints;
  }

  private String describeLargestDifference(Grid grid) {
    OverallComparison largestDifference =
        compareThroughput(grid).stream()
            .filter(comparison -> comparison.estimate().isDecisive())
            .max(comparingDouble(comparison -> Math.abs(comparison.estimate().logRatio().value())))
            .orElse(null);
    if (largestDifference == null) {
      return compareThroughput(grid).stream().allMatch(OverallComparison::isValid)
          ? "no server clearly differs from " + baselineName
          : "too few rounds were warm to tell the servers from " + baselineName;
    }
    String speedText =
        MetricDifference.of(grid, Metric.SPEED, largestDifference.estimate())
            .formatPredicate(baselineName);
    return GridFormatter.describeContender(largestDifference) + " " + speedText;
  }

  private void addLayerSection() {
    List<String> descriptions = new ArrayList<>();
    for (Grid grid : layerGrids) {
      String gridName = TextUtils.quoteValue(grid.getName());
      descriptions.add(gridName + " is the service with " + describeLayers(grid) + ".");
    }
    resultBuilder.addSection(
        "Layer by layer",
        new Block.BulletList(descriptions),
        buildLayerTable("Throughput", analysis.getThroughputComparisons()),
        buildLayerTable("Server CPU per request", analysis.getCpuComparisons()));
  }

  private Table buildLayerTable(String metricName, MetricComparisons comparisons) {
    Map<String, Map<Grid, String>> ratiosByServer = new LinkedHashMap<>();
    for (Grid grid : layerGrids) {
      for (OverallComparison comparison : comparisons.compareOverall(grid)) {
        ratiosByServer
            .computeIfAbsent(GridFormatter.describeContender(comparison), _ -> new HashMap<>())
            .putIfAbsent(
                grid, IntervalFormatter.formatRatioWithBounds(comparison.estimate().getRatio()));
      }
    }
    var tableBuilder =
        Table.builder(ratiosByServer.entrySet()).keyColumn("Server", Map.Entry::getKey);
    for (Grid grid : layerGrids) {
      tableBuilder.column(grid.getName(), row -> row.getValue().getOrDefault(grid, Table.MISSING));
    }
    return tableBuilder.build(
        "%s without a latency limit, relative to %s, with %s confidence intervals."
            .formatted(
                metricName,
                baselineName,
                IntervalFormatter.formatLevel(comparisons.getConfidenceLevel())));
  }
}
