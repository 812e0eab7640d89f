package dev.socketbench.report.sections;

import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.analysis.ServerEnvironments;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Builds the section with a run's environment and the command that reproduces it. */
public final class EnvironmentSection {
  private EnvironmentSection() {}

  public static List<Block> buildBlocks(RunInfo runInfo) {
    List<Environment> workers = ServerEnvironments.separatePrograms(runInfo);
    boolean hasProgram = workers.stream().anyMatch(ServerEnvironments::isProgram);
    Map<String, Set<String>> valuesByProperty = new LinkedHashMap<>();
    for (Environment worker : workers) {
      worker
          .facts()
          .forEach((name, value) ->
              valuesByProperty.computeIfAbsent(name, _ -> new HashSet<>()).add(value));
    }
    // Properties with the same value on every worker are listed once.
    List<List<String>> commonRows = new ArrayList<>();
    List<String> differingProperties = new ArrayList<>();
    valuesByProperty.forEach((name, distinctValues) -> {
      if (distinctValues.size() == 1 && !(hasProgram && ServerEnvironments.isJvmFact(name))) {
        commonRows.add(List.of(name, distinctValues.iterator().next()));
      } else {
        differingProperties.add(name);
      }
    });
    List<Block> blocks = new ArrayList<>(List.of(new Block.Heading("Environment")));
    if (!commonRows.isEmpty()) {
      List<String> workerNames =
          workers.stream().map(Environment::formatWorkerName).distinct().toList();
      String caption =
          "The machine and JVM of the workers: " + TextUtils.formatList(workerNames) + ".";
      blocks.add(Table.of(caption, List.of("Fact", "Value"), 1, commonRows));
    }
    if (!differingProperties.isEmpty()) {
      blocks.add(buildDifferenceTable(workers, differingProperties));
    }
    String originText =
        "Started at " + runInfo.startedAt() + " by socketbench " + runInfo.version();
    blocks.add(new Block.Paragraph(originText + ". To repeat it:"));
    blocks.add(new Block.Command(runInfo.command()));
    return blocks;
  }

  private static Table buildDifferenceTable(List<Environment> workers, List<String> properties) {
    Predicate<Environment> hasProperty =
        worker -> properties.stream().anyMatch(worker.facts()::containsKey);
    TableBuilder<Environment> tableBuilder =
        Table.builder(
                workers.stream().filter(hasProperty.or(ServerEnvironments::isProgram)).toList())
            .keyColumn("Worker", Environment::formatWorkerName)
            .keyColumn("Used for", worker -> describeCells(worker, workers));
    for (String name : properties) {
      tableBuilder.column(name, worker -> worker.facts().getOrDefault(name, Table.MISSING));
    }
    return tableBuilder.build("What differs between the workers:");
  }

  /**
   * Returns the version, date, JVM and CPUs of {@code runInfo}. Hostnames are omitted because the
   * text is embedded in every chart.
   */
  public static String formatAttribution(RunInfo runInfo) {
    String studySuffix = runInfo.study() == null ? "" : ", study " + runInfo.study();
    String date = runInfo.startedAt().replaceFirst("T.*", "");
    Set<String> attributionParts = new LinkedHashSet<>();
    Set<String> cpuDescriptions = new LinkedHashSet<>();
    attributionParts.add("Source: socketbench " + runInfo.version() + studySuffix + ", " + date);
    List<Environment> workers = ServerEnvironments.separatePrograms(runInfo);
    boolean hasProgram = workers.stream().anyMatch(ServerEnvironments::isProgram);
    for (Environment worker : workers) {
      Map<String, String> facts = worker.facts();
      if (facts.containsKey("java") && !hasProgram) {
        attributionParts.add("Java " + facts.get("java"));
      }
      if (facts.containsKey("cpu")) {
        attributionParts.add(facts.get("cpu"));
      }
      String cpuCount = facts.get("usableCpus");
      if (cpuCount != null) {
        cpuDescriptions.add(
            worker.side() + " on " + cpuCount + (cpuCount.equals("1") ? " CPU" : " CPUs"));
      }
    }
    attributionParts.addAll(cpuDescriptions);
    return String.join("; ", attributionParts) + ".";
  }

  private static String describeCells(Environment worker, List<Environment> workers) {
    List<String> workerNames = workers.stream().map(Environment::formatWorkerName).toList();
    if (worker.side().equals(Environment.WIRE)) {
      return "those on " + worker.facts().get(Environment.WIRE);
    } else if (Collections.frequency(workerNames, worker.formatWorkerName()) == 1) {
      return "all";
    }
    return worker.cells().isEmpty() ? "not stored in this run" : String.join("; ", worker.cells());
  }
}
