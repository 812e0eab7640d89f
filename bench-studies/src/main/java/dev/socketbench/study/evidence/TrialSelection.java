package dev.socketbench.study.evidence;

import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static java.util.Comparator.comparing;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.RoundSamples;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** An immutable, filtered set of trials from any sweep. Skipped trials are excluded. */
public final class TrialSelection {
  private final List<Trial> trials;

  /**
   * The values requested per axis. The selection is incomplete unless every combination has a
   * trial.
   */
  private final Map<Axis<?>, List<?>> requiredValues;

  private final Analysis analysis;

  private TrialSelection(
      List<Trial> trials, Map<Axis<?>, List<?>> requiredValues, Analysis analysis) {
    this.trials = trials;
    this.requiredValues = requiredValues;
    this.analysis = analysis;
  }

  public static TrialSelection of(Analysis analysis) {
    return new TrialSelection(analysis.getResults().trials(), Map.of(), analysis)
        .filter(trial -> trial.result().getOutcome() != Outcome.SKIPPED);
  }

  public <T> TrialSelection filterByValue(Axis<T> axis, T value) {
    return filterByValues(axis, List.of(value));
  }

  public <T> TrialSelection filterByValues(Axis<T> axis, List<T> values) {
    Map<Axis<?>, List<?>> newRequiredValues = new HashMap<>(requiredValues);
    newRequiredValues.put(axis, values);
    return new TrialSelection(
        trials.stream().filter(trial -> values.contains(trial.cell().get(axis))).toList(),
        newRequiredValues,
        analysis);
  }

  public TrialSelection filterByLink(Link link) {
    return filterByValue(LINK, link.bitsPerSecond())
        .filterByValue(RTT, link.rttNanos())
        .filterByValue(LOSS, link.lossPercent());
  }

  public TrialSelection filterBySweep(String sweepName) {
    return filter(trial -> trial.sweep().equals(sweepName));
  }

  /** Returns the distinct links of the trials, sorted with loopback first. */
  public List<Link> listLinks() {
    return trials.stream()
        .map(trial -> trial.cell().getLink())
        .distinct()
        .sorted(Link.ORDER)
        .toList();
  }

  /** Returns the number of trials that have a warning with this {@code code}. */
  public long countWarnings(WarningType warningType) {
    return trials.stream().filter(trial -> trial.result().hasWarning(warningType)).count();
  }

  /** Returns the trials that match {@code predicate}, without adding required values. */
  public TrialSelection filter(Predicate<Trial> predicate) {
    return new TrialSelection(trials.stream().filter(predicate).toList(), requiredValues, analysis);
  }

  /** For each cell that several sweeps measured, keeps only the sweep with the most trials. */
  public TrialSelection selectMostRepeatedSweeps() {
    Map<Cell, String> sweepByCell = new HashMap<>();
    Groups.groupByKey(trials, Trial::cell)
        .forEach((cell, cellTrials) -> {
          Map<String, Long> trialCounts = Groups.countByKey(cellTrials, Trial::sweep);
          sweepByCell.put(cell, Collections.max(trialCounts.keySet(), comparing(trialCounts::get)));
        });
    return filter(trial -> trial.sweep().equals(sweepByCell.get(trial.cell())));
  }

  /** Returns the trials in which each of {@code axes} has its default value. */
  public TrialSelection filterByDefault(Axis<?>... axes) {
    return filter(trial -> Stream.of(axes).allMatch(axis -> isDefault(trial.cell(), axis)));
  }

  public TrialSelection filterByNonDefault(Axis<?> axis) {
    return filter(trial -> !isDefault(trial.cell(), axis));
  }

  private static boolean isDefault(Cell cell, Axis<?> axis) {
    return cell.get(axis).equals(Cell.DEFAULT.get(axis));
  }

  /**
   * Returns whether the selection is empty or a combination of {@code requiredValues} has no trial.
   */
  public boolean isIncomplete() {
    int requiredCount =
        requiredValues.values().stream().mapToInt(List::size).reduce(1, Math::multiplyExact);
    Set<Axis<?>> axes = requiredValues.keySet();
    return groupByKey(trial -> axes.stream().map(trial.cell()::get).toList()).size()
        < Math.max(1, requiredCount);
  }

  public List<Trial> getTrials() {
    return trials;
  }

  public Cell getFirstCell() {
    return trials.getFirst().cell();
  }

  public boolean hasOutcome(Outcome outcome) {
    return countOutcome(outcome) > 0;
  }

  /** Returns whether there are trials, and all have {@code outcome}. */
  public boolean hasOnlyOutcome(Outcome outcome) {
    return !trials.isEmpty() && countOutcome(outcome) == trials.size();
  }

  public long countOutcome(Outcome outcome) {
    return filterByOutcome(outcome).trials.size();
  }

  public TrialSelection filterByOutcome(Outcome outcome) {
    return filter(trial -> trial.result().getOutcome() == outcome);
  }

  /** Returns text such as "12 trials". */
  public String formatTrialCount() {
    return TextUtils.formatCount(trials.size(), "trial");
  }

  /** Returns one selection per value of {@code axis}, in the axis's sort order. */
  public <T> List<TrialSelection> splitByAxis(Axis<T> axis) {
    return listValues(axis).stream().map(value -> filterByValue(axis, value)).toList();
  }

  public List<TrialSelection> splitByAxis(Axis<?> outerAxis, Axis<?> innerAxis) {
    return splitByAxis(outerAxis).stream()
        .flatMap(group -> group.splitByAxis(innerAxis).stream())
        .toList();
  }

  /** Returns one selection per {@code keyExtractor}, in order of first appearance. */
  public List<TrialSelection> groupByKey(Function<Trial, ?> keyExtractor) {
    return Groups.groupByKey(trials, keyExtractor).values().stream()
        .map(group -> new TrialSelection(group, Map.of(), analysis))
        .toList();
  }

  /** Returns the display labels of the values of {@code axis}. */
  public <T> List<String> listLabels(Axis<T> axis) {
    return listValues(axis).stream().map(axis::formatForDisplay).toList();
  }

  /**
   * Returns the label of {@code axis}, which must have a single value, as after {@link
   * #splitByAxis}.
   */
  public String getLabel(Axis<?> axis) {
    return listLabels(axis).getFirst();
  }

  /** Returns the distinct values of {@code axis}, in its sort order. */
  public <T> List<T> listValues(Axis<T> axis) {
    return trials.stream()
        .map(trial -> trial.cell().get(axis))
        .distinct()
        .sorted(axis.getComparator())
        .toList();
  }

  public List<CellSummary> summarizeCells() {
    return Groups.groupByKey(trials, Trial::cell).values().stream()
        .map(analysis::summarizeTrials)
        .toList();
  }

  /** Summarizes all trials as one cell, or returns empty if there are none. */
  public Optional<CellSummary> summarizeAllTrials() {
    return trials.isEmpty() ? Optional.empty() : Optional.of(analysis.summarizeTrials(trials));
  }

  /** Returns the geometric mean of a positive {@code metric}, with one sample per round. */
  public Optional<Interval> computeMean(ToDoubleFunction<Trial> metric) {
    return computeMeanLogsByRound(cell -> cell.computeLogSamples(metric)).computeGeometricMean();
  }

  /** Returns the geometric mean of {@code metric}, with one sample per round. */
  public Optional<Interval> computeMean(Metric metric) {
    return computeMeanLogsByRound(cell -> cell.computeLogSamples(metric)).computeGeometricMean();
  }

  /**
   * Returns the ratio of a positive {@code metric} to its value in {@code baseline}, paired by
   * round.
   */
  public Optional<Interval> computeRatio(TrialSelection baseline, ToDoubleFunction<Trial> metric) {
    return estimatePairedRatio(baseline, cell -> cell.computeLogSamples(metric))
        .map(RatioEstimate::getRatio);
  }

  /**
   * Returns the ratio of {@code metric} to its value in {@code baseline}, or empty if the units
   * differ.
   */
  public Optional<Interval> computeRatio(TrialSelection baseline, Metric metric) {
    return estimateRatio(baseline, metric).map(RatioEstimate::getRatio);
  }

  Optional<RatioEstimate> estimateRatio(TrialSelection baseline, Metric metric) {
    long unitCount =
        Stream.of(this, baseline)
            .flatMap(selection -> selection.summarizeCells().stream())
            .map(cell -> cell.getUnit(metric))
            .distinct()
            .count();
    return unitCount > 1
        ? Optional.empty()
        : estimatePairedRatio(baseline, cell -> cell.computeLogSamples(metric));
  }

  private Optional<RatioEstimate> estimatePairedRatio(
      TrialSelection baseline, Function<CellSummary, RoundSamples> logExtractor) {
    return RatioEstimate.of(
        computeMeanLogsByRound(logExtractor).minus(baseline.computeMeanLogsByRound(logExtractor)),
        ConfidenceLevel.UNADJUSTED);
  }

  /** Returns the mean logarithm over the cells, for each round in which all cells succeeded. */
  private RoundSamples computeMeanLogsByRound(Function<CellSummary, RoundSamples> logExtractor) {
    return RoundSamples.computeAverage(summarizeCells().stream().map(logExtractor).toList());
  }
}
