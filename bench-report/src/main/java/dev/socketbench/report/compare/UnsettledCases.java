package dev.socketbench.report.compare;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.analysis.RequestPairs;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.analysis.Violation;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The stopping rule of {@code --rounds auto}, {@code --require} and {@code --precision}. It
 * determines only how long a run takes: the intervals of a sequential sweep, and those of a gate,
 * are valid after any round.
 */
public final class UnsettledCases {
  private final Analysis analysis;
  private final Optional<Requirement> gate;
  private final Set<CellSummary> undecidedCells;
  private final List<Sweep> impreciseSweeps;
  private final boolean isPastTimeLimit;

  private UnsettledCases(Results results, boolean isPastTimeLimit) {
    this.analysis = Analysis.of(results);
    this.gate = Requirement.of(analysis);
    this.undecidedCells = gate.map(Requirement::findUndecidedCells).orElse(Set.of());
    this.impreciseSweeps = analysis.listImpreciseSweeps();
    this.isPastTimeLimit = isPastTimeLimit;
  }

  /**
   * Returns the cases of {@code plan} that need another round.
   *
   * @param plan the plan of {@code results}, with the secrets that they lack
   */
  public static List<Case> listCases(Plan plan, Results results, boolean isPastTimeLimit) {
    UnsettledCases rule = new UnsettledCases(results, isPastTimeLimit);
    if (rule.gate.filter(gate -> gate.getStatus() == GateStatus.FAILED).isPresent()) {
      return List.of();
    }
    List<Case> unsettledCases = new ArrayList<>();
    List<Sweep> sweeps = plan.listSweeps();
    for (int i = 0; i < sweeps.size(); i++) {
      Grid grid = rule.analysis.getPlannedGrids().get(i);
      List<Case> cases = sweeps.get(i).listCases();
      if (!grid.getSweep().isSequential()) {
        unsettledCases.addAll(rule.needsFullRound(grid) ? cases : List.of());
      } else {
        for (int j = 0; j < cases.size(); j++) {
          List<CellSummary> cells = grid.getPlannedCases().get(j);
          if (cells.stream().noneMatch(UnsettledCases::hasIntermittentFailure)
              && rule.needsRound(grid, cells)) {
            unsettledCases.add(cases.get(j));
          }
        }
      }
    }
    return unsettledCases;
  }

  /**
   * An added round would count as the repeat of a failed round, and hide the failure. Only {@code
   * --resume} may do that.
   */
  private static boolean hasIntermittentFailure(CellSummary cell) {
    return cell.findFailure().isPresent() && cell.countOkRounds() > 0;
  }

  /** A sweep that is not sequential keeps the same round count in all of its cases. */
  private boolean needsFullRound(Grid grid) {
    return !isPastTimeLimit
        && grid.getCells().stream().allMatch(cell -> cell.findFailure().isEmpty())
        && (impreciseSweeps.contains(grid.getSweep())
            || undecidedCells.stream()
                .anyMatch(cell -> cell.getSweep().name().equals(grid.getName())));
  }

  private boolean needsRound(Grid grid, List<CellSummary> cells) {
    Sweep sweep = grid.getSweep();
    // Other results can unsettle a case again, so its own count would not bound the run.
    long roundCount =
        grid.getCells().stream()
            .flatMap(cell -> cell.getTrials().stream())
            .map(Trial::round)
            .distinct()
            .count();
    boolean isBelowRoundLimit = roundCount < sweep.getRoundCount();
    // The default time limit does not cut a large sweep short of the round limit.
    if (isPastTimeLimit && (!isBelowRoundLimit || sweep.values().hasSetting(Options.TIME_LIMIT))) {
      return false;
    }
    return gate.isPresent()
        ? cells.stream().anyMatch(undecidedCells::contains)
        : isBelowRoundLimit
            && (hasUnsettledVerdict(grid, cells) || hasUnsettledCombination(grid, cells));
  }

  /** Whether {@code cells} has a side of an open comparison with the best combination. */
  private boolean hasUnsettledCombination(Grid grid, List<CellSummary> cells) {
    return analysis.listCombinationRankings(grid).stream()
        .flatMap(ranking -> ranking.listRivals().stream().map(ranking::compareWithBest))
        .filter(UnsettledCases::isUnproven)
        .anyMatch(pair -> cells.contains(pair.getCell()) || cells.contains(pair.getReference()));
  }

  /**
   * Considers what a {@link Ranking} rests on: each contender against the baseline, and against the
   * fastest.
   */
  private boolean hasUnsettledVerdict(Grid grid, List<CellSummary> cells) {
    List<CellSummary> sortedCells = Ranking.sortByThroughput(cells);
    for (CellSummary reference : sortedCells) {
      boolean isBaseline = reference.getContenderIndex() == grid.getBaselineIndex();
      if ((isBaseline || reference == sortedCells.getFirst())
          && sortedCells.stream()
              .filter(cell -> cell != reference)
              .anyMatch(cell -> isUnsettled(grid.createPair(cell, reference), isBaseline))) {
        return true;
      }
    }
    return false;
  }

  /** {@code needsVerdict} is whether a tie must be proven too, and not only a winner. */
  private boolean isUnsettled(CellPair pair, boolean needsVerdict) {
    if (Validity.of(pair)
        .findDifferentWork()
        .filter(violation -> violation.evidence() == Violation.Evidence.PROVEN)
        .isPresent()) {
      return false;
    }
    if (new RequestPairs(pair).hasVerdicts()) {
      return analysis.getRequestComparisons().comparePair(pair).stream()
          .anyMatch(comparison -> isUnsettledInMix(comparison, needsVerdict));
    }
    Comparison throughput = analysis.getThroughputComparisons().comparePair(pair);
    if (needsVerdict ? isUnproven(throughput) : mayYieldWinner(throughput)) {
      return true;
    } else if (throughput.isDecisive()) {
      return false;
    }
    // If the client or --rate determines the throughput, the contenders differ in their costs.
    boolean hasFixedRate = pair.cell().getCell().get(Axis.RATE).isPresent();
    return ((hasFixedRate || pair.isClientBound())
            && mayYieldWinner(analysis.getCpuComparisons().comparePair(pair)))
        || (hasFixedRate && mayYieldWinner(analysis.getP99Comparisons().comparePair(pair)));
  }

  /**
   * Each request needs verdicts on its throughput and its p50. Its p99, and the server's CPU, add
   * rounds only while they may differ.
   */
  private static boolean isUnsettledInMix(Comparison comparison, boolean needsVerdict) {
    boolean isPrimary = comparison.metric() == Metric.SPEED || comparison.metric() == Metric.P50;
    return (needsVerdict && isPrimary) ? isUnproven(comparison) : mayYieldWinner(comparison);
  }

  /** Whether {@code comparison} lacks a verdict that more rounds can give it. */
  private static boolean isUnproven(Comparison comparison) {
    if (comparison.noVerdictReason().isPresent()) {
      return comparison.isInvalid();
    }
    RatioEstimate estimate = comparison.estimate().orElseThrow();
    return !estimate.hasEnoughRounds()
        || (estimate.getVerdict() == Verdict.UNPROVEN
            && estimate.mayHaveVerdictAfter(Sweep.MAX_SEQUENTIAL_ROUNDS));
  }

  private static boolean mayYieldWinner(Comparison comparison) {
    return isUnproven(comparison)
        && !Verdict.isWithinMargin(comparison.estimate().orElseThrow().logRatio());
  }
}
