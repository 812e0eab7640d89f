package dev.socketbench.report.stats;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** One sample for each round. Trials of a round share their JVMs, and so count as one. */
public final class RoundSamples {
  // Arrays, because a report on 32 contenders subtracts these a million times.
  private final int[] rounds;
  private final double[] samples;

  private final double minStandardError;
  private final boolean isSequential;

  private RoundSamples(
      int[] rounds, double[] samples, double minStandardError, boolean isSequential) {
    this.isSequential = isSequential;
    this.minStandardError = minStandardError;
    this.rounds = rounds;
    this.samples = samples;
  }

  /**
   * Creates a series from {@code samples}, keyed by round number. Non-finite values are dropped.
   */
  public static RoundSamples of(Map<Integer, Double> samples) {
    Map<Integer, Double> sortedSamples = new TreeMap<>(samples);
    sortedSamples.values().removeIf(sample -> !Double.isFinite(sample));
    return new RoundSamples(
        sortedSamples.keySet().stream().mapToInt(round -> round).toArray(),
        sortedSamples.values().stream().mapToDouble(sample -> sample).toArray(),
        0,
        false);
  }

  /** The mean of several series, in each of the rounds that all of them have. */
  public static RoundSamples computeAverage(List<RoundSamples> series) {
    RoundSamples sum = series.stream().reduce((a, b) -> a.plus(1, b)).orElse(of(Map.of()));
    return new RoundSamples(
        sum.rounds,
        Arrays.stream(sum.samples).map(total -> total / series.size()).toArray(),
        sum.minStandardError,
        sum.isSequential);
  }

  /** The differences from other samples, in the rounds that have both. */
  public RoundSamples minus(RoundSamples other) {
    return plus(-1, other);
  }

  private RoundSamples plus(int sign, RoundSamples other) {
    int[] commonRounds = new int[rounds.length];
    double[] sums = new double[rounds.length];
    int commonRoundCount = 0;
    for (int i = 0; i < rounds.length; i++) {
      int matchIndex = Arrays.binarySearch(other.rounds, rounds[i]);
      if (matchIndex >= 0) {
        commonRounds[commonRoundCount] = rounds[i];
        sums[commonRoundCount++] = samples[i] + sign * other.samples[matchIndex];
      }
    }
    return new RoundSamples(
        Arrays.copyOf(commonRounds, commonRoundCount),
        Arrays.copyOf(sums, commonRoundCount),
        Math.max(minStandardError, other.minStandardError),
        isSequential || other.isSequential);
  }

  /** The samples of these rounds alone. */
  public RoundSamples retainRounds(Set<Integer> retainedRounds) {
    return plus(1, of(retainedRounds.stream().collect(toMap(round -> round, round -> 0.0))));
  }

  /** Returns the samples of all rounds but {@code excludedRounds}. */
  public RoundSamples excludeRounds(Set<Integer> excludedRounds) {
    return excludedRounds.isEmpty()
        ? this
        : retainRounds(
            getRounds().stream().filter(round -> !excludedRounds.contains(round)).collect(toSet()));
  }

  /** Returns the same samples with an error that they all share, which no repetition reduces. */
  public RoundSamples withMinStandardError(double standardError) {
    return new RoundSamples(rounds, samples, standardError, isSequential);
  }

  /** Returns the same samples, from a run that decided after each round whether to continue. */
  public RoundSamples toSequential() {
    return new RoundSamples(rounds, samples, minStandardError, true);
  }

  /** The numbers of the rounds that have a sample. */
  public Set<Integer> getRounds() {
    return Arrays.stream(rounds).boxed().collect(toSet());
  }

  public int getSampleCount() {
    return samples.length;
  }

  public Optional<Mean> computeMean() {
    if (samples.length == 0) {
      return Optional.empty();
    }
    Mean sampleMean = Mean.of(samples);
    Mean mean =
        new Mean(
            sampleMean.value(),
            Math.max(sampleMean.standardError(), minStandardError),
            sampleMean.degreesOfFreedom());
    return Optional.of(isSequential ? mean.toSequential(samples.length) : mean);
  }

  /** Returns the geometric mean and its 95% interval. The samples must be logarithms. */
  public Optional<Interval> computeGeometricMean() {
    return computeMean().map(mean -> mean.toExponentialInterval(Interval.ALPHA));
  }
}
