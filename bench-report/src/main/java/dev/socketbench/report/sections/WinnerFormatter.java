package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.CaseGroups.containsContender;
import static dev.socketbench.report.sections.CaseGroups.formatNames;
import static dev.socketbench.report.sections.CaseGroups.isLeaderInAllCases;
import static dev.socketbench.report.sections.CaseGroups.prefixWithCases;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.LightLoad;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.sections.CaseGroups.Clause;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Describes who wins a group of cases, by how much, and at what cost in CPU and latency.
 *
 * @param contendersBySpeed the contenders' indexes, fastest first
 */
record WinnerFormatter(Analysis analysis, Grid grid, List<Integer> contendersBySpeed) {
  private record Win(int winner, int loser, Metric metric) {
    static Stream<Win> streamCandidates(int winner, int loser) {
      return Stream.of(Metric.SPEED, Metric.SERVER_CPU)
          .map(metric -> new Win(winner, loser, metric));
    }

    boolean occursIn(Ranking ranking) {
      return ranking.wins().stream()
          .anyMatch(win ->
              win.getCell().getContenderIndex() == winner
                  && win.getReference().getContenderIndex() == loser
                  && win.metric() == metric);
    }
  }

  /** Returns the finding for cases that have the same {@link #computeGroupKey key}. */
  String describeGroup(List<Ranking> rankingGroup) {
    boolean hasWinner = !rankingGroup.getFirst().wins().isEmpty();
    String text = hasWinner ? describeWinner(rankingGroup) : describeNoWinner(rankingGroup);
    return prefixWithCases(grid, rankingGroup, new Clause(text, hasWinner));
  }

  /** Returns a key that is equal for the cases that one finding can cover. */
  Object computeGroupKey(Ranking ranking) {
    return ranking.wins().isEmpty()
        ? List.of(
            ranking.isTie(),
            LightLoad.of(analysis, ranking),
            ranking.leaders().stream().map(CellSummary::getContenderIndex).collect(toSet()))
        : findPrimaryWin(ranking);
  }

  /**
   * Selects the win to report first for {@code ranking}. The winner is the first in {@code
   * contendersBySpeed}, with throughput wins preferred to CPU wins. The loser is the baseline if
   * the winner beats it, and otherwise the fastest contender that it beats.
   */
  private Win findPrimaryWin(Ranking ranking) {
    List<CellSummary> speedWinners =
        ranking.wins().stream()
            .filter(win -> win.metric() == Metric.SPEED)
            .map(Comparison::getCell)
            .toList();
    List<CellSummary> winners = speedWinners.isEmpty() ? ranking.listWinners() : speedWinners;
    int winnerIndex =
        contendersBySpeed.stream()
            .filter(contenderIndex -> containsContender(winners, contenderIndex))
            .findFirst()
            .orElseThrow();
    return Stream.concat(Stream.of(grid.getBaselineIndex()), contendersBySpeed.stream())
        .flatMap(otherContender -> Win.streamCandidates(winnerIndex, otherContender))
        .filter(win -> win.occursIn(ranking))
        .findFirst()
        .orElseThrow();
  }

  /**
   * Describes the primary win, the win over the fastest contender beaten in any case of {@code
   * group}, the other leaders, and any runner-up with lower p99 latency.
   */
  private String describeWinner(List<Ranking> rankingGroup) {
    Win primaryWin = findPrimaryWin(rankingGroup.getFirst());
    int winnerIndex = primaryWin.winner();
    String winnerName = getContenderName(winnerIndex);
    Optional<String> costDescription =
        primaryWin.metric() == Metric.SPEED
            ? describeCosts(winnerIndex, primaryWin.loser(), rankingGroup, false)
            : Optional.empty();
    List<String> sentences = new ArrayList<>();
    sentences.add(
        describeWin(primaryWin, rankingGroup, false)
            + costDescription.map(text -> ", with " + text).orElse("")
            + ".");
    Win runnerUpWin =
        contendersBySpeed.stream()
            .flatMap(otherContender -> Win.streamCandidates(winnerIndex, otherContender))
            .filter(win -> rankingGroup.stream().anyMatch(win::occursIn))
            .findFirst()
            .orElse(primaryWin);
    if (runnerUpWin.loser() != primaryWin.loser()) {
      List<Ranking> cases = rankingGroup.stream().filter(runnerUpWin::occursIn).toList();
      String text = describeWin(runnerUpWin, cases, true) + ".";
      sentences.add(
          cases.size() == rankingGroup.size()
              ? text
              : prefixWithCases(grid, cases, new Clause(text, true)));
    }
    List<Integer> closeLeaders = new ArrayList<>();
    List<Integer> noisyLeaders = new ArrayList<>();
    for (int otherContender : contendersBySpeed) {
      if (otherContender != winnerIndex && isLeaderInAllCases(rankingGroup, otherContender)) {
        boolean isClose =
            listEstimates(Metric.SPEED, winnerIndex, otherContender, rankingGroup).stream()
                .allMatch(estimate -> Verdict.isWithinMargin(estimate.logRatio()));
        (isClose ? closeLeaders : noisyLeaders).add(otherContender);
      }
    }
    if (!closeLeaders.isEmpty()) {
      sentences.add(
          formatNames(grid, closeLeaders, "and") + " measured within 5% of " + winnerName + ".");
    }
    if (!noisyLeaders.isEmpty()) {
      sentences.add(
          "The gap from %s to %s is too noisy to tell."
              .formatted(winnerName, formatNames(grid, noisyLeaders, "and")));
    }
    contendersBySpeed.stream()
        .filter(
            otherContender -> otherContender != winnerIndex && otherContender != primaryWin.loser())
        .filter(otherContender ->
            otherContender == runnerUpWin.loser()
                || containsContender(rankingGroup.getFirst().leaders(), otherContender))
        .flatMap(
            otherContender -> describeLowerP99(otherContender, winnerIndex, rankingGroup).stream())
        .findFirst()
        .ifPresent(sentences::add);
    return String.join(" ", sentences);
  }

  /**
   * Reports whether {@code otherContender} has decisively lower p99 latency than the throughput
   * winner.
   */
  private Optional<String> describeLowerP99(
      int otherContender, int winnerIndex, List<Ranking> rankingGroup) {
    return findDecisiveDifference(Metric.P99, otherContender, winnerIndex, rankingGroup)
        .filter(difference -> !difference.isIncrease())
        .map(difference -> difference.formatPredicate(getContenderName(winnerIndex)))
        .map(predicate -> "But " + getContenderName(otherContender) + " " + predicate + ".");
  }

  private String describeWin(Win win, List<Ranking> cases, boolean isAdditional) {
    MetricDifference difference =
        findDecisiveDifference(win.metric(), win.winner(), win.loser(), cases).orElseThrow();
    String loserName = getContenderName(win.loser());
    String predicate =
        isAdditional
            ? difference.formatAdditionalPredicate(loserName)
            : difference.formatPredicate(loserName);
    String reason =
        win.metric() == Metric.SPEED ? "" : ", which decides because the client limits throughput";
    return getContenderName(win.winner()) + " " + predicate + reason;
  }

  private String describeNoWinner(List<Ranking> rankingGroup) {
    List<String> costDescriptions =
        rankingGroup.getFirst().leaders().stream()
            .map(CellSummary::getContenderIndex)
            .sorted()
            .filter(contenderIndex -> contenderIndex != grid.getBaselineIndex())
            .flatMap(contenderIndex -> describeBaselineCosts(contenderIndex, rankingGroup).stream())
            .limit(2)
            .toList();
    String verdict =
        rankingGroup.getFirst().isTie()
            ? getThroughputName(grid) + " is the same, to within 5%."
            : "no %s is clearly ahead (a gap under 5%% is ignored)."
                .formatted(grid.getComparedAxis().getName());
    return LightLoad.of(analysis, rankingGroup.getFirst())
            .map(LoadSummary::describeLightLoad)
            .orElse(verdict)
        + String.join("", costDescriptions);
  }

  private Optional<String> describeBaselineCosts(int contender, List<Ranking> rankingGroup) {
    String baselineName = describeBaseline(grid);
    return describeCosts(contender, grid.getBaselineIndex(), rankingGroup, true)
        .map(text ->
            " %s runs with %s than %s.".formatted(getContenderName(contender), text, baselineName));
  }

  /**
   * Describes CPU and p99 differences. A winner's lower p99 mostly follows from its throughput, so
   * a lower p99 is reported only if {@code hasNoWinner}.
   */
  private Optional<String> describeCosts(
      int contender, int referenceContender, List<Ranking> rankingGroup, boolean hasNoWinner) {
    List<String> parts = new ArrayList<>();
    findDecisiveDifference(Metric.SERVER_CPU, contender, referenceContender, rankingGroup)
        .ifPresent(difference -> parts.add(difference.formatQuantity()));
    findDecisiveDifference(Metric.P99, contender, referenceContender, rankingGroup)
        .filter(difference -> hasNoWinner || difference.isIncrease())
        .ifPresent(difference -> parts.add(difference.formatQuantity()));
    return parts.isEmpty() ? Optional.empty() : Optional.of(TextUtils.formatList(parts));
  }

  private List<RatioEstimate> listEstimates(
      Metric metric, int contender, int referenceContender, List<Ranking> cases) {
    List<RatioEstimate> estimates = new ArrayList<>();
    for (Ranking ranking : cases) {
      Optional<CellSummary> cell = ranking.findCell(contender);
      Optional<CellSummary> reference = ranking.findCell(referenceContender);
      if (cell.isPresent() && reference.isPresent()) {
        CellPair pair = grid.createPair(cell.get(), reference.get());
        analysis.getComparisons(metric).comparePair(pair).estimate().ifPresent(estimates::add);
      }
    }
    return estimates;
  }

  /** Returns the difference if it is decisive in the same direction in all {@code cases}. */
  private Optional<MetricDifference> findDecisiveDifference(
      Metric metric, int contender, int referenceContender, List<Ranking> cases) {
    List<Interval> ratios =
        listEstimates(metric, contender, referenceContender, cases).stream()
            .filter(RatioEstimate::isDecisive)
            .map(RatioEstimate::getRatio)
            .toList();
    boolean hasOneDirection =
        ratios.stream().map(ratio -> ratio.value() > 1).distinct().count() == 1;
    return ratios.size() == cases.size() && hasOneDirection
        ? Optional.of(MetricDifference.of(grid, metric, ratios))
        : Optional.empty();
  }

  private String getContenderName(int contender) {
    return describeContender(grid, contender);
  }
}
