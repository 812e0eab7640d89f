package dev.socketbench.report.sections;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.analysis.CellPair;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Ranking;
import dev.socketbench.report.analysis.Validity;
import dev.socketbench.report.analysis.Violation;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Explains why a cell has no result, or why a comparison has no verdict. */
public final class ReasonFormatter {
  private ReasonFormatter() {}

  /** Returns why {@code cell} has no stable throughput, as a verb phrase such as "deadlocked". */
  public static String describeFailure(CellSummary cell) {
    return describeFailure(cell, "was ");
  }

  /** {@code auxiliaryVerb} starts a passive phrase: "was ", "were ", or "" in a table. */
  static String describeFailure(CellSummary cell, String auxiliaryVerb) {
    if (cell.missesSlo()) {
      return "met --slo at no rate";
    } else if (cell.getTrials().isEmpty()) {
      return auxiliaryVerb + "not measured";
    } else if (cell.getStatus().equals(CellSummary.UNPREDICTABLE)) {
      return cell.countOkRounds() == 0 ? "never finished" : "ran unpredictably";
    }
    return switch (cell.getTrials().getLast().result().getOutcome()) {
      case OK -> "moved no data";
      case DEADLOCK -> "deadlocked";
      case STALLED -> "stalled";
      case TIMEOUT -> "timed out";
      case CORRUPT -> "sent corrupt replies";
      case ERROR -> "failed with an error";
      case EXHAUSTED -> "ran out of threads, memory or descriptors";
      case SKIPPED -> auxiliaryVerb + "skipped";
    };
  }

  /** Returns why {@code ranking} has neither a winner nor a tie, if its evidence is not valid. */
  public static Optional<String> describeInvalidity(Ranking ranking) {
    return ranking.invalidComparison().flatMap(ReasonFormatter::describeNoVerdict);
  }

  /** Returns why {@code comparison} has no verdict, such as "blocking deadlocked". */
  public static Optional<String> describeNoVerdict(Comparison comparison) {
    CellPair pair = comparison.pair();
    return comparison
        .noVerdictReason()
        .map(reason ->
            switch (reason) {
              case NO_RESULT ->
                  describeSides(
                      pair,
                      cell -> cell.getThroughput().isEmpty(),
                      ReasonFormatter::describeFailure);
              case DIFFERENT_UNITS ->
                  describeQuantity(pair.swapSides()) + ", and " + describeQuantity(pair);
              case DIFFERENT_LOADS ->
                  pair.hasUnmatchedConnections()
                      ? "the runs had different --connections"
                      : "under --slo each was measured at its own capacity, so at a different load";
              case DIFFERENT_PROPORTIONS -> "the requests were completed in different proportions";
              case LOWER_BOUND ->
                  "only a lower bound for %s, which starved connections"
                      .formatted(
                          pair.cell().isLatencyLowerBound() ? pair.name() : pair.referenceName());
              case DIFFERENT_WORK ->
                  describeViolation(Validity.of(pair).findDifferentWork().orElseThrow());
              case COLD_SERVER -> describeColdRounds(pair);
              case NOT_RECORDED -> "not measured for " + pair.referenceName();
              case NOT_MEASURED -> "not measured";
              case NO_COMMON_ROUND -> "no round measured it for both";
            });
  }

  /** Returns a clause that names the contenders and the measured values. */
  public static String describeViolation(Violation violation) {
    return switch (violation) {
      case Violation.Crash(Trial trial) ->
          "%s in round %d: %s"
              .formatted(
                  trial.result().getOutcome(),
                  trial.round(),
                  requireNonNullElse(trial.result().getMessage(), "no cause is stored"));
      case Violation.HigherRate(var pair, _, var event, var rate, var referenceRate) ->
          "%s %s %s %srequests, and %s %s"
              .formatted(
                  pair.name(),
                  describeEvent(event),
                  formatRate(rate),
                  formatRequestPrefix(pair),
                  pair.referenceName(),
                  formatRate(referenceRate));
      case Violation.DifferentReplySizes(var pair, var evidence, var bytes, var referenceBytes) ->
          "the %sreplies %s in size: %s from %s, and %s from %s"
              .formatted(
                  formatRequestPrefix(pair),
                  evidence == Violation.Evidence.IMPRECISE ? "may differ" : "differ",
                  Units.formatApproximateSize(bytes),
                  pair.name(),
                  Units.formatApproximateSize(referenceBytes),
                  pair.referenceName());
      case Violation.FailedProbe(long connectionCount) ->
          "--connections auto ended at %d because a server failed; see logs/connections.log, or give --connections"
              .formatted(connectionCount);
      case Violation.ColdServer(var pair, _) -> describeColdRounds(pair);
      case Violation.UnmeteredServer(var name) -> "the server CPU time of " + name + " is unknown";
    };
  }

  private static String formatRequestPrefix(CellPair pair) {
    return pair.cell().findRequestName().map(name -> TextUtils.quoteValue(name) + " ").orElse("");
  }

  private static String describeEvent(Violation.Event event) {
    return switch (event) {
      case Violation.Event.Status(int code) -> "replied with status " + code + " to";
      case Violation.Event.EmptyBody _ -> "replied with an empty body to";
      case Violation.Event.Failure _ -> "dropped or failed";
    };
  }

  private static String formatRate(Violation.Rate rate) {
    return Units.formatCount((long) rate.eventCount())
        + " of "
        + Units.formatCount((long) rate.requestCount());
  }

  /** Such as "nio was not warm in 2 of 6 rounds". */
  private static String describeColdRounds(CellPair pair) {
    return describeSides(
        pair,
        cell -> !cell.getColdRounds().isEmpty(),
        cell ->
            "was not warm in %d of %s"
                .formatted(
                    cell.getColdRounds().size(),
                    TextUtils.formatCount(cell.countOkRounds(), "round")));
  }

  /**
   * Lists the name and the verb phrase of each side of {@code pair} that matches {@code
   * cellFilter}.
   */
  private static String describeSides(
      CellPair pair,
      Predicate<CellSummary> cellFilter,
      Function<CellSummary, String> verbPhraseFormatter) {
    return TextUtils.formatList(
        Stream.of(pair, pair.swapSides())
            .filter(side -> cellFilter.test(side.cell()))
            .map(side -> side.name() + " " + verbPhraseFormatter.apply(side.cell()))
            .toList());
  }

  private static String describeQuantity(CellPair side) {
    Optional<String> capacityText =
        side.cell().getSweep().findSlo().map(slo -> "capacity under --slo " + slo);
    return side.name()
        + " measured "
        + capacityText.orElse("throughput in " + side.cell().getUnit());
  }
}
