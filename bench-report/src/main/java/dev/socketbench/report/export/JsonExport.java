package dev.socketbench.report.export;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.Json;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Cost;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.LightLoad;
import dev.socketbench.report.analysis.MetricComparisons;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.analysis.RequestComparisons;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.sections.CostBreakdown;
import dev.socketbench.report.sections.CrossoverSection;
import dev.socketbench.report.sections.Finding;
import dev.socketbench.report.stats.Interval;
import java.io.IOException;
import java.io.StringWriter;
import java.math.BigDecimal;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.json.JsonWriteFeature;

/** {@code report --format json}. */
public final class JsonExport {
  private JsonExport() {}

  private record RankingJson(
      String sweep, Cell cell, List<String> leaders, List<String> winners, boolean tie) {
    static RankingJson of(Analysis analysis, Grid grid, Ranking ranking) {
      Function<List<CellSummary>, List<String>> labelFormatter =
          cells ->
              cells.stream().map(cell -> grid.formatLabel(cell, grid.getComparedAxis())).toList();
      return new RankingJson(
          grid.getName(),
          ranking.cells().get(0).getCell(),
          labelFormatter.apply(ranking.leaders()),
          labelFormatter.apply(ranking.listWinners()),
          ranking.isTie() && LightLoad.of(analysis, ranking).isEmpty());
    }
  }

  private record ExplanationJson(
      String sweep,
      int contender,
      Cell cell,
      String text,
      Map<String, @Nullable BigDecimal> perExchange,
      Map<String, @Nullable BigDecimal> baselinePerExchange) {
    static Optional<ExplanationJson> of(CostBreakdown costBreakdown) {
      CellSummary cell = costBreakdown.cell();
      return costBreakdown
          .describeDifferences()
          .map(text ->
              new ExplanationJson(
                  cell.getSweep().name(),
                  cell.getContenderIndex(),
                  cell.getCell(),
                  text,
                  collectCosts(cell),
                  collectCosts(costBreakdown.baseline())));
    }

    private static Map<String, @Nullable BigDecimal> collectCosts(CellSummary cell) {
      Map<String, @Nullable BigDecimal> costs = new LinkedHashMap<>();
      for (Cost cost : Cost.values()) {
        costs.put(
            cost.getJsonField(),
            CellJson.roundValue(cell.getServerUsage().getCostPerExchange(cost)));
      }
      return costs;
    }
  }

  /** The whole report, followed by the further fields of its study. */
  public static String renderReport(
      Analysis analysis,
      String answer,
      String recommendation,
      List<Finding> findings,
      Map<String, ?> studyData)
      throws IOException {
    RunInfo runInfo = analysis.getResults().run();
    List<Grid> grids = analysis.listMeasuredGrids();
    MetricComparisons throughputComparisons = analysis.getThroughputComparisons();
    Map<String, @Nullable Object> report = new LinkedHashMap<>();
    report.put("answer", answer);
    report.put("recommendation", recommendation);
    report.put("study", runInfo.study());
    report.put("label", runInfo.findLabel().orElse(null));
    report.put(
        "notes",
        Stream.concat(runInfo.notes().stream(), analysis.getResults().truncationWarning().stream())
            .toList());
    report.put("times", runInfo.times());
    // Iterators, so that only one cell's record is in memory at a time.
    report.put(
        "cells",
        grids.stream()
            .flatMap(
                grid -> grid.getCells().stream().map(cell -> CellJson.collectFields(grid, cell)))
            .iterator());
    report.put("comparisons", iterateBaselineComparisons(grids, throughputComparisons));
    report.put("intervalLevel", 1 - throughputComparisons.getConfidenceLevel().alpha());
    report.put("cpuComparisons", iterateBaselineComparisons(grids, analysis.getCpuComparisons()));
    report.put("cpuIntervalLevel", 1 - analysis.getCpuComparisons().getConfidenceLevel().alpha());
    report.put(
        "latencyComparisons", iterateBaselineComparisons(grids, analysis.getP99Comparisons()));
    report.put(
        "latencyIntervalLevel", 1 - analysis.getP99Comparisons().getConfidenceLevel().alpha());
    RequestComparisons requestComparisons = analysis.getRequestComparisons();
    report.put(
        "requestComparisons",
        grids.stream()
            .flatMap(grid -> requestComparisons.compareAllPairs(grid).stream())
            .map(ComparisonJson::of)
            .iterator());
    report.put("requestIntervalLevel", 1 - requestComparisons.getConfidenceLevel().alpha());
    report.put(
        "headToHeadComparisons",
        exportEstimatedComparisons(
                grids.stream()
                    .flatMap(grid -> throughputComparisons.compareHeadToHead(grid).stream()))
            .iterator());
    report.put("headToHeadIntervalLevel", 1 - throughputComparisons.getConfidenceLevel().alpha());
    report.put(
        "missingComparisons",
        throughputComparisons.compareAllWithBaseline().stream()
            .filter(element -> element.estimate().isEmpty())
            .map(ComparisonJson::of)
            .iterator());
    report.put(
        "rankings",
        grids.stream()
            .flatMap(grid ->
                analysis.getRankings(grid).stream()
                    .filter(Ranking::hasEnoughRounds)
                    .map(element -> RankingJson.of(analysis, grid, element)))
            .iterator());
    report.put("cellIntervalLevel", 1 - Interval.ALPHA);
    report.put("crossovers", CrossoverSection.describeCrossovers(analysis));
    report.put(
        "explanations",
        grids.stream()
            .flatMap(grid -> CostBreakdown.listBreakdowns(grid).stream())
            .flatMap(element -> ExplanationJson.of(element).stream())
            .iterator());
    report.put("requirement", Requirement.of(analysis).map(Requirement::toJson).orElse(null));
    report.put("profiles", runInfo.profiles());
    report.put("findings", findings);
    report.putAll(studyData);
    report.put("environments", runInfo.environments());
    report.put("command", runInfo.command());
    return serializeJson(report);
  }

  private static Iterator<ComparisonJson> iterateBaselineComparisons(
      List<Grid> grids, MetricComparisons comparisons) {
    return grids.stream()
        .flatMap(grid ->
            Stream.concat(
                exportEstimatedComparisons(comparisons.compareWithBaseline(grid).stream()),
                comparisons.compareOverall(grid).stream().map(ComparisonJson::of)))
        .iterator();
  }

  private static Stream<ComparisonJson> exportEstimatedComparisons(Stream<Comparison> comparisons) {
    return comparisons
        .filter(comparison -> comparison.estimate().isPresent())
        .map(ComparisonJson::of);
  }

  /** Indented, and in ASCII whatever the text holds. */
  public static String serializeJson(Object value) throws IOException {
    // One buffer of single bytes: a large report must fit a small heap.
    StringWriter jsonWriter = new StringWriter();
    Json.MAPPER
        .writerWithDefaultPrettyPrinter()
        .with(JsonWriteFeature.ESCAPE_NON_ASCII)
        .writeValue(jsonWriter, value);
    return jsonWriter.append('\n').toString();
  }
}
