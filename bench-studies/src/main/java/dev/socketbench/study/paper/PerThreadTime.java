package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import java.util.Optional;

/**
 * A measured cell in the unit of the paper's tables: milliseconds per thread for 100 MiB.
 *
 * @param scaled whether the time is scaled from trials of other transfer sizes
 */
record PerThreadTime(CellSummary cellSummary, boolean scaled) {
  static final long BYTES_PER_THREAD = 100 << 20;

  /** Uses the 100 MiB trials if any succeeded, and otherwise pools all trials. */
  static Optional<PerThreadTime> findTimePreferringFullSize(
      TrialSelection modelTrials, long bufferBytes, long threadCount) {
    TrialSelection trials =
        modelTrials.filterByValue(BUFFER, bufferBytes).filterByValue(CONNECTIONS, threadCount);
    // Keep failed trials: they have no transfer size, but their outcome counts.
    TrialSelection fullSizeTrials =
        trials.filter(trial -> isFullSize(trial) || !trial.result().isOk());
    return fullSizeTrials.countOutcome(Outcome.OK) > 0
        ? fullSizeTrials.summarizeAllTrials().map(cell -> new PerThreadTime(cell, false))
        : findPooledTime(modelTrials, bufferBytes, threadCount);
  }

  /** Pools the trials of all transfer sizes. */
  static Optional<PerThreadTime> findPooledTime(
      TrialSelection modelTrials, long bufferBytes, long threadCount) {
    return modelTrials
        .filterByValue(BUFFER, bufferBytes)
        .filterByValue(CONNECTIONS, threadCount)
        .summarizeAllTrials()
        .map(cell -> new PerThreadTime(cell, true));
  }

  private static boolean isFullSize(Trial trial) {
    double bytesPerThread = trial.result().getBytes() / (double) trial.cell().getConnectionCount();
    return Math.abs(bytesPerThread / BYTES_PER_THREAD - 1) <= 0.003;
  }

  /** Returns the time per thread on a saturated link, or zero if {@code link} has no rate limit. */
  static double computeSaturatedMillis(Link link) {
    return 1000
        * BYTES_PER_THREAD
        / link.getPayloadBytesPerSecond().orElse(Double.POSITIVE_INFINITY);
  }

  static boolean isLinkSaturated(Link link, double perThreadMillis) {
    return computeSaturatedMillis(link) / perThreadMillis >= Usage.SATURATION_THRESHOLD;
  }

  /** Returns the total time divided by the thread count. The cell must be stable. */
  double getPerThreadMillis() {
    return 1000.0 * (BYTES_PER_THREAD >> 20) / cellSummary.getMibPerSecond().orElseThrow().value();
  }

  Optional<Double> findStableMillis() {
    return cellSummary.isStable() ? Optional.of(getPerThreadMillis()) : Optional.empty();
  }

  boolean isSingleRound() {
    return cellSummary.countOkRounds() == 1;
  }

  /** Formats the time per thread, or the cell's status if it is not stable. */
  Table.Value formatTime() {
    return formatTime("");
  }

  Table.Value formatTimeWithTotal() {
    return cellSummary.isStable()
        ? formatTime(
            " ("
                + Math.round(getPerThreadMillis() * cellSummary.getCell().getConnectionCount())
                + ")")
        : formatTime();
  }

  private Table.Value formatTime(String suffix) {
    if (!cellSummary.isStable()) {
      return DisplayValues.getStatusValue(cellSummary.getStatus());
    }
    String text = Math.round(getPerThreadMillis()) + suffix;
    return isSingleRound()
        ? Table.Value.of(Mark.NO_INTERVAL.getSymbol() + text, List.of(Mark.NO_INTERVAL))
        : Table.Value.of(text);
  }
}
