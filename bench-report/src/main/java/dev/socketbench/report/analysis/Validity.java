package dev.socketbench.report.analysis;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.report.analysis.Violation.Event;
import dev.socketbench.report.analysis.Violation.Evidence;
import dev.socketbench.report.analysis.Violation.Rate;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Mean;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.commons.statistics.distribution.BinomialDistribution;

/**
 * Decides whether a pair of cells is valid evidence of the same work. Every gate and every verdict
 * depends on it. Replies are checked for each request of a mix. One request's different work
 * changes the load on the others, so it invalidates them all.
 *
 * @param allowsDifferentReplies whether statuses and reply sizes are expected to differ
 */
public record Validity(CellPair pair, boolean allowsDifferentReplies) {
  /** Mean reply sizes are similar once their ratio is proven to be within this factor. */
  private static final double MAX_SIZE_RATIO = 1.1;

  /** Replaces the mean size of empty bodies, which has no logarithm. */
  private static final double MIN_MEAN_BYTES = 0.01;

  /** The significance level. It is strict because identical servers face several tests. */
  private static final double ALPHA = 0.01;

  /** A rate that is higher by this fraction of all requests is suspected, however few they are. */
  private static final double MAX_RATE_DIFFERENCE = 0.01;

  /** Returns the validity for a verdict, in which different requests may have different replies. */
  public static Validity of(CellPair pair) {
    return ofGate(
        pair,
        !pair.cell().getCell().get(Axis.MIX).equals(pair.reference().getCell().get(Axis.MIX))
            || !describeRequest(pair.cell()).equals(describeRequest(pair.reference())));
  }

  /**
   * Returns the validity for a gate. Only {@code allowsDifferentReplies} or the sweep's {@code
   * --different-replies} turns off the comparison of replies.
   */
  public static Validity ofGate(CellPair pair, boolean allowsDifferentReplies) {
    return new Validity(
        pair.toWholeMix(),
        allowsDifferentReplies || pair.cell().getSweep().values().get(Options.DIFFERENT_REPLIES));
  }

  /** Includes the target of the server's URL, in which two hidden secrets count as equal. */
  private static List<String> describeRequest(CellSummary cellSummary) {
    String urlTarget =
        HttpUrl.parse(cellSummary.getCell().get(Axis.SERVER))
            .map(HttpUrl::getTargetWithoutSecrets)
            .orElse("/");
    return List.of(cellSummary.getCell().get(Axis.REQUEST), urlTarget);
  }

  /** Returns every rule that the contender, {@code pair.cell()}, does not satisfy. */
  public List<Violation> findViolations() {
    List<Violation> violations = new ArrayList<>();
    pair.cell().findFailure().map(Violation.Crash::new).ifPresent(violations::add);
    splitByRequest().forEach(request -> violations.addAll(request.checkReplies()));
    checkWarmRounds().ifPresent(violations::add);
    checkMetering().ifPresent(violations::add);
    return violations;
  }

  /** Returns the proven or suspected difference in what the two sides did, in either direction. */
  public Optional<Violation> findDifferentWork() {
    return splitByRequest().stream()
        .flatMap(request ->
            Stream.concat(
                request.checkReplies().stream(), request.swapSides().checkFailureRate().stream()))
        .filter(violation -> violation.evidence() != Evidence.IMPRECISE)
        .findFirst();
  }

  /** Whether statuses and reply sizes are checked. Other workloads verify every byte instead. */
  public boolean comparesReplies() {
    return hasReplies() && !allowsDifferentReplies;
  }

  /** Whether both sides count their replies, as the http and raw workloads do. */
  public boolean hasReplies() {
    return pair.cell().sumReplies().isPresent() && pair.reference().sumReplies().isPresent();
  }

  private List<Validity> splitByRequest() {
    List<CellPair> requestPairs = new RequestPairs(pair).listPairs();
    return requestPairs.isEmpty()
        ? List.of(this)
        : requestPairs.stream().map(part -> new Validity(part, allowsDifferentReplies)).toList();
  }

  /** Divides {@code ALPHA} among the requests of a mix. */
  private double getAlpha() {
    return ALPHA / Math.max(1, pair.cell().getWholeMix().listRequests().size());
  }

  private Validity swapSides() {
    return new Validity(pair.swapSides(), allowsDifferentReplies);
  }

  private List<Violation> checkReplies() {
    Optional<Violation> difference =
        comparesReplies() ? checkStatuses().or(this::checkReplySizes) : Optional.empty();
    return Stream.concat(difference.stream(), checkFailureRate().stream()).toList();
  }

  private Optional<Violation> checkStatuses() {
    Set<Integer> statuses =
        new TreeSet<>(pair.cell().sumReplies().orElseThrow().statuses().keySet());
    statuses.addAll(pair.reference().sumReplies().orElseThrow().statuses().keySet());
    for (int status : statuses) {
      Optional<Violation> violation =
          checkEqualRates(
              new Event.Status(status),
              measurement -> measurement.getReplies().statuses().getOrDefault(status, 0L));
      if (violation.isPresent()) {
        return violation;
      }
    }
    return Optional.empty();
  }

  /** Checks that {@code eventCounter} per reply is no higher for either side. */
  private Optional<Violation> checkEqualRates(
      Event event, ToLongFunction<Measurement> eventCounter) {
    return checkRate(event, eventCounter, Validity::countReplies)
        .or(() -> swapSides().checkRate(event, eventCounter, Validity::countReplies));
  }

  private Optional<Violation> checkFailureRate() {
    return hasReplies()
        ? checkRate(
            new Event.Failure(),
            measurement -> measurement.getReplies().dropped() + measurement.getErrorCount(),
            measurement -> measurement.getReplies().dropped() + countReplies(measurement))
        : Optional.empty();
  }

  /**
   * Checks that {@code eventCounter} per request are no more frequent for the contender. Events
   * come in bursts, so the totals only raise a suspicion, and proof needs the rounds to agree.
   */
  private Optional<Violation> checkRate(
      Event event,
      ToLongFunction<Measurement> eventCounter,
      ToLongFunction<Measurement> requestCounter) {
    Rate rate =
        new Rate(
            sumOverTrials(pair.cell(), eventCounter), sumOverTrials(pair.cell(), requestCounter));
    Rate baselineRate =
        new Rate(
            sumOverTrials(pair.reference(), eventCounter),
            sumOverTrials(pair.reference(), requestCounter));
    if (!(rate.getFraction() > Verdict.MARGIN * baselineRate.getFraction())) {
      return Optional.empty();
    }
    // With equal rates, each event falls on a side in proportion to its requests.
    boolean isSuspected =
        rate.getFraction() - baselineRate.getFraction() > MAX_RATE_DIFFERENCE
            || BinomialDistribution.of(
                        (int) (rate.eventCount() + baselineRate.eventCount()),
                        rate.requestCount() / (rate.requestCount() + baselineRate.requestCount()))
                    .survivalProbability((int) rate.eventCount() - 1)
                < getAlpha();
    if (!isSuspected) {
      return Optional.empty();
    }
    boolean isProven =
        pair.estimateRatio(
                side ->
                    side.computeRoundMeans(trial ->
                        (double) eventCounter.applyAsLong(trial.result())
                            / requestCounter.applyAsLong(trial.result())),
                ConfidenceLevel.UNADJUSTED)
            .filter(difference -> exceedsMargin(difference, 0))
            .isPresent();
    Evidence evidence = isProven ? Evidence.PROVEN : Evidence.SUSPECTED;
    return Optional.of(new Violation.HigherRate(pair, evidence, event, rate, baselineRate));
  }

  /** Returns the size violation with the strongest evidence. */
  private Optional<Violation> checkReplySizes() {
    return Stream.concat(checkMeanReplySizes().stream(), checkEmptyBodies().stream())
        .min(Comparator.comparing(Violation::evidence));
  }

  /** A few empty bodies move the mean size by less than its margin, so they are counted. */
  private Optional<Violation> checkEmptyBodies() {
    return allTrialsMatch(replies -> replies.emptyBodies() != null)
        ? checkEqualRates(
            new Event.EmptyBody(),
            measurement -> requireNonNullElse(measurement.getReplies().emptyBodies(), 0L))
        : Optional.empty();
  }

  private Optional<Violation> checkMeanReplySizes() {
    Optional<RatioEstimate> estimate =
        pair.estimateRatio(
            side ->
                side.computeLogSamples(trial ->
                    Math.max(
                        MIN_MEAN_BYTES,
                        (double) getComparedBytes(trial.result()) / countReplies(trial.result()))),
            ConfidenceLevel.UNADJUSTED);
    if (estimate.isEmpty()) {
      return Optional.empty();
    }
    Interval ratio = estimate.get().getRatio();
    Evidence evidence;
    if (exceedsMargin(estimate.get(), Math.log(Verdict.MARGIN))) {
      evidence = Evidence.PROVEN;
    } else if (ratio.low() > 1 / MAX_SIZE_RATIO && ratio.high() < MAX_SIZE_RATIO) {
      return Optional.empty();
    } else {
      evidence =
          Verdict.isWithinMargin(estimate.get().logRatio())
              ? Evidence.IMPRECISE
              : Evidence.SUSPECTED;
    }
    return Optional.of(
        new Violation.DifferentReplySizes(
            pair,
            evidence,
            computeMeanReplyBytes(pair.cell()),
            computeMeanReplyBytes(pair.reference())));
  }

  /** Whether the difference is proven to be beyond {@code margin}, in either direction. */
  private boolean exceedsMargin(RatioEstimate estimate, double margin) {
    Mean difference = estimate.logRatio();
    return estimate.hasEnoughRounds()
        && Math.abs(difference.value()) - difference.computeHalfWidth(getAlpha()) > margin;
  }

  private Optional<Violation> checkWarmRounds() {
    if (!pair.hasColdRounds()) {
      return Optional.empty();
    }
    int warmRoundCount =
        pair.estimateWarmRatio(Metric.SPEED, ConfidenceLevel.UNADJUSTED)
            .map(RatioEstimate::roundCount)
            .orElse(0);
    if (warmRoundCount >= pair.cell().getMinVerdictRounds()) {
      return Optional.empty();
    }
    Evidence evidence = warmRoundCount == 0 ? Evidence.UNAVAILABLE : Evidence.SUSPECTED;
    return Optional.of(new Violation.ColdServer(pair, evidence));
  }

  /**
   * A server at an address may be on another machine, so its CPU time is optional, unless the
   * baseline run recorded it. For a server that we start, unknown CPU time means that we did not
   * find the process that serves.
   */
  private Optional<Violation> checkMetering() {
    boolean isMeteredInBaselineRun =
        !pair.isPaired() && pair.reference().hasMetric(Metric.SERVER_CPU);
    return Stream.of(pair, pair.swapSides())
        .filter(side ->
            side.cell().getThroughput().isPresent()
                && side.cell().listCapacities().isEmpty()
                && !side.cell().hasMetric(Metric.SERVER_CPU)
                && (isMeteredInBaselineRun
                    || !ServerAddress.isAddressName(side.cell().getCell().get(Axis.SERVER))))
        .findFirst()
        .map(side -> new Violation.UnmeteredServer(side.name()));
  }

  private static double sumOverTrials(
      CellSummary side, ToLongFunction<Measurement> countExtractor) {
    return side.getOkResults().stream().mapToLong(countExtractor).sum();
  }

  private static long countReplies(Measurement measurement) {
    return measurement.getExchangeCount() + measurement.getErrorCount();
  }

  /** Headers differ between servers that do the same work, so bodies are compared if recorded. */
  private long getComparedBytes(Measurement measurement) {
    boolean hasBodySizes = allTrialsMatch(replies -> replies.bodyBytes() != null);
    return requireNonNullElse(
        hasBodySizes ? measurement.getReplies().bodyBytes() : measurement.traffic().replyBytes(),
        0L);
  }

  private boolean allTrialsMatch(Predicate<Replies> predicate) {
    return Stream.of(pair.cell(), pair.reference())
        .flatMap(side -> side.getOkResults().stream())
        .map(Measurement::getReplies)
        .allMatch(predicate);
  }

  private double computeMeanReplyBytes(CellSummary side) {
    return sumOverTrials(side, this::getComparedBytes)
        / sumOverTrials(side, Validity::countReplies);
  }
}
