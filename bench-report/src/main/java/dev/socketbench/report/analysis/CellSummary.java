package dev.socketbench.report.analysis;

import static dev.socketbench.experiment.plan.Axis.MIX;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.RoundSamples;
import java.util.DoubleSummaryStatistics;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Aggregates the zero or more trials of one cell. Metrics use only the ok trials. */
public final class CellSummary {
  public static final String DEADLOCK = "DL";
  public static final String UNPREDICTABLE = "UP";

  private static final double MAX_THROUGHPUT_RATIO = 3;

  /**
   * The standard error of a capacity's logarithm when every round finds the same rate. The search
   * tries discrete rates, and passes a probe that reaches {@link
   * Capacity#MIN_SUSTAINED_RATE_FRACTION} of its rate.
   */
  private static final double CAPACITY_STANDARD_ERROR =
      (1 - Capacity.MIN_SUSTAINED_RATE_FRACTION) / 2;

  /** Identifies a cell within a sweep. */
  record CellKey(Cell cell, boolean sameClient, int contender) {
    static CellKey of(Trial trial) {
      return new CellKey(trial.cell(), trial.sameClient(), trial.contender());
    }
  }

  private final Sweep sweep;
  private final CellKey key;
  private final List<Trial> trials;
  private final List<Measurement> okResults;
  private final PeerTrialIndex peerTrialIndex;
  private final Unit throughputUnit;
  private final Map<Metric, RoundSamples> logSamplesByMetric = new EnumMap<>(Metric.class);
  private final Map<Metric, Optional<Interval>> meansByMetric = new EnumMap<>(Metric.class);
  private final Supplier<Optional<Latency>> lazyLatency;
  private final Supplier<Set<Integer>> lazyColdRounds = new Lazy<>(this::findColdRounds);
  private final Supplier<String> lazyStatus = new Lazy<>(this::computeStatus);

  private final Supplier<List<CellSummary>> lazyRequests = new Lazy<>(this::splitByRequest);
  private final @Nullable Selection selection;

  /** The part of {@code wholeMix} that a summary is restricted to. */
  private record Selection(CellSummary wholeMix, String requestName) {}

  CellSummary(Sweep sweep, CellKey key, List<Trial> trials, PeerTrialIndex peerTrialIndex) {
    this(sweep, key, trials, peerTrialIndex, null);
  }

  private CellSummary(
      Sweep sweep,
      CellKey key,
      List<Trial> trials,
      PeerTrialIndex peerTrialIndex,
      @Nullable Selection selection) {
    this.selection = selection;
    this.sweep = sweep;
    this.key = key;
    this.trials = trials;
    this.peerTrialIndex = peerTrialIndex;
    this.okResults = trials.stream().map(Trial::result).filter(Measurement::isOk).toList();
    this.throughputUnit = Unit.ofThroughput(sweep, key.cell());
    this.lazyLatency = new Lazy<>(() -> Latency.of(okResults));
  }

  /** A cell that was not measured. */
  public static CellSummary createUnmeasured(Sweep sweep, Cell cell) {
    return new CellSummary(
        sweep, new CellKey(cell, false, 0), List.of(), new PeerTrialIndex(List.of(), List.of()));
  }

  /**
   * Returns a summary of each request of this cell's mix, or none without a mix. Each has its own
   * throughput, latency and replies, and the status and resource usage of the whole mix.
   */
  public List<CellSummary> listRequests() {
    return lazyRequests.get();
  }

  private List<CellSummary> splitByRequest() {
    return selection != null
        ? List.of()
        : getCell().get(MIX).getEntries().stream()
            .map(entry -> selectTraffic(entry.name(), result -> result.selectRequest(entry.name())))
            .toList();
  }

  /** Returns a summary that has only the total throughput of the mix's weighted requests. */
  CellSummary selectWeightedRequests() {
    String names =
        getCell().get(MIX).getEntries().stream()
            .filter(RequestMix.Entry::isWeighted)
            .map(RequestMix.Entry::name)
            .collect(Collectors.joining(" + "));
    return selectTraffic(
        names,
        result -> {
          long exchangeCount = result.countWeightedExchanges(getCell());
          long elapsedNanos =
              Math.round(exchangeCount * 1e9 / result.sumWeightedThroughput(getCell()));
          return result.withTraffic(
              new Measurement.Traffic(0, exchangeCount, elapsedNanos, null, null));
        });
  }

  private CellSummary selectTraffic(String requestName, UnaryOperator<Measurement> selector) {
    List<Trial> selectedTrials =
        trials.stream().map(trial -> trial.withResult(selector.apply(trial.result()))).toList();
    return new CellSummary(
        sweep, key, selectedTrials, peerTrialIndex, new Selection(this, requestName));
  }

  /** Returns the name of the request that this summary is restricted to, if it is. */
  public Optional<String> findRequestName() {
    return Optional.ofNullable(selection).map(Selection::requestName);
  }

  CellSummary getWholeMix() {
    return selection == null ? this : selection.wholeMix();
  }

  public List<Trial> getTrials() {
    return trials;
  }

  /**
   * Returns the trials, except failures whose round was retried successfully, as by {@code
   * --resume}. Trials with a server crash, or with corrupt or error replies, are always included.
   */
  public List<Trial> listCountedTrials() {
    int lastOkRound =
        trials.stream()
            .filter(trial -> trial.result().isOk())
            .mapToInt(Trial::round)
            .max()
            .orElse(0);
    // A round with a failure is not complete, even if it also has an ok trial.
    boolean isComplete =
        Groups.groupByKey(trials, Trial::round).values().stream()
                .filter(roundTrials ->
                    roundTrials.stream().anyMatch(trial -> trial.result().isOk())
                        && roundTrials.stream()
                            .noneMatch(trial -> trial.result().getOutcome().isFailure()))
                .count()
            >= sweep.getMinRoundCount();
    Set<Outcome> retryableOutcomes = Set.of(Outcome.ERROR, Outcome.STALLED);
    return trials.stream()
        .filter(trial ->
            !(isComplete
                && trial.round() < lastOkRound
                && trial.result().getErrorCount() == 0
                && !trial.result().ending().serverCrashed()
                && retryableOutcomes.contains(trial.result().getOutcome())))
        .toList();
  }

  /** Returns the first counted trial that was corrupt, stalled or an error, such as a crash. */
  public Optional<Trial> findFailure() {
    return listCountedTrials().stream()
        .filter(trial -> trial.result().getOutcome().isFailure())
        .findFirst();
  }

  /** The rounds in which the server was still compiling, or had not settled. */
  public Set<Integer> getColdRounds() {
    return lazyColdRounds.get();
  }

  private Set<Integer> findColdRounds() {
    return trials.stream()
        .filter(trial ->
            trial.result().isOk()
                && trial.result().warnings().stream().anyMatch(CellSummary::indicatesColdServer))
        .map(Trial::round)
        .collect(Collectors.toSet());
  }

  private static boolean indicatesColdServer(Warning warning) {
    boolean isClientOnly =
        warning.getMetric("clientShare") > Usage.MAX_JIT_FRACTION
            && warning.getMetric("serverShare") <= Usage.MAX_JIT_FRACTION;
    return warning.hasType(WarningType.UNSETTLED)
        || (warning.hasType(WarningType.COMPILING) && !isClientOnly);
  }

  /** Whether the client's CPUs were saturated while the server had CPU time to spare. */
  public boolean isClientBound() {
    return hasWarning(WarningType.CLIENT_BOUND) && !getWholeMix().isServerSaturated();
  }

  List<Measurement> getOkResults() {
    return okResults;
  }

  public Cell getCell() {
    return key.cell();
  }

  public Sweep getSweep() {
    return sweep;
  }

  public int getContenderIndex() {
    return key.contender();
  }

  CellKey getKey() {
    return key;
  }

  /** DL, UP, "missing", or the outcome that all the counted trials share. */
  public String getStatus() {
    return getWholeMix().lazyStatus.get();
  }

  private String computeStatus() {
    List<Outcome> outcomes =
        listCountedTrials().stream().map(trial -> trial.result().getOutcome()).distinct().toList();
    if (outcomes.isEmpty()) {
      return "missing";
    } else if (outcomes.size() > 1 || hasUnstableThroughput()) {
      return UNPREDICTABLE;
    }
    return outcomes.get(0) == Outcome.DEADLOCK ? DEADLOCK : outcomes.get(0).toString();
  }

  /** Variation shared with another contender is attributed to the machine, and is ignored. */
  private boolean hasUnstableThroughput() {
    long capacityCount =
        listCapacities().stream().filter(capacity -> capacity.perSecond() != null).count();
    if (capacityCount > 0 && capacityCount < okResults.size()) {
      return true;
    }
    DoubleSummaryStatistics throughputStatistics =
        okResults.stream().mapToDouble(Measurement::getExchangesPerSecond).summaryStatistics();
    return !okResults.isEmpty()
        && throughputStatistics.getMax() > MAX_THROUGHPUT_RATIO * throughputStatistics.getMin()
        && !peerTrialIndex.hasStableRatioToPeer(trials, MAX_THROUGHPUT_RATIO);
  }

  /** Returns the mean logarithm of {@code metric} for each round that recorded it. */
  public RoundSamples computeLogSamples(Metric metric) {
    return logSamplesByMetric.computeIfAbsent(
        metric,
        _ ->
            computeLogSamples(trial -> metric.extractValue(trial.result(), throughputUnit))
                .withMinStandardError(
                    metric == Metric.SPEED && sweep.findSlo().isPresent()
                        ? CAPACITY_STANDARD_ERROR
                        : 0));
  }

  /** Returns the mean logarithm of the extracted value over the ok trials of each round. */
  public RoundSamples computeLogSamples(ToDoubleFunction<Trial> valueExtractor) {
    return computeRoundMeans(trial -> Math.log(valueExtractor.applyAsDouble(trial)));
  }

  /** The mean of {@code valueExtractor} over the ok trials of each round. */
  RoundSamples computeRoundMeans(ToDoubleFunction<Trial> valueExtractor) {
    RoundSamples samples =
        RoundSamples.of(
            trials.stream()
                .filter(trial -> trial.result().isOk())
                .collect(groupingBy(Trial::round, Collectors.averagingDouble(valueExtractor))));
    return sweep.isSequential() ? samples.toSequential() : samples;
  }

  /** Returns whether any trial recorded {@code metric}. An external server has no CPU time. */
  boolean hasMetric(Metric metric) {
    return computeLogSamples(metric).getSampleCount() > 0
        || okResults.stream()
            .anyMatch(result -> !Double.isNaN(metric.extractValue(result, throughputUnit)));
  }

  /** Returns the geometric mean of {@code metric} over the rounds, in {@link #getUnit(Metric)}. */
  public Optional<Interval> computeMean(Metric metric) {
    return meansByMetric.computeIfAbsent(
        metric, _ -> computeLogSamples(metric).computeGeometricMean());
  }

  public Unit getUnit(Metric metric) {
    return switch (metric) {
      case SPEED -> throughputUnit;
      case TOTAL_CPU -> Unit.CPUS;
      case SERVER_CPU, P50, P99 -> Unit.NANOSECONDS;
    };
  }

  /** Returns whether every counted trial was ok and the throughput was stable. */
  public boolean isStable() {
    return getStatus().equals(Outcome.OK.toString()) && getThroughput().isPresent();
  }

  /** The search of each ok trial, under {@code --slo}. */
  public List<Capacity> listCapacities() {
    return okResults.stream()
        .flatMap(measurement -> Stream.ofNullable(measurement.capacity()))
        .toList();
  }

  /** The geometric mean of the capacities that were found. */
  public Optional<Interval> findCapacity() {
    return listCapacities().isEmpty() ? Optional.empty() : getThroughput();
  }

  /** Returns whether a capacity search ran and no rate met the SLO in any round. */
  public boolean missesSlo() {
    return !listCapacities().isEmpty() && findCapacity().isEmpty();
  }

  /** The throughput, or under {@code --slo} the capacity, in {@link #getUnit()}. */
  public Optional<Interval> getThroughput() {
    return computeMean(Metric.SPEED);
  }

  public Unit getUnit() {
    return throughputUnit;
  }

  public Optional<Interval> getMibPerSecond() {
    return getCell().getExchangeBytes() == 0
        ? Optional.empty()
        : computeMean(Measurement::getMibPerSecond);
  }

  public Optional<Interval> getExchangesPerSecond() {
    return computeMean(Measurement::getExchangesPerSecond);
  }

  /** Returns the requests per second achieved at the target rate or at the capacity. */
  public Optional<Interval> getAchievedRate() {
    return computeMean(measurement -> {
      Capacity capacity = measurement.capacity();
      Long rate = capacity == null ? null : capacity.perSecond();
      return rate != null
          ? measurement.computeAchievedRate(rate, getCell())
          : getCell().get(RATE).stream()
              .mapToDouble(targetRate -> measurement.computeAchievedRate(targetRate, getCell()))
              .findAny()
              .orElseGet(measurement::getExchangesPerSecond);
    });
  }

  private Optional<Interval> computeMean(ToDoubleFunction<Measurement> valueExtractor) {
    return computeLogSamples(trial -> valueExtractor.applyAsDouble(trial.result()))
        .computeGeometricMean();
  }

  /** Returns the server's CPU time per exchange, with the relative bounds of the per-round mean. */
  public Optional<Interval> getServerCpuNanos() {
    return getServerUsage()
        .getCpuNanosPerExchange()
        .flatMap(nanos ->
            computeLogSamples(Metric.SERVER_CPU)
                .computeGeometricMean()
                .map(mean -> mean.scaleByFactor(nanos / mean.value())));
  }

  /** Returns the minimum round count for deciding a gate or reporting a winner. */
  public int getMinVerdictRounds() {
    return RatioEstimate.getMinRounds(sweep.isSequential());
  }

  /** How many rounds had an ok trial. */
  public long countOkRounds() {
    return trials.stream()
        .filter(trial -> trial.result().isOk())
        .map(Trial::round)
        .distinct()
        .count();
  }

  public Optional<Latency> getLatency() {
    return lazyLatency.get();
  }

  /** Returns whether the end of a slice or trial truncated the latencies of starved connections. */
  public boolean isLatencyLowerBound() {
    return okResults.stream()
        .flatMap(measurement -> measurement.warnings().stream())
        .anyMatch(Warning::isLatencyTruncated);
  }

  public boolean isOpenLoop() {
    return getCell().get(RATE).isPresent() || !listCapacities().isEmpty();
  }

  /** Jain's index of the connections' rates, in the least fair trial. */
  public Optional<Double> getFairness() {
    return okResults.stream()
        .flatMap(measurement -> Stream.ofNullable(measurement.connections().fairness()))
        .min(Double::compare);
  }

  public UsageSummary getServerUsage() {
    return new UsageSummary(okResults, Measurement::server);
  }

  public QueueSummary getQueueSummary() {
    return new QueueSummary(okResults);
  }

  public UsageSummary getClientUsage() {
    return new UsageSummary(okResults, Measurement::client);
  }

  /** Whether at least half of the ok trials carry this warning. */
  public boolean hasWarning(WarningType type) {
    return !okResults.isEmpty()
        && 2 * okResults.stream().filter(measurement -> measurement.hasWarning(type)).count()
            >= okResults.size();
  }

  /**
   * Returns whether the server's CPUs were saturated; under {@code --slo}, at the first failed
   * probe.
   */
  public boolean isServerSaturated() {
    return getServerUsage().isSaturated()
        || matchesMostFailedProbes(
            failedProbe -> failedProbe.serverUtilization() >= Usage.SATURATION_THRESHOLD);
  }

  /** Returns whether the first failed probe matches the predicate in most rounds. */
  boolean matchesMostFailedProbes(Predicate<Capacity.Probe> predicate) {
    long matchCount =
        listCapacities().stream()
            .filter(capacity -> capacity.findLowestFailedProbe().filter(predicate).isPresent())
            .count();
    return 2 * matchCount > okResults.size();
  }

  /** Returns the sum of the reply counts of the ok trials, for the http and raw workloads. */
  public Optional<Replies> sumReplies() {
    return okResults.stream()
        .flatMap(measurement -> Stream.ofNullable(measurement.traffic().replies()))
        .reduce(Replies::plus);
  }

  /** Returns the mean reply size of the ok trials. */
  public Optional<Double> getMeanReplyBytes() {
    double totalReplyBytes =
        okResults.stream()
            .mapToLong(measurement -> requireNonNullElse(measurement.traffic().replyBytes(), 0L))
            .sum();
    return sumReplies()
        .map(totalReplies ->
            totalReplyBytes
                / (totalReplies.errors()
                    + okResults.stream().mapToLong(Measurement::getExchangeCount).sum()));
  }
}
