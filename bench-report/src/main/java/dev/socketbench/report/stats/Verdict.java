package dev.socketbench.report.stats;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * The conclusion from a ratio's confidence interval. It is derived from the interval, so the two
 * are consistent.
 */
public enum Verdict {
  HIGHER,
  LOWER,
  EQUIVALENT,
  UNPROVEN;

  /** Values within this factor of each other are equivalent. */
  public static final double MARGIN = 1.05;

  public static Verdict of(Interval ratio) {
    if (ratio.low() > 1 / MARGIN && ratio.high() < MARGIN) {
      return EQUIVALENT;
    }
    return ratio.low() > 1 ? HIGHER : ratio.high() < 1 ? LOWER : UNPROVEN;
  }

  /**
   * Returns whether the ratio is within {@code MARGIN}, and so is negligible even if significant.
   */
  public static boolean isWithinMargin(Mean logRatio) {
    return Math.abs(logRatio.value()) <= Math.log(MARGIN);
  }

  public boolean hasWinner() {
    return this == HIGHER || this == LOWER;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
