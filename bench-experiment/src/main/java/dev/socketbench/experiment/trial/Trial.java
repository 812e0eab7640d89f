package dev.socketbench.experiment.trial;

import dev.socketbench.experiment.plan.Cell;

/**
 * One measurement of one cell: a line of {@code trials.jsonl}.
 *
 * @param contender the index of the cell's value on the axis compared
 * @param sameClient whether the client was chosen to follow the server
 */
public record Trial(
    int round, String sweep, int contender, Cell cell, boolean sameClient, Measurement result) {

  public Trial withResult(Measurement newResult) {
    return new Trial(round, sweep, contender, cell, sameClient, newResult);
  }
}
