package dev.socketbench.report.compare;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Matches the cells of two runs, A and B. */
final class RunPairs {
  /** Axes that are ignored for matching if they are constant within a run. */
  private static final List<Axis<?>> JVM_AXES =
      List.of(Axis.JAVA, Axis.SERVER_JAVA, Axis.SERVER_JVM);

  private final List<CellPair> pairs = new ArrayList<>();
  private final Set<CellPair> unplannedPairs = new HashSet<>();

  /**
   * A cell matches the same cell in the sweep of the same name. Where each run has it only once,
   * the names do not matter. Nor do the connections, if both runs chose them automatically.
   */
  RunPairs(Results baselineRun, Results candidateRun) {
    List<String> autoSweepNames =
        baselineRun.run().autoConnections().stream()
            .map(ConnectionChoice::sweep)
            .filter(sweepName -> candidateRun.run().findConnectionChoice(sweepName).isPresent())
            .toList();
    Map<Cell, Map<Slot, CellSummary>> baselineCells = indexCells(baselineRun, autoSweepNames);
    Map<Cell, Map<Slot, CellSummary>> candidateCells = indexCells(candidateRun, autoSweepNames);
    for (Cell cell :
        Stream.concat(baselineCells.keySet().stream(), candidateCells.keySet().stream())
            .distinct()
            .toList()) {
      Map<Slot, CellSummary> baselineSlots = baselineCells.getOrDefault(cell, Map.of());
      Map<Slot, CellSummary> candidateSlots = candidateCells.getOrDefault(cell, Map.of());
      if (baselineSlots.size() == 1 && candidateSlots.size() == 1) {
        addPair(
            baselineSlots.values().iterator().next(), candidateSlots.values().iterator().next());
      } else {
        Stream.concat(baselineSlots.keySet().stream(), candidateSlots.keySet().stream())
            .distinct()
            .forEach(slot -> addPair(baselineSlots.get(slot), candidateSlots.get(slot)));
      }
    }
  }

  private void addPair(@Nullable CellSummary baseline, @Nullable CellSummary candidate) {
    CellSummary presentCell = requireNonNullElse(baseline, candidate);
    CellSummary unmeasuredCell =
        CellSummary.createUnmeasured(presentCell.getSweep(), presentCell.getCell());
    CellPair pair =
        new CellPair(
            "B",
            requireNonNullElse(candidate, unmeasuredCell),
            "A",
            requireNonNullElse(baseline, unmeasuredCell),
            false);
    pairs.add(pair);
    if (candidate == null) {
      unplannedPairs.add(pair);
    }
  }

  /** Every cell that either run planned or measured. */
  List<CellPair> getPairs() {
    return pairs;
  }

  /** Whether B was to measure this cell. */
  boolean isPlanned(CellPair pair) {
    return !unplannedPairs.contains(pair);
  }

  /**
   * Identifies an occurrence of a cell in a run. Several contenders can share a cell, as in a noise
   * check.
   */
  private record Slot(String sweep, long occurrenceIndex) {}

  private static Map<Cell, Map<Slot, CellSummary>> indexCells(
      Results results, List<String> autoSweepNames) {
    List<Cell> plannedCells = results.run().plan().streamCells().toList();
    List<Axis<?>> fixedAxes =
        JVM_AXES.stream()
            .filter(
                axis -> plannedCells.stream().map(cell -> cell.get(axis)).distinct().count() == 1)
            .toList();
    Map<Cell, Map<Slot, CellSummary>> cells = new LinkedHashMap<>();
    for (Grid grid : Analysis.of(results).getPlannedGrids()) {
      for (CellSummary summary : grid.getAllCases().stream().flatMap(List::stream).toList()) {
        Map<Slot, CellSummary> slots =
            cells.computeIfAbsent(
                summary
                    .getCell()
                    .retainAxes(axis ->
                        !fixedAxes.contains(axis)
                            && !(axis.equals(Axis.CONNECTIONS)
                                && autoSweepNames.contains(grid.getName()))),
                _ -> new LinkedHashMap<>());
        slots.put(
            new Slot(
                grid.getName(),
                slots.keySet().stream()
                    .filter(slot -> slot.sweep().equals(grid.getName()))
                    .count()),
            summary);
      }
    }
    return cells;
  }
}
