package dev.socketbench.report.analysis;

import static java.util.stream.Collectors.partitioningBy;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.value.Program;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Separates programs from models in the stored environments. A program shares the host and the CPUs
 * of the worker that supervises it, but not that worker's JVM.
 */
public final class ServerEnvironments {
  private static final Predicate<String> IS_HOST_FACT =
      Pattern.compile(
              "os|cpu|cpus|usableCpus|cpuQuota|memory|timerStep|openFileLimit|threadLimit|mtu"
                  + "|idleRoundTrip|(net|kern)\\..*")
          .asMatchPredicate();

  private ServerEnvironments() {}

  /**
   * Returns the environments of {@code runInfo}, with only the host's facts in those of programs.
   */
  public static List<Environment> separatePrograms(RunInfo runInfo) {
    List<String> programNames =
        runInfo.plan().getValues().listValues(Options.PROGRAM).stream().map(Program::name).toList();
    List<String> programPhrases =
        programNames.stream()
            .map(name -> Axis.SERVER.describeCellValue(Cell.DEFAULT.with(Axis.SERVER, name)))
            .toList();
    List<Environment> separatedEnvironments = new ArrayList<>();
    for (Environment workerEnvironment : runInfo.environments()) {
      Map<Boolean, List<String>> cellsByIsProgram =
          workerEnvironment.cells().stream()
              .collect(
                  partitioningBy(cell ->
                      !Collections.disjoint(List.of(cell.split(", ", -1)), programPhrases)));
      List<String> programCells = cellsByIsProgram.getOrDefault(true, List.of());
      List<String> modelCells = cellsByIsProgram.getOrDefault(false, List.of());
      if (programCells.isEmpty() || !modelCells.isEmpty()) {
        separatedEnvironments.add(
            new Environment(
                workerEnvironment.side(),
                workerEnvironment.host(),
                workerEnvironment.facts(),
                modelCells));
      }
      if (!programCells.isEmpty()) {
        Map<String, String> hostFacts = new LinkedHashMap<>(workerEnvironment.facts());
        hostFacts.keySet().removeIf(IS_HOST_FACT.negate());
        separatedEnvironments.add(
            new Environment(
                workerEnvironment.side(), workerEnvironment.host(), hostFacts, programCells));
      }
    }
    return separatedEnvironments;
  }

  /** Returns whether one of the {@link #separatePrograms separated} environments is a program's. */
  public static boolean isProgram(Environment environment) {
    return environment.side().equals(Environment.SERVER_SIDE)
        && !environment.cells().isEmpty()
        && environment.facts().keySet().stream().allMatch(IS_HOST_FACT);
  }

  /** Returns whether the fact describes a JVM, and so is unknown for a program. */
  public static boolean isJvmFact(String name) {
    return List.of("java", "collector", "maxHeap", "jvmArguments").contains(name);
  }
}
