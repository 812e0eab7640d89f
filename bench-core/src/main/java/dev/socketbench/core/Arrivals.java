package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

/**
 * The arrival process of an open loop. All connections share one request sequence, round-robin.
 *
 * @param poisson whether inter-arrival times are exponential instead of constant
 * @param burst number of requests with the same due time
 * @param seed seed of the Poisson process
 * @param firstConnection index of this load's first connection among those of all client hosts
 * @param connections connection count of all client hosts, or 0 if this load has every connection
 */
public record Arrivals(
    boolean poisson, int burst, long seed, int firstConnection, int connections) {
  public static final Arrivals EVEN = bursts(1);
  public static final Arrivals POISSON = new Arrivals(true, 1, 0, 0, 0);

  public Arrivals {
    Preconditions.checkRange("burst", burst, 1, poisson ? 1 : Integer.MAX_VALUE);
    checkMin("firstConnection", firstConnection, 0);
    checkMin("connections", connections, 0);
  }

  /** Returns bursts of {@code burstSize} requests at constant intervals. */
  public static Arrivals bursts(int burstSize) {
    return new Arrivals(false, burstSize, 0, 0, 0);
  }

  public Arrivals withSeed(long newSeed) {
    return new Arrivals(poisson, burst, newSeed, firstConnection, connections);
  }

  /**
   * Returns the arrivals for the connections from {@code firstIndex}, out of {@code
   * totalConnections}.
   */
  public Arrivals forConnections(int firstIndex, int totalConnections) {
    return new Arrivals(poisson, burst, seed, firstIndex, totalConnections);
  }
}
