package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.CaseGroups.containsContender;
import static dev.socketbench.report.sections.CaseGroups.formatNames;
import static dev.socketbench.report.sections.CaseGroups.isLeaderInAllCases;
import static dev.socketbench.report.sections.CaseGroups.prefixWithCases;
import static dev.socketbench.report.sections.CaseGroups.sortContendersBySpeedDescending;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static dev.socketbench.report.sections.ReasonFormatter.describeFailure;
import static java.util.Comparator.comparing;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.sections.CaseGroups.Clause;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/**
 * Recommends a contender for each group of cases. Every reported ratio is {@linkplain
 * RatioEstimate#isDecisive decisive} in each case that its sentence covers.
 */
public final class Recommendation {
  private static final int MAX_GROUPS = 4;

  private final Grid grid;
  private final Analysis analysis;
  private final List<Ranking> evaluatedRankings;

  private Recommendation(Analysis analysis, Grid grid) {
    this.grid = grid;
    this.analysis = analysis;
    this.evaluatedRankings =
        analysis.getRankings(grid).stream().filter(Ranking::hasEnoughRounds).toList();
  }

  /** Returns the recommendation for the main sweep, or empty if it has too few rounds. */
  public static Optional<Conclusion> buildConclusion(Analysis analysis) {
    return analysis.findMainGrid().flatMap(grid -> buildConclusion(analysis, grid));
  }

  /** Returns the headline and first finding of each sweep other than the main one. */
  public static List<String> describeOtherSweeps(Analysis analysis) {
    Grid mainGrid = analysis.findMainGrid().orElse(null);
    List<String> findings = new ArrayList<>();
    for (Grid grid : analysis.listMeasuredGrids()) {
      if (mainGrid != null && grid != mainGrid && findings.size() < MAX_GROUPS) {
        buildConclusion(analysis, grid)
            .map(
                full -> new Conclusion(full.headline(), full.findings().stream().limit(1).toList()))
            .ifPresent(brief ->
                findings.add("In " + TextUtils.quoteValue(grid.getName()) + ": " + brief.toText()));
      }
    }
    return findings;
  }

  /** Returns the recommendation for {@code grid}, or empty if it has too few rounds. */
  public static Optional<Conclusion> buildConclusion(Analysis analysis, Grid grid) {
    Optional<SweepAnswer> answer = SweepAnswer.of(analysis, grid);
    if (answer.isPresent()) {
      return Optional.of(
          answer
              .get()
              .conclusion()
              .withFindings(new RequestRecommendation(analysis, grid).buildFindings()));
    }
    Recommendation recommendation = new Recommendation(analysis, grid);
    return recommendation.evaluatedRankings.isEmpty()
        ? Optional.empty()
        : Optional.of(
            recommendation
                .describeVerdicts()
                .withFindings(recommendation.describeUnjudgedCases())
                .withFindings(SweepAnswer.describeBestCombinations(analysis, grid)));
  }

  private Conclusion describeVerdicts() {
    if (!grid.hasRequestVerdicts()) {
      return new Conclusion(buildHeadline(), buildFindings());
    }
    RequestRecommendation requests = new RequestRecommendation(analysis, grid);
    return new Conclusion(
        requests.buildHeadline().orElseGet(this::buildHeadline), requests.buildFindings());
  }

  /**
   * Recommends the contenders that are leaders in every case and that win, or are the only one to
   * finish, at least one case.
   */
  private String buildHeadline() {
    List<Ranking> rankingsWithLeaders =
        evaluatedRankings.stream().filter(ranking -> !ranking.leaders().isEmpty()).toList();
    List<Ranking> decidedRankings =
        rankingsWithLeaders.stream()
            .filter(ranking -> !ranking.wins().isEmpty() || !ranking.listUnstableCells().isEmpty())
            .toList();
    List<Integer> bestContenders = sortContendersBySpeedDescending(grid, rankingsWithLeaders);
    bestContenders.removeIf(
        contenderIndex -> !isLeaderInAllCases(rankingsWithLeaders, contenderIndex));
    bestContenders.removeIf(contenderIndex ->
        decidedRankings.stream().noneMatch(ranking -> isWonByContender(ranking, contenderIndex)));
    boolean hasInvalidCase =
        evaluatedRankings.stream().anyMatch(ranking -> ranking.invalidComparison().isPresent());
    if (hasInvalidCase && decidedRankings.isEmpty()) {
      return "No winner can be named.";
    } else if (!bestContenders.isEmpty()) {
      return "Use "
          + formatNames(grid, bestContenders, "or")
          + (hasInvalidCase ? ", in the cases that could be judged." : ".");
    } else if (!decidedRankings.isEmpty()) {
      return "The best choice depends on the traffic.";
    } else if (evaluatedRankings.stream().allMatch(Ranking::isTie)) {
      return "The choice makes no difference to " + getThroughputName(grid) + ".";
    }
    OptionalInt requiredRounds = analysis.getThroughputComparisons().estimateRequiredRounds();
    return "No clear difference in "
        + getThroughputName(grid)
        + " yet."
        + (requiredRounds.isPresent() && requiredRounds.getAsInt() < ConfidenceLevel.MAX_ROUNDS
            ? " About " + requiredRounds.getAsInt() + " rounds should settle it."
            : "");
  }

  /** Returns one finding per group of cases with the same winner, loser and metric. */
  private List<String> buildFindings() {
    List<Ranking> comparableRankings =
        evaluatedRankings.stream()
            .filter(ranking ->
                ranking.cells().size() - ranking.listUnstableCells().size() > 1
                    && ranking.invalidComparison().isEmpty())
            .toList();
    WinnerFormatter formatter =
        new WinnerFormatter(
            analysis, grid, sortContendersBySpeedDescending(grid, comparableRankings));
    List<List<Ranking>> rankingGroups =
        new ArrayList<>(Groups.groupByKey(comparableRankings, formatter::computeGroupKey).values());
    rankingGroups.sort(
        comparing((List<Ranking> rankingGroup) -> rankingGroup.getFirst().wins().isEmpty())
            .thenComparingInt(rankingGroup -> -rankingGroup.size()));
    List<String> findings =
        new ArrayList<>(
            rankingGroups.stream().limit(MAX_GROUPS).map(formatter::describeGroup).toList());
    if (rankingGroups.size() > MAX_GROUPS) {
      findings.add("The full report has the other cases.");
    }
    if (evaluatedRankings.stream().allMatch(ranking -> ranking.wins().isEmpty())) {
      // The overall comparison can be significant even if no single case is.
      analysis.getThroughputComparisons().compareOverall(grid).stream()
          .filter(overallComparison -> overallComparison.estimate().isDecisive())
          .limit(CaseGroups.MAX_LISTED_CONTENDERS)
          .forEach(overallComparison -> findings.add(describeOverallSpeed(overallComparison)));
    }
    return findings;
  }

  private List<String> describeUnjudgedCases() {
    List<String> findings =
        new ArrayList<>(describeCaseGroups(evaluatedRankings, Recommendation::describeInvalidCase));
    findings.addAll(describeCaseGroups(analysis.getRankings(grid), this::describeUnstableCells));
    return findings;
  }

  private String describeOverallSpeed(OverallComparison comparison) {
    String predicate =
        MetricDifference.of(grid, Metric.SPEED, comparison.estimate())
            .formatPredicate(describeBaseline(grid));
    return "Over all cases together, " + describeContender(comparison) + " " + predicate + ".";
  }

  /**
   * Returns one finding per group of {@code cases} that {@code clauseBuilder} gives the same
   * clause.
   */
  private List<String> describeCaseGroups(
      List<Ranking> cases, Function<Ranking, Optional<Clause>> clauseBuilder) {
    List<String> findings = new ArrayList<>();
    Groups.groupByKey(cases, clauseBuilder)
        .forEach((clause, rankingGroup) ->
            clause.ifPresent(text -> findings.add(prefixWithCases(grid, rankingGroup, text))));
    return findings.stream().limit(MAX_GROUPS).toList();
  }

  private static Optional<Clause> describeInvalidCase(Ranking ranking) {
    return ReasonFormatter.describeInvalidity(ranking)
        .map(reason -> new Clause("no verdict is given, because " + reason + ".", false));
  }

  private Optional<Clause> describeUnstableCells(Ranking ranking) {
    List<String> parts = new ArrayList<>();
    for (List<CellSummary> cells :
        Groups.groupByKey(ranking.listUnstableCells(), ReasonFormatter::describeFailure).values()) {
      if (cells.size() == grid.getContenderNames().size()) {
        String failure = describeFailure(cells.getFirst());
        return Optional.of(
            new Clause("every " + grid.getComparedAxis().getName() + " " + failure + ".", false));
      }
      String names =
          formatNames(grid, cells.stream().map(CellSummary::getContenderIndex).toList(), "and");
      parts.add(
          names + " " + describeFailure(cells.getFirst(), cells.size() > 1 ? "were " : "was "));
    }
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of(new Clause(String.join(", and ", parts) + ".", true));
  }

  /**
   * Returns whether {@code leader} won {@code ranking}. A decided ranking has no wins only if the
   * other contenders did not finish.
   */
  private static boolean isWonByContender(Ranking ranking, int leader) {
    return ranking.wins().isEmpty() || containsContender(ranking.listWinners(), leader);
  }
}
