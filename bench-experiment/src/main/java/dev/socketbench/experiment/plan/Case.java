package dev.socketbench.experiment.plan;

import java.util.List;
import java.util.Map;

/**
 * One combination of all axes except the compared axis, with a cell for each contender. The cells
 * are measured together, so that drift in machine speed cancels in their ratios.
 *
 * @param sameClient whether each cell's client uses the same model as its server
 * @param previousCapacities under {@code --slo}, the last capacity of each cell that has had one
 */
public record Case(
    Sweep sweep, List<Cell> cells, boolean sameClient, Map<Cell, Long> previousCapacities) {
  public Case(Sweep sweep, List<Cell> cells, boolean sameClient) {
    this(sweep, cells, sameClient, Map.of());
  }
}
