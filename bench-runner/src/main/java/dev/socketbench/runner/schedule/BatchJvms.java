package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.IDLE;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.value.SliceLength;
import java.util.List;

/**
 * The JVMs that a case needs. Within a round, cases with equal values share JVMs.
 *
 * @param contenders each contender's cell, reduced to the axes that select its JVMs
 * @param sharedClient whether one client JVM drives all contenders in every round. When only
 *     servers are compared, this saves client warm-up and removes client JIT variance from the
 *     ratios.
 */
public record BatchJvms(List<Cell> contenders, boolean sharedClient) {
  private static final int IDLE_CONNECTION_THRESHOLD = 1000;

  public static BatchJvms of(Case benchmarkCase) {
    return new BatchJvms(
        benchmarkCase.cells().stream().map(BatchJvms::toJvmKey).toList(),
        benchmarkCase.sweep().getComparedAxis().hasTrait(Axis.Trait.SERVER_ONLY)
            && !benchmarkCase.sameClient()
            && (benchmarkCase.cells().size() > 1
                || isRunningApplication(benchmarkCase.cells().getFirst()))
            && !benchmarkCase.sweep().getSliceLength().equals(SliceLength.OFF)
            && benchmarkCase.cells().stream().noneMatch(BatchJvms::hasManyIdleConnections));
  }

  /** Such a server is not restarted between rounds, so a new client would only cost its warm-up. */
  private static boolean isRunningApplication(Cell cell) {
    return cell.isServerAddress() && cell.usesExternalProtocol();
  }

  /** Returns the cache key of the shared client JVM. */
  public Cell getClientKey() {
    return contenders.getFirst().retainAxes(axis -> !axis.hasTrait(Axis.Trait.SERVER_ONLY));
  }

  /** Cells with {@code idle >= 1000} need new JVMs, because earlier trials inflate RSS. */
  static boolean hasManyIdleConnections(Cell cell) {
    return cell.get(IDLE) >= IDLE_CONNECTION_THRESHOLD;
  }

  private static Cell toJvmKey(Cell cell) {
    return cell.retainAxes(axis ->
        axis.hasTrait(Axis.Trait.REQUIRES_SEPARATE_JVMS)
            || (axis.equals(IDLE) && hasManyIdleConnections(cell)));
  }
}
