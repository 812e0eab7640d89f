package dev.socketbench.report.compare;

import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.analysis.ServerEnvironments;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiConsumer;

/** What differs between two runs' machines, JVMs and ways of measuring. */
final class EnvironmentChanges {
  private EnvironmentChanges() {}

  /** A line for each difference. */
  static List<String> listDifferences(RunInfo firstRun, RunInfo secondRun) {
    Map<String, Set<String>> firstProperties = collectProperties(firstRun);
    Map<String, Set<String>> secondProperties = collectProperties(secondRun);
    Set<String> absentValue = Set.of("none");
    Set<String> propertyNames = new LinkedHashSet<>(firstProperties.keySet());
    propertyNames.addAll(secondProperties.keySet());
    propertyNames.removeIf(
        name -> Objects.equals(firstProperties.get(name), secondProperties.get(name)));
    List<String> differences = new ArrayList<>();
    for (String name : propertyNames) {
      String firstValue = String.join(" ", firstProperties.getOrDefault(name, absentValue));
      String secondValue = String.join(" ", secondProperties.getOrDefault(name, absentValue));
      differences.add("%s: %s in A, %s in B".formatted(name, firstValue, secondValue));
    }
    return differences;
  }

  private static Map<String, Set<String>> collectProperties(RunInfo runInfo) {
    Map<String, Set<String>> properties = new TreeMap<>();
    BiConsumer<String, String> propertyCollector =
        (name, value) -> properties.computeIfAbsent(name, _ -> new TreeSet<>()).add(value);
    propertyCollector.accept("socketbench", runInfo.version());
    for (Environment environment : ServerEnvironments.separatePrograms(runInfo)) {
      propertyCollector.accept(environment.side() + " host", environment.host());
      environment.facts().entrySet().stream()
          .filter(property -> !property.getKey().equals(Environment.IDLE_ROUND_TRIP))
          .forEach(property ->
              propertyCollector.accept(
                  environment.side() + " " + property.getKey(), property.getValue()));
    }
    runInfo
        .plan()
        .getValues()
        .listValues(Options.JVM_OPTION)
        .forEach(option -> propertyCollector.accept("JVM options", option));
    for (Setting<?> setting : List.of(Options.HEADER, Options.BODY, Options.SEND)) {
      runInfo
          .plan()
          .getValues()
          .listValues(setting)
          .forEach(value ->
              propertyCollector.accept(setting.getName(), TextUtils.quoteValue(value.toString())));
    }
    for (Sweep sweep : runInfo.plan().listSweeps()) {
      SettingValues settingValues = sweep.values();
      propertyCollector.accept(
          "warm-up", Options.WARMUP.formatForDisplay(settingValues.get(Options.WARMUP)));
      sweep.findSlo().ifPresent(slo -> propertyCollector.accept("slo", slo.toString()));
      propertyCollector.accept("slice", Options.SLICE.formatForDisplay(sweep.getSliceLength()));
      propertyCollector.accept(
          "trial length",
          settingValues
              .findValue(Options.BYTES)
              .map(Options.BYTES::formatForDisplay)
              .orElse(Options.DURATION.formatForDisplay(settingValues.get(Options.DURATION))));
    }
    return properties;
  }
}
