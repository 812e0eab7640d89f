package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.describeContender;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reports the intervals of a numeric axis in which the significant winner changes. */
public final class CrossoverSection {
  private static final int MAX_CROSSOVERS = 12;

  private CrossoverSection() {}

  private record Crossover(Grid grid, Axis<?> axis, Comparison before, Comparison after) {
    String describeCrossover() {
      CellSummary cell = after.getCell();
      String sentencePrefix =
          grid.getName().isEmpty()
              ? "Between"
              : "In " + TextUtils.quoteValue(grid.getName()) + ", between";
      String startValueText = describeAxisValues(grid, before.getCell(), List.of(axis));
      String endValueText = describeAxisValues(grid, cell, List.of(axis));
      String contenderName = describeContender(grid, cell);
      String changeText =
          after.getVerdict() == Verdict.HIGHER
              ? contenderName + " overtakes " + describeBaseline(grid)
              : describeBaseline(grid) + " overtakes " + contenderName;
      String axisValuesText =
          describeAxisValues(grid, cell, grid.listKeyAxesExcept(axis, grid.getComparedAxis()));
      return "%s %s and %s, %s%s."
          .formatted(
              sentencePrefix,
              startValueText,
              endValueText,
              changeText,
              axisValuesText.isEmpty() ? "" : " (" + axisValuesText + ")");
    }

    Chart buildChart() {
      List<CellSummary> cells =
          grid.groupCells(axis, grid.getComparedAxis()).stream()
              .filter(group -> group.contains(after.getCell()))
              .findFirst()
              .orElseThrow();
      return new GridCharts(grid).buildThroughputChart(axis, cells);
    }
  }

  /** Returns one sentence per crossover. */
  public static List<String> describeCrossovers(Analysis analysis) {
    return findCrossovers(analysis).stream().map(Crossover::describeCrossover).toList();
  }

  /** Returns the crossover descriptions, followed by their charts. */
  static List<Block> buildBlocks(Analysis analysis) {
    List<Crossover> crossovers = findCrossovers(analysis);
    List<Block> sentences = new ArrayList<>();
    List<Block> charts = new ArrayList<>();
    for (Crossover crossover : crossovers.subList(0, Math.min(crossovers.size(), MAX_CROSSOVERS))) {
      Chart chart = crossover.buildChart();
      sentences.add(new Block.ChartReference(crossover.describeCrossover(), chart.title()));
      charts.add(chart);
    }
    if (crossovers.size() > MAX_CROSSOVERS) {
      String omittedCount = Units.formatCount(crossovers.size() - MAX_CROSSOVERS);
      sentences.add(new Block.Paragraph(omittedCount + " more are in --format json."));
    }
    return Stream.concat(sentences.stream(), charts.stream()).toList();
  }

  private static List<Crossover> findCrossovers(Analysis analysis) {
    List<Crossover> crossovers = new ArrayList<>();
    for (Grid grid : analysis.listMeasuredGrids()) {
      List<Comparison> decisiveComparisons =
          analysis.getThroughputComparisons().compareWithBaseline(grid).stream()
              .filter(Comparison::isDecisive)
              .toList();
      for (Axis<?> axis : grid.getVaryingAxes()) {
        if (axis.isNumeric()) {
          collectCrossovers(grid, decisiveComparisons, axis, crossovers);
        }
      }
    }
    return crossovers;
  }

  private static void collectCrossovers(
      Grid grid, List<Comparison> comparisons, Axis<?> axis, List<Crossover> crossovers) {
    List<Axis<?>> otherAxes = grid.listKeyAxesExcept(axis);
    for (List<Comparison> series :
        Groups.groupByKey(
                comparisons, comparison -> grid.formatLabels(comparison.getCell(), otherAxes))
            .values()) {
      for (int i = 1; i < series.size(); i++) {
        if (series.get(i - 1).getVerdict() != series.get(i).getVerdict()) {
          crossovers.add(new Crossover(grid, axis, series.get(i - 1), series.get(i)));
        }
      }
    }
  }
}
