package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.RATE;
import static java.util.Comparator.comparing;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.analysis.Violation;
import dev.socketbench.report.analysis.WorkLimit;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Summarizes a run's failures and warnings, one sentence each, in descending severity. */
public final class WarningSummary {
  private static final int MAX_CAUSES = 3;

  /** Warning types that describe the host and apply to every study. */
  private static final Set<WarningType> HOST_WARNING_TYPES =
      Set.of(WarningType.STEAL, WarningType.THROTTLED);

  private WarningSummary() {}

  /** Returns the warning messages of a run that is not a study. */
  public static List<String> summarizeRun(Analysis analysis) {
    List<String> messages = new ArrayList<>(describeUnfinishedTrials(analysis, outcome -> true));
    messages.addAll(describeBackgroundLoad(analysis));
    findDifferentWork(analysis).ifPresent(messages::add);
    findWorkLimit(analysis).ifPresent(messages::add);
    messages.addAll(
        describeWarnings(
            analysis.listMeasuredGrids(),
            type -> type != WarningType.THREAD_POOL_BOUND || hasThreadPoolBottleneck(analysis)));
    analysis.listCells().stream()
        .filter(CellSummary::missesSlo)
        .findFirst()
        .ifPresent(cell -> messages.add("No request rate met --slo with " + cell.getCell() + "."));
    if (analysis.listCells().stream()
        .anyMatch(
            cell -> cell.getCell().get(RATE).isPresent() && cell.getThroughput().isPresent())) {
      messages.add(
          "At a fixed --rate every server has the same throughput, so compare latency and CPU.");
    }
    return messages;
  }

  /**
   * Returns the warning messages of a study, excluding deadlocks and bottlenecks, which studies
   * cause intentionally.
   */
  public static List<String> summarizeStudy(Analysis analysis) {
    List<String> messages = new ArrayList<>(describeUnfinishedTrials(analysis, Outcome::isFailure));
    messages.addAll(describeBackgroundLoad(analysis));
    messages.addAll(describeWarnings(analysis.listMeasuredGrids(), HOST_WARNING_TYPES::contains));
    return messages;
  }

  /**
   * Returns the non-host warning messages of {@code grid}, the sweep that a study's recommendation
   * is based on.
   */
  public static List<String> summarizeSweep(Grid grid) {
    return describeWarnings(List.of(grid), type -> !HOST_WARNING_TYPES.contains(type));
  }

  private static List<String> describeUnfinishedTrials(
      Analysis analysis, Predicate<Outcome> predicate) {
    List<Trial> trials =
        analysis.listCells().stream()
            .flatMap(cell -> cell.listCountedTrials().stream())
            .filter(trial -> !trial.result().isOk() && predicate.test(trial.result().getOutcome()))
            .toList();
    List<String> messages =
        new ArrayList<>(ProblemSections.describeCauses(trials).stream().limit(MAX_CAUSES).toList());
    if (trials.stream().anyMatch(trial -> trial.result().getOutcome() == Outcome.DEADLOCK)) {
      messages.add(
          "A client deadlocked, because it wrote more than the socket buffers hold before it read."
              + " To avoid that, read while you write, as --client nio does.");
    }
    return messages;
  }

  /** Describes the first comparison that has no verdict because the servers did different work. */
  private static Optional<String> findDifferentWork(Analysis analysis) {
    return analysis.getThroughputComparisons().compareAllWithBaseline().stream()
        .flatMap(comparison -> Validity.of(comparison.pair()).findDifferentWork().stream())
        .findFirst()
        .map(violation ->
            "The servers may not do the same work: "
                + ReasonFormatter.describeViolation(violation)
                + "."
                + (violation instanceof Violation.HigherRate rate
                        && rate.event() instanceof Violation.Event.Failure
                    ? ""
                    : " If that is expected, use --different-replies on."));
  }

  /** Describes the first case with a concurrency limit inside {@code --work}. */
  private static Optional<String> findWorkLimit(Analysis analysis) {
    return analysis.listMeasuredGrids().stream()
        .flatMap(grid ->
            grid.listMeasuredCases().stream()
                .flatMap(cells ->
                    grid.getWorkLimit(cells.getFirst()).getEvidence().stream()
                        .map(evidence -> describeWorkLimit(grid, evidence))))
        .findFirst();
  }

  private static String describeWorkLimit(Grid grid, WorkLimit.ContentionEvidence evidence) {
    CellSummary highConcurrencyCell = evidence.highConcurrency().cell();
    return "Your code reaches its limit at about %s requests/s%s, and more threads only make each call slower: %s, but %s. The calls probably queue for %s."
        .formatted(
            Units.formatDecimal(highConcurrencyCell.getExchangesPerSecond().orElseThrow().value()),
            grid.getVaryingAxes().isEmpty()
                ? ""
                : " with "
                    + GridFormatter.describeAxisValues(
                        grid, highConcurrencyCell, grid.getVaryingAxes()),
            describeCalls(grid, evidence.lowConcurrency()),
            describeCalls(grid, evidence.highConcurrency()),
            highConcurrencyCell.hasWarning(WarningType.BUSY_MACHINE)
                ? "a connection pool, a lock, the database or a CPU"
                : "a connection pool, a lock or the database");
  }

  private static String describeCalls(Grid grid, WorkLimit.CallStats callStats) {
    return "%s with %s at once (%s)"
        .formatted(
            Units.formatNanos(callStats.meanNanos()),
            Units.formatCount(Math.max(1, Math.round(callStats.concurrency()))),
            GridFormatter.describeContender(grid, callStats.cell().getContenderIndex()));
  }

  /**
   * Ignores thread pools that are saturated only because their threads block inside {@code --work}.
   */
  private static boolean hasThreadPoolBottleneck(Analysis analysis) {
    return analysis.listMeasuredGrids().stream()
        .anyMatch(grid ->
            grid.getCells().stream()
                .anyMatch(cell ->
                    cell.hasWarning(WarningType.THREAD_POOL_BOUND)
                        && !grid.getWorkLimit(cell).isBottleneckOf(cell)));
  }

  private static List<String> describeBackgroundLoad(Analysis analysis) {
    List<Trial> trials = analysis.getResults().trials();
    DoubleSummaryStatistics cpuFractions =
        trials.stream()
            .flatMap(trial -> trial.result().warnings().stream())
            .filter(warning -> warning.hasType(WarningType.BUSY_MACHINE))
            .mapToDouble(warning -> warning.getMetric("share"))
            .summaryStatistics();
    return cpuFractions.getCount() == 0
        ? List.of()
        : List.of(
            "The machine was busy in %s of %s: other processes took up to %s of the CPU time (busy-machine)."
                .formatted(
                    Units.formatCount(cpuFractions.getCount()),
                    TextUtils.formatCount(trials.size(), "trial"),
                    Units.formatPercent(cpuFractions.getMax())));
  }

  /**
   * Describes each warning that matches {@code predicate} and occurs in at least half of a cell's
   * trials. Types without a short summary come first.
   */
  private static List<String> describeWarnings(List<Grid> grids, Predicate<WarningType> predicate) {
    List<List<CellSummary>> cases =
        grids.stream().flatMap(grid -> grid.listMeasuredCases().stream()).toList();
    List<Trial> trials =
        cases.stream().flatMap(List::stream).flatMap(cell -> cell.getTrials().stream()).toList();
    List<String> messages = new ArrayList<>();
    List<String> summaries = new ArrayList<>();
    for (WarningType type :
        Stream.of(WarningType.values()).sorted(comparing(WarningType::getCode)).toList()) {
      Predicate<CellSummary> isAffected =
          type == WarningType.CLIENT_BOUND
              ? CellSummary::isClientBound
              : cell -> cell.hasWarning(type);
      long affectedCount =
          cases.stream().filter(cells -> cells.stream().anyMatch(isAffected)).count();
      if (affectedCount == 0 || type == WarningType.BUSY_MACHINE || !predicate.test(type)) {
        continue;
      }
      String scopeText =
          " in "
              + Units.formatCount(affectedCount)
              + " of "
              + TextUtils.formatCount(cases.size(), "case");
      String summary = WarningFormatter.formatSummary(type, cases.size() == 1 ? "" : scopeText);
      if (summary == null) {
        messages.addAll(ProblemSections.describeWarnings(type, trials));
      } else {
        summaries.add(summary);
      }
    }
    messages.addAll(summaries);
    return messages;
  }
}
