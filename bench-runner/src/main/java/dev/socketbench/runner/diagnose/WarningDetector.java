package dev.socketbench.runner.diagnose;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static dev.socketbench.experiment.trial.Usage.SATURATION_THRESHOLD;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.MachineCpu;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.trial.WireUsage;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.worker.protocol.TcpEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Detects conditions that may distort a trial, and attaches the supporting metrics to each warning.
 */
final class WarningDetector {
  /** Equal to the equivalence margin of a comparison. */
  static final double SIGNIFICANT_FRACTION = 0.05;

  /** Below this fraction, full handshakes affect the measurement significantly. */
  private static final double MIN_RESUMED_FRACTION = 0.9;

  /** Several times the wake-up latency of a sleeping process. */
  private static final long MAX_EMULATOR_LAG_NANOS = MICROSECONDS.toNanos(500);

  /**
   * A fraction of the trial's CPUs: above an idle desktop, and below one busy process on two CPUs.
   */
  private static final double MAX_BACKGROUND_UTILIZATION = 0.2;

  private final Cell cell;
  private final Measurement measurement;
  private final TrialConditions conditions;
  private final BackgroundLoad backgroundLoad;
  private final List<Usage> usages;
  private final double serverUtilization;
  private final double clientUtilization;
  private final double linkUtilization;
  private final Optional<Warning> tcpDelayWarning;
  private final List<Warning> warnings = new ArrayList<>();

  WarningDetector(
      Cell cell,
      Measurement measurement,
      TrialConditions conditions,
      BackgroundLoad backgroundLoad,
      Optional<TcpEvents> tcpEvents) {
    this.cell = cell;
    this.measurement = measurement;
    this.conditions = conditions;
    this.backgroundLoad = backgroundLoad;
    usages =
        Stream.of(measurement.server(), measurement.client()).flatMap(Stream::ofNullable).toList();
    serverUtilization = getCpuUtilization(measurement.server());
    clientUtilization = getCpuUtilization(measurement.client());
    double bytesPerSecond =
        1e9 * measurement.getMaxDirectionBytes() / Math.max(1, measurement.getElapsedNanos());
    linkUtilization =
        bytesPerSecond / cell.getLink().getPayloadBytesPerSecond().orElse(Double.POSITIVE_INFINITY);
    tcpDelayWarning = detectTcpDelay(tcpEvents);
  }

  /** Applies every rule. Call it once. */
  List<Warning> detectWarnings(int starvedConnectionCount, long lateExchangeCount) {
    checkBusyMachine();
    checkSocketBuffer();
    checkBacklog();
    boolean hasIneffectiveAxes = !cell.listIneffectiveAxes().isEmpty();
    addWarningIf(
        hasIneffectiveAxes && measurement.getOutcome() != Outcome.SKIPPED,
        WarningType.NO_EFFECT,
        Map.of());
    addWarningIf(
        starvedConnectionCount > 0,
        WarningType.STARVED,
        Map.of("connections", starvedConnectionCount));
    if (hasTimedTraffic()) {
      tcpDelayWarning.filter(_ -> !isMachineBusy()).ifPresent(warnings::add);
      checkSlowStart();
      addWarningIfSignificant(WarningType.THROTTLED, Math.min(1, computeThrottledFraction()));
      addWarningIfSignificant(WarningType.STEAL, computeStealFraction());
      checkTimerResolution();
      checkCompilation();
      addWarningIfSignificant(WarningType.BUSY_BETWEEN_SLICES, computeCpuFractionBetweenSlices());
      checkClientBottleneck();
      addWarningIf(isLinkSaturated(), WarningType.LINK_BOUND, Map.of("share", linkUtilization));
      checkEmulator();
      cell.get(RATE).ifPresent(targetRate -> checkRate(targetRate, lateExchangeCount));
      checkHandshakes();
      checkReplies();
    }
    return warnings;
  }

  /**
   * CPU time that Linux discarded for the server is indistinguishable from that of other processes.
   */
  boolean isMachineBusy() {
    return backgroundLoad.exceedsCpuCount(MAX_BACKGROUND_UTILIZATION * backgroundLoad.cpus())
        && (measurement.server() == null || measurement.server().getCpuNanos() != null);
  }

  private void checkBusyMachine() {
    double backgroundUtilization = backgroundLoad.getUtilization();
    double slowCount =
        tcpDelayWarning.map(warning -> warning.getMetric("slowExchanges")).orElse(0.0);
    addWarningIf(
        isMachineBusy(),
        WarningType.BUSY_MACHINE,
        Map.of(
            "share",
            backgroundUtilization,
            "cpus",
            backgroundLoad.cpus(),
            "slowExchanges",
            slowCount));
  }

  private void checkSocketBuffer() {
    long requestedBytes = cell.get(SOCKET_BUFFER).orElse(0);
    long grantedBytes =
        usages.stream()
            .flatMap(usage -> Stream.ofNullable(usage.socket()))
            .mapToLong(socketSettings ->
                Math.min(socketSettings.sendBufferBytes(), socketSettings.receiveBufferBytes()))
            .min()
            .orElse(requestedBytes);
    addWarningIf(
        grantedBytes < requestedBytes,
        WarningType.BUFFER_CAPPED,
        Map.of("askedBytes", requestedBytes, "grantedBytes", grantedBytes));
  }

  /** The default backlog is oversized, so its cap matters only when connection setup is timed. */
  private void checkBacklog() {
    long backlog = cell.get(BACKLOG);
    if (backlog == Cell.DEFAULT.get(BACKLOG)) {
      backlog = cell.getWorkload().reconnects() ? Math.min(backlog, cell.getConnectionCount()) : 0;
    }
    long backlogLimit = conditions.backlogLimit();
    addWarningIf(
        conditions.modelServer() && backlogLimit < backlog,
        WarningType.BACKLOG_CAPPED,
        Map.of("granted", backlogLimit));
  }

  /**
   * TCP timers also fire while a hypervisor deschedules the peer, so they are ignored under CPU
   * steal.
   */
  private Optional<Warning> detectTcpDelay(Optional<TcpEvents> tcpEvents) {
    if (!hasTimedTraffic()
        || Math.max(serverUtilization, clientUtilization) > 0.5
        || linkUtilization > 0.5
        || computeThrottledFraction() > SIGNIFICANT_FRACTION) {
      return Optional.empty();
    }
    boolean hasSteal = computeStealFraction() > SIGNIFICANT_FRACTION;
    return new TcpDelayDetector(cell, measurement, conditions, tcpEvents.filter(_ -> !hasSteal))
        .detectTcpDelay()
        // The user's work may take any time.
        .filter(warning -> !cell.hasUserWork() || warning.isCausedByTcpTimers(cell));
  }

  /**
   * A stream has no lead-in, so its time includes the round trips in which TCP doubles its window
   * up to the throughput that it reached.
   */
  private void checkSlowStart() {
    long rttNanos = cell.getLink().rttNanos();
    if (cell.get(WORKLOAD) != WorkloadKind.STREAM || rttNanos == 0) {
      return;
    }
    double roundTripCount =
        (double) measurement.getElapsedNanos() / rttNanos / measurement.getSliceCount();
    double windowBytes =
        measurement.getBytesPerSecond() * rttNanos / 1e9 / cell.getConnectionCount();
    double windowDoublingCount =
        Math.log(Math.max(1, windowBytes / TcpDelayDetector.INITIAL_WINDOW_BYTES)) / Math.log(2);
    double slowStartFraction = Math.min(1, windowDoublingCount / roundTripCount);
    addWarningIf(
        slowStartFraction > SIGNIFICANT_FRACTION,
        WarningType.SLOW_START,
        Map.of(
            "roundTrips",
            roundTripCount,
            "slowStartRoundTrips",
            Math.ceil(windowDoublingCount),
            "share",
            slowStartFraction));
  }

  /** The kernel reports throttled time as a sum over the CPUs of the cgroup. */
  private double computeThrottledFraction() {
    boolean sharesCgroup = !conditions.realNetwork() && !conditions.sharedCpus();
    int totalCpuCount = usages.stream().mapToInt(Usage::cpus).sum();
    double maxFraction = 0;
    for (Usage usage : usages) {
      long throttledNanos = requireNonNullElse(usage.cpu().throttledNanos(), 0L);
      int cpuCount = Math.max(1, sharesCgroup ? totalCpuCount : usage.cpus());
      maxFraction = Math.max(maxFraction, toElapsedFraction(throttledNanos) / cpuCount);
    }
    return maxFraction;
  }

  /**
   * On a nearly idle machine a high steal fraction is harmless, so the absolute time must be high
   * too.
   */
  private double computeStealFraction() {
    return usages.stream()
        .flatMap(usage -> Stream.ofNullable(usage.machine()))
        .filter(machineCpu -> toElapsedFraction(machineCpu.stolenNanos()) > SIGNIFICANT_FRACTION)
        .mapToDouble(MachineCpu::getStealFraction)
        .max()
        .orElse(0);
  }

  /** The timer resolution can lengthen a service wait, or delay a paced request, by one step. */
  private void checkTimerResolution() {
    long stepNanos = cell.get(RATE).isPresent() ? conditions.clientTimerStepNanos() : 0;
    if (cell.hasServiceWait()
        && conditions.serverTimerStepNanos()
            > SIGNIFICANT_FRACTION * cell.get(SERVICE_WAIT).meanNanos()) {
      stepNanos = Math.max(stepNanos, conditions.serverTimerStepNanos());
    }
    addWarningIf(
        stepNanos >= Environment.COARSE_TIMER_NANOS,
        WarningType.COARSE_TIMER,
        Map.of("stepNanos", stepNanos));
  }

  private void checkCompilation() {
    double serverJitFraction = getJitFraction(measurement.server());
    double clientJitFraction = getJitFraction(measurement.client());
    addWarningIf(
        Math.max(serverJitFraction, clientJitFraction) > Usage.MAX_JIT_FRACTION,
        WarningType.COMPILING,
        Map.of("serverShare", serverJitFraction, "clientShare", clientJitFraction));
  }

  /** The JIT may account for the CPU time between slices, and has its own warning. */
  private double computeCpuFractionBetweenSlices() {
    Usage usage = measurement.server();
    return usage == null || usage.cpu().cpuBetweenSlicesNanos() == null
        ? 0
        : (toElapsedFraction(usage.cpu().cpuBetweenSlicesNanos()) - getJitFraction(usage))
            / usage.cpus();
  }

  /** A saturated server would be no faster under a faster client. */
  private void checkClientBottleneck() {
    boolean clientSaturated =
        clientUtilization >= SATURATION_THRESHOLD
            || (conditions.sharedCpus()
                && clientUtilization + serverUtilization >= SATURATION_THRESHOLD
                && clientUtilization >= serverUtilization);
    addWarningIf(
        clientSaturated && serverUtilization < SATURATION_THRESHOLD && !isLinkSaturated(),
        WarningType.CLIENT_BOUND,
        Map.of("clientShare", clientUtilization));
  }

  private void checkEmulator() {
    WireUsage usage = measurement.sessions().wire();
    if (usage == null || isLinkSaturated()) {
      return;
    }
    long rttNanos = cell.getLink().rttNanos();
    boolean isLagging =
        usage.roundTripNanos() - rttNanos > Math.max(MAX_EMULATOR_LAG_NANOS, rttNanos / 10);
    addWarningIf(
        usage.getCpuUtilization() >= SATURATION_THRESHOLD || (isLagging && !isMachineBusy()),
        WarningType.WIRE_BOUND,
        Map.of("cpuShare", usage.getCpuUtilization(), "roundTripNanos", usage.roundTripNanos()));
  }

  private void checkRate(long targetRate, long lateExchangeCount) {
    double lateFraction =
        (double) lateExchangeCount / Math.max(1, measurement.countWeightedExchanges(cell));
    double achievedRate = measurement.computeAchievedRate(targetRate, cell);
    addWarningIf(
        achievedRate < 0.95 * targetRate || lateFraction > 0.01,
        WarningType.RATE_MISSED,
        Map.of(
            "madePerSecond",
            achievedRate,
            "lateShare",
            lateFraction,
            "clientShare",
            clientUtilization));
  }

  private void checkHandshakes() {
    double resumedFraction =
        requireNonNullElse(measurement.connections().tlsResumedFraction(), 1.0);
    addWarningIf(
        cell.get(Axis.TLS_RESUMPTION) && resumedFraction < MIN_RESUMED_FRACTION,
        WarningType.FEW_RESUMED,
        Map.of("share", resumedFraction));
    // The kernel completes a TCP handshake by itself, so a client that sends nothing never waits
    // for the server.
    boolean sendsNothing = cell.getWorkload().requestsPerConnection() == 0 && !cell.usesTls();
    addWarningIf(sendsNothing, WarningType.HANDSHAKE_ONLY, Map.of());
  }

  /** Only a capacity search continues after an error reply. */
  private void checkReplies() {
    Replies replies = measurement.getReplies();
    double errorFraction =
        (double) replies.errors() / Math.max(1, replies.errors() + measurement.getExchangeCount());
    int maxStatus = replies.statuses().keySet().stream().reduce(0, Math::max);
    addWarningIf(
        replies.errors() > 0,
        WarningType.ERROR_REPLIES,
        Map.of("share", errorFraction, "highestStatus", maxStatus));
    addWarningIf(
        replies.dropped() > 0 && measurement.isOk(),
        WarningType.DROPPED_REQUESTS,
        Map.of("requests", replies.dropped()));
  }

  private boolean hasTimedTraffic() {
    return measurement.isOk() || measurement.getOutcome() == Outcome.TIMEOUT;
  }

  private boolean isLinkSaturated() {
    return linkUtilization >= SATURATION_THRESHOLD;
  }

  private double toElapsedFraction(long durationNanos) {
    return (double) durationNanos / Math.max(1, measurement.getElapsedNanos());
  }

  private double getCpuUtilization(@Nullable Usage usage) {
    return usage == null ? 0 : usage.getUtilization(measurement.getElapsedNanos());
  }

  private double getJitFraction(@Nullable Usage usage) {
    return usage == null ? 0 : usage.getJitFraction(measurement.getElapsedNanos());
  }

  private void addWarningIfSignificant(WarningType warningType, double fraction) {
    addWarningIf(fraction > SIGNIFICANT_FRACTION, warningType, Map.of("share", fraction));
  }

  private void addWarningIf(
      boolean condition, WarningType warningType, Map<String, Number> metrics) {
    if (condition) {
      warnings.add(Warning.of(warningType, metrics));
    }
  }
}
