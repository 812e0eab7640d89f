package dev.socketbench.report.compare;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.stats.Bounds;
import dev.socketbench.report.stats.Interval;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One condition that a requirement imposes on a pair of cells.
 *
 * @param comparison the evaluated metric, or empty for a condition on trial outcomes
 * @param ratio the ratio, with the interval that determined {@code status}
 * @param reason an explanation of {@code status}, if {@code ratio} is not sufficient
 * @param limitFraction the log loss as a fraction of its limit
 * @param needsMoreRounds whether more rounds could decide the condition
 */
record GateCondition(
    CellPair pair,
    Optional<Comparison> comparison,
    GateStatus status,
    Optional<Interval> ratio,
    Optional<String> reason,
    double limitFraction,
    boolean needsMoreRounds) {

  /** Returns the display name of the metric, or empty for a condition on trial outcomes. */
  Optional<String> findMetricName() {
    return comparison
        .map(Comparison::metric)
        .map(metric -> MetricFormatter.getDisplayName(metric, pair.cell().getSweep()));
  }

  /** Returns the request of a mix that the metric belongs to. */
  Optional<String> findRequestName() {
    return comparison.flatMap(value -> value.getCell().findRequestName());
  }

  /** The condition as it is exported. */
  record Json(
      String sweep,
      Cell cell,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String request,
      String subject,
      GateStatus standing,
      @JsonUnwrapped Bounds bounds,
      @Nullable String reason,
      int rounds) {}

  Json toJson() {
    return new Json(
        pair.cell().getSweep().name(),
        PairFormatter.getExportedCell(pair),
        findRequestName().orElse(null),
        comparison.map(Comparison::metric).map(MetricFormatter::getJsonName).orElse("outcome"),
        status,
        Bounds.of(ratio),
        reason.orElse(null),
        comparison.map(Comparison::getRoundCount).orElse(0));
  }
}
