package dev.socketbench.core;

import java.util.SplittableRandom;

/**
 * Computes the due time of each open-loop request. Lookups are stateless, so flows can lag
 * independently.
 *
 * <p>Random times follow a Poisson process, scaled so that each window's request count matches the
 * rate. Without scaling, a window of 1,000 requests would deviate from its rate by 3%, which would
 * bias a capacity search.
 */
final class DueTimes {
  /** Longer windows reuse the times cyclically. Generating more would delay the start. */
  private static final int MAX_RANDOM_TIMES = 16_384;

  /** Offset in {@code randomTimes} between consecutive windows. */
  private static final int WINDOW_STRIDE = 7919;

  private final Arrivals arrivals;
  private final int connectionCount;
  private final double interArrivalNanos;

  /** In units of {@code interArrivalNanos}, ascending from 0 to below the array's length. */
  private final double[] randomTimes;

  DueTimes(Limit limit, int flowCount) {
    arrivals = limit.arrivals();
    connectionCount = arrivals.connections() == 0 ? flowCount : arrivals.connections();
    interArrivalNanos = (double) limit.intervalNanos() / connectionCount;
    double requestsPerWindow = Math.ceil(limit.durationNanos() / interArrivalNanos);
    randomTimes =
        arrivals.poisson() && interArrivalNanos > 0
            ? generatePoissonTimes(
                (int) Math.min(requestsPerWindow, MAX_RANDOM_TIMES), arrivals.seed())
            : new double[0];
  }

  private static double[] generatePoissonTimes(int timeCount, long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    double[] arrivalTimes = new double[timeCount];
    double cumulativeTime = 0;
    for (int i = 0; i < timeCount; i++) {
      arrivalTimes[i] = cumulativeTime;
      cumulativeTime += random.nextExponential();
    }
    for (int i = 0; i < timeCount; i++) {
      arrivalTimes[i] *= timeCount / cumulativeTime;
    }
    return arrivalTimes;
  }

  /**
   * Returns the due time of a flow's request {@code sequenceNumber}, relative to the window's
   * start.
   */
  long computeDueNanos(int windowIndex, int flowIndex, long sequenceNumber) {
    return computeDueNanos(
        windowIndex, arrivals.firstConnection() + flowIndex + sequenceNumber * connectionCount);
  }

  /** Returns the due time of arrival {@code requestIndex} among those of all connections. */
  long computeDueNanos(int windowIndex, long requestIndex) {
    int timeCount = randomTimes.length;
    if (timeCount == 0) {
      return Math.round((requestIndex - requestIndex % arrivals.burst()) * interArrivalNanos);
    }
    long firstIndex = (long) windowIndex * WINDOW_STRIDE % timeCount;
    int timeIndex = (int) ((firstIndex + requestIndex) % timeCount);
    double intervalCount =
        firstIndex
            + requestIndex
            - timeIndex
            + randomTimes[timeIndex]
            - randomTimes[(int) firstIndex];
    return Math.round(intervalCount * interArrivalNanos);
  }
}
