package dev.socketbench.report.analysis;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.RoundSamples;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The ratio of a contender's metric to the baseline's, across all cases of a sweep. The cells of
 * one round share their JVMs, so each round gives one sample: the mean over the cases.
 *
 * @param excludedCells the cells excluded because the contender or the baseline did not finish them
 *     in every round
 * @param isValid whether every case is the same work, and the warm rounds give the same verdict
 */
public record OverallComparison(
    Grid grid,
    Metric metric,
    int contender,
    List<CellSummary> excludedCells,
    RatioEstimate estimate,
    boolean isValid) {
  static Optional<OverallComparison> of(
      Grid grid, Metric metric, int contender, ConfidenceLevel level) {
    List<CaseRatios> cases =
        grid.getCells().stream()
            .filter(cell -> cell.getContenderIndex() == contender)
            .map(cell -> CaseRatios.of(grid.pairWithBaseline(cell), metric))
            .toList();
    Set<Integer> rounds = selectRounds(cases, grid.getSweep().isSearch());
    List<CellSummary> excludedCells = new ArrayList<>();
    List<CellPair> pairs = new ArrayList<>();
    List<RoundSamples> logRatios = new ArrayList<>();
    Set<Integer> coldRounds = new HashSet<>();
    for (CaseRatios ratios : cases) {
      if (ratios.hasRounds(rounds)) {
        pairs.add(ratios.pair());
        logRatios.add(ratios.logRatios());
        coldRounds.addAll(ratios.pair().cell().getColdRounds());
        coldRounds.addAll(ratios.pair().reference().getColdRounds());
      } else {
        excludedCells.add(ratios.pair().cell());
      }
    }
    RoundSamples samples = RoundSamples.computeAverage(logRatios).retainRounds(rounds);
    return RatioEstimate.of(samples, level)
        .map(estimate -> {
          boolean isValid =
              pairs.stream().allMatch(pair -> Validity.of(pair).findDifferentWork().isEmpty())
                  && estimate.isConfirmedBySubset(
                      RatioEstimate.of(samples.excludeRounds(coldRounds), level));
          boolean hasVerdict =
              isValid
                  && (metric == Metric.SPEED || grid.getSweep().findSlo().isEmpty())
                  && pairs.stream()
                      .allMatch(pair ->
                          pair.supportsVerdict(metric, estimate.getVerdict())
                              && !new RequestPairs(pair).hasDifferentProportions());
          RatioEstimate reportedEstimate = hasVerdict ? estimate : estimate.withoutInterval();
          return new OverallComparison(
              grid, metric, contender, excludedCells, reportedEstimate, isValid);
        });
  }

  /**
   * Every round must average the same cells, or a missing cell would add variance. This selects the
   * rounds with at least half as many paired cells as the most complete round. A round that lacks
   * some cases, because they were settled or it was interrupted, is excluded rather than those
   * cases.
   */
  private static Set<Integer> selectRounds(List<CaseRatios> cases, boolean isSearch) {
    Map<Integer, Long> pairCounts =
        cases.stream()
            .flatMap(ratios -> ratios.logRatios().getRounds().stream())
            .collect(groupingBy(round -> round, TreeMap::new, counting()));
    if (pairCounts.isEmpty()) {
      return Set.of();
    }
    var mostCompleteRound = Collections.max(pairCounts.entrySet(), Map.Entry.comparingByValue());
    Set<Integer> rounds = new HashSet<>(Set.of(mostCompleteRound.getKey()));
    pairCounts.forEach((round, pairCount) -> {
      if (2 * pairCount >= mostCompleteRound.getValue()
          && (isSearch || cases.stream().allMatch(ratios -> ratios.hasTrialIn(round)))) {
        rounds.add(round);
      }
    });
    return cases.stream().anyMatch(ratios -> ratios.hasRounds(rounds))
        ? rounds
        : Set.of(mostCompleteRound.getKey());
  }

  /** One case's log ratios. */
  private record CaseRatios(CellPair pair, RoundSamples logRatios) {
    static CaseRatios of(CellPair pair, Metric metric) {
      RoundSamples logRatios =
          pair.cell().computeLogSamples(metric).minus(pair.reference().computeLogSamples(metric));
      return new CaseRatios(pair, pair.isComparable() ? logRatios : RoundSamples.of(Map.of()));
    }

    boolean hasRounds(Set<Integer> rounds) {
      return logRatios.getRounds().containsAll(rounds);
    }

    boolean hasTrialIn(int round) {
      return pair.cell().getTrials().stream().anyMatch(trial -> trial.round() == round);
    }
  }
}
