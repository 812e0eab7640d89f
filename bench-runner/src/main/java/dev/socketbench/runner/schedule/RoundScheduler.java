package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.SizeBoundaries;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Schedules the remaining rounds of a run, as batches in seeded random order. */
public final class RoundScheduler {
  private RoundScheduler() {}

  /**
   * Returns the batches that remain to be measured. An incomplete or failed round is repeated in
   * full under a new number, because its trials cannot be paired with trials from other JVMs and
   * times.
   */
  public static List<Batch> listRemainingBatches(Plan plan, long seed, List<Trial> storedTrials) {
    return listRemainingBatches(plan, seed, storedTrials, Sweep::getMinRoundCount);
  }

  /** The same, for sweeps that need the complete rounds that {@code roundCounter} returns. */
  public static List<Batch> listRemainingBatches(
      Plan plan, long seed, List<Trial> storedTrials, ToIntFunction<Sweep> roundCounter) {
    Map<String, List<Trial>> trialsBySweep =
        storedTrials.stream().collect(groupingBy(Trial::sweep));
    int lastRound = findLastRound(storedTrials);
    NavigableMap<Integer, List<Case>> casesByRound = new TreeMap<>();
    for (Sweep sweep : plan.listSweeps()) {
      List<Case> cases = sweep.listCases();
      List<Trial> sweepTrials = trialsBySweep.getOrDefault(sweep.name(), List.of());
      Predicate<Trial> isTransientFailure = createTransientFailureFilter(sweepTrials);
      long completedRoundCount =
          sweepTrials.stream().collect(groupingBy(Trial::round)).values().stream()
              .filter(trials ->
                  trials.stream().noneMatch(isTransientFailure) && isRoundComplete(cases, trials))
              .count();
      // A failed round that the stopping rule added is also repeated.
      int lastSweepRound = findLastRound(sweepTrials);
      boolean lastRoundFailed =
          sweepTrials.stream()
              .anyMatch(trial -> trial.round() == lastSweepRound && isTransientFailure.test(trial));
      long remainingRoundCount =
          Math.max(roundCounter.applyAsInt(sweep) - completedRoundCount, lastRoundFailed ? 1 : 0);
      for (int i = 1; i <= remainingRoundCount; i++) {
        casesByRound.computeIfAbsent(lastRound + i, _ -> new ArrayList<>()).addAll(cases);
      }
    }
    return casesByRound.entrySet().stream()
        .flatMap(
            roundEntry -> createBatches(roundEntry.getKey(), roundEntry.getValue(), seed).stream())
        .toList();
  }

  /**
   * Returns one more round of {@code cases}, or an empty list if it would exceed the trial limit.
   */
  public static List<Batch> createAdditionalRound(
      List<Case> cases, long seed, List<Trial> storedTrials) {
    return storedTrials.size() + countTrials(cases) > Plan.MAX_TRIALS
        ? List.of()
        : createBatches(findLastRound(storedTrials) + 1, cases, seed);
  }

  /**
   * Returns {@code batch} with the capacities that {@code storedTrials} last found for its cells.
   */
  public static Batch withPreviousCapacities(Batch batch, List<Trial> storedTrials) {
    Map<String, Map<Cell, Long>> capacitiesBySweep = new HashMap<>();
    for (Trial trial : storedTrials) {
      Capacity capacity = trial.result().capacity();
      if (trial.result().isOk() && capacity != null && capacity.perSecond() != null) {
        capacitiesBySweep
            .computeIfAbsent(trial.sweep(), _ -> new HashMap<>())
            .put(trial.cell(), capacity.perSecond());
      }
    }
    List<Case> cases =
        batch.cases().stream()
            .map(benchmarkCase ->
                new Case(
                    benchmarkCase.sweep(),
                    benchmarkCase.cells(),
                    benchmarkCase.sameClient(),
                    capacitiesBySweep.getOrDefault(benchmarkCase.sweep().name(), Map.of())))
            .toList();
    return new Batch(batch.round(), cases, batch.seed());
  }

  /** Returns the approximate number of trials that {@code cases} produce in one round. */
  public static int countTrials(List<Case> cases) {
    return cases.stream()
        .mapToInt(benchmarkCase ->
            benchmarkCase.cells().size() * benchmarkCase.sweep().estimateTrialsPerCell())
        .sum();
  }

  private static int findLastRound(List<Trial> storedTrials) {
    return storedTrials.stream().mapToInt(Trial::round).max().orElse(0);
  }

  private static List<Batch> createBatches(int roundNumber, List<Case> cases, long seed) {
    Random random = new Random(new SplittableRandom(seed + roundNumber).nextLong());
    List<Case> shuffledCases = new ArrayList<>(cases);
    Collections.shuffle(shuffledCases, random);
    // Capacity searches run last, because JIT compilation makes a latency SLO easy to miss.
    shuffledCases.sort(comparing(benchmarkCase -> benchmarkCase.sweep().findSlo().isPresent()));
    return shuffledCases.stream()
        .collect(groupingBy(BatchJvms::of, LinkedHashMap::new, toList()))
        .values()
        .stream()
        .map(batchCases -> new Batch(roundNumber, batchCases, random.nextLong()))
        .toList();
  }

  /** Matches failed trials, except those of a cell that has two or more trials, all failed. */
  private static Predicate<Trial> createTransientFailureFilter(List<Trial> trials) {
    Predicate<Trial> isFailure = trial -> trial.result().getOutcome().isFailure();
    Map<Cell, List<Trial>> trialsByCell = trials.stream().collect(groupingBy(Trial::cell));
    return isFailure.and(trial -> {
      List<Trial> cellTrials = trialsByCell.getOrDefault(trial.cell(), List.of());
      return cellTrials.size() == 1 || !cellTrials.stream().allMatch(isFailure);
    });
  }

  private static boolean isRoundComplete(List<Case> cases, List<Trial> trials) {
    Sweep sweep = cases.getFirst().sweep();
    if (sweep.isSearch()) {
      Map<Cell, List<Trial>> trialsBySearch =
          trials.stream().collect(groupingBy(trial -> trial.cell().withDefault(BUFFER)));
      return cases.stream()
          .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
          .allMatch(startCell ->
              new SizeBoundaries(
                      trialsBySearch.getOrDefault(startCell.withDefault(BUFFER), List.of()))
                  .findNextSize(startCell.getBufferBytes(), sweep.getMaxBufferBytes())
                  .isEmpty());
    }
    return trials.stream()
            .filter(trial -> !trial.result().hasWarning(WarningType.CUT_SHORT))
            .count()
        >= countTrials(cases);
  }
}
