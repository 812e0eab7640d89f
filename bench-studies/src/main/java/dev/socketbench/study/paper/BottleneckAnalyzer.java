package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** Derives the cause of a failed throughput claim from the trials' warnings and CPU times. */
final class BottleneckAnalyzer {
  /** Below this CPU usage, summed over client and server, CPU time is not the bottleneck. */
  private static final double MIN_BUSY_CPUS = 0.5;

  private BottleneckAnalyzer() {}

  /** Explains why the candidate of {@code speedup} is not faster than its baseline. */
  static Optional<String> explainMissingSpeedup(Speedup speedup) {
    TrialSelection candidateTrials = speedup.candidate().filterByOutcome(Outcome.OK);
    TrialSelection baselineTrials = speedup.baseline().filterByOutcome(Outcome.OK);
    String candidateName = speedup.candidateName();
    String baselineName = speedup.baselineName();
    if (candidateTrials.getTrials().isEmpty() || baselineTrials.getTrials().isEmpty()) {
      return Optional.empty();
    } else if (hasWarningInMostTrials(candidateTrials, WarningType.BUSY_MACHINE)
        || hasWarningInMostTrials(baselineTrials, WarningType.BUSY_MACHINE)) {
      return Optional.of("other processes kept the machine busy");
    } else if (hasWarningInMostTrials(candidateTrials, WarningType.CRAWL)) {
      String trialCountText =
          candidateTrials.countWarnings(WarningType.CRAWL)
              + " of "
              + candidateTrials.formatTrialCount();
      String delayText =
          isDelayedByTcpTimers(candidateTrials)
              ? "waited on TCP's timers"
              : "spent most of their time waiting";
      return Optional.of(trialCountText + " " + candidateName + " " + delayText);
    } else if (hasWarningInMostTrials(candidateTrials, WarningType.LINK_BOUND)
        && hasWarningInMostTrials(baselineTrials, WarningType.LINK_BOUND)) {
      return Optional.of("the link is full both %s and %s".formatted(candidateName, baselineName));
    }
    return explainByCpuTime(candidateName, candidateTrials, baselineName, baselineTrials);
  }

  private static Optional<String> explainByCpuTime(
      String candidateName,
      TrialSelection candidateTrials,
      String baselineName,
      TrialSelection baselineTrials) {
    double candidateCpuNanos =
        computeMean(candidateTrials, BottleneckAnalyzer::computeCpuPerExchange);
    double baselineCpuNanos =
        computeMean(baselineTrials, BottleneckAnalyzer::computeCpuPerExchange);
    if (candidateCpuNanos == 0 || baselineCpuNanos == 0) {
      return Optional.empty();
    }
    long candidateBytes = candidateTrials.listValues(BUFFER).getFirst();
    long baselineBytes = baselineTrials.listValues(BUFFER).getFirst();
    double exchangeNanos = computeMean(baselineTrials, BottleneckAnalyzer::computeRequestNanos);
    if (candidateBytes == baselineBytes
        && baselineCpuNanos - candidateCpuNanos < (Verdict.MARGIN - 1) * exchangeNanos) {
      return Optional.of(
          "a request uses %s of CPU %s and %s %s, too small a gap to show in a round trip of %s"
              .formatted(
                  Units.formatNanos(candidateCpuNanos),
                  candidateName,
                  Units.formatNanos(baselineCpuNanos),
                  baselineName,
                  Units.formatNanos(exchangeNanos)));
    }
    double busyCpus =
        computeMean(
            candidateTrials,
            trial -> computeTotalCpuNanos(trial) / trial.result().getElapsedNanos());
    if (busyCpus < MIN_BUSY_CPUS) {
      return candidateBytes < baselineBytes
              && !hasWarningInMostTrials(candidateTrials, WarningType.LINK_BOUND)
          ? Optional.of(
              "%s, client and server use only %s of a CPU and mostly wait on round trips, and fewer round trips are needed %s"
                  .formatted(candidateName, Units.formatPercent(busyCpus), baselineName))
          : Optional.empty();
    }
    double cpuPerByteRatio =
        candidateCpuNanos / candidateBytes / (baselineCpuNanos / baselineBytes);
    return cpuPerByteRatio > 1 / Verdict.MARGIN
        ? Optional.of(
            "the CPU time per byte %s is %s times that %s"
                .formatted(
                    candidateName, IntervalFormatter.formatRatio(cpuPerByteRatio), baselineName))
        : Optional.empty();
  }

  /** Explains why the link is not saturated. */
  static Optional<String> explainLowLinkUtilization(TrialSelection trials) {
    Map<WarningType, String> causeByWarningType = new LinkedHashMap<>();
    causeByWarningType.put(WarningType.BUSY_MACHINE, "a busy machine was");
    causeByWarningType.put(
        WarningType.CRAWL,
        isDelayedByTcpTimers(trials) ? "TCP's timers were" : "unexplained waiting was");
    causeByWarningType.put(WarningType.WIRE_BOUND, "the network emulator was");
    causeByWarningType.put(WarningType.CLIENT_BOUND, "the client's CPU was");
    WarningType warningType =
        Collections.max(causeByWarningType.keySet(), comparingLong(trials::countWarnings));
    long warningCount = trials.countWarnings(warningType);
    String cause =
        "%s the bottleneck in %s of %s"
            .formatted(
                causeByWarningType.get(warningType), warningCount, trials.formatTrialCount());
    return warningCount == 0 ? Optional.empty() : Optional.of(cause);
  }

  /**
   * Returns whether every {@code crawl} warning in {@code trials} has evidence of TCP timer delays.
   */
  private static boolean isDelayedByTcpTimers(TrialSelection trials) {
    return trials.getTrials().stream()
        .allMatch(trial ->
            trial.result().warnings().stream()
                .filter(warning -> warning.hasType(WarningType.CRAWL))
                .allMatch(delayWarning -> delayWarning.isCausedByTcpTimers(trial.cell())));
  }

  private static boolean hasWarningInMostTrials(TrialSelection trials, WarningType warningType) {
    return 2 * trials.countWarnings(warningType) >= trials.getTrials().size();
  }

  static double computeRequestNanos(Trial trial) {
    return 1e9 * trial.cell().getConnectionCount() / trial.result().getExchangesPerSecond();
  }

  /** Returns the geometric mean of {@code metric}, or zero if no round recorded it. */
  private static double computeMean(TrialSelection trials, ToDoubleFunction<Trial> metric) {
    return trials.computeMean(metric).map(Interval::value).orElse(0.0);
  }

  /** Returns the CPU nanoseconds per exchange, summed over client and server. */
  private static double computeCpuPerExchange(Trial trial) {
    return computeTotalCpuNanos(trial) / trial.result().getExchangeCount();
  }

  private static double computeTotalCpuNanos(Trial trial) {
    return computeCpuNanos(trial.result().server()) + computeCpuNanos(trial.result().client());
  }

  private static double computeCpuNanos(@Nullable Usage usage) {
    return usage == null || usage.getCpuNanos() == null
        ? Double.NaN
        : usage.getCpuNanos().doubleValue();
  }
}
