package dev.socketbench.study.paper;

import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.Finding;
import java.util.Locale;
import java.util.Optional;

/**
 * A claim and its check result in one setup.
 *
 * @param statement lowercase and without a trailing period, for embedding in a sentence
 * @param cause the failure cause that the trials indicate, reported only if the check fails
 */
record Claim(String id, String statement, String criterion, Check check, Optional<String> cause) {
  Claim(String id, String statement, String criterion, Check check) {
    this(id, statement, criterion, check, Optional.empty());
  }

  Check.Result getVerdict() {
    return check.result();
  }

  /** Returns the statement capitalized, unless it starts with the model name "nio". */
  String formatTitle() {
    return statement.startsWith("nio")
        ? statement
        : statement.substring(0, 1).toUpperCase(Locale.ROOT) + statement.substring(1);
  }

  /** Converts to a finding. The suffixes distinguish it from the same claim in another setup. */
  Finding toFinding(String idSuffix, String titleSuffix) {
    return Finding.of(
        id + idSuffix,
        formatTitle() + titleSuffix + ".",
        criterion,
        getVerdict() == Check.Result.FAILS
            ? check.appendEvidence(
                cause
                    .map(causeText -> "Cause: " + causeText + ".")
                    .orElse("The trials show no cause."))
            : check);
  }
}
