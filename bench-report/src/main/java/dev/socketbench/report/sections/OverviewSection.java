package dev.socketbench.report.sections;

import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeBaseline;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.GridFormatter.getThroughputName;
import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.MetricComparisons;
import dev.socketbench.report.analysis.OverallComparison;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * Summarizes a run's verdicts over all cases. It is the report's conclusion if the data is
 * insufficient for a recommendation.
 */
public final class OverviewSection {
  private static final int MAX_LISTED_CELLS = 3;

  private OverviewSection() {}

  public static Conclusion buildConclusion(Analysis analysis) {
    if (analysis.listMeasuredGrids().isEmpty()) {
      return Conclusion.of("Nothing has been measured yet. Continue with run --resume.");
    }
    return analysis
        .findMainGrid()
        .map(grid -> summarizeVerdicts(analysis, grid))
        .or(() -> SweepAnswer.of(analysis).map(SweepAnswer::conclusion))
        .orElseGet(() -> summarizeFastestCell(analysis));
  }

  private static Conclusion summarizeVerdicts(Analysis analysis, Grid grid) {
    if (grid.hasRequestVerdicts()) {
      return Recommendation.buildConclusion(analysis, grid)
          .orElseGet(() -> Conclusion.of(describeVerdictCounts(analysis)));
    }
    List<OverallComparison> overallSpeeds =
        analysis.getThroughputComparisons().compareOverall(grid);
    List<String> findings =
        new ArrayList<>(overallSpeeds.stream().map(OverviewSection::describeOverallSpeed).toList());
    describeExcludedCells(grid, overallSpeeds).ifPresent(findings::add);
    describeCosts(analysis.getCpuComparisons(), grid).ifPresent(findings::add);
    describeCosts(analysis.getP99Comparisons(), grid).ifPresent(findings::add);
    return new Conclusion(describeVerdictCounts(analysis), findings);
  }

  private static String describeOverallSpeed(OverallComparison comparison) {
    Grid grid = comparison.grid();
    RatioEstimate estimate = comparison.estimate();
    String baselineName = describeBaseline(grid);
    String contenderName = describeContender(comparison);
    String predicate =
        MetricDifference.of(grid, Metric.SPEED, estimate).formatPredicate(baselineName);
    String provisionalClause =
        contenderName
            + " "
            + (Verdict.isWithinMargin(estimate.logRatio())
                ? "is within 5% of " + baselineName
                : predicate);
    if (!comparison.isValid()) {
      return "Overall " + provisionalClause + ", but that is not valid evidence.";
    } else if (!estimate.hasEnoughRounds()) {
      return "So far " + provisionalClause + ".";
    }
    return switch (estimate.getVerdict()) {
      case HIGHER, LOWER -> contenderName + " " + predicate + " overall.";
      case EQUIVALENT ->
          "%s is within 5%% of %s in %s overall."
              .formatted(contenderName, baselineName, getThroughputName(grid));
      case UNPROVEN -> "Overall " + provisionalClause + ", but that is too noisy to rely on.";
    };
  }

  private static Optional<String> describeExcludedCells(
      Grid grid, List<OverallComparison> overallSpeeds) {
    List<String> cellDescriptions =
        overallSpeeds.stream()
            .flatMap(comparison -> comparison.excludedCells().stream())
            .map(cell -> describeAxisValues(grid, cell, grid.listKeyAxes()))
            .toList();
    return cellDescriptions.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "The overall figures leave out %s that did not finish in every round: %s%s."
                .formatted(
                    TextUtils.formatCount(cellDescriptions.size(), "comparison"),
                    cellDescriptions.stream().limit(MAX_LISTED_CELLS).collect(joining("; ")),
                    cellDescriptions.size() > MAX_LISTED_CELLS ? "; and more" : ""));
  }

  private static Optional<String> describeCosts(MetricComparisons comparisons, Grid grid) {
    Metric metric = comparisons.getMetric();
    List<String> changes = new ArrayList<>();
    for (OverallComparison comparison : comparisons.compareOverall(grid)) {
      if (comparison.estimate().isDecisive()) {
        MetricDifference difference = MetricDifference.of(grid, metric, comparison.estimate());
        changes.add(
            difference.formatChange("lower", "higher") + " for " + describeContender(comparison));
      }
    }
    String metricName = MetricFormatter.getDisplayName(metric, grid.getSweep());
    return changes.isEmpty()
        ? Optional.empty()
        : Optional.of("The " + metricName + " is " + TextUtils.formatList(changes) + ".");
  }

  private static String describeVerdictCounts(Analysis analysis) {
    List<Comparison> comparisons =
        analysis.getThroughputComparisons().compareAllWithBaseline().stream()
            .filter(comparison -> comparison.estimate().isPresent())
            .toList();
    if (comparisons.isEmpty()) {
      return "The baseline finished no case that the others did.";
    } else if (comparisons.stream().noneMatch(Comparison::hasEnoughRounds)) {
      int maxRounds = comparisons.stream().mapToInt(Comparison::getRoundCount).max().orElseThrow();
      return (maxRounds == 1 ? "One round is" : maxRounds + " rounds are")
          + " too few to name a winner. "
          + (comparisons.getFirst().getCell().getSweep().isSequential()
              ? "Continue with run --resume."
              : "Use --rounds 6.");
    }
    List<String> verdictCountTexts = new ArrayList<>();
    Map<Verdict, Long> countByVerdict = Groups.countByKey(comparisons, Comparison::getVerdict);
    countByVerdict.forEach((verdict, count) ->
        verdictCountTexts.add(
            Units.formatCount(count) + " " + MetricFormatter.formatVerdict(Metric.SPEED, verdict)));
    OptionalInt requiredRounds = analysis.getThroughputComparisons().estimateRequiredRounds();
    String roundsHint =
        requiredRounds.isPresent()
                && 4 * countByVerdict.getOrDefault(Verdict.UNPROVEN, 0L) >= comparisons.size()
            ? " %s %s rounds should settle half of the unclear ones."
                .formatted(
                    requiredRounds.getAsInt() == ConfidenceLevel.MAX_ROUNDS ? "Over" : "About",
                    requiredRounds.getAsInt())
            : "";
    return "Case by case against the baseline: "
        + String.join(", ", verdictCountTexts)
        + "."
        + roundsHint;
  }

  private static Conclusion summarizeFastestCell(Analysis analysis) {
    Optional<CellSummary> fastestCell =
        analysis.listCells().stream()
            .filter(cell -> cell.getThroughput().isPresent())
            .max(comparingDouble(cell -> cell.getThroughput().orElseThrow().value()));
    if (fastestCell.isEmpty()) {
      return Conclusion.of(
          analysis.listCells().stream().anyMatch(CellSummary::missesSlo)
              ? "No request rate met --slo."
              : "No trial finished.");
    }
    CellSummary cell = fastestCell.get();
    String speedText =
        MetricFormatter.getDisplayName(Metric.SPEED, cell.getSweep())
            + " was "
            + MetricFormatter.formatValue(cell.getUnit(), cell.getThroughput().orElseThrow());
    List<String> bestCombinations =
        SweepAnswer.describeBestCombinations(analysis, analysis.listMeasuredGrids().getFirst());
    boolean isOnlyCell = analysis.listCells().size() == 1;
    String headline =
        isOnlyCell ? "The " + speedText : "The highest " + speedText + ", with " + cell.getCell();
    if (!cell.listRequests().isEmpty() && cell.getSweep().findSlo().isEmpty()) {
      headline =
          (isOnlyCell ? "" : "With " + cell.getCell() + ", ")
              + RequestRecommendation.describeThroughputs(cell);
    }
    Conclusion conclusion = Conclusion.of(headline + ".").withFindings(bestCombinations);
    return analysis.listMeasuredGrids().stream()
            .anyMatch(grid -> grid.getContenderNames().size() > 1)
        ? conclusion.withFindings(
            List.of("Nothing could be compared, because no case had two results."))
        : conclusion;
  }
}
