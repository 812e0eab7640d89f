package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static java.util.Comparator.comparingDouble;
import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reports the error between measured and published times, and the bias from parameter fitting. */
final class AgreementSection {
  private static final String SATURATED_LINK_TIME_TEXT =
      Math.round(PerThreadTime.computeSaturatedMillis(PublishedTable.LAN_LINK)) + " ms";

  private AgreementSection() {}

  /** Describes the smallest and the largest median error over the tables. */
  static Optional<String> describeErrorRange(List<TableComparison> comparisons) {
    List<Agreement> timedAgreements =
        comparisons.stream()
            .map(TableComparison::computeAgreement)
            .filter(agreement -> agreement.medianErrorPercent() != null)
            .sorted(comparingDouble(agreement -> requireNonNull(agreement.medianErrorPercent())))
            .toList();
    if (timedAgreements.isEmpty()) {
      return Optional.empty();
    }
    List<String> rangeEndpoints =
        Stream.of(timedAgreements.getFirst(), timedAgreements.getLast())
            .distinct()
            .map(AgreementSection::formatError)
            .toList();
    String explanation =
        comparisons.getFirst().setup().link().requiresWire()
            ? "Table III is the optimistic end, because we tuned our network to match it."
            : "This run did not emulate their network.";
    return Optional.of(
        "The paper has several tables of timings. Ours typically differ from them by %s. %s"
            .formatted(String.join(" to ", rangeEndpoints), explanation));
  }

  private static String formatError(Agreement agreement) {
    String errorText = formatPercent(agreement.medianErrorPercent());
    return "%s (Table %s, %s)".formatted(errorText, agreement.table(), agreement.model());
  }

  static List<Block> buildBlocks(List<TableComparison> comparisons) {
    if (comparisons.isEmpty()) {
      return List.of();
    }
    NetworkSetup setup = comparisons.getFirst().setup();
    List<String> notes =
        new ArrayList<>(
            List.of(
                "An outcome is finished, deadlocked or unpredictable. The error is the median"
                    + " difference between our time and theirs, as a share of theirs.",
                "The last column is the error of measuring nothing and always answering %s, the time that a full gigabit link needs. Our error means little unless it is well below that."
                    .formatted(SATURATED_LINK_TIME_TEXT)));
    if (setup.link().requiresWire()) {
      TableComparison.findMainComparison(comparisons)
          .filter(mainComparison -> mainComparison.streamTimedPairs().findAny().isPresent())
          .ifPresent(mainComparison -> notes.addAll(describeFitBias(mainComparison)));
    }
    Table table =
        Table.builder(comparisons)
            .keyColumn("Table", comparison -> comparison.table().name())
            .keyColumn("Model", comparison -> comparison.table().model())
            .keyColumn("Their cores", comparison -> String.valueOf(comparison.table().cores()))
            .keyColumn("Our cores", comparison -> CORES.formatForDisplay(comparison.cores()))
            .column(
                "Same outcome",
                comparison ->
                    comparison.countMatchingOutcomes() + " of " + comparison.pairs().size())
            .column(
                "Our error",
                comparison -> formatPercent(comparison.computeAgreement().medianErrorPercent()))
            .column(
                "Error of a constant " + SATURATED_LINK_TIME_TEXT,
                comparison -> formatPercent(comparison.computeConstantBaselineError()))
            .build(
                "The paper's tables against our results on "
                    + setup.getName()
                    + ". Cores are per side.");
    return List.of(
        new Block.Heading("How close our times are"), table, new Block.BulletList(notes));
  }

  /** Explains why the agreement with Table III is biased by the parameters fitted to it. */
  private static List<String> describeFitBias(TableComparison mainComparison) {
    Agreement agreement = mainComparison.computeAgreement();
    return List.of(
        "Table III is not an independent test, because we fitted two settings to it. We chose the socket buffer size that deadlocks where their blocking tables do, so matching outcomes there (%s of %s) follow from that choice."
            .formatted(agreement.sameOutcome(), agreement.cells()),
        "In %s of the %s timed results for Table III, we simply fill the link (90%% of its rate or more). Those results measure the link, not the sockets."
            .formatted(
                mainComparison.countMeasuredSaturatedPairs(),
                mainComparison.streamTimedPairs().count()),
        "Within Table III, the error is %s in the results that we fitted to, and %s in the others."
            .formatted(
                formatPercent(agreement.fittedMedianErrorPercent()),
                formatPercent(agreement.otherMedianErrorPercent())));
  }

  /** Describes how the measured rows differ from a published table. */
  static String describeDifferences(TableComparison comparison) {
    String differencesText =
        describeTimeDifferences(comparison) + describeOutcomeDifferences(comparison);
    return "Against Table " + comparison.table().name() + ", " + differencesText;
  }

  private static String describeTimeDifferences(TableComparison comparison) {
    long timedCount = comparison.streamTimedPairs().count();
    if (timedCount == 0) {
      return "no result has a time on both sides.";
    }
    long fasterCount =
        comparison.streamTimedPairs().filter(TableComparison.Pair::isMeasuredFaster).count();
    String fasterCountText =
        "we are faster in %s of %s."
            .formatted(fasterCount, TextUtils.formatCount(timedCount, "timed result"));
    if (comparison.setup().link().bitsPerSecond().isPresent()) {
      return fasterCountText
          + " We fill the link in %s of the %s, and their machines filled it in %s."
              .formatted(
                  comparison.countMeasuredSaturatedPairs(),
                  timedCount,
                  comparison.countPublishedSaturatedPairs());
    }
    return fasterCountText
        + (comparison.setup().isLoopback()
            ? " Loopback has neither the delay nor the gigabit limit of their LAN."
            : " This network is not theirs, so the times need not match.");
  }

  private static String describeOutcomeDifferences(TableComparison comparison) {
    long newlyStableCount = comparison.countOutcomes(CellSummary.UNPREDICTABLE, "ok");
    boolean isBlocking = comparison.table().model().equals("blocking");
    long newDeadlockCount = isBlocking ? comparison.countOutcomes("ok", CellSummary.DEADLOCK) : 0;
    long unexplainedCount =
        comparison.pairs().size()
            - comparison.countMatchingOutcomes()
            - newlyStableCount
            - newDeadlockCount;
    return (newlyStableCount == 0
            ? ""
            : " We finished %s that they found unpredictable, for a reason that the paper could only guess at."
                .formatted(TextUtils.formatCount(newlyStableCount, "test")))
        + (newDeadlockCount == 0
            ? ""
            : " We deadlocked in %s that they finished: Windows XP let its socket buffers grow, and ours are fixed at %s."
                .formatted(
                    TextUtils.formatCount(newDeadlockCount, "test"),
                    Units.formatSize(comparison.setup().socketBufferBytes())))
        + (unexplainedCount == 0
            ? ""
            : " The outcome differs in %s for which we know no cause."
                .formatted(TextUtils.formatCount(unexplainedCount, "test")));
  }

  private static String formatPercent(@Nullable Double percent) {
    return percent == null ? "not measured" : Units.formatPercent(percent / 100);
  }
}
