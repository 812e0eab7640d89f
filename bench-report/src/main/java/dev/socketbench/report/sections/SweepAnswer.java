package dev.socketbench.report.sections;

import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import java.util.List;
import java.util.Optional;

/**
 * The result of a sweep whose answer spans its cases: the knee for a list of rates, or the best
 * combination of server settings.
 *
 * @param summaryTable replaces the terminal's table of throughput by case, if present
 * @param introduction the blocks with which the full report opens
 */
record SweepAnswer(Conclusion conclusion, Optional<Table> summaryTable, List<Block> introduction) {
  private static final int MAX_LISTED_TRAFFICS = 4;

  /** Returns the answer of the main sweep, or of the first if no sweep compares contenders. */
  static Optional<SweepAnswer> of(Analysis analysis) {
    return analysis
        .findMainGrid()
        .or(() -> analysis.listMeasuredGrids().stream().findFirst())
        .flatMap(grid -> of(analysis, grid));
  }

  static Optional<SweepAnswer> of(Analysis analysis, Grid grid) {
    Optional<LoadCurveSection> loadCurves = LoadCurveSection.of(grid);
    if (loadCurves.isPresent()) {
      List<String> invalidityNotes =
          analysis.getRankings(grid).stream()
              .flatMap(ranking -> ReasonFormatter.describeInvalidity(ranking).stream())
              .limit(1)
              .map(
                  reason -> "The servers cannot be compared at every rate, because " + reason + ".")
              .toList();
      return Optional.of(
          new SweepAnswer(
              loadCurves.get().buildConclusion().withFindings(invalidityNotes),
              loadCurves.get().buildTable(),
              List.copyOf(new GridCharts(grid).buildLoadCharts())));
    }
    List<CombinationSection> sections = listCombinationSections(analysis, grid);
    if (sections.size() != 1 || !sections.getFirst().hasVerdict()) {
      return Optional.empty();
    }
    Table table = sections.getFirst().buildTable();
    return Optional.of(
        new SweepAnswer(sections.getFirst().buildConclusion(), Optional.of(table), List.of(table)));
  }

  /** Names the best combination for each traffic, in a sweep that has several. */
  static List<String> describeBestCombinations(Analysis analysis, Grid grid) {
    return listCombinationSections(analysis, grid).stream()
        .filter(CombinationSection::hasVerdict)
        .limit(MAX_LISTED_TRAFFICS)
        .map(CombinationSection::describeWithTraffic)
        .toList();
  }

  private static List<CombinationSection> listCombinationSections(Analysis analysis, Grid grid) {
    return analysis.listCombinationRankings(grid).stream()
        .map(ranking -> new CombinationSection(grid, ranking))
        .toList();
  }
}
