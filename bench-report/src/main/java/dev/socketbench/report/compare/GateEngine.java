package dev.socketbench.report.compare;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.analysis.RequestPairs;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.analysis.Violation;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.MetricFormatter;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.stats.ConfidenceLevel;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;

/** Evaluates one pair of cells for {@code --require} and for {@code --fail-on-regression}. */
final class GateEngine {
  /**
   * A result worse than the tolerance by this factor is a regression, even with too few rounds for
   * a significance test.
   */
  private static final double SEVERE_REGRESSION_FACTOR = 2;

  private final CellPair pair;
  private final RequestPairs requestPairs;
  private final List<Violation> violations;
  private final OutcomeCounts baselineOutcomes;
  private final OutcomeCounts contenderOutcomes;

  /** {@code connectionChoices} are those of the run that measured the contender. */
  GateEngine(Validity validity, List<ConnectionChoice> connectionChoices) {
    pair = validity.pair();
    requestPairs = new RequestPairs(pair);
    violations = new ArrayList<>(validity.findViolations());
    for (ConnectionChoice choice : connectionChoices) {
      if (choice.reason() == ConnectionChoice.Reason.ERRORS
          && choice.sweep().equals(pair.cell().getSweep().name())) {
        violations.add(new Violation.FailedProbe(choice.connections()));
      }
    }
    baselineOutcomes = OutcomeCounts.of(pair.reference());
    contenderOutcomes = OutcomeCounts.of(pair.cell());
  }

  /** Describes the first violation whose evidence is at least as strong as {@code minEvidence}. */
  Optional<String> findViolation(Violation.Evidence minEvidence) {
    return violations.stream()
        .filter(violation -> violation.evidence().compareTo(minEvidence) <= 0)
        .findFirst()
        .map(ReasonFormatter::describeViolation);
  }

  /** Returns a fault that fails every gate regardless of the contender's metrics. */
  private Optional<String> findFault() {
    return findViolation(Violation.Evidence.PROVEN).or(this::findOutcomeFault);
  }

  private Optional<String> findOutcomeFault() {
    boolean baselineHasCapacity = pair.reference().findCapacity().isPresent();
    Optional<Outcome> newFailure = contenderOutcomes.findNewFailure(baselineOutcomes);
    if (baselineOutcomes.hasExecutedTrials() && !contenderOutcomes.hasExecutedTrials()) {
      return Optional.of(contenderOutcomes.hasOutcome(Outcome.SKIPPED) ? "skipped" : "missing");
    } else if (!pair.isComparable()) {
      return Optional.empty();
    } else if (baselineHasCapacity && pair.cell().missesSlo()) {
      return Optional.of("meets --slo at no rate");
    } else if (baselineHasCapacity
        && baselineOutcomes.noCapacityCount() == 0
        && contenderOutcomes.noCapacityCount() > 0) {
      return Optional.of(
          "meets --slo at no rate in %d of %d trials"
              .formatted(contenderOutcomes.noCapacityCount(), contenderOutcomes.countTrials()));
    } else if (newFailure.isPresent()) {
      return Optional.of("new " + newFailure.get());
    } else if (contenderOutcomes.hasSignificantlyHigherFailureRate(baselineOutcomes)) {
      return Optional.of(
          "did not finish %s trials, against %s"
              .formatted(
                  contenderOutcomes.formatUnfinishedCount(),
                  baselineOutcomes.formatUnfinishedCount()));
    }
    return Optional.empty();
  }

  /**
   * Describes a fault or, if there is a {@code tolerance}, the first metric that has regressed at
   * its level in {@code levelsByMetric}. For a mix it describes each one, with its request.
   */
  Optional<String> findRegression(
      Map<Metric, ConfidenceLevel> levelsByMetric, OptionalDouble tolerance) {
    Optional<String> fault = findFault();
    if (fault.isPresent() || tolerance.isEmpty()) {
      return fault;
    }
    List<String> regressions = new ArrayList<>();
    levelsByMetric.forEach((metric, level) -> {
      for (CellPair gatedPair : requestPairs.listGatedPairs(metric)) {
        findRegression(gatedPair, metric, level, tolerance.getAsDouble())
            .ifPresent(regressions::add);
      }
    });
    return requestPairs.hasVerdicts()
        ? regressions.stream().reduce((a, b) -> a + "; " + b)
        : regressions.stream().findFirst();
  }

  /** A loss counts only if it also shows without the rounds in which a server was cold. */
  private static Optional<String> findRegression(
      CellPair pair, Metric metric, ConfidenceLevel level, double tolerance) {
    Comparison comparison = pair.compareUnvalidated(metric, level);
    Optional<RatioEstimate> warmEstimate = pair.estimateWarmRatio(metric, level);
    if (comparison.noVerdictReason().isPresent() || warmEstimate.isEmpty()) {
      return Optional.empty();
    }
    RatioEstimate estimate = comparison.estimate().orElseThrow();
    String metricName = MetricFormatter.describeMetric(comparison);
    boolean isRequest = pair.cell().findRequestName().isPresent();
    Loss loss = Loss.of(metric, estimate, tolerance);
    Loss warmLoss = Loss.of(metric, warmEstimate.get(), tolerance);
    if (loss.isRegression(level.alpha()) && warmLoss.isRegression(level.alpha())) {
      String ratioText = IntervalFormatter.formatRatioValue(estimate.getRatio());
      return Optional.of(
          metric == Metric.SPEED && !isRequest
              ? "regression"
              : "regression: " + ratioText + " times the " + metricName);
    }
    // One round's p99 can double by chance.
    if (metric == Metric.P99
        || Math.min(loss.getExcess(), warmLoss.getExcess()) <= Math.log(SEVERE_REGRESSION_FACTOR)) {
      return Optional.empty();
    }
    String cellText = metric == Metric.SPEED ? "far slower" : "far more server CPU";
    return Optional.of(
        (isRequest ? "far worse " + metricName : cellText) + ", in too few rounds to test");
  }

  /**
   * Returns the conditions of {@code --require}. There is at least one, so an uncompared case
   * cannot pass.
   *
   * @param alpha the allowed probability of a false pass over all rounds
   * @param testCount the total number of metric tests in the requirement
   */
  List<GateCondition> evaluateRequirement(double tolerance, double alpha, int testCount) {
    Optional<String> fault = findFault().or(this::findSingleRunFault);
    if (fault.isPresent()) {
      return List.of(createCondition(GateStatus.FAILED, fault.get(), false));
    }
    Comparison throughputComparison = compareMetric(Metric.SPEED);
    if (throughputComparison.estimate().isEmpty()) {
      String reason =
          pair.isPaired()
                  && contenderOutcomes.hasExecutedTrials()
                  && !baselineOutcomes.hasExecutedTrials()
              ? "the baseline did not run"
              : "not compared: "
                  + ReasonFormatter.describeNoVerdict(throughputComparison).orElseThrow();
      return List.of(createCondition(GateStatus.UNPROVEN, reason, false));
    }
    List<GateCondition> conditions = new ArrayList<>();
    int expectedTrialCount =
        Math.min(baselineOutcomes.countTrials(), pair.cell().getSweep().getMinRoundCount());
    if (contenderOutcomes.hasHigherFailureRate(baselineOutcomes)) {
      conditions.add(createCondition(GateStatus.UNPROVEN, "finishes less often", true));
    } else if (contenderOutcomes.countTrials() < expectedTrialCount
        && throughputComparison.hasEnoughRounds()) {
      conditions.add(createCondition(GateStatus.UNPROVEN, "lacks some of its rounds", true));
    }
    for (Violation violation : violations) {
      String reason = ReasonFormatter.describeViolation(violation);
      boolean needsMoreRounds = violation.evidence() != Violation.Evidence.UNAVAILABLE;
      conditions.add(createCondition(GateStatus.UNPROVEN, reason, needsMoreRounds));
    }
    if (pair.hasUnmatchedConnections()) {
      String reason =
          "latency cannot be compared, because --connections auto chose %1$s for A and %2$s for B; run B with --connections %1$s"
              .formatted(
                  pair.reference().getCell().get(Axis.CONNECTIONS),
                  pair.cell().getCell().get(Axis.CONNECTIONS));
      conditions.add(createCondition(GateStatus.UNPROVEN, reason, false));
    }
    if (pair.reference().isClientBound() && !isApplicable(compareMetric(Metric.SERVER_CPU))) {
      String reason =
          "the client was the bottleneck and server CPU cannot be compared, so a slower server"
              + " could measure the same; try --client fastest, more --cores or more client"
              + " machines";
      conditions.add(createCondition(GateStatus.UNPROVEN, reason, false));
    }
    for (Metric metric : Metric.values()) {
      for (CellPair gatedPair : requestPairs.listGatedPairs(metric)) {
        Comparison comparison = gatedPair.compareUnvalidated(metric, ConfidenceLevel.UNADJUSTED);
        if (isApplicable(comparison)
            && (requestPairs.requiresProof(gatedPair, metric)
                || exceedsLimit(comparison, tolerance))) {
          conditions.add(evaluateMetric(comparison, tolerance, alpha, testCount));
        }
      }
    }
    return conditions;
  }

  private static boolean exceedsLimit(Comparison comparison, double tolerance) {
    return comparison
        .estimate()
        .filter(estimate -> Loss.of(comparison.metric(), estimate, tolerance).getExcess() > 0)
        .isPresent();
  }

  /** Within one run, the contender must have a trial and the baseline must not have failed. */
  private Optional<String> findSingleRunFault() {
    if (!pair.isPaired()) {
      return Optional.empty();
    }
    return contenderOutcomes.countTrials() == 0
        ? Optional.of("missing")
        : baselineOutcomes.findFailure().map(outcome -> outcome + " in the baseline");
  }

  private Comparison compareMetric(Metric metric) {
    return pair.compareUnvalidated(metric, ConfidenceLevel.UNADJUSTED);
  }

  /** Returns false if the baseline did not record the metric, or if the loads differ. */
  private static boolean isApplicable(Comparison comparison) {
    return !comparison.hasReason(Comparison.NoVerdictReason.NOT_RECORDED)
        && !comparison.hasReason(Comparison.NoVerdictReason.DIFFERENT_LOADS);
  }

  private GateCondition evaluateMetric(
      Comparison comparison, double tolerance, double alpha, int testCount) {
    if (comparison.noVerdictReason().isPresent()) {
      return createUnprovenCondition(comparison, ReasonFormatter.describeNoVerdict(comparison));
    }
    Metric metric = comparison.metric();
    RatioEstimate estimate = comparison.estimate().orElseThrow();
    Loss loss = Loss.of(metric, estimate, tolerance);
    GateStatus status = testLimit(metric, estimate, tolerance, alpha, testCount);
    // The warm rounds must reach the same result by themselves.
    RatioEstimate warmEstimate =
        comparison.pair().estimateWarmRatio(metric, ConfidenceLevel.UNADJUSTED).orElse(null);
    if (warmEstimate == null
        || testLimit(metric, warmEstimate, tolerance, alpha, testCount) != status) {
      status = GateStatus.UNPROVEN;
    }
    if (status == GateStatus.MET && !pair.supportsVerdict(metric, Verdict.LOWER)) {
      return createUnprovenCondition(
          comparison, Optional.of("only a lower bound, since connections were starved"));
    }
    double intervalAlpha = 2 * alpha / (status == GateStatus.MET ? 1 : testCount);
    return new GateCondition(
        pair,
        Optional.of(comparison),
        status,
        Optional.of(
            estimate
                .logRatio()
                .toSequential(estimate.roundCount())
                .toExponentialInterval(intervalAlpha)),
        estimate.hasEnoughRounds()
            ? Optional.empty()
            : Optional.of("needs " + pair.cell().getMinVerdictRounds() + " rounds or more"),
        loss.estimate().value() / loss.limit(),
        status == GateStatus.UNPROVEN && warmEstimate != null);
  }

  /**
   * A gate is tested after every round, so it is sequential whatever {@code --rounds} is. All
   * conditions must be met, so their number adds no false passes. It does add false failures, so
   * the failure test also divides alpha by {@code testCount}.
   */
  private static GateStatus testLimit(
      Metric metric, RatioEstimate estimate, double tolerance, double alpha, int testCount) {
    if (!estimate.hasEnoughRounds()) {
      return GateStatus.UNPROVEN;
    }
    Loss loss = Loss.of(metric, estimate, tolerance);
    return new Loss(loss.estimate().toSequential(estimate.roundCount()), loss.limit())
        .testLimit(2 * alpha, 2 * alpha / testCount);
  }

  private GateCondition createCondition(GateStatus status, String reason, boolean needsMoreRounds) {
    return new GateCondition(
        pair, Optional.empty(), status, Optional.empty(), Optional.of(reason), 1, needsMoreRounds);
  }

  private GateCondition createUnprovenCondition(Comparison comparison, Optional<String> reason) {
    return new GateCondition(
        pair, Optional.of(comparison), GateStatus.UNPROVEN, Optional.empty(), reason, 1, false);
  }
}
