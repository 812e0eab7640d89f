package dev.socketbench.report.compare;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.MetricFormatter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Labels each pair of a gate with the axis values that distinguish it. */
final class PairFormatter {
  private final Map<String, List<Axis<?>>> varyingAxesBySweep = new HashMap<>();

  PairFormatter(List<CellPair> pairs) {
    Groups.groupByKey(pairs, pair -> pair.cell().getSweep().name())
        .forEach((sweep, pairsInSweep) ->
            varyingAxesBySweep.put(
                sweep, Axis.ALL.stream().filter(axis -> isVarying(axis, pairsInSweep)).toList()));
  }

  private static boolean isVarying(Axis<?> axis, List<CellPair> pairs) {
    return pairs.stream().map(pair -> pair.reference().getCell().get(axis)).distinct().count() > 1;
  }

  /**
   * Returns the cell that identifies {@code pair} in JSON: between runs, A's if it was measured.
   */
  static Cell getExportedCell(CellPair pair) {
    boolean usesContender = pair.isPaired() || pair.reference().getTrials().isEmpty();
    return (usesContender ? pair.cell() : pair.reference()).getCell();
  }

  /** Such as "nio, 8 connections", or between two runs "server nio, 8 connections". */
  String formatLabel(CellPair pair) {
    Sweep sweep = pair.cell().getSweep();
    List<String> labelParts = new ArrayList<>();
    if (pair.isPaired()) {
      labelParts.add(
          sweep.getComparedAxis().equals(Axis.SERVER)
              ? pair.name()
              : sweep.getComparedAxis().getName() + " " + pair.name());
    }
    varyingAxesBySweep.getOrDefault(sweep.name(), List.of()).stream()
        .filter(axis -> !pair.isPaired() || !axis.equals(sweep.getComparedAxis()))
        .forEach(axis -> labelParts.add(axis.describeCellValue(pair.cell().getCell())));
    return (varyingAxesBySweep.size() > 1 && !sweep.name().isEmpty() ? sweep.name() + ": " : "")
        + (labelParts.isEmpty()
            ? Axis.SERVER.describeCellValue(pair.cell().getCell())
            : String.join(", ", labelParts));
  }

  /**
   * Formats the value of {@code metric} with its unit, or the cell's status if there is no value.
   */
  static String formatMetric(CellSummary cellSummary, Metric metric) {
    Optional<String> text =
        switch (metric) {
          case SPEED ->
              cellSummary
                  .getThroughput()
                  .map(
                      throughput -> MetricFormatter.formatValue(cellSummary.getUnit(), throughput));
          case SERVER_CPU -> cellSummary.getServerCpuNanos().map(IntervalFormatter::formatTime);
          case TOTAL_CPU -> throw new IllegalArgumentException("no gate tests " + metric);
          case P50, P99 ->
              DisplayValues.findLatency(
                      cellSummary, metric == Metric.P50 ? Latency::p50 : Latency::p99)
                  .flatMap(DisplayValue::interval)
                  .map(IntervalFormatter::formatTime);
        };
    return text.orElse(
        cellSummary.getTrials().isEmpty()
            ? Table.MISSING
            : MetricFormatter.formatThroughput(cellSummary));
  }
}
