package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Ranking;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;

/** Queries and wording that apply to a group of cases, each given by its {@link Ranking}. */
final class CaseGroups {
  static final int MAX_LISTED_CONTENDERS = 4;

  /** A finding without its cases. A contender's name keeps its case at the start of a sentence. */
  record Clause(String text, boolean startsWithName) {}

  private CaseGroups() {}

  /** Sorts the contenders by descending geometric mean of throughput over {@code cases}. */
  static List<Integer> sortContendersBySpeedDescending(Grid grid, List<Ranking> cases) {
    List<Integer> contenders = new ArrayList<>(grid.getContenderNames().keySet());
    contenders.sort(comparingDouble(contenderIndex -> sumNegativeLogSpeeds(cases, contenderIndex)));
    return contenders;
  }

  private static double sumNegativeLogSpeeds(List<Ranking> cases, int contender) {
    return cases.stream()
        .flatMap(
            ranking -> ranking.findCell(contender).flatMap(CellSummary::getThroughput).stream())
        .mapToDouble(speed -> -Math.log(speed.value()))
        .sum();
  }

  static boolean isLeaderInAllCases(List<Ranking> cases, int contender) {
    return cases.stream().allMatch(ranking -> containsContender(ranking.leaders(), contender));
  }

  static boolean containsContender(List<CellSummary> cells, int contender) {
    return cells.stream().anyMatch(cell -> cell.getContenderIndex() == contender);
  }

  /** Prefixes {@code clause} with a description of {@code cases}, unless the grid has one case. */
  static String prefixWithCases(Grid grid, List<Ranking> cases, Clause clause) {
    String caseDescription =
        CaseFormatter.describeCases(grid, cases.stream().map(Ranking::cells).toList());
    if (!caseDescription.isEmpty()) {
      return caseDescription + ", " + clause.text();
    }
    return clause.startsWithName() ? clause.text() : StringUtils.capitalize(clause.text());
  }

  static String formatNames(Grid grid, List<Integer> contenders, String conjunction) {
    List<String> names =
        new ArrayList<>(contenders.stream().map(index -> describeContender(grid, index)).toList());
    if (names.size() > MAX_LISTED_CONTENDERS + 1) {
      names.subList(MAX_LISTED_CONTENDERS, names.size()).clear();
      names.add((contenders.size() - MAX_LISTED_CONTENDERS) + " others");
    }
    return TextUtils.formatList(names, conjunction);
  }
}
