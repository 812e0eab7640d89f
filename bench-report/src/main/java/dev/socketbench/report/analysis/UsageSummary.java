package dev.socketbench.report.analysis;

import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The resource usage of the server or the client over a cell's ok trials. Unmeasured values are
 * empty.
 */
public final class UsageSummary {
  /** Five clock ticks of 10 ms in each trial. */
  private static final long MIN_SAMPLED_CPU_NANOS = 50_000_000;

  private final List<Measurement> measurements;
  private final Function<Measurement, @Nullable Usage> usageExtractor;

  UsageSummary(
      List<Measurement> measurements, Function<Measurement, @Nullable Usage> usageExtractor) {
    this.measurements = measurements;
    this.usageExtractor = usageExtractor;
  }

  public Optional<Double> getCpuNanosPerExchange() {
    // CPU time may advance in clock ticks, so zero only means that the trials were too short.
    return computePerExchange(Usage::getCpuNanos).filter(nanos -> nanos > 0);
  }

  public Optional<Double> getContextSwitchesPerExchange() {
    return computePerExchange(usage -> usage.switches().contextSwitches());
  }

  public Optional<Double> getResidentBytes() {
    return computeMean(usage -> usage.memory().residentBytes());
  }

  public Optional<Double> getThreadCount() {
    return computeMean(trialUsage -> (long) trialUsage.threads());
  }

  /** Whether most trials kept this side's CPUs busy. */
  boolean isSaturated() {
    return exceedsUtilization(Usage.SATURATION_THRESHOLD);
  }

  /** Whether most trials used at least {@code utilizationThreshold} of this side's CPUs. */
  boolean exceedsUtilization(double utilizationThreshold) {
    int busyTrialCount = 0;
    for (Measurement measurement : measurements) {
      Usage usage = usageExtractor.apply(measurement);
      if (usage != null
          && usage.getUtilization(measurement.getElapsedNanos()) >= utilizationThreshold) {
        busyTrialCount++;
      }
    }
    return 2 * busyTrialCount > measurements.size();
  }

  /**
   * Whether the trials are long enough to tell user from kernel CPU time. Linux divides the total
   * between the two by sampling at clock ticks.
   */
  public boolean hasEnoughClockTicks() {
    return computeMean(Usage::getCpuNanos)
        .filter(nanos -> nanos >= MIN_SAMPLED_CPU_NANOS)
        .isPresent();
  }

  public Optional<Double> getCostPerExchange(Cost cost) {
    return computePerExchange(cost::extractAmount);
  }

  private Optional<Double> computePerExchange(Function<Usage, @Nullable Long> valueExtractor) {
    return computeQuotient(valueExtractor, Measurement::getExchangeCount);
  }

  private Optional<Double> computeMean(Function<Usage, @Nullable Long> valueExtractor) {
    return computeQuotient(valueExtractor, _ -> 1);
  }

  private Optional<Double> computeQuotient(
      Function<Usage, @Nullable Long> valueExtractor,
      ToLongFunction<Measurement> divisorExtractor) {
    double numerator = 0;
    double denominator = 0;
    for (Measurement measurement : measurements) {
      Usage trialUsage = usageExtractor.apply(measurement);
      Long value = trialUsage == null ? null : valueExtractor.apply(trialUsage);
      if (value != null) {
        numerator += value;
        denominator += divisorExtractor.applyAsLong(measurement);
      }
    }
    return denominator == 0 ? Optional.empty() : Optional.of(numerator / denominator);
  }
}
