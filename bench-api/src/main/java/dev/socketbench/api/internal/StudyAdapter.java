package dev.socketbench.api.internal;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.RTT;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Hosts;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.runner.host.CpuPlan;
import dev.socketbench.runner.host.LocalHost;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Adapts a study's links and core counts to this machine, with a note for each change. */
final class StudyAdapter {
  private StudyAdapter() {}

  /**
   * Adapts {@code plan}. Core counts set in {@code options} are kept, and skipped later if
   * unsupported.
   */
  static Plan adaptPlan(Plan plan, SettingValues options, List<String> notes) {
    Set<String> changeNotes = new LinkedHashSet<>();
    if (Hosts.of(plan).hasRemoteHost()) {
      notes.add(
          "The server and the client are on different hosts, so the study uses the real network"
              + " instead of its emulated links. Each side uses all of its host's CPUs.");
      Plan remotePlan =
          hasSweepWithoutWire(plan) && !hasWireOption(options)
              ? plan.filterSweeps(sweep -> !requiresWire(sweep))
              : plan;
      for (Axis<?> axis : List.of(LINK, RTT, LOSS, CORES)) {
        remotePlan = options.hasSetting(axis) ? remotePlan : resetToDefault(remotePlan, axis);
      }
      return remotePlan;
    }
    try (LocalHost localHost = new LocalHost(List.of(), 0)) {
      Plan adaptedPlan = dropUnsupportedWireSweeps(plan, options, localHost, changeNotes);
      if (adaptedPlan.listSweeps().stream().noneMatch(StudyAdapter::requiresWire)) {
        adaptedPlan =
            adaptedPlan.mapAxisValues(LINK, links -> adaptLinks(links, localHost, changeNotes));
      }
      if (!options.hasSetting(CORES)) {
        adaptedPlan =
            adaptedPlan.mapAxisValues(
                CORES,
                coreCounts -> adaptCoreCounts(coreCounts, localHost.getCpuPlan(), changeNotes));
      }
      notes.addAll(changeNotes);
      return adaptedPlan;
    }
  }

  private static <T> Plan resetToDefault(Plan plan, Axis<T> axis) {
    return plan.mapAxisValues(axis, _ -> List.of(Cell.DEFAULT.get(axis)));
  }

  /** Drops the sweeps with delay or loss if those cannot be emulated, unless none would remain. */
  private static Plan dropUnsupportedWireSweeps(
      Plan plan, SettingValues options, LocalHost localHost, Set<String> notes) {
    if (!hasSweepWithoutWire(plan)
        || plan.listSweeps().stream().noneMatch(StudyAdapter::requiresWire)) {
      return plan;
    }
    Optional<String> skipReason =
        options.hasSetting(LINK) && !hasWireOption(options)
            ? Optional.of("--link was given without --rtt")
            : localHost.findLinkSkipReason(Cell.DEFAULT.with(RTT, RTT.parse("1ms")));
    skipReason.ifPresent(
        reason -> notes.add("The runs with network delay or loss were skipped: " + reason + "."));
    return skipReason.isPresent() ? plan.filterSweeps(sweep -> !requiresWire(sweep)) : plan;
  }

  private static boolean hasWireOption(SettingValues options) {
    return options.hasSetting(RTT) || options.hasSetting(LOSS);
  }

  private static boolean hasSweepWithoutWire(Plan plan) {
    return !plan.listSweeps().stream().allMatch(StudyAdapter::requiresWire);
  }

  private static boolean requiresWire(Sweep sweep) {
    return sweep.values().listValues(RTT).stream().anyMatch(rttNanos -> rttNanos > 0)
        || sweep.values().listValues(LOSS).stream().anyMatch(lossPercent -> lossPercent > 0);
  }

  private static List<OptionalLong> adaptLinks(
      List<OptionalLong> links, LocalHost localHost, Set<String> notes) {
    return links.stream()
        .map(link -> {
          Optional<String> skipReason = localHost.findLinkSkipReason(Cell.DEFAULT.with(LINK, link));
          skipReason.ifPresent(reason ->
              notes.add("This study runs on loopback, without its emulated link: " + reason + "."));
          return skipReason.isPresent() ? OptionalLong.empty() : link;
        })
        .distinct()
        .toList();
  }

  private static List<Cores> adaptCoreCounts(
      List<Cores> coreCounts, CpuPlan cpuPlan, Set<String> notes) {
    Optional<String> noPinningReason = cpuPlan.findPinningError();
    if (noPinningReason.isPresent()) {
      notes.add(
          "This study runs once, with cores shared, because it cannot pin CPUs: "
              + noPinningReason.get()
              + ".");
      return List.of(Cores.Keyword.SHARED);
    }
    for (Cores coreCount : coreCounts) {
      if (cpuPlan.findUnsupportedReason(coreCount).isPresent()) {
        long cpusPerSide = coreCount.findCount().orElseThrow();
        notes.add(
            "The %s-core runs were skipped: they need %s CPUs, and this machine can give them %s."
                .formatted(cpusPerSide, 2 * cpusPerSide, 2 * cpuPlan.getMaxCpusPerSide()));
      }
    }
    return coreCounts.stream()
        .filter(coreCount -> cpuPlan.findUnsupportedReason(coreCount).isEmpty())
        .toList();
  }
}
