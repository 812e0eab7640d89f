package dev.socketbench.report.analysis;

import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.Optional;

/**
 * The ratio of one metric between two contenders in one case. It has an estimate, a reason for
 * having no verdict, or both if the ratio can be displayed but not tested.
 */
public record Comparison(
    CellPair pair,
    Metric metric,
    Optional<RatioEstimate> estimate,
    Optional<NoVerdictReason> noVerdictReason) {
  /** The reason that a comparison has no verdict. */
  public enum NoVerdictReason {
    /** One side, or both, finished no trial. */
    NO_RESULT,
    DIFFERENT_UNITS,
    /** Under {@code --slo} each side's costs are those at its own capacity. */
    DIFFERENT_LOADS,
    /** The total of a mix whose requests the two sides completed in different proportions. */
    DIFFERENT_PROPORTIONS,
    /** A latency was truncated, and the true value could change the verdict. */
    LOWER_BOUND,
    /** The statuses, the reply sizes or the failure rates differ. */
    DIFFERENT_WORK,
    /** The verdict does not hold without the rounds in which a server was not warm. */
    COLD_SERVER,
    /** The reference cell did not record the metric. */
    NOT_RECORDED,
    /** The reference cell recorded the metric, but the contender did not. */
    NOT_MEASURED,
    NO_COMMON_ROUND
  }

  public Comparison {
    if (estimate.isEmpty() && noVerdictReason.isEmpty()) {
      throw new IllegalArgumentException("a comparison without an estimate needs a reason");
    }
  }

  static Comparison createWithoutEstimate(
      CellPair pair, Metric metric, NoVerdictReason noVerdictReason) {
    return new Comparison(pair, metric, Optional.empty(), Optional.of(noVerdictReason));
  }

  Comparison withoutVerdict(NoVerdictReason reason) {
    return new Comparison(
        pair, metric, estimate.map(RatioEstimate::withoutInterval), Optional.of(reason));
  }

  public CellSummary getCell() {
    return pair.cell();
  }

  public CellSummary getReference() {
    return pair.reference();
  }

  /** Returns the unit of the two compared values. */
  public Unit getUnit() {
    return getCell().getUnit(metric);
  }

  /** Returns the verdict, which is {@code UNPROVEN} if {@code noVerdictReason} is present. */
  public Verdict getVerdict() {
    return estimate.map(RatioEstimate::getVerdict).orElse(Verdict.UNPROVEN);
  }

  /** See {@link RatioEstimate#isDecisive}. */
  public boolean isDecisive() {
    return estimate.filter(RatioEstimate::isDecisive).isPresent();
  }

  /** Whether {@link Validity} denies it a verdict. */
  public boolean isInvalid() {
    return hasReason(NoVerdictReason.DIFFERENT_WORK) || hasReason(NoVerdictReason.COLD_SERVER);
  }

  public boolean hasReason(NoVerdictReason reason) {
    return noVerdictReason.equals(Optional.of(reason));
  }

  public boolean hasEnoughRounds() {
    return estimate.filter(RatioEstimate::hasEnoughRounds).isPresent();
  }

  public int getRoundCount() {
    return estimate.map(RatioEstimate::roundCount).orElse(0);
  }
}
