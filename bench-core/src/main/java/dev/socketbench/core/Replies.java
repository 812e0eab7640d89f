package dev.socketbench.core;

import static java.util.Objects.requireNonNullElse;

import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The reply counts of a load with a {@link Protocol}, or their sum over a trial. These components
 * are stored in {@code trials.jsonl}.
 *
 * @param statuses the reply count for each HTTP status
 * @param errors replies that failed validation, which are not counted as exchanges
 * @param reconnects connections opened to replace one that the server closed
 * @param resent requests sent again because they were pipelined after an announced close
 * @param dropped requests without a reply because the server closed the connection unannounced.
 *     They count as neither exchanges nor errors.
 * @param total all replies, timed or not. A trial's total covers the time since the contender's
 *     previous trial of the round was stored, so the totals of a run sum to the server's own count.
 * @param bodyBytes the total size of the HTTP bodies, or null if it was not recorded
 * @param emptyBodies the number of HTTP replies with an empty body, or null if it was not recorded
 */
public record Replies(
    Map<Integer, Long> statuses,
    long errors,
    long reconnects,
    long resent,
    long dropped,
    long total,
    @Nullable Long bodyBytes,
    @Nullable Long emptyBodies) {
  public static final Replies NONE = new Replies(Map.of(), 0, 0, 0, 0, 0, null, null);

  public Replies {
    statuses = Collections.unmodifiableMap(new TreeMap<>(requireNonNullElse(statuses, Map.of())));
  }

  /**
   * Creates the counts of a trial that failed during warm-up with {@code errors} invalid replies.
   */
  public static Replies ofErrors(long errors) {
    return new Replies(Map.of(), errors, 0, 0, 0, 0, null, null);
  }

  public Replies plus(Replies other) {
    Map<Integer, Long> mergedStatuses = new TreeMap<>(statuses);
    other.statuses.forEach((status, count) -> mergedStatuses.merge(status, count, Long::sum));
    return new Replies(
        mergedStatuses,
        errors + other.errors,
        reconnects + other.reconnects,
        resent + other.resent,
        dropped + other.dropped,
        total + other.total,
        sumNullable(bodyBytes, other.bodyBytes),
        sumNullable(emptyBodies, other.emptyBodies));
  }

  private static @Nullable Long sumNullable(@Nullable Long first, @Nullable Long second) {
    return first == null ? second : Long.valueOf(first + requireNonNullElse(second, 0L));
  }

  public Replies withTotal(long newTotal) {
    return new Replies(
        statuses, errors, reconnects, resent, dropped, newTotal, bodyBytes, emptyBodies);
  }
}
