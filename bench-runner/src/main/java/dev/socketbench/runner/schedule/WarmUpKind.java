package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.TLS;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import java.util.List;
import java.util.Set;

/**
 * The code paths and time limits of a warm-up. Cases of equal kind share one warm-up.
 *
 * @param cells each contender's cell, reduced to the axes that select different code
 * @param minNanos the minimum duration of the warm-up traffic
 * @param isExplicit whether {@code minNanos} was set with {@code --warmup}
 */
public record WarmUpKind(List<Cell> cells, long minNanos, boolean isExplicit) {
  /** The default minimum for models, whose request count and JIT activity decide the rest. */
  private static final long MODEL_MIN_NANOS = MILLISECONDS.toNanos(500);

  /** The maximum duration, as a multiple of an explicit {@code --warmup}. */
  private static final int MAX_DURATION_FACTOR = 5;

  public static WarmUpKind of(Case benchmarkCase) {
    SettingValues settingValues = benchmarkCase.sweep().values();
    boolean isExplicit = settingValues.hasSetting(Options.WARMUP);
    boolean hasOnlyModels =
        benchmarkCase.cells().stream()
            .noneMatch(cell ->
                cell.hasUserWork()
                    || cell.isServerAddress()
                    || WarmUpCells.findProgram(benchmarkCase, cell).isPresent());
    return new WarmUpKind(
        benchmarkCase.cells().stream()
            .map(cell -> cell.retainAxes(Set.of(WORKLOAD, TRANSPORT, TLS)::contains))
            .toList(),
        hasOnlyModels && !isExplicit ? MODEL_MIN_NANOS : settingValues.get(Options.WARMUP),
        isExplicit);
  }

  /** Returns the maximum duration of the warm-up traffic. */
  long getMaxNanos() {
    return isExplicit ? MAX_DURATION_FACTOR * minNanos : SECONDS.toNanos(60);
  }

  /**
   * Returns how long the warm-up may last only to reach {@link
   * WarmUp#FULL_COMPILATION_REQUEST_COUNT}.
   */
  long getRequestTimeoutNanos() {
    return isExplicit ? getMaxNanos() : SECONDS.toNanos(10);
  }
}
