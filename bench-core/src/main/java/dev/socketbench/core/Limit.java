package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

/**
 * The termination bounds and pacing of each flow. A flow ends at the first bound that it reaches.
 *
 * @param exchanges maximum number of exchanges per flow
 * @param durationNanos time after the start during which a flow may begin an exchange
 * @param intervalNanos time between one flow's exchanges in an open loop, or 0 for a closed loop
 * @param arrivals the arrival process of an open loop, whose mean interval is {@code intervalNanos}
 */
public record Limit(long exchanges, long durationNanos, long intervalNanos, Arrivals arrivals) {
  /** A bound that is never reached, and that can be doubled without overflow. */
  public static final long NONE = Long.MAX_VALUE / 4;

  public Limit {
    checkMin("exchanges", exchanges, 1);
    checkMin("durationNanos", durationNanos, 1);
    checkMin("intervalNanos", intervalNanos, 0);
  }

  /** A closed loop, or an open one with even intervals. */
  public Limit(long exchanges, long durationNanos, long intervalNanos) {
    this(exchanges, durationNanos, intervalNanos, Arrivals.EVEN);
  }

  public Limit withArrivals(Arrivals newArrivals) {
    return new Limit(exchanges, durationNanos, intervalNanos, newArrivals);
  }

  /** Returns a closed loop of {@code exchanges} exchanges per flow. */
  public static Limit ofExchanges(long exchanges) {
    return new Limit(exchanges, NONE, 0);
  }
}
