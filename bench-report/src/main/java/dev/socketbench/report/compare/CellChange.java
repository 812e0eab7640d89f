package dev.socketbench.report.compare;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.Unit;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.analysis.Violation;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.stats.Bounds;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The change in one cell between two runs.
 *
 * @param regression a description of the regression, if there is one
 * @param invalidReason why the comparison cannot pass a gate
 */
record CellChange(
    Comparison throughput, Optional<String> regression, Optional<String> invalidReason) {
  /** Evaluates each metric of {@code levelsByMetric} at its confidence level. */
  static CellChange of(
      Validity validity,
      List<ConnectionChoice> connectionChoices,
      Map<Metric, ConfidenceLevel> levelsByMetric,
      OptionalDouble tolerance) {
    GateEngine engine =
        new GateEngine(validity, tolerance.isPresent() ? connectionChoices : List.of());
    return new CellChange(
        validity
            .pair()
            .compareUnvalidated(Metric.SPEED, requireNonNull(levelsByMetric.get(Metric.SPEED))),
        engine.findRegression(levelsByMetric, tolerance),
        engine
            .findViolation(Violation.Evidence.SUSPECTED)
            .or(() -> findUnderpoweredLoss(validity.pair(), tolerance)));
  }

  /**
   * {@code --rounds auto} stops on the comparisons within a run, which can leave too few rounds to
   * prove a loss between two runs.
   */
  private static Optional<String> findUnderpoweredLoss(CellPair pair, OptionalDouble tolerance) {
    if (tolerance.isEmpty()
        || Stream.of(pair.cell(), pair.reference())
            .noneMatch(cell ->
                cell.getSweep().isSequential() && cell.countOkRounds() < Sweep.DEFAULT_ROUNDS)) {
      return Optional.empty();
    }
    for (Metric metric : List.of(Metric.SPEED, Metric.SERVER_CPU)) {
      if (pair.compareUnvalidated(metric, ConfidenceLevel.UNADJUSTED)
          .estimate()
          .filter(estimate -> Loss.of(metric, estimate, tolerance.getAsDouble()).getExcess() > 0)
          .isPresent()) {
        return Optional.of(
            "worse than the tolerance, in too few rounds to prove; measure both with --rounds "
                + Sweep.DEFAULT_ROUNDS);
      }
    }
    return Optional.empty();
  }

  boolean isRegression() {
    return regression.isPresent();
  }

  boolean isInBothRuns() {
    return findStatus(throughput.getCell()) != null
        && findStatus(throughput.getReference()) != null;
  }

  List<String> toRow(PairFormatter pairFormatter) {
    Optional<Interval> ratio = throughput.estimate().map(RatioEstimate::getRatio);
    return List.of(
        pairFormatter.formatLabel(throughput.pair()),
        PairFormatter.formatMetric(throughput.getReference(), Metric.SPEED),
        PairFormatter.formatMetric(throughput.getCell(), Metric.SPEED),
        ratio.map(IntervalFormatter::formatRatioWithBounds).orElse(Table.MISSING),
        regression
            .or(() -> ReasonFormatter.describeNoVerdict(throughput).map("not compared: "::concat))
            .or(() -> invalidReason.map("not judged: "::concat))
            .orElse(MetricFormatter.formatVerdict(Metric.SPEED, throughput.getVerdict())));
  }

  /** The change as it is exported. */
  record Json(
      String sweep,
      Cell cell,
      @Nullable String statusA,
      @Nullable String statusB,
      Unit unit,
      @JsonUnwrapped Bounds bounds,
      String verdict,
      boolean regression,
      @Nullable String reason,
      @Nullable String notCompared) {}

  Json toJson() {
    return new Json(
        throughput.getCell().getSweep().name(),
        PairFormatter.getExportedCell(throughput.pair()),
        findStatus(throughput.getReference()),
        findStatus(throughput.getCell()),
        throughput.getUnit(),
        Bounds.of(throughput.estimate().map(RatioEstimate::getRatio)),
        MetricFormatter.formatExportVerdict(Metric.SPEED, throughput.getVerdict()),
        isRegression(),
        regression.orElse(null),
        ReasonFormatter.describeNoVerdict(throughput).or(() -> invalidReason).orElse(null));
  }

  private static @Nullable String findStatus(CellSummary side) {
    return side.getTrials().isEmpty() ? null : side.getStatus();
  }
}
