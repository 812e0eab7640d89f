package dev.socketbench.report.sections;

import static dev.socketbench.report.analysis.CombinationRanking.SETTING_AXES;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static dev.socketbench.report.sections.GridFormatter.getThroughputTitle;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.CombinationRanking;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Names the best combination of server settings, and those that are level with it. */
record CombinationSection(Grid grid, CombinationRanking combinations) {
  private static final int MAX_LISTED_COMBINATIONS = 3;

  /** Whether there are enough rounds, valid evidence and two or more steady combinations. */
  boolean hasVerdict() {
    Ranking ranking = combinations.ranking();
    return ranking.hasEnoughRounds()
        && !ranking.leaders().isEmpty()
        && ranking.cells().size() - ranking.listUnstableCells().size() > 1;
  }

  /** Returns the headline as a finding that names the traffic. */
  String describeWithTraffic() {
    List<Axis<?>> trafficAxes = grid.listKeyAxesExcept(SETTING_AXES.toArray(Axis<?>[]::new));
    return "With %s, %s"
        .formatted(
            GridFormatter.describeAxisValues(grid, combinations.findBest(), trafficAxes),
            describeBest(false));
  }

  Conclusion buildConclusion() {
    CellSummary best = combinations.findBest();
    List<String> findings = new ArrayList<>();
    Groups.groupByKey(
            combinations.ranking().wins().stream().filter(win -> win.getCell() == best).toList(),
            Comparison::metric)
        .forEach((metric, wins) -> {
          List<Interval> ratios =
              wins.stream().map(win -> win.estimate().orElseThrow().getRatio()).toList();
          String losers = formatNames(wins.stream().map(Comparison::getReference).toList());
          findings.add(
              "%s %s."
                  .formatted(
                      getName(best),
                      MetricDifference.of(grid, metric, ratios).formatPredicate(losers)));
        });
    Groups.groupByKey(combinations.ranking().listUnstableCells(), ReasonFormatter::describeFailure)
        .forEach((_, cells) ->
            findings.add(
                formatNames(cells)
                    + " "
                    + ReasonFormatter.describeFailure(
                        cells.getFirst(), cells.size() > 1 ? "were " : "was ")
                    + "."));
    return new Conclusion(describeBest(true), findings);
  }

  private String describeBest(boolean startsSentence) {
    String article = startsSentence ? "The" : "the";
    Ranking ranking = combinations.ranking();
    if (ranking.isTie()) {
      return "%s combination makes no difference to %s."
          .formatted(article, getThroughputName(grid));
    } else if (ranking.wins().isEmpty()) {
      return "%s combinations show no clear difference in %s yet."
          .formatted(article, getThroughputName(grid));
    }
    List<CellSummary> levelCells = new ArrayList<>();
    List<CellSummary> unclearCells = new ArrayList<>();
    for (CellSummary rival : combinations.listRivals()) {
      boolean isLevel = combinations.compareWithBest(rival).getVerdict() == Verdict.EQUIVALENT;
      (isLevel ? levelCells : unclearCells).add(rival);
    }
    return "%s best combination %s %s%s.%s"
        .formatted(
            article,
            unclearCells.isEmpty() ? "is" : "so far is",
            getName(combinations.findBest()),
            levelCells.isEmpty() ? "" : ", level with " + formatNames(levelCells),
            unclearCells.isEmpty()
                ? ""
                : " It is not clearly ahead of " + formatNames(unclearCells) + ".");
  }

  private String formatNames(List<CellSummary> cells) {
    return cells.size() > MAX_LISTED_COMBINATIONS
        ? cells.size() + " other combinations"
        : TextUtils.formatList(cells.stream().map(this::getName).toList());
  }

  private String getName(CellSummary cell) {
    return GridFormatter.describeCombination(
        grid, cell, grid.listKeyAxes().stream().filter(SETTING_AXES::contains).toList());
  }

  Table buildTable() {
    CellSummary best = combinations.findBest();
    return GridTables.createKeyedBuilder(grid, combinations.ranking().cells())
        .column(getThroughputTitle(grid), SummaryTable::formatSpeed)
        .optionalColumn(
            "Difference", cell -> cell == best ? Optional.of("reference") : formatDifference(cell))
        .optionalColumn("p99", SummaryTable::formatP99)
        .build(
            "%s relative to %s (%s confidence intervals)"
                .formatted(
                    getThroughputTitle(grid),
                    getName(best),
                    IntervalFormatter.formatLevel(
                        combinations.throughputComparisons().getConfidenceLevel())));
  }

  private Optional<String> formatDifference(CellSummary cell) {
    Comparison comparison = combinations.compareWithBest(cell);
    return comparison
        .estimate()
        .filter(_ -> cell.isStable() && !comparison.isInvalid())
        .map(RatioFormatter::formatVerdict);
  }
}
