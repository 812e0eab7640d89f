package dev.socketbench.report.compare;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.RequestPairs;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The gate of {@code --require}, which passes only on proof that nothing is worse by over the
 * tolerance.
 */
public final class Requirement implements GateResult {
  private static final int MAX_ROWS = 6;

  private final double tolerance;
  private final List<GateCondition> conditions = new ArrayList<>();
  private final PairFormatter pairFormatter;
  private final List<String> notes;

  private final List<Validity> validities;

  private Requirement(
      List<CellPair> pairs,
      List<ConnectionChoice> connectionChoices,
      double tolerance,
      double confidence,
      boolean allowsDifferentReplies,
      List<String> notes) {
    int testCount = 0;
    for (CellPair pair : pairs) {
      for (Metric metric : Metric.values()) {
        testCount += new RequestPairs(pair).listGatedPairs(metric).size();
      }
    }
    this.validities =
        pairs.stream().map(pair -> Validity.ofGate(pair, allowsDifferentReplies)).toList();
    this.tolerance = tolerance;
    this.notes = notes;
    this.pairFormatter = new PairFormatter(pairs);
    for (Validity validity : validities) {
      conditions.addAll(
          new GateEngine(validity, connectionChoices)
              .evaluateRequirement(tolerance, 1 - confidence, testCount));
    }
  }

  /** The requirement of a run's own plan, if it has one. */
  public static Optional<Requirement> of(Analysis analysis) {
    SettingValues settingValues = analysis.getResults().run().plan().getValues();
    return settingValues
        .findValue(Options.REQUIRE)
        .map(tolerancePercent ->
            ofSingleRun(analysis, tolerancePercent.doubleValue() / 100, 1 - Interval.ALPHA));
  }

  /** Compares each contender of a run with the first. {@code tolerance} is a fraction. */
  public static Requirement ofSingleRun(Analysis analysis, double tolerance, double confidence) {
    return ofSingleRun(analysis, tolerance, confidence, false);
  }

  /** The same, where {@code allowsDifferentReplies} can turn on {@code --different-replies}. */
  public static Requirement ofSingleRun(
      Analysis analysis, double tolerance, double confidence, boolean allowsDifferentReplies) {
    List<CellPair> pairs = new ArrayList<>();
    for (Grid grid : analysis.getPlannedGrids()) {
      for (List<CellSummary> cells : grid.getAllCases()) {
        CellSummary firstCell = cells.getFirst();
        if (cells.size() == 1 || firstCell.getContenderIndex() > 0) {
          // The case has no baseline, so it cannot be compared and must not pass.
          CellSummary baseline = CellSummary.createUnmeasured(grid.getSweep(), firstCell.getCell());
          String name = grid.formatLabel(firstCell, grid.getComparedAxis());
          pairs.add(new CellPair(name, firstCell, "the baseline", baseline, true));
        } else {
          cells.stream().skip(1).forEach(cell -> pairs.add(grid.createPair(cell, firstCell)));
        }
      }
    }
    return new Requirement(
        pairs,
        analysis.getResults().run().autoConnections(),
        tolerance,
        confidence,
        allowsDifferentReplies,
        List.of());
  }

  /** Compares {@code candidateRun} with {@code baselineRun}. */
  public static Requirement ofTwoRuns(
      Results baselineRun,
      Results candidateRun,
      double tolerance,
      double confidence,
      boolean allowsDifferentReplies) {
    List<String> notes = new ArrayList<>();
    notes.add(
        "The runs were measured at different times, so a change in the machine's speed can decide"
            + " this result.");
    notes.addAll(EnvironmentChanges.listDifferences(baselineRun.run(), candidateRun.run()));
    List<CellPair> pairs = new RunPairs(baselineRun, candidateRun).getPairs();
    return new Requirement(
        pairs,
        candidateRun.run().autoConnections(),
        tolerance,
        confidence,
        allowsDifferentReplies,
        notes);
  }

  /** Returns the worst status of any condition. */
  @Override
  public GateStatus getStatus() {
    return conditions.stream()
        .map(GateCondition::status)
        .max(Comparator.naturalOrder())
        .orElse(GateStatus.UNPROVEN);
  }

  /** Returns the contenders' cells that another round could decide. */
  public Set<CellSummary> findUndecidedCells() {
    return getStatus() == GateStatus.FAILED
        ? Set.of()
        : conditions.stream()
            .filter(GateCondition::needsMoreRounds)
            .map(condition -> condition.pair().cell())
            .collect(toSet());
  }

  public String describeResult() {
    String toleranceText = NumberDifference.formatNumber(100 * tolerance, 6) + "%";
    long pairCount = conditions.stream().map(GateCondition::pair).distinct().count();
    GateStatus status = getStatus();
    long worstPairCount =
        conditions.stream()
            .filter(condition -> condition.status() == status)
            .map(GateCondition::pair)
            .distinct()
            .count();
    String scopeText =
        pairCount == 1
            ? ""
            : " in %s of %s"
                .formatted(
                    Units.formatCount(worstPairCount),
                    TextUtils.formatCount(pairCount, "comparison"));
    List<String> metricNames =
        conditions.stream()
            .flatMap(condition -> condition.findMetricName().stream())
            .distinct()
            .toList();
    return switch (status) {
      case MET ->
          "The requirement is met%s: %s proven to be at most %s worse than the baseline's. %s"
              .formatted(
                  scopeText,
                  TextUtils.formatList(metricNames) + (metricNames.size() == 1 ? " is" : " are"),
                  toleranceText,
                  describeChecks());
      case FAILED ->
          "The requirement of %s failed%s%s."
              .formatted(toleranceText, scopeText, describeRequests(status));
      case UNPROVEN ->
          "The requirement of %s is unproven%s%s."
                  .formatted(toleranceText, scopeText, describeRequests(status))
              + (findUndecidedCells().isEmpty() ? "" : " More rounds may settle it.");
    };
  }

  /**
   * Names the metrics of requests that have {@code status}. A shared throughput is listed last,
   * since only the latencies show which request is slow.
   */
  private String describeRequests(GateStatus status) {
    List<String> metricNames =
        conditions.stream()
            .filter(condition ->
                condition.status() == status && condition.findRequestName().isPresent())
            .map(condition -> condition.comparison().orElseThrow())
            .sorted(comparing(Comparison::metric).reversed())
            .map(comparison -> "the " + MetricFormatter.describeMetric(comparison))
            .distinct()
            .toList();
    if (metricNames.size() > MAX_ROWS) {
      return " for " + String.join(", ", metricNames.subList(0, MAX_ROWS)) + " and more";
    }
    return metricNames.isEmpty() ? "" : " for " + TextUtils.formatList(metricNames);
  }

  /** Says which rules of {@link Validity} held, and what could not be checked. */
  private String describeChecks() {
    List<String> checks = new ArrayList<>(List.of("no crash"));
    if (validities.stream().anyMatch(Validity::hasReplies)) {
      checks.add("no higher failure rate");
    }
    List<String> skippedChecks = new ArrayList<>();
    if (validities.stream()
        .anyMatch(validity -> validity.hasReplies() && !validity.comparesReplies())) {
      skippedChecks.addAll(List.of("statuses", "reply sizes"));
    } else if (validities.stream().anyMatch(Validity::comparesReplies)) {
      checks.addAll(List.of("the same statuses", "similar reply sizes"));
    }
    checks.add("warm servers");
    if (validities.stream()
        .anyMatch(
            validity -> validity.pair().reference().computeMean(Metric.SERVER_CPU).isEmpty())) {
      skippedChecks.add("the CPU time of a server that is given by address");
    }
    List<String> unprovenNames = new ArrayList<>();
    for (Validity validity : validities) {
      RequestPairs requestPairs = new RequestPairs(validity.pair());
      if (requestPairs.hasDifferentProportions()
          && validity.pair().reference().computeMean(Metric.SERVER_CPU).isPresent()) {
        unprovenNames.add(
            "server CPU, because the requests were completed in different proportions");
      }
      for (CellPair requestPair : requestPairs.listGatedPairs(Metric.P99)) {
        if (!requestPairs.requiresProof(requestPair, Metric.P99)) {
          unprovenNames.add(
              "the p99 latency of %s, which has too few replies"
                  .formatted(
                      TextUtils.quoteValue(requestPair.cell().findRequestName().orElseThrow())));
        }
      }
    }
    return (unprovenNames.isEmpty()
            ? ""
            : "Not proven, though no regression is seen: "
                + String.join("; ", unprovenNames.stream().distinct().toList())
                + ". ")
        + "Also checked: "
        + TextUtils.formatList(checks)
        + "."
        + (skippedChecks.isEmpty()
            ? ""
            : " Not checked: " + TextUtils.formatList(skippedChecks) + ".");
  }

  /**
   * Every condition that is not met, the worst first. If all are met, those nearest to their
   * limits.
   */
  public List<Block> toBlocks() {
    return toBlocks(false);
  }

  private List<Block> toBlocks(boolean showsAllConditions) {
    boolean isMet = getStatus() == GateStatus.MET;
    List<GateCondition> displayedConditions =
        conditions.stream()
            .filter(
                condition -> isMet || showsAllConditions || condition.status() != GateStatus.MET)
            .sorted(
                comparing(GateCondition::status)
                    .thenComparingDouble(GateCondition::limitFraction)
                    .reversed())
            .limit(isMet && !showsAllConditions ? MAX_ROWS : Long.MAX_VALUE)
            .toList();
    List<String> faults = new ArrayList<>();
    List<GateCondition> metricConditions = new ArrayList<>();
    for (GateCondition condition : displayedConditions) {
      if (condition.ratio().isPresent()) {
        metricConditions.add(condition);
      } else {
        faults.add(describeFault(condition));
      }
    }
    List<Block> blocks = new ArrayList<>();
    if (!faults.isEmpty()) {
      blocks.add(new Block.BulletList(faults));
    }
    if (!metricConditions.isEmpty()) {
      String caption =
          isMet ? "The figures nearest to their limits." : "The figures that did not pass.";
      blocks.add(
          buildTable(
              showsAllConditions ? "The figures, with the worst first." : caption,
              metricConditions));
    }
    if (conditions.stream()
        .anyMatch(condition -> condition.pair().cell().getSweep().findSlo().isPresent())) {
      blocks.add(
          new Block.Paragraph(
              "Under --slo only the capacity is judged. CPU and latency were measured at each"
                  + " contender's own capacity, so at different loads."));
    }
    return blocks;
  }

  private String describeFault(GateCondition condition) {
    String reason =
        condition
                .comparison()
                .map(comparison -> MetricFormatter.describeMetric(comparison) + " ")
                .orElse("")
            + condition.reason().orElseThrow();
    return "%s: %s (%s)"
        .formatted(pairFormatter.formatLabel(condition.pair()), condition.status(), reason);
  }

  private Table buildTable(String captionPrefix, List<GateCondition> metricConditions) {
    String caption =
        captionPrefix
            + " Each ratio is relative to "
            + describeBaselines(metricConditions)
            + ", and is the geometric mean over the rounds, with its confidence interval.";
    caption +=
        metricConditions.stream()
            .filter(condition -> condition.reason().isPresent())
            .findFirst()
            .map(condition ->
                " Nothing is proven by fewer than "
                    + condition.pair().cell().getMinVerdictRounds()
                    + " rounds.")
            .orElse("");
    List<String> headers =
        List.of("Case", "Figure", "Baseline", "Contender", "Ratio", "Rounds", "Result");
    return Table.of(caption, headers, 2, metricConditions.stream().map(this::buildRow).toList());
  }

  private static String describeBaselines(List<GateCondition> metricConditions) {
    List<String> baselineNames =
        metricConditions.stream()
            .map(condition -> condition.pair().referenceName())
            .distinct()
            .toList();
    return baselineNames.size() == 1 ? "the baseline, " + baselineNames.getFirst() : "its baseline";
  }

  private List<String> buildRow(GateCondition condition) {
    Comparison comparison = condition.comparison().orElseThrow();
    return List.of(
        pairFormatter.formatLabel(condition.pair()),
        comparison.metric() == Metric.SERVER_CPU && condition.findRequestName().isEmpty()
            ? "CPU/request"
            : MetricFormatter.describeMetric(comparison),
        PairFormatter.formatMetric(comparison.getReference(), comparison.metric()),
        PairFormatter.formatMetric(comparison.getCell(), comparison.metric()),
        IntervalFormatter.formatRatioWithBounds(condition.ratio().orElseThrow()),
        Units.formatCount(comparison.getRoundCount()),
        condition.status().toString());
  }

  @Override
  public Document toDocument() {
    // This document has no other table, so it shows every request of a mix.
    boolean hasRequests =
        conditions.stream().anyMatch(condition -> condition.findRequestName().isPresent());
    return new Document(
        "socketbench requirement: " + getStatus(), describeResult(), notes, toBlocks(hasRequests));
  }

  /** The requirement as it is exported. */
  public record Json(GateStatus standing, String answer, List<?> conditions) {}

  @Override
  public Json toJson() {
    return new Json(
        getStatus(), describeResult(), conditions.stream().map(GateCondition::toJson).toList());
  }
}
