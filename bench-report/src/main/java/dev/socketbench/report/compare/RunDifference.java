package dev.socketbench.report.compare;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.partitioningBy;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.RequestPairs;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.sections.RequestTables;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.Stream;

/** Two runs, cell by cell. Whatever changed on the machine between them counts as a difference. */
public final class RunDifference implements GateResult {
  private final List<CellChange> changes;
  private final List<CellChange> regressions;
  private final List<Comparison> requestComparisons;
  private final List<String> environmentDifferences;
  private final PairFormatter pairFormatter;
  private final long onlyInACount;
  private final long onlyInBCount;
  private final ConfidenceLevel level;
  private final boolean checksRegression;

  /**
   * Compares the runs.
   *
   * @param confidence one minus the allowed false discovery rate
   * @param tolerance the fraction by which B may be worse than A, if that is to be checked
   * @param allowsDifferentReplies turns on {@code --different-replies}
   */
  public RunDifference(
      Results baselineRun,
      Results candidateRun,
      double confidence,
      OptionalDouble tolerance,
      boolean allowsDifferentReplies) {
    RunPairs runPairs = new RunPairs(baselineRun, candidateRun);
    List<CellPair> pairs = runPairs.getPairs();
    pairFormatter = new PairFormatter(pairs);
    onlyInACount =
        pairs.stream().map(CellPair::swapSides).filter(RunDifference::lacksReference).count();
    onlyInBCount = pairs.stream().filter(RunDifference::lacksReference).count();
    Map<Metric, ConfidenceLevel> levelsByMetric = new EnumMap<>(Metric.class);
    for (Metric metric : Metric.values()) {
      Stream<RatioEstimate> estimates =
          pairs.stream()
              .flatMap(pair -> new RequestPairs(pair).listGatedPairs(metric).stream())
              .map(pair -> pair.compareUnvalidated(metric, ConfidenceLevel.UNADJUSTED))
              .flatMap(comparison -> comparison.estimate().stream());
      levelsByMetric.put(
          metric, ConfidenceLevel.of(estimates.map(RatioEstimate::logRatio), 1 - confidence));
    }
    level = requireNonNull(levelsByMetric.get(Metric.SPEED));
    List<CellChange> allChanges =
        pairs.stream()
            .filter(runPairs::isPlanned)
            .map(pair ->
                CellChange.of(
                    Validity.ofGate(pair, allowsDifferentReplies),
                    candidateRun.run().autoConnections(),
                    levelsByMetric,
                    tolerance))
            .toList();
    changes = allChanges.stream().filter(CellChange::isInBothRuns).toList();
    regressions = allChanges.stream().filter(CellChange::isRegression).toList();
    requestComparisons =
        changes.stream()
            .flatMap(change ->
                new RequestPairs(change.throughput().pair())
                        .compareRequests((pair, metric) ->
                            pair.compareUnvalidated(
                                metric, requireNonNull(levelsByMetric.get(metric))))
                        .stream())
            .filter(comparison -> comparison.estimate().isPresent())
            .toList();
    if (changes.stream().noneMatch(change -> change.throughput().pair().isComparable())
        && (tolerance.isEmpty() || regressions.isEmpty())) {
      throw new BadInputException(
          (changes.isEmpty()
                  ? "the two runs have no cell in common"
                  : "the two runs are not comparable: "
                      + ReasonFormatter.describeNoVerdict(changes.get(0).throughput())
                          .orElseThrow())
              + "; give runs of the same plan");
    }
    environmentDifferences =
        EnvironmentChanges.listDifferences(baselineRun.run(), candidateRun.run());
    checksRegression = tolerance.isPresent();
  }

  private static boolean lacksReference(CellPair pair) {
    return !pair.cell().getTrials().isEmpty() && pair.reference().getTrials().isEmpty();
  }

  private boolean hasRegression() {
    return checksRegression && !regressions.isEmpty();
  }

  @Override
  public GateStatus getStatus() {
    if (hasRegression()) {
      return GateStatus.FAILED;
    }
    return checksRegression && countInvalidChanges() > 0 ? GateStatus.UNPROVEN : GateStatus.MET;
  }

  private long countInvalidChanges() {
    return changes.stream()
        .filter(change ->
            !change.isRegression()
                && (change.invalidReason().isPresent()
                    || (checksRegression && change.throughput().pair().hasUnmatchedConnections())))
        .count();
  }

  @Override
  public Document toDocument() {
    List<Block> body = new ArrayList<>();
    if (!environmentDifferences.isEmpty()) {
      body.add(new Block.Heading("The environments differ"));
      body.add(new Block.BulletList(environmentDifferences));
    }
    body.add(
        Table.of(
            (hasRegression() ? "The regressions. " : "")
                + "Throughput in each run, and B relative to A with "
                + IntervalFormatter.formatLevel(level)
                + " confidence intervals.",
            List.of("Case", "A", "B", "B / A", "Verdict"),
            1,
            (hasRegression() ? regressions : changes)
                .stream().map(change -> change.toRow(pairFormatter)).toList()));
    if (!requestComparisons.isEmpty()) {
      TableBuilder<Comparison> tableBuilder =
          Table.builder(requestComparisons)
              .keyColumn("Case", row -> pairFormatter.formatLabel(row.pair()));
      body.add(
          RequestTables.addComparisonColumns(tableBuilder, "A", "B")
              .build("Each request of the mix in B relative to A, with confidence intervals."));
    }
    List<String> notes = new ArrayList<>();
    if (onlyInACount + onlyInBCount > 0) {
      notes.add(
          "Not compared: %s only in A, and %s only in B."
              .formatted(
                  TextUtils.formatCount(onlyInACount, "configuration"),
                  Units.formatCount(onlyInBCount)));
    }
    changes.stream()
        .map(change -> change.throughput().pair())
        .filter(CellPair::hasUnmatchedConnections)
        .findFirst()
        .ifPresent(pair ->
            notes.add(
                "--connections auto chose %1$s for A and %2$s for B, so latency is not compared. Run B with --connections %1$s."
                    .formatted(
                        pair.reference().getCell().get(Axis.CONNECTIONS),
                        pair.cell().getCell().get(Axis.CONNECTIONS))));
    if (changes.stream().anyMatch(change -> change.throughput().getRoundCount() == 1)) {
      notes.add("Where either run has only one round, no change in throughput can be proven.");
    }
    return new Document("socketbench compare", describeResult(), notes, body);
  }

  private String describeResult() {
    List<String> verdictCountTexts = new ArrayList<>();
    Map<Boolean, List<Comparison>> throughputsByProportions =
        changes.stream()
            .map(CellChange::throughput)
            .collect(
                partitioningBy(comparison ->
                    comparison.hasReason(Comparison.NoVerdictReason.DIFFERENT_PROPORTIONS)));
    Groups.countByKey(requireNonNull(throughputsByProportions.get(false)), Comparison::getVerdict)
        .forEach((verdict, count) ->
            verdictCountTexts.add(
                MetricFormatter.formatVerdict(Metric.SPEED, verdict)
                    + " in "
                    + Units.formatCount(count)));
    int mixCount = requireNonNull(throughputsByProportions.get(true)).size();
    if (mixCount > 0) {
      verdictCountTexts.add("comparable only by request in " + Units.formatCount(mixCount));
    }
    String cellCountText = TextUtils.formatCount(changes.size(), "configuration");
    String summary =
        changes.isEmpty()
            ? "The runs have no configuration in common. "
            : "Of %s in both runs, B is %s. "
                .formatted(cellCountText, TextUtils.formatList(verdictCountTexts));
    if (countInvalidChanges() > 0) {
      summary +=
          "The evidence is not valid for %s. "
              .formatted(TextUtils.formatCount(countInvalidChanges(), "configuration"));
    } else if (checksRegression && regressions.isEmpty()) {
      summary += describeNoRegression();
    }
    return summary
        + (regressions.isEmpty()
            ? "The runs were measured at different times, so a change in the machine's speed counts"
                + " as a difference."
            : "B has " + TextUtils.formatCount(regressions.size(), "regression") + ".");
  }

  /** Names the metrics that were compared in every configuration that has a throughput ratio. */
  private String describeNoRegression() {
    List<CellPair> measuredPairs =
        changes.stream()
            .filter(change -> change.throughput().estimate().isPresent())
            .map(change -> change.throughput().pair())
            .toList();
    if (measuredPairs.isEmpty()) {
      return "No metric could be compared. ";
    }
    List<String> metricNames =
        Stream.of(Metric.values())
            .filter(metric -> measuredPairs.stream().allMatch(pair -> isCompared(pair, metric)))
            .map(metric ->
                MetricFormatter.getDisplayName(metric, measuredPairs.getFirst().cell().getSweep()))
            .toList();
    return "No regression is proven in " + TextUtils.formatList(metricNames, "or") + ". ";
  }

  private boolean isCompared(CellPair pair, Metric metric) {
    List<CellPair> gatedPairs = new RequestPairs(pair).listGatedPairs(metric);
    return !gatedPairs.isEmpty()
        && gatedPairs.stream()
            .allMatch(part -> part.compareUnvalidated(metric, level).noVerdictReason().isEmpty());
  }

  private record Json(
      boolean regressed,
      long onlyInA,
      long onlyInB,
      List<String> environmentDifferences,
      double intervalLevel,
      List<CellChange.Json> comparisons,
      List<CellChange.Json> regressions) {}

  @Override
  public Object toJson() {
    return new Json(
        hasRegression(),
        onlyInACount,
        onlyInBCount,
        environmentDifferences,
        1 - level.alpha(),
        changes.stream().map(CellChange::toJson).toList(),
        regressions.stream().map(CellChange::toJson).toList());
  }
}
