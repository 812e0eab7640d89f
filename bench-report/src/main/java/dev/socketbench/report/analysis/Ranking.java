package dev.socketbench.report.analysis;

import static java.util.Comparator.comparingDouble;

import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/**
 * Who is fastest in one case. To beat a contender is to be {@linkplain RatioEstimate#isDecisive
 * decisively} faster. If neither is, and the client was the bottleneck, it is to use decisively
 * less server CPU per request.
 *
 * @param cells the case's cell of each contender
 * @param leaders the contenders that ran steadily and that no steady one beats, fastest first
 * @param wins each comparison in which a leader beats another contender, with the fastest leader's
 *     first
 * @param isTie whether all ran steadily, and every pair is proven to be within 5%
 * @param hasEnoughRounds whether the case has rounds enough for a verdict
 * @param invalidComparison the comparison for which {@link Validity} allows neither a winner nor a
 *     tie
 */
public record Ranking(
    List<CellSummary> cells,
    List<CellSummary> leaders,
    List<Comparison> wins,
    boolean isTie,
    boolean hasEnoughRounds,
    Optional<Comparison> invalidComparison) {
  static Ranking of(
      Grid grid,
      List<CellSummary> cells,
      MetricComparisons throughputComparisons,
      MetricComparisons cpuComparisons) {
    List<CellSummary> sortedCells = sortByThroughput(cells);
    List<CellSummary> stableCells = sortedCells.stream().filter(CellSummary::isStable).toList();
    BiFunction<CellSummary, CellSummary, Optional<Comparison>> winFinder =
        (cell, otherCell) ->
            findWin(grid.createPair(cell, otherCell), throughputComparisons, cpuComparisons);
    List<CellSummary> leaders =
        stableCells.stream()
            .filter(cell ->
                stableCells.stream()
                    .noneMatch(otherCell -> winFinder.apply(otherCell, cell).isPresent()))
            .toList();
    boolean hasEnoughRounds =
        cells.size() > 1
            && sortedCells.stream()
                .anyMatch(cell -> cell.countOkRounds() >= cell.getMinVerdictRounds());
    List<CellSummary> nonLeaders =
        sortedCells.stream().filter(cell -> !leaders.contains(cell)).toList();
    List<Comparison> wins = new ArrayList<>();
    for (CellSummary leader : leaders) {
      nonLeaders.forEach(otherCell -> winFinder.apply(leader, otherCell).ifPresent(wins::add));
    }
    // A leader without a win may only be unbeaten because it was cold.
    Predicate<CellSummary> isLeaderWithoutWin =
        cell ->
            leaders.contains(cell)
                && wins.stream().noneMatch(comparison -> comparison.getCell().equals(cell));
    Optional<Comparison> invalidComparison =
        grid.streamPairs(stableCells)
            .map(throughputComparisons::comparePair)
            .filter(comparison ->
                comparison.hasReason(Comparison.NoVerdictReason.DIFFERENT_WORK)
                    || (comparison.isInvalid()
                        && (isLeaderWithoutWin.test(comparison.getCell())
                            || isLeaderWithoutWin.test(comparison.getReference()))))
            .findFirst();
    if (invalidComparison.isPresent()) {
      return new Ranking(cells, List.of(), List.of(), false, hasEnoughRounds, invalidComparison);
    }
    boolean isTie =
        hasEnoughRounds
            && stableCells.size() == cells.size()
            && grid.streamPairs(cells)
                .allMatch(pair ->
                    isEquivalent(throughputComparisons.comparePair(pair))
                        && (!pair.isClientBound()
                            || isEquivalent(cpuComparisons.comparePair(pair))));
    return new Ranking(cells, leaders, List.copyOf(wins), isTie, hasEnoughRounds, Optional.empty());
  }

  /** Returns the comparison by which {@code pair.cell()} beats the other side, if it does. */
  private static Optional<Comparison> findWin(
      CellPair pair, MetricComparisons throughputComparisons, MetricComparisons cpuComparisons) {
    Comparison throughputComparison = throughputComparisons.comparePair(pair);
    if (throughputComparison.isDecisive()
        || throughputComparison.isInvalid()
        || !pair.isClientBound()) {
      return Optional.of(throughputComparison)
          .filter(
              comparison -> comparison.isDecisive() && comparison.getVerdict() == Verdict.HIGHER);
    }
    return Optional.of(cpuComparisons.comparePair(pair))
        .filter(comparison -> comparison.isDecisive() && comparison.getVerdict() == Verdict.LOWER);
  }

  private static boolean isEquivalent(Comparison comparison) {
    return comparison.getVerdict() == Verdict.EQUIVALENT && comparison.hasEnoughRounds();
  }

  /** Returns the cells that have a throughput, in descending order of throughput. */
  public static List<CellSummary> sortByThroughput(List<CellSummary> cells) {
    return cells.stream()
        .filter(cell -> cell.getThroughput().isPresent())
        .sorted(comparingDouble(cell -> -cell.getThroughput().orElseThrow().value()))
        .toList();
  }

  public Optional<CellSummary> findCell(int contender) {
    return cells.stream().filter(cell -> cell.getContenderIndex() == contender).findFirst();
  }

  /** The leaders that beat another contender, fastest first. */
  public List<CellSummary> listWinners() {
    return wins.stream().map(Comparison::getCell).distinct().toList();
  }

  public List<CellSummary> listUnstableCells() {
    return cells.stream().filter(cell -> !cell.isStable()).toList();
  }
}
