package dev.socketbench.report.export;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.analysis.Unit;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.stats.Bounds;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A comparison of one case, or with no {@code cell} the overall one. */
record ComparisonJson(
    String sweep,
    String versus,
    String baseline,
    int contender,
    String name,
    boolean overall,
    @Nullable Cell cell,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String request,
    List<Cell> leftOut,
    @JsonUnwrapped Bounds bounds,
    String verdict,
    int rounds,
    String metric,
    @Nullable Unit unit,
    @Nullable String reason) {

  static ComparisonJson of(Comparison comparison) {
    Sweep sweep = comparison.getCell().getSweep();
    return new ComparisonJson(
        sweep.name(),
        sweep.getComparedAxis().getName(),
        comparison.pair().referenceName(),
        comparison.getCell().getContenderIndex(),
        comparison.pair().name(),
        false,
        comparison.getCell().getCell(),
        comparison.getCell().findRequestName().orElse(null),
        List.of(),
        Bounds.of(comparison.estimate().map(RatioEstimate::getRatio)),
        MetricFormatter.formatExportVerdict(comparison.metric(), comparison.getVerdict()),
        comparison.getRoundCount(),
        MetricFormatter.getJsonName(comparison.metric()),
        comparison.getUnit(),
        ReasonFormatter.describeNoVerdict(comparison).orElse(null));
  }

  static ComparisonJson of(OverallComparison comparison) {
    Grid grid = comparison.grid();
    return new ComparisonJson(
        grid.getName(),
        grid.getComparedAxis().getName(),
        grid.getContenderNames().getOrDefault(grid.getBaselineIndex(), ""),
        comparison.contender(),
        grid.getContenderNames().getOrDefault(comparison.contender(), ""),
        true,
        null,
        null,
        comparison.excludedCells().stream().map(CellSummary::getCell).toList(),
        Bounds.of(Optional.of(comparison.estimate().getRatio())),
        MetricFormatter.formatExportVerdict(
            comparison.metric(), comparison.estimate().getVerdict()),
        comparison.estimate().roundCount(),
        MetricFormatter.getJsonName(comparison.metric()),
        null,
        null);
  }
}
