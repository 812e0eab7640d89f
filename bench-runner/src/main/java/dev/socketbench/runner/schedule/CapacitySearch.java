package dev.socketbench.runner.schedule;

import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.Slo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Selects and evaluates the probe rates for one cell. The rate decreases until a probe meets the
 * SLO, then increases from the best rate until several consecutive probes miss. Bisection is
 * unsuitable because machine noise can make a single probe miss or pass. For the same reason the
 * best rate is probed again, and is rejected if that probe misses.
 */
final class CapacitySearch {
  private static final int MAX_CONSECUTIVE_MISSES = 3;
  private static final int MAX_PROBES = 16;

  /** One closed-loop session plus the typical number of probes. */
  static final int TYPICAL_SESSION_COUNT = 10;

  /** The fraction of the closed-loop throughput at which the search stops. */
  private static final double MIN_RATE_FRACTION = 0.01;

  // Steps are logarithms of ratios.
  private static final double INITIAL_STEP = 0.12;
  private static final double MIN_STEP = 0.03;

  /** Only misses within this factor of the best rate count towards ending the search. */
  private static final double MAX_MISS_RATIO = 1.13;

  /** A rate that exceeds the previous round's capacity by this factor is assumed to miss. */
  private static final double MIN_SKIPPED_RATIO = 1.3;

  private final Slo slo;
  private final double closedLoopPerSecond;
  private final long minRate;
  private final List<Capacity.Probe> probes = new ArrayList<>();
  private double candidateRate;
  private double logRateStep = INITIAL_STEP;
  private int consecutiveMissCount;
  private int skippedProbeCount;

  /** The highest throughput of the closed loop or any probe, in requests per second. */
  private double maxThroughput;

  /** Starts the search at {@code closedLoopPerSecond}, with probes that last {@code probeNanos}. */
  CapacitySearch(Slo slo, double closedLoopPerSecond, long probeNanos) {
    this.slo = slo;
    this.closedLoopPerSecond = closedLoopPerSecond;
    double twoRequestRate = Math.min(2e9 / probeNanos, closedLoopPerSecond / 2);
    this.minRate =
        (long) Math.ceil(Math.max(twoRequestRate, MIN_RATE_FRACTION * closedLoopPerSecond));
    this.candidateRate = closedLoopPerSecond;
    this.maxThroughput = closedLoopPerSecond;
  }

  /**
   * Skips the first probes that are far above {@code previousCapacity}, as if they had missed. The
   * other rates are those of a full search, so the result does not depend on {@code
   * previousCapacity} unless a skipped probe would have passed. Starting at {@code
   * previousCapacity} itself would carry its error into this round, and narrow the intervals.
   */
  void skipRatesFarAbove(long previousCapacity) {
    while (getNextRate().orElseThrow()
        > Math.max((double) minRate, MIN_SKIPPED_RATIO * previousCapacity)) {
      long skippedRate = getNextRate().orElseThrow();
      skippedProbeCount++;
      updateRate(skippedRate, false, true);
    }
  }

  private int countSteps() {
    return skippedProbeCount + probes.size();
  }

  /** Returns the next rate to probe, or empty when the search is complete. */
  OptionalLong getNextRate() {
    Long bestRate = findBestRate();
    boolean missedMinRate = bestRate == null && countProbes(probe -> probe.rate() == minRate) >= 2;
    if (missedMinRate || countSteps() == MAX_PROBES) {
      return OptionalLong.empty();
    } else if (bestRate != null && hasFinishedAscent(bestRate)) {
      return isConfirmed(bestRate) ? OptionalLong.empty() : OptionalLong.of(bestRate);
    }
    return OptionalLong.of(Math.max(minRate, Math.min(Axis.MAX_RATE, Math.round(candidateRate))));
  }

  /** The last probe is reserved for the repeat of {@code bestRate}. */
  private boolean hasFinishedAscent(long bestRate) {
    return countSteps() == MAX_PROBES - 1
        || (consecutiveMissCount >= MAX_CONSECUTIVE_MISSES
            && countProbes(probe ->
                !probe.met()
                    && probe.rate() > bestRate
                    && probe.rate() <= MAX_MISS_RATIO * bestRate + 1)
                >= MAX_CONSECUTIVE_MISSES);
  }

  /** The probes that passed, without those at a rate that missed as often as it passed. */
  private Stream<Capacity.Probe> streamPassedProbes() {
    return probes.stream()
        .filter(Capacity.Probe::met)
        .filter(passedProbe ->
            countProbes(probe -> probe.rate() == passedProbe.rate() && probe.met())
                > countProbes(probe -> probe.rate() == passedProbe.rate() && !probe.met()));
  }

  private @Nullable Long findBestRate() {
    return streamPassedProbes().map(Capacity.Probe::rate).max(Long::compare).orElse(null);
  }

  private boolean isConfirmed(long passedRate) {
    return countProbes(probe -> probe.met() && probe.rate() >= passedRate) >= 2;
  }

  /** The passed probe with the highest rate that a second probe, at no lower a rate, confirms. */
  Optional<Capacity.Probe> findConfirmedProbe() {
    return streamPassedProbes()
        .filter(probe -> isConfirmed(probe.rate()))
        .max(comparingLong(Capacity.Probe::rate));
  }

  private long countProbes(Predicate<Capacity.Probe> filter) {
    return probes.stream().filter(filter).count();
  }

  /**
   * Evaluates the trial at the rate that {@link #getNextRate()} returned. Any error reply makes it
   * a miss.
   */
  void addProbeResult(Measurement measurement, Cell cell) {
    long offeredRate = getNextRate().orElseThrow();

    double achievedRate = measurement.computeAchievedRate(offeredRate, cell);
    // Each weighted request of a mix must meet the SLO, so that a rare one cannot hide in the
    // total.
    long latencyNanos = 0;
    double maxPercentile = 0;
    for (Measurement request : measurement.listWeightedRequests(cell)) {
      // A dropped request has no latency, and ranks above every request that has one.
      double droppedFraction =
          (double) request.getReplies().dropped() / Math.max(1, request.getExchangeCount());
      double percentile = slo.getPercentile() * (1 + droppedFraction);
      maxPercentile = Math.max(maxPercentile, percentile);
      latencyNanos =
          Math.max(
              latencyNanos, request.traffic().decodeLatencies().getValueAtPercentile(percentile));
    }
    // With only one burst, the achieved rate is uninformative, so require a complete burst.
    boolean hasFullBurst =
        measurement.countWeightedExchanges(cell) >= cell.get(Axis.ARRIVALS).burst();
    boolean sloMet =
        measurement.getErrorCount() == 0
            && maxPercentile <= 100
            && latencyNanos <= slo.nanos()
            && hasFullBurst
            && achievedRate >= Capacity.MIN_SUSTAINED_RATE_FRACTION * offeredRate;

    Long previousBestRate = findBestRate();
    probes.add(
        new Capacity.Probe(
            offeredRate,
            (double) Math.round(achievedRate),
            latencyNanos,
            sloMet,
            computeCpuUtilization(measurement.server(), measurement),
            computeCpuUtilization(measurement.client(), measurement)));
    maxThroughput = Math.max(maxThroughput, measurement.sumWeightedThroughput(cell));
    boolean isRepeat = previousBestRate != null && offeredRate == previousBestRate;
    if (!isRepeat || !sloMet) {
      updateRate(offeredRate, sloMet, previousBestRate == null);
    }
  }

  /** Chooses the next rate. {@code wasDescending} is whether no earlier probe had passed. */
  private void updateRate(long offeredRate, boolean sloMet, boolean wasDescending) {
    Long bestRate = findBestRate();
    boolean isFirstProbe = countSteps() == 1;
    if (sloMet) {
      logRateStep *= isFirstProbe ? 1 : wasDescending ? 0.5 : consecutiveMissCount == 0 ? 2 : 1;
      candidateRate = Math.max(offeredRate + 1.0, offeredRate * Math.exp(logRateStep));
    } else if (bestRate == null) {
      logRateStep = isFirstProbe || !wasDescending ? INITIAL_STEP : 2 * logRateStep;
      candidateRate = offeredRate * Math.exp(-logRateStep);
    } else {
      logRateStep = Math.max(MIN_STEP, logRateStep / 2);
      candidateRate = Math.max(bestRate + 1.0, bestRate * Math.exp(logRateStep));
    }
    consecutiveMissCount = sloMet ? 0 : consecutiveMissCount + 1;
  }

  private static double computeCpuUtilization(@Nullable Usage usage, Measurement measurement) {
    return usage == null
        ? 0
        : Math.round(100 * usage.getUtilization(measurement.getElapsedNanos())) / 100.0;
  }

  /**
   * Returns a warning if {@code probeResult} has too few requests to estimate the SLO percentile.
   */
  Optional<Warning> detectFewRequests(Measurement probeResult) {
    double requiredCount = (double) Math.round(100 / (100 - slo.getPercentile()));
    double requestCount = (double) probeResult.getExchangeCount();
    return requestCount >= requiredCount
        ? Optional.empty()
        : Optional.of(
            Warning.of(
                WarningType.FEW_REQUESTS,
                Map.of("exchanges", requestCount, "neededExchanges", requiredCount)));
  }

  /**
   * Returns the current result. A short probe can pass slightly above the server's maximum
   * throughput, because its queue has no time to grow, so the capacity is capped at {@link
   * #maxThroughput}.
   */
  Capacity getCapacity() {
    Long capacityPerSecond =
        findConfirmedProbe()
            .map(probe -> Math.min(probe.rate(), (long) maxThroughput))
            .filter(cappedRate -> cappedRate > 0)
            .orElse(null);
    return new Capacity(capacityPerSecond, closedLoopPerSecond, probes);
  }
}
