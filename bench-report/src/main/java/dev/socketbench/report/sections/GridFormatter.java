package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.stream.Collectors.joining;

import dev.socketbench.core.ReplySizes;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.OverallComparison;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Names the contenders, cases and axes of a grid in prose. */
public final class GridFormatter {
  private GridFormatter() {}

  /** Appends the sweep name to {@code text}, because a chart can be saved as a separate file. */
  public static String formatChartTitle(Grid grid, String text) {
    return grid.getName().isEmpty() || grid.getName().equalsIgnoreCase(text)
        ? text
        : text + " (" + grid.getName() + ")";
  }

  /** Returns "throughput", or "capacity" under {@code --slo}. */
  public static String getThroughputName(Grid grid) {
    return MetricFormatter.getDisplayName(Metric.SPEED, grid.getSweep());
  }

  /** Returns "Throughput", or "Capacity" under {@code --slo}. */
  static String getThroughputTitle(Grid grid) {
    return StringUtils.capitalize(getThroughputName(grid));
  }

  /**
   * Returns the name of contender {@code contenderIndex}, with its axis unless that is the server
   * axis.
   */
  public static String describeContender(Grid grid, int contenderIndex) {
    String name = grid.getContenderNames().getOrDefault(contenderIndex, "the baseline");
    return grid.getComparedAxis().equals(SERVER)
        ? name
        : describeAxisValues(grid.getComparedAxis(), name);
  }

  static String describeContender(Grid grid, CellSummary cell) {
    return describeContender(grid, cell.getContenderIndex());
  }

  public static String describeContender(OverallComparison comparison) {
    return describeContender(comparison.grid(), comparison.contender());
  }

  public static String describeBaseline(Grid grid) {
    return describeContender(grid, grid.getBaselineIndex());
  }

  /** Such as "nio with service pool 20". The compared axis comes first, if {@code axes} has it. */
  static String describeCombination(Grid grid, CellSummary cell, List<Axis<?>> axes) {
    List<Axis<?>> otherAxes = new ArrayList<>(axes);
    boolean hasContender = otherAxes.remove(grid.getComparedAxis());
    String settings = describeAxisValues(grid, cell, otherAxes);
    return hasContender
        ? describeContender(grid, cell) + (settings.isEmpty() ? "" : " with " + settings)
        : settings;
  }

  /** Such as "8 KiB messages, 64 connections". */
  public static String describeAxisValues(Grid grid, CellSummary cell, List<Axis<?>> axes) {
    return axes.stream()
        .map(axis ->
            axis.equals(Axis.REPLY)
                ? describeReplySizes(cell.getCell().get(Axis.REPLY))
                : describeAxisValues(axis, grid.formatLabel(cell, axis)))
        .collect(joining(", "));
  }

  /** Formats {@code valuesText} of {@code axis} for use in a sentence. */
  public static String describeAxisValues(Axis<?> axis, String valuesText) {
    if (axis.equals(CONNECTIONS)) {
      return valuesText + (valuesText.equals("1") ? " connection" : " connections");
    }
    return axis.equals(BUFFER)
        ? valuesText + " messages"
        : getAxisDisplayName(axis) + " " + valuesText;
  }

  /** Such as "replies of 512 B (95%) or 32 KiB (5%)". */
  private static String describeReplySizes(ReplySizes sizes) {
    double totalWeight = sizes.choices().stream().mapToDouble(choice -> choice.weight()).sum();
    List<String> parts = new ArrayList<>();
    for (var choice : sizes.choices()) {
      parts.add(
          Units.formatSize(choice.bytes())
              + (choice.weight() < totalWeight
                  ? " (" + Units.formatPercent(choice.weight() / totalWeight) + ")"
                  : ""));
    }
    return "replies of " + TextUtils.formatList(parts, "or");
  }

  public static String getAxisDisplayName(Axis<?> axis) {
    return axis.equals(BUFFER)
        ? "message size"
        : axis.getName()
            .replace('-', ' ')
            .replace("tls", "TLS")
            .replace("rtt", "RTT")
            .replace("cpu", "CPU")
            .replace("jvm", "JVM");
  }

  /** Describes the axis values that all cells share, omitting secondary axes at their defaults. */
  public static String describeFixedAxes(Grid grid) {
    CellSummary firstCell = grid.getCells().getFirst();
    List<Axis<?>> requiredAxes = List.of(SERVER, CLIENT, CONNECTIONS, BUFFER, WORKLOAD);
    List<Axis<?>> fixedAxes = new ArrayList<>(Axis.ALL);
    fixedAxes.removeAll(grid.listKeyAxes());
    fixedAxes.removeIf(axis ->
        !requiredAxes.contains(axis)
            && firstCell.getCell().get(axis).equals(Cell.DEFAULT.get(axis)));
    if (firstCell.getCell().usesExternalProtocol()) {
      fixedAxes.remove(BUFFER);
    }
    return describeAxisValues(grid, firstCell, fixedAxes);
  }
}
