package dev.socketbench.report.stats;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The JSON representation of a ratio and its interval. Unknown values are null. */
public record Bounds(@Nullable Double ratio, @Nullable Double low, @Nullable Double high) {
  public static Bounds of(Optional<Interval> ratio) {
    Optional<Interval> boundedInterval = ratio.filter(Interval::isBounded);
    return new Bounds(
        ratio.map(Interval::value).orElse(null),
        boundedInterval.map(Interval::low).orElse(null),
        boundedInterval.map(Interval::high).orElse(null));
  }
}
