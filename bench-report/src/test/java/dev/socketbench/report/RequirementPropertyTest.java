package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.compare.GateStatus;
import dev.socketbench.report.compare.Requirement;
import dev.socketbench.report.compare.RunDifference;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.function.DoubleSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** However a contender is made worse than the tolerance, {@code --require} no longer passes. */
class RequirementPropertyTest {
  private static final int RUN_COUNT = 100;
  private static final double TOLERANCE = 0.1;
  private static final List<Results> PASSING_RUNS = createPassingRuns(false);
  private static final List<Results> PASSING_SLO_RUNS = createPassingRuns(true);

  /** Each way in which results can say that a contender is worse. */
  enum InjectedFault {
    MISSING,
    SKIPPED,
    DEADLOCK,
    STALLED,
    TIMEOUT,
    EXHAUSTED,
    ERROR,
    CORRUPT,
    NO_CAPACITY,
    SLOWER,
    COSTLIER,
    WORSE_TAIL,
    CPU_NOT_MEASURED,
    CPU_OF_BOTH_NOT_MEASURED,
    CRASH_BESIDE_OK_TRIAL,
    OTHER_STATUS,
    SOME_OTHER_STATUSES,
    EMPTY_BODIES,
    ONE_IN_SIX_EMPTY,
    ONE_IN_25_EMPTY,
    LARGER_REPLIES,
    DROPPED_REQUESTS,
    COMPILING,
    UNSETTLED;

    /**
     * Whether the fault affects every round. Other faults change the outcome of some or all trials.
     */
    boolean isPersistent() {
      return compareTo(SLOWER) >= 0 && this != CRASH_BESIDE_OK_TRIAL;
    }
  }

  @Test
  void runWithoutFaultPasses() {
    for (List<Results> runs : List.of(PASSING_RUNS, PASSING_SLO_RUNS)) {
      for (int runIndex = 0; runIndex < runs.size(); runIndex++) {
        Results passingRun = runs.get(runIndex);
        assertThat(evaluateGates(passingRun, passingRun))
            .as("run %s", runIndex)
            .containsOnly(GateStatus.MET);
        assertThat(passesRegressionCheck(passingRun, passingRun)).as("run %s", runIndex).isTrue();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(InjectedFault.class)
  void runWithInjectedFaultNeverPasses(InjectedFault fault) {
    Random random = new Random(23 + fault.name().hashCode());
    for (int runIndex = 0; runIndex < PASSING_RUNS.size(); runIndex++) {
      boolean hasSlo =
          fault == InjectedFault.NO_CAPACITY
              || ((fault == InjectedFault.SLOWER || !fault.isPersistent())
                  && random.nextInt(3) == 0);
      Results passingRun = (hasSlo ? PASSING_SLO_RUNS : PASSING_RUNS).get(runIndex);
      Results faultyRun = injectFault(passingRun, fault, random);
      assertThat(evaluateGates(passingRun, faultyRun))
          .as("run %s", runIndex)
          .doesNotContain(GateStatus.MET);
      if (fault.compareTo(InjectedFault.CPU_NOT_MEASURED) >= 0) {
        assertThat(passesRegressionCheck(passingRun, faultyRun)).as("run %s", runIndex).isFalse();
      }
    }
  }

  private static boolean passesRegressionCheck(Results baselineRun, Results candidateRun) {
    RunDifference difference =
        new RunDifference(baselineRun, candidateRun, 0.95, OptionalDouble.of(TOLERANCE), false);
    return difference.getStatus() == GateStatus.MET;
  }

  /** As in a real run, rounds are added while the gate is undecided. */
  @Test
  void identicalServersWithRareDropsAndVariableRepliesPass() {
    Random random = new Random(32);
    for (int runIndex = 0; runIndex < RUN_COUNT; runIndex++) {
      Results results =
          SyntheticRuns.of(
              "{server: [nio, nio], connections: 8, buffer: 1k, rounds: 30}",
              (round, contender, cell) -> {
                long noContentCount =
                    random.ints(1000, 0, 100).filter(randomValue -> randomValue == 0).count();
                long dropCount =
                    random.ints(1000, 0, 2000).filter(randomValue -> randomValue == 0).count();
                return SyntheticRuns.withReplies(
                    SyntheticRuns.createOkResult(cell, 1e4, 1e4, 1e6),
                    1000 * Math.exp(0.05 * random.nextGaussian()),
                    createReplies(noContentCount, dropCount));
              });
      GateStatus status = GateStatus.UNPROVEN;
      for (int roundCount = 6; roundCount <= 30 && status == GateStatus.UNPROVEN; roundCount++) {
        Results storedResults =
            new Results(
                results.run(), results.trials().subList(0, 2 * roundCount), Optional.empty());
        status = Requirement.ofSingleRun(Analysis.of(storedResults), TOLERANCE, 0.95).getStatus();
      }

      assertThat(status).as("run %s", runIndex).isEqualTo(GateStatus.MET);
    }
  }

  /** The replies to 1,000 requests, with status 200 or 204. */
  private static Replies createReplies(long noContentCount, long dropCount) {
    return new Replies(
        Map.of(200, 1000 - noContentCount, 204, noContentCount),
        0,
        0,
        0,
        dropCount,
        0,
        null,
        noContentCount);
  }

  /** The gate within the second run, and between the two. */
  private static List<GateStatus> evaluateGates(Results baselineRun, Results candidateRun) {
    return List.of(
        Requirement.ofSingleRun(Analysis.of(candidateRun), TOLERANCE, 0.95).getStatus(),
        Requirement.ofTwoRuns(baselineRun, candidateRun, TOLERANCE, 0.95, false).getStatus());
  }

  /** Returns a run for each combination of servers, connections, sweeps and round count. */
  private static List<Results> createPassingRuns(boolean hasSlo) {
    Random random = new Random(23);
    List<Results> runs = new ArrayList<>();
    for (String servers : List.of("blocking, nio", "nio, nio", "blocking, nio, netty")) {
      for (String connections : List.of("8", "1, 8")) {
        for (String sweepsYaml : List.of("", ", sweeps: [{name: a}, {name: b, pipeline: 2}]")) {
          for (int roundCount = 4; roundCount <= 12; roundCount++) {
            String planYaml =
                "{server: [%s], connections: [%s], buffer: 1k, rounds: %s%s%s}"
                    .formatted(
                        servers,
                        connections,
                        roundCount,
                        hasSlo ? ", slo: p99=10ms" : "",
                        sweepsYaml);
            runs.add(createPassingRun(planYaml, random, hasSlo));
          }
        }
      }
    }
    return runs;
  }

  private static Results createPassingRun(String planYaml, Random random, boolean hasSlo) {
    DoubleSupplier noiseSupplier = () -> 1 + 0.01 * random.nextDouble();
    return SyntheticRuns.of(
        planYaml,
        (round, contender, cell) ->
            hasSlo
                ? SyntheticRuns.createCapacityResult(
                    cell, Math.round(1e4 * noiseSupplier.getAsDouble()), 0)
                : SyntheticRuns.withReplies(
                    SyntheticRuns.createOkResult(
                        cell,
                        1e4 * noiseSupplier.getAsDouble(),
                        1e4 * noiseSupplier.getAsDouble(),
                        1e6 * noiseSupplier.getAsDouble()),
                    1000 * noiseSupplier.getAsDouble(),
                    createReplies(0, round == 2 ? 1 : 0)));
  }

  /**
   * Injects {@code fault} into one cell of a non-baseline contender. A metric changes in every
   * round, an outcome in some or all.
   */
  private static Results injectFault(Results passingRun, InjectedFault fault, Random random) {
    List<Trial> candidateTrials =
        passingRun.trials().stream().filter(trial -> trial.contender() > 0).toList();
    Trial targetTrial = candidateTrials.get(random.nextInt(candidateTrials.size()));
    // The noise can hide up to 2% of it.
    double degradationFactor = 1.14 + random.nextDouble() * (random.nextBoolean() ? 0.05 : 5);
    double faultProbability =
        fault.isPersistent() || random.nextBoolean() ? 1 : random.nextDouble();
    List<Trial> trials = new ArrayList<>();
    for (Trial trial : passingRun.trials()) {
      boolean isAffected =
          trial.sweep().equals(targetTrial.sweep())
              && trial.cell().equals(targetTrial.cell())
              && trial.contender() == targetTrial.contender()
              && (trial.round() == targetTrial.round() || random.nextDouble() < faultProbability);
      if (fault == InjectedFault.CPU_OF_BOTH_NOT_MEASURED) {
        trials.add(
            trial.withResult(
                degradeResult(trial, InjectedFault.CPU_NOT_MEASURED, degradationFactor)));
      } else if (!isAffected) {
        trials.add(trial);
      } else if (fault == InjectedFault.CRASH_BESIDE_OK_TRIAL) {
        trials.addAll(
            List.of(
                trial,
                trial.withResult(degradeResult(trial, InjectedFault.ERROR, degradationFactor))));
      } else if (fault != InjectedFault.MISSING) {
        trials.add(trial.withResult(degradeResult(trial, fault, degradationFactor)));
      }
    }
    return new Results(passingRun.run(), trials, Optional.empty());
  }

  private static Measurement degradeResult(
      Trial trial, InjectedFault fault, double degradationFactor) {
    Cell cell = trial.cell();
    return switch (fault) {
      case NO_CAPACITY -> SyntheticRuns.createCapacityResult(cell, 0, 0);
      case SLOWER ->
          trial.result().capacity() == null
              ? SyntheticRuns.createOkResult(cell, 1e4 / degradationFactor, 1e4, 1e6)
              : SyntheticRuns.createCapacityResult(cell, Math.round(1e4 / degradationFactor), 0);
      case COSTLIER -> SyntheticRuns.createOkResult(cell, 1e4, 1e4 * degradationFactor, 1e6);
      case WORSE_TAIL -> SyntheticRuns.createOkResult(cell, 1e4, 1e4, 1e6 * degradationFactor);
      case CPU_NOT_MEASURED ->
          SyntheticRuns.createOkResult(cell, 1e4, SyntheticRuns.encodeLatency(1e6), null);
      case OTHER_STATUS -> SyntheticRuns.withReplies(trial.result(), 1000, createReplies(1000, 0));
      case SOME_OTHER_STATUSES ->
          SyntheticRuns.withReplies(trial.result(), 1000, createReplies(20, 0));
      case EMPTY_BODIES -> SyntheticRuns.withReplies(trial.result(), 100, createReplies(0, 0));
      case ONE_IN_SIX_EMPTY -> SyntheticRuns.withReplies(trial.result(), 850, createReplies(0, 0));
      case ONE_IN_25_EMPTY ->
          SyntheticRuns.withReplies(
              trial.result(), 970, new Replies(Map.of(200, 1000L), 0, 0, 0, 0, 0, null, 40L));
      case LARGER_REPLIES ->
          SyntheticRuns.withReplies(trial.result(), 1000 * degradationFactor, createReplies(0, 0));
      case DROPPED_REQUESTS ->
          SyntheticRuns.withReplies(
              trial.result(), 1000, createReplies(0, Math.round(10 * degradationFactor)));
      case COMPILING ->
          trial
              .result()
              .withWarnings(List.of(Warning.of(WarningType.COMPILING, Map.of("serverShare", 0.5))));
      case UNSETTLED ->
          trial.result().withWarnings(List.of(Warning.of(WarningType.UNSETTLED, Map.of())));
      default -> Measurement.ofOutcome(Outcome.valueOf(fault.name()), "made up");
    };
  }
}
