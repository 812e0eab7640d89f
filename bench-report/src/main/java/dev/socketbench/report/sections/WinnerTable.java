package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.LightLoad;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.document.Table;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;

/** Builds the table of each case's winner, speed difference and CPU difference. */
record WinnerTable(Analysis analysis, Grid grid) {
  private static final int MAX_LISTED_WINNERS = 4;

  /** Returns the table, or empty if {@code grid} has too few rounds for a verdict. */
  Optional<Table> buildTable() {
    List<Ranking> rankings = analysis.getRankings(grid);
    if (rankings.stream().noneMatch(Ranking::hasEnoughRounds)) {
      return Optional.empty();
    }
    Set<Axis<?>> keyAxisSet = new LinkedHashSet<>(grid.listKeyAxesExcept(CONNECTIONS));
    keyAxisSet.add(grid.getMessageAxis());
    keyAxisSet.remove(grid.getComparedAxis());
    List<Axis<?>> keyAxes = List.copyOf(keyAxisSet);
    Map<List<String>, Map<String, Table.Value>> rows = new LinkedHashMap<>();
    for (Ranking ranking : rankings) {
      CellSummary cell = ranking.cells().getFirst();
      rows.computeIfAbsent(grid.formatLabels(cell, keyAxes), _ -> new HashMap<>())
          .put(getColumnHeader(cell), buildValue(ranking));
    }
    var tableBuilder =
        Table.builder(rows.entrySet())
            .keyColumns(GridTables.formatHeaders(keyAxes), Map.Entry::getKey);
    for (String header : GridTables.listConnectionLabels(grid, this::getColumnHeader)) {
      tableBuilder.styledColumn(
          header, row -> row.getValue().getOrDefault(header, Table.Value.of(Table.MISSING)));
    }
    String caption = "The winners on " + getThroughputName(grid) + " in each case.";
    return Optional.of(
        tableBuilder.build(
            caption + " The percentages are for the first one listed. A gap under 5% is ignored."));
  }

  /** If the contenders are connection counts, the table has a single value column. */
  private String getColumnHeader(CellSummary cell) {
    return grid.getComparedAxis().equals(CONNECTIONS)
        ? "Winner"
        : CONNECTIONS.describeCellValue(cell.getCell());
  }

  private Table.Value buildValue(Ranking ranking) {
    List<CellSummary> winners = ranking.listWinners();
    List<String> details = new ArrayList<>();
    String text;
    OptionalInt colourIndex = OptionalInt.empty();
    if (winners.isEmpty()) {
      text = describeNoWinner(ranking);
      ReasonFormatter.describeInvalidity(ranking).ifPresent(details::add);
      describeLowestCpu(ranking).ifPresent(details::add);
    } else {
      text = formatWinners(winners);
      // Compare with the baseline if the winner beats it, and otherwise with the fastest loser.
      Comparison win =
          ranking.wins().stream()
              .filter(candidate -> candidate.getCell().equals(winners.getFirst()))
              .filter(candidate ->
                  candidate.getReference().getContenderIndex() == grid.getBaselineIndex())
              .findFirst()
              .orElse(ranking.wins().getFirst());
      details.add(describeWin(win));
      colourIndex =
          OptionalInt.of(GridCharts.getColourIndex(grid, win.getCell().getContenderIndex()));
    }
    for (CellSummary cell : ranking.listUnstableCells()) {
      details.add(describeContender(grid, cell) + " " + ReasonFormatter.describeFailure(cell));
    }
    return new Table.Value(
        text, String.join("; ", details), OptionalDouble.empty(), colourIndex, List.of());
  }

  private String describeNoWinner(Ranking ranking) {
    return switch (ranking.leaders().size()) {
      case 0 -> ranking.invalidComparison().isPresent() ? "not judged" : "none";
      case 1 -> "only " + describeContender(grid, ranking.leaders().getFirst());
      default ->
          LightLoad.of(analysis, ranking).isPresent()
              ? "load too light"
              : ranking.isTie() ? "a tie" : "no clear winner";
    };
  }

  private String formatWinners(List<CellSummary> winners) {
    List<String> winnerNames = new ArrayList<>();
    winners.stream()
        .limit(MAX_LISTED_WINNERS)
        .map(cell -> describeContender(grid, cell))
        .forEach(winnerNames::add);
    if (winners.size() > MAX_LISTED_WINNERS) {
      winnerNames.add(winners.size() - MAX_LISTED_WINNERS + " more");
    }
    return TextUtils.formatList(winnerNames, "or");
  }

  private String describeWin(Comparison win) {
    Comparison cpuComparison = analysis.getCpuComparisons().comparePair(win.pair());
    String loserName = describeContender(grid, win.getReference());
    if (win.metric() == Metric.SERVER_CPU) {
      return formatCpuChange(cpuComparison) + " than " + loserName + ", at the client's limit";
    }
    return getDifference(win).formatComparison(loserName)
        + (cpuComparison.isDecisive() ? ", " + formatCpuChange(cpuComparison) : "");
  }

  /**
   * Describes the leader with the lowest CPU ratio among those that differ decisively from the
   * baseline.
   */
  private Optional<String> describeLowestCpu(Ranking ranking) {
    return ranking.leaders().stream()
        .map(cell -> analysis.getCpuComparisons().comparePair(grid.pairWithBaseline(cell)))
        .filter(Comparison::isDecisive)
        .min(comparingDouble(comparison -> comparison.estimate().orElseThrow().logRatio().value()))
        .map(this::describeCpuUsage);
  }

  private String describeCpuUsage(Comparison comparison) {
    String contenderName = describeContender(grid, comparison.getCell());
    String baselineName = describeContender(grid, comparison.getReference());
    return contenderName + " uses " + formatCpuChange(comparison) + " than " + baselineName;
  }

  private String formatCpuChange(Comparison comparison) {
    return getDifference(comparison).formatChange("less", "more") + " CPU";
  }

  private MetricDifference getDifference(Comparison comparison) {
    return MetricDifference.of(grid, comparison.metric(), comparison.estimate().orElseThrow());
  }
}
