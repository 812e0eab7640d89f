package dev.socketbench.report.analysis;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.report.analysis.Comparison.NoVerdictReason;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.RoundSamples;
import dev.socketbench.report.stats.Verdict;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Two cells that are to be compared. Either may have no trials.
 *
 * @param name the contender's name
 * @param isPaired whether they were measured in the same rounds. If not, the test is Welch's.
 */
public record CellPair(
    String name, CellSummary cell, String referenceName, CellSummary reference, boolean isPaired) {
  /**
   * Compares one metric. The ratio gets no verdict if the two sides did different work, or if the
   * rounds in which both were warm do not give the same verdict.
   */
  public Comparison compare(Metric metric, ConfidenceLevel confidenceLevel) {
    Comparison comparison = compareUnvalidated(metric, confidenceLevel);
    if (comparison.noVerdictReason().isPresent()
        && !comparison.hasReason(NoVerdictReason.DIFFERENT_PROPORTIONS)) {
      return comparison;
    }
    if (Validity.of(this).findDifferentWork().isPresent()) {
      return comparison.withoutVerdict(NoVerdictReason.DIFFERENT_WORK);
    } else if (hasColdRounds()
        && !comparison
            .estimate()
            .orElseThrow()
            .isConfirmedBySubset(estimateWarmRatio(metric, confidenceLevel))) {
      return comparison.withoutVerdict(NoVerdictReason.COLD_SERVER);
    }
    return comparison;
  }

  /** Compares one metric over all rounds, for a caller that checks {@link Validity} itself. */
  public Comparison compareUnvalidated(Metric metric, ConfidenceLevel confidenceLevel) {
    if (!isComparable()) {
      return Comparison.createWithoutEstimate(this, metric, NoVerdictReason.DIFFERENT_UNITS);
    }
    Optional<RatioEstimate> estimate =
        estimateRatio(side -> side.computeLogSamples(metric), confidenceLevel);
    Comparison comparison =
        estimate.isPresent()
            ? new Comparison(this, metric, estimate, Optional.empty())
            : Comparison.createWithoutEstimate(this, metric, findMissingReason(metric));
    if ((metric != Metric.SPEED && cell.getSweep().findSlo().isPresent())
        || ((metric == Metric.P50 || metric == Metric.P99) && hasUnmatchedConnections())) {
      return comparison.withoutVerdict(NoVerdictReason.DIFFERENT_LOADS);
    } else if (estimate.isPresent()
        && metric != Metric.TOTAL_CPU
        && new RequestPairs(this).hasDifferentProportions()) {
      return comparison.withoutVerdict(NoVerdictReason.DIFFERENT_PROPORTIONS);
    } else if (estimate.isPresent() && !supportsVerdict(metric, comparison.getVerdict())) {
      return comparison.withoutVerdict(NoVerdictReason.LOWER_BOUND);
    }
    return comparison;
  }

  /**
   * Returns false if a p99 latency is only a lower bound, unless {@code verdict} says that it is
   * the higher one.
   */
  public boolean supportsVerdict(Metric metric, Verdict verdict) {
    return metric != Metric.P99
        || ((verdict == Verdict.HIGHER || !cell.isLatencyLowerBound())
            && (verdict == Verdict.LOWER || !reference.isLatencyLowerBound()));
  }

  /** Whether these are cells of two runs for which {@code --connections auto} chose differently. */
  public boolean hasUnmatchedConnections() {
    return !isPaired
        && !cell.getCell().get(Axis.CONNECTIONS).equals(reference.getCell().get(Axis.CONNECTIONS));
  }

  /** Returns whether both cells have the same unit and, across runs, the same SLO. */
  public boolean isComparable() {
    return cell.getUnit() == reference.getUnit()
        && (isPaired || cell.getSweep().findSlo().equals(reference.getSweep().findSlo()));
  }

  /** Estimates the ratio from the rounds in which the servers were warm. */
  public Optional<RatioEstimate> estimateWarmRatio(Metric metric, ConfidenceLevel confidenceLevel) {
    return estimateRatio(
        side -> side.computeLogSamples(metric).excludeRounds(side.getColdRounds()),
        confidenceLevel);
  }

  boolean hasColdRounds() {
    return !cell.getColdRounds().isEmpty() || !reference.getColdRounds().isEmpty();
  }

  /** Whether a saturated client may have kept a faster server from showing it. */
  public boolean isClientBound() {
    return (cell.isClientBound() || reference.isClientBound())
        && cell.getCell().get(Axis.CLIENT).equals(reference.getCell().get(Axis.CLIENT));
  }

  CellPair withCells(CellSummary newCell, CellSummary newReference) {
    return new CellPair(name, newCell, referenceName, newReference, isPaired);
  }

  /** Returns the pair that {@link RequestPairs} split this one from, or else an equal pair. */
  public CellPair toWholeMix() {
    return withCells(cell.getWholeMix(), reference.getWholeMix());
  }

  public CellPair swapSides() {
    return new CellPair(referenceName, reference, name, cell, isPaired);
  }

  /** Estimates the mean difference of {@code sampleExtractor}, which for logarithms is a ratio. */
  Optional<RatioEstimate> estimateRatio(
      Function<CellSummary, RoundSamples> sampleExtractor, ConfidenceLevel confidenceLevel) {
    RoundSamples cellSamples = sampleExtractor.apply(cell);
    RoundSamples referenceSamples = sampleExtractor.apply(reference);
    if (isPaired) {
      return RatioEstimate.of(cellSamples.minus(referenceSamples), confidenceLevel);
    }
    int roundCount = Math.min(cellSamples.getSampleCount(), referenceSamples.getSampleCount());
    return cellSamples
        .computeMean()
        .flatMap(mean -> referenceSamples.computeMean().map(mean::minus))
        .map(logRatio -> new RatioEstimate(logRatio, roundCount, confidenceLevel));
  }

  private NoVerdictReason findMissingReason(Metric metric) {
    if (Stream.of(cell, reference)
        .anyMatch(side -> side.computeLogSamples(Metric.SPEED).getSampleCount() == 0)) {
      return NoVerdictReason.NO_RESULT;
    } else if (!reference.hasMetric(metric)) {
      return NoVerdictReason.NOT_RECORDED;
    }
    return cell.hasMetric(metric) ? NoVerdictReason.NO_COMMON_ROUND : NoVerdictReason.NOT_MEASURED;
  }
}
