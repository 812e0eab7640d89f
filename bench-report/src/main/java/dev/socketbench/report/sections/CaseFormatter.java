package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Describes a subset of a grid's cases by the axis values that distinguish it. */
final class CaseFormatter {
  private static final int MAX_CLAUSES = 4;
  private static final int MIN_RANGE_VALUES = 4;

  /** Maximum description length in characters. A longer one is replaced by a case count. */
  private static final int MAX_LENGTH = 120;

  private CaseFormatter() {}

  /** Returns a description such as "With 8 or 64 connections and 8 KiB messages". */
  static String describeCases(Grid grid, List<List<CellSummary>> cases) {
    List<Axis<?>> axes =
        grid.getVaryingAxes().stream()
            .sorted(comparing(axis -> !axis.equals(CONNECTIONS)))
            .toList();
    List<String> clauses =
        buildClauses(
            grid,
            axes,
            cases.stream().map(cells -> grid.formatLabels(cells.get(0), axes)).toList());
    if (clauses.equals(List.of(""))) {
      return cases.size() == 1
          ? ""
          : cases.size() == 2
              ? "In both cases"
              : "In all " + TextUtils.formatCount(cases.size(), "case");
    }
    String text =
        "With "
            + clauses.stream().limit(MAX_CLAUSES).collect(joining(", or with "))
            + (clauses.size() > MAX_CLAUSES ? ", and in further cases" : "");
    return text.length() <= MAX_LENGTH
        ? text
        : "In %s of the %s"
            .formatted(
                Units.formatCount(cases.size()),
                TextUtils.formatCount(grid.listMeasuredCases().size(), "case"));
  }

  /**
   * Merges values of the first axis that have equal label suffixes into one clause. Omits the axis
   * if the clause covers all its values.
   */
  private static List<String> buildClauses(
      Grid grid, List<Axis<?>> axes, List<List<String>> labels) {
    if (axes.isEmpty()) {
      return List.of("");
    }
    Axis<?> axis = axes.get(0);
    Map<List<List<String>>, List<String>> valuesBySuffixes = new LinkedHashMap<>();
    for (List<List<String>> labelGroup :
        Groups.groupByKey(labels, caseLabels -> caseLabels.get(0)).values()) {
      List<List<String>> suffixes =
          labelGroup.stream().map(caseLabels -> caseLabels.subList(1, caseLabels.size())).toList();
      valuesBySuffixes
          .computeIfAbsent(suffixes, _ -> new ArrayList<>())
          .add(labelGroup.get(0).get(0));
    }
    List<String> allValues =
        grid.getCells().stream().map(cell -> grid.formatLabel(cell, axis)).distinct().toList();
    List<String> clauses = new ArrayList<>();
    valuesBySuffixes.forEach((suffixes, values) -> {
      String firstClause =
          values.size() == allValues.size() ? "" : describeValues(axis, values, allValues);
      for (String remainingClause : buildClauses(grid, axes.subList(1, axes.size()), suffixes)) {
        clauses.add(
            firstClause
                + (firstClause.isEmpty() || remainingClause.isEmpty() ? "" : " and ")
                + remainingClause);
      }
    });
    return clauses;
  }

  private static String describeValues(Axis<?> axis, List<String> values, List<String> allValues) {
    boolean isRange =
        axis.isNumeric()
            && values.size() >= MIN_RANGE_VALUES
            && Collections.indexOfSubList(allValues, values) >= 0;
    String valueText =
        isRange
            ? values.get(0) + " to " + values.get(values.size() - 1)
            : String.join(" or ", values);
    return GridFormatter.describeAxisValues(axis, valueText);
  }
}
