package dev.socketbench.report.sections;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The result of testing one claim, with its evidence. Insufficient evidence never yields {@code
 * HOLDS}.
 */
public record Check(Result result, String evidence) {
  public static final Check MISSING =
      new Check(Result.UNTESTABLE, "This run did not measure what the claim needs.");

  /** Ordered by ascending precedence when checks are combined. */
  public enum Result {
    HOLDS,
    INCONCLUSIVE,
    FAILS,
    UNTESTABLE;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * Returns {@code FAILS} if {@code isRefuted}, else {@code HOLDS} if {@code isProven}, else {@code
   * INCONCLUSIVE}.
   */
  public static Check of(boolean isProven, boolean isRefuted, String evidence) {
    return new Check(
        isRefuted ? Result.FAILS : isProven ? Result.HOLDS : Result.INCONCLUSIVE, evidence);
  }

  /** Returns the conjunction of {@code checks}, or {@code MISSING} if there are none. */
  public static Check allOf(Stream<Check> checks) {
    return checks.reduce(Check::and).orElse(MISSING);
  }

  /**
   * Returns an {@code INCONCLUSIVE} copy with {@code reason} appended, unless this is {@code
   * UNTESTABLE}.
   */
  public Check markInconclusive(String reason) {
    return result == Result.UNTESTABLE
        ? this
        : new Check(Result.INCONCLUSIVE, evidence + " " + reason);
  }

  /** Returns the conjunction of this check and {@code other}. */
  public Check and(Check other) {
    if (result == Result.UNTESTABLE || other.result == Result.UNTESTABLE) {
      return result == Result.UNTESTABLE ? this : other;
    }
    return new Check(
        Collections.max(List.of(result, other.result)), evidence + " " + other.evidence);
  }

  /** Appends {@code sentence} to the evidence, unless this is {@code UNTESTABLE}. */
  public Check appendEvidence(String sentence) {
    return result == Result.UNTESTABLE ? this : new Check(result, evidence + " " + sentence);
  }
}
