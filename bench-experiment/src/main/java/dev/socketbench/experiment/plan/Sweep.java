package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;

import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.experiment.value.Slo;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The Cartesian product of a set of axis values.
 *
 * @param name empty if the plan has no named sweeps
 * @param values the plan's settings, overridden by the sweep's
 */
public record Sweep(String name, SettingValues values) {

  /** The round count of {@code --rounds auto} in a sweep that is not {@link #isSequential}. */
  public static final int DEFAULT_ROUNDS = 6;

  public static final int MIN_SEQUENTIAL_ROUNDS = 3;
  public static final int MAX_SEQUENTIAL_ROUNDS = 8;

  private static final int TRIALS_PER_SEARCH = 10;

  public boolean hasAutoConnections() {
    return values.containsValue(CONNECTIONS, Axis.AUTO_CONNECTIONS);
  }

  /**
   * Returns the connections of this sweep's cells until {@code --connections auto} is resolved. An
   * open loop starts with more, so that a request seldom waits for its connection.
   */
  public long getInitialConnections() {
    return !values.isDefault(Axis.RATE) ? 64 : findSlo().isPresent() ? 32 : 8;
  }

  public Sweep withConnections(long connectionCount) {
    return new Sweep(
        name, values.withOverrides(new SettingValues().set(CONNECTIONS, List.of(connectionCount))));
  }

  public Axis<?> getComparedAxis() {
    return Axis.getByName(values.get(Options.VERSUS));
  }

  /**
   * Whether each case ends once its verdicts are settled. That takes {@code --rounds auto} and
   * contenders to compare. Under {@code --precision}, the width of the intervals decides instead.
   */
  public boolean isSequential() {
    return values.get(Options.ROUNDS).isEmpty()
        && !values.hasSetting(Options.PRECISION)
        && !isSearch()
        && getAxisValues(getComparedAxis()).size() > 1;
  }

  /** Returns the round count, or its upper bound if the sweep {@link #isSequential}. */
  public int getRoundCount() {
    return isSequential() ? MAX_SEQUENTIAL_ROUNDS : getMinRoundCount();
  }

  /** Returns the number of rounds in which every case is measured, whatever the results. */
  public int getMinRoundCount() {
    return (int)
        values.get(Options.ROUNDS).orElse(isSequential() ? MIN_SEQUENTIAL_ROUNDS : DEFAULT_ROUNDS);
  }

  /** Whether each cell is the starting point of a search over buffer sizes. */
  public boolean isSearch() {
    return values.get(Options.SEARCH);
  }

  /** Returns the latency bound, if capacity is measured instead of throughput. */
  public Optional<Slo> findSlo() {
    return values.findValue(Options.SLO);
  }

  public SliceLength getSliceLength() {
    return values.get(Options.SLICE);
  }

  /** Estimates the number of trials per cell and round. */
  public int estimateTrialsPerCell() {
    return isSearch() ? TRIALS_PER_SEARCH : 1;
  }

  /** The largest buffer size, at which a search ends. */
  public long getMaxBufferBytes() {
    return Collections.max(values.listValues(BUFFER));
  }

  /** Returns an upper bound on the trials per round, without creating the cells. */
  public double estimateTrialsPerRound() {
    return Axis.ALL.stream()
        .mapToDouble(axis -> getAxisValues(axis).size())
        .reduce(estimateTrialsPerCell(), (a, b) -> a * b);
  }

  public List<Case> listCases() {
    if (hasAutoConnections()) {
      return withConnections(getInitialConnections()).listCases().stream()
          .map(initialCase -> new Case(this, initialCase.cells(), initialCase.sameClient()))
          .toList();
    }
    Stream<Cell> gridCells = Stream.of(Cell.DEFAULT);
    Axis<?> comparedAxis = getComparedAxis();
    for (Axis<?> axis : Axis.ALL) {
      if (!axis.equals(comparedAxis)) {
        gridCells = expandAxis(gridCells, axis);
      }
    }
    return gridCells.map(cell -> createCase(cell, comparedAxis)).toList();
  }

  Stream<Cell> streamCells() {
    return listCases().stream().flatMap(benchmarkCase -> benchmarkCase.cells().stream());
  }

  private Case createCase(Cell baseCell, Axis<?> comparedAxis) {
    List<Cell> cells =
        expandAxis(Stream.of(baseCell), comparedAxis)
            .map(cell ->
                cell.get(CLIENT).equals(Axis.SAME)
                    ? cell.with(CLIENT, cell.getServerModel())
                    : cell)
            .toList();
    return new Case(this, cells, baseCell.get(CLIENT).equals(Axis.SAME));
  }

  private <T> Stream<Cell> expandAxis(Stream<Cell> cells, Axis<T> axis) {
    List<T> axisValues = getAxisValues(axis);
    return cells.flatMap(cell -> axisValues.stream().map(value -> cell.with(axis, value)));
  }

  /**
   * Duplicate values are separate contenders on the compared axis, and are removed on other axes.
   */
  private <T> List<T> getAxisValues(Axis<T> axis) {
    if (isSearch() && axis.equals(BUFFER)) {
      return List.of(Collections.min(values.listValues(axis), axis.getComparator()));
    }
    return axis.equals(getComparedAxis())
        ? values.listValues(axis)
        : values.listValues(axis).stream().distinct().toList();
  }
}
