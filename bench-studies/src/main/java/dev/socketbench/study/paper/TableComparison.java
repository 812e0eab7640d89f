package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static java.util.Comparator.comparing;

import dev.socketbench.experiment.value.Cores;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A published table, paired with the result for each of its cells that was measured. */
record TableComparison(
    NetworkSetup setup, Cores cores, PublishedTable table, List<TableComparison.Pair> pairs) {
  record Pair(PublishedTable.TableCell published, PerThreadTime measured) {
    String getMeasuredOutcome() {
      return measured.cellSummary().getStatus();
    }

    boolean isMeasuredFaster() {
      return measured.getPerThreadMillis() < published.perThreadMillis();
    }
  }

  static List<TableComparison> compareAllTables(NetworkSetup setup) {
    List<TableComparison> comparisons = new ArrayList<>();
    for (Cores cores : setup.selection().listValues(CORES)) {
      comparisons.addAll(compareModel(setup, cores, "blocking"));
      comparisons.addAll(compareModel(setup, cores, "nio"));
    }
    return comparisons;
  }

  /**
   * Compares the trials for {@code cores} and {@code model} with each table that has a measured
   * cell.
   */
  static List<TableComparison> compareModel(NetworkSetup setup, Cores cores, String model) {
    TrialSelection modelTrials = setup.selectTrials(model, cores);
    List<TableComparison> comparisons = new ArrayList<>();
    for (PublishedTable table : PublishedTable.listComparableTables(model, cores)) {
      List<Pair> pairs = new ArrayList<>();
      for (PublishedTable.TableCell publishedCell : table.entries()) {
        PerThreadTime.findTimePreferringFullSize(
                modelTrials, publishedCell.bufferBytes(), publishedCell.threads())
            .ifPresent(perThreadTime -> pairs.add(new Pair(publishedCell, perThreadTime)));
      }
      comparisons.add(new TableComparison(setup, cores, table, pairs));
    }
    return comparisons.stream().filter(comparison -> !comparison.pairs.isEmpty()).toList();
  }

  /** Returns the comparison with Table III, preferring trials with two cores. */
  static Optional<TableComparison> findMainComparison(List<TableComparison> comparisons) {
    return comparisons.stream()
        .filter(comparison -> comparison.table.name().equals(PublishedTable.MAIN_TABLE_NAME))
        .max(comparing(comparison -> comparison.cores.equals(new Cores.Count(2))));
  }

  Agreement computeAgreement() {
    Predicate<Pair> isFitted =
        pair -> setup.link().requiresWire() && table.isUsedForFit(pair.published);
    return new Agreement(
        table.name(),
        table.model(),
        table.cores(),
        CORES.formatForDisplay(cores),
        pairs.size(),
        countMatchingOutcomes(),
        computeMedianErrorPercent(streamTimedPairs()),
        computeMedianErrorPercent(streamTimedPairs().filter(isFitted)),
        computeMedianErrorPercent(streamTimedPairs().filter(isFitted.negate())));
  }

  int countMatchingOutcomes() {
    return (int)
        pairs.stream()
            .filter(pair -> pair.getMeasuredOutcome().equals(pair.published.outcome()))
            .count();
  }

  long countOutcomes(String publishedOutcome, String measuredOutcome) {
    return pairs.stream()
        .filter(pair -> pair.published.outcome().equals(publishedOutcome))
        .filter(pair -> pair.getMeasuredOutcome().equals(measuredOutcome))
        .count();
  }

  /** Returns the pairs that have both a published and a measured time. */
  Stream<Pair> streamTimedPairs() {
    return pairs.stream()
        .filter(pair -> pair.published.isOk() && pair.measured.cellSummary().isStable());
  }

  long countMeasuredSaturatedPairs() {
    return streamTimedPairs()
        .filter(
            pair -> PerThreadTime.isLinkSaturated(setup.link(), pair.measured.getPerThreadMillis()))
        .count();
  }

  long countPublishedSaturatedPairs() {
    return streamTimedPairs()
        .filter(pair ->
            PerThreadTime.isLinkSaturated(
                PublishedTable.LAN_LINK, (double) pair.published.perThreadMillis()))
        .count();
  }

  /** Returns the median error of predicting the saturated-link time for every cell. */
  @Nullable Double computeConstantBaselineError() {
    return computeMedianErrorPercent(
        streamTimedPairs(), pair -> PerThreadTime.computeSaturatedMillis(PublishedTable.LAN_LINK));
  }

  private static @Nullable Double computeMedianErrorPercent(Stream<Pair> pairs) {
    return computeMedianErrorPercent(pairs, pair -> pair.measured.getPerThreadMillis());
  }

  /**
   * Returns the median relative error in percent, rounded to one decimal, or null if {@code pairs}
   * is empty.
   */
  private static @Nullable Double computeMedianErrorPercent(
      Stream<Pair> pairs, ToDoubleFunction<Pair> millisExtractor) {
    double[] sortedErrors =
        pairs
            .mapToDouble(pair ->
                100
                    * Math.abs(
                        millisExtractor.applyAsDouble(pair) / pair.published.perThreadMillis() - 1))
            .sorted()
            .toArray();
    int pairCount = sortedErrors.length;
    if (pairCount == 0) {
      return null;
    }
    return Math.round(5 * (sortedErrors[(pairCount - 1) / 2] + sortedErrors[pairCount / 2])) / 10.0;
  }
}
