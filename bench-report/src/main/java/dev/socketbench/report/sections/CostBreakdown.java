package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.MetricFormatter.formatAmount;
import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Cost;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.RoundSamples;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Compares the per-request server costs of {@code cell} and {@code baseline}. It reports
 * differences and does not infer causes.
 */
public record CostBreakdown(CellSummary cell, CellSummary baseline) {
  /** A count is reported if it differs by this factor and by the minimum delta below. */
  private static final double MIN_COUNT_RATIO = 2;

  private static final double MIN_CONTEXT_SWITCH_DELTA = 0.1;
  private static final double MIN_ALLOCATION_DELTA_BYTES = 64;

  /** Returns the section for {@code grid}, or an empty list if no kernel counters were stored. */
  public static List<Block> buildBlocks(Analysis analysis, Grid grid) {
    List<CellSummary> measuredCells =
        grid.getCells().stream()
            .filter(cell -> findCost(cell, Cost.KERNEL_CPU).isPresent())
            .filter(cell -> cell.getServerUsage().hasEnoughClockTicks())
            .toList();
    if (measuredCells.isEmpty()
        || analysis.getThroughputComparisons().compareOverall(grid).isEmpty()) {
      return List.of();
    }
    List<Block> blocks = new ArrayList<>(List.of(buildTable(grid, measuredCells)));
    Set<CellSummary> differingCells =
        Stream.of(analysis.getThroughputComparisons(), analysis.getCpuComparisons())
            .flatMap(comparisons -> comparisons.compareWithBaseline(grid).stream())
            .filter(comparison ->
                comparison.getRoundCount() == 1 || comparison.getVerdict().hasWinner())
            .map(Comparison::getCell)
            .collect(toSet());
    List<String> sentences = new ArrayList<>();
    for (CostBreakdown breakdown : listBreakdowns(grid)) {
      CellSummary cell = breakdown.cell();
      if (differingCells.contains(cell)) {
        String subject = describeContender(grid, cell) + " compared with " + describeBaseline(grid);
        String axisValuesText = describeAxisValues(grid, cell, grid.getVaryingAxes());
        String prefix =
            subject + (axisValuesText.isEmpty() ? ": " : ", with " + axisValuesText + ": ");
        breakdown.describeDifferences().ifPresent(text -> sentences.add(prefix + text));
      }
    }
    if (!sentences.isEmpty()) {
      blocks.add(new Block.BulletList(sentences));
    }
    return blocks;
  }

  /** Returns one breakdown per non-baseline cell of {@code grid}. */
  public static List<CostBreakdown> listBreakdowns(Grid grid) {
    return grid.getCells().stream()
        .filter(cell -> cell.getContenderIndex() != grid.getBaselineIndex())
        .map(cell -> new CostBreakdown(cell, grid.pairWithBaseline(cell).reference()))
        .toList();
  }

  private static Table buildTable(Grid grid, List<CellSummary> cells) {
    TableBuilder<CellSummary> tableBuilder = GridTables.createKeyedBuilder(grid, cells);
    for (Cost cost : Cost.values()) {
      tableBuilder.optionalColumn(
          MetricFormatter.getHeader(cost),
          cell -> findCost(cell, cost).map(amount -> formatAmount(cost, amount)));
    }
    return tableBuilder.build(
        "What the server spent per request. Voluntary and Forced count context switches, and"
            + " Throttled is time lost to a CPU quota.");
  }

  private record CostDifference(
      Cost cost, double contenderValue, double baselineValue, Mean pairedDifference) {
    double getMagnitude() {
      return Math.abs(contenderValue - baselineValue);
    }

    boolean isSignificant() {
      return pairedDifference.hasInterval() && pairedDifference.computePValue() < Interval.ALPHA;
    }

    boolean isNotableCount() {
      return !cost.isTime()
          && (isSignificant() || !pairedDifference.hasInterval())
          && getMagnitude()
              >= (cost == Cost.ALLOCATION ? MIN_ALLOCATION_DELTA_BYTES : MIN_CONTEXT_SWITCH_DELTA)
          && Math.max(contenderValue, baselineValue)
              >= MIN_COUNT_RATIO * Math.min(contenderValue, baselineValue);
    }

    @Override
    public String toString() {
      String valuesText =
          formatAmount(cost, contenderValue) + " vs " + formatAmount(cost, baselineValue);
      return MetricFormatter.getDisplayName(cost) + " (" + valuesText + ")";
    }
  }

  /** Describes the largest time difference and the count differences above the thresholds. */
  public Optional<String> describeDifferences() {
    List<CostDifference> differences =
        Stream.of(Cost.values()).flatMap(cost -> computeDifference(cost).stream()).toList();
    if (differences.stream().noneMatch(difference -> difference.cost() == Cost.KERNEL_CPU)) {
      return Optional.empty();
    } else if (!cell.getServerUsage().hasEnoughClockTicks()
        || !baseline.getServerUsage().hasEnoughClockTicks()) {
      return Optional.of("the trials used too little CPU time to show where it went.");
    }
    CostDifference largestDifference =
        differences.stream()
            .filter(difference -> difference.cost().isTime())
            .max(comparingDouble(CostDifference::getMagnitude))
            .orElseThrow();
    List<String> countDifferences =
        differences.stream()
            .filter(CostDifference::isNotableCount)
            .map(CostDifference::toString)
            .toList();
    return Optional.of(
        "the largest difference per request is in "
            + largestDifference
            + (largestDifference.isSignificant() ? "." : ", though the rounds do not prove it.")
            + (countDifferences.isEmpty()
                ? ""
                : " The servers also differ in " + TextUtils.formatList(countDifferences) + ".")
            + (cell.isClientBound() || baseline.isClientBound()
                ? " The client was the bottleneck, so a lower CPU cost may not show in throughput."
                : ""));
  }

  private Optional<CostDifference> computeDifference(Cost cost) {
    Optional<Mean> mean =
        computeCostByRound(cell, cost).minus(computeCostByRound(baseline, cost)).computeMean();
    return mean.map(difference ->
        new CostDifference(
            cost,
            findCost(cell, cost).orElseThrow(),
            findCost(baseline, cost).orElseThrow(),
            difference));
  }

  private static Optional<Double> findCost(CellSummary cell, Cost cost) {
    return cell.getServerUsage().getCostPerExchange(cost);
  }

  private static RoundSamples computeCostByRound(CellSummary cell, Cost cost) {
    Map<Integer, Double> costByRound = new TreeMap<>();
    for (Trial trial : cell.getTrials()) {
      Usage serverUsage = trial.result().server();
      Long amount =
          trial.result().isOk() && serverUsage != null ? cost.extractAmount(serverUsage) : null;
      if (amount != null) {
        costByRound.put(trial.round(), (double) amount / trial.result().getExchangeCount());
      }
    }
    return RoundSamples.of(costByRound);
  }
}
