package dev.socketbench.experiment.trial;

import static java.util.stream.Collectors.toMap;

import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The types of {@link Warning}. Each name determines a stored code, so it must not change. A type
 * has its rule in the runner, and its text in the report's {@code WarningFormatter}.
 */
public enum WarningType {
  CRAWL,
  ERROR_REPLIES,
  DROPPED_REQUESTS,
  BUSY_MACHINE,
  SLOW_START,
  FEW_REQUESTS,
  CLIENT_BOUND,
  LINK_BOUND,
  WIRE_BOUND,
  SERVICE_POOL_BOUND,
  THREAD_POOL_BOUND,
  BLOCKED_LOOP,
  SLOW_TAIL,
  BUFFER_CAPPED,
  RATE_MISSED,
  COMPILING,
  UNSETTLED,
  STARVED,
  UNFAIR,
  BUSY_BETWEEN_SLICES,
  HANDSHAKE_ONLY,
  FEW_RESUMED,
  CUT_SHORT,
  SUSPENDED,
  THROTTLED,
  STEAL,
  NO_EFFECT,
  COARSE_TIMER,
  BACKLOG_CAPPED,
  /** A code that a later release has stored. */
  UNKNOWN;

  private static final Map<String, WarningType> TYPES_BY_CODE =
      Stream.of(values()).collect(toMap(WarningType::getCode, type -> type));

  /** Returns the type with {@code code}, or {@link #UNKNOWN}. */
  public static WarningType of(String code) {
    return TYPES_BY_CODE.getOrDefault(code, UNKNOWN);
  }

  /** Returns the stored code, such as {@code busy-machine}. */
  public String getCode() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
