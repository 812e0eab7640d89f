package dev.socketbench.study.paper;

import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.StudyResult;
import java.util.ArrayList;
import java.util.List;

/** Builds the report's summary: the paper's method and which of its claims hold. */
final class PaperSummaryBuilder {
  private PaperSummaryBuilder() {}

  /** Builds the summary. {@code claims} are the paper's claims, with the main claim first. */
  static Conclusion buildSummary(
      NetworkSetup setup, List<Claim> claims, List<TableComparison> comparisons) {
    List<String> summaryPoints = new ArrayList<>();
    summaryPoints.add(
        "The paper timed blocking and non-blocking (nio) echo servers on Java 6, Windows XP and a"
            + " gigabit LAN. We ran its tests on "
            + setup.getName()
            + ".");
    Claim mainClaim = claims.getFirst();
    summaryPoints.add(
        "Its main claim, \"%s\", %s.%s"
            .formatted(
                mainClaim.statement(),
                switch (mainClaim.getVerdict()) {
                  case HOLDS, FAILS -> mainClaim.getVerdict();
                  case INCONCLUSIVE -> "is inconclusive";
                  case UNTESTABLE -> "was not tested";
                },
                NioOverheadSection.describeOverhead(setup)
                    .map(overheadText -> " " + overheadText)
                    .orElse("")));
    List<String> confirmedStatements = new ArrayList<>();
    for (Claim claim : claims.subList(1, claims.size())) {
      if (claim.getVerdict() == Check.Result.FAILS) {
        summaryPoints.add(
            "The claim \"%s\" fails%s."
                .formatted(
                    claim.statement(),
                    claim.cause().map(causeText -> ": " + causeText).orElse("")));
      } else if (claim.getVerdict() == Check.Result.HOLDS) {
        confirmedStatements.add(claim.statement());
      }
    }
    if (!confirmedStatements.isEmpty()) {
      summaryPoints.add("What holds: " + String.join("; ", confirmedStatements) + ".");
    }
    AgreementSection.describeErrorRange(comparisons).ifPresent(summaryPoints::add);
    String verdictCountsText =
        StudyResult.describeVerdictCounts(
            claims.stream().map(claim -> claim.toFinding("", "")).toList());
    return new Conclusion(
        "We repeated Viktorov and Dichter's paper on Java sockets. Of its %s claims, %s."
            .formatted(claims.size(), verdictCountsText),
        summaryPoints);
  }
}
