package dev.socketbench.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DueTimesTest {
  private static final long INTERVAL_NANOS = 1_000_000;
  private static final int CONNECTION_COUNT = 7;

  /** Returns the sorted due times of all flows in a window of {@code intervalCount} intervals. */
  private static long[] computeDueTimes(
      Arrivals arrivals, int flowCount, int windowIndex, long intervalCount) {
    DueTimes dueTimes =
        new DueTimes(
            new Limit(
                Limit.NONE,
                intervalCount * INTERVAL_NANOS,
                CONNECTION_COUNT * INTERVAL_NANOS,
                arrivals),
            flowCount);
    return IntStream.range(0, flowCount)
        .boxed()
        .flatMapToLong(flowIndex ->
            LongStream.iterate(0, sequenceNumber -> sequenceNumber + 1)
                .map(sequenceNumber ->
                    dueTimes.computeDueNanos(windowIndex, flowIndex, sequenceNumber))
                .takeWhile(dueTimeNanos -> dueTimeNanos < intervalCount * INTERVAL_NANOS))
        .sorted()
        .toArray();
  }

  @Test
  void burstSpansConnectionsAndPreservesRate() {
    assertThat(computeDueTimes(Arrivals.bursts(10), CONNECTION_COUNT, 0, 30))
        .containsExactly(LongStream.range(0, 30).map(i -> i / 10 * 10 * INTERVAL_NANOS).toArray());
    assertThat(computeDueTimes(Arrivals.EVEN, CONNECTION_COUNT, 0, 30))
        .containsExactly(LongStream.range(0, 30).map(i -> i * INTERVAL_NANOS).toArray());
  }

  @Test
  void poissonTimesAreSeededAndMatchRatePerWindow() {
    long[] referenceTimes = computeDueTimes(Arrivals.POISSON.withSeed(1), CONNECTION_COUNT, 0, 500);

    assertThat(referenceTimes)
        .hasSize(500)
        .isEqualTo(computeDueTimes(Arrivals.POISSON.withSeed(1), CONNECTION_COUNT, 0, 500));
    assertThat(computeDueTimes(Arrivals.POISSON.withSeed(2), CONNECTION_COUNT, 0, 500))
        .hasSize(500)
        .isNotEqualTo(referenceTimes);
    assertThat(computeDueTimes(Arrivals.POISSON.withSeed(1), CONNECTION_COUNT, 1, 500))
        .hasSize(500)
        .isNotEqualTo(referenceTimes);
  }

  @Test
  void clientHostsShareOneSequence() {
    for (Arrivals arrivals : List.of(Arrivals.EVEN, Arrivals.bursts(5), Arrivals.POISSON)) {
      assertThat(
              LongStream.concat(
                      Arrays.stream(
                          computeDueTimes(arrivals.forConnections(0, CONNECTION_COUNT), 4, 0, 100)),
                      Arrays.stream(
                          computeDueTimes(arrivals.forConnections(4, CONNECTION_COUNT), 3, 0, 100)))
                  .sorted()
                  .toArray())
          .isEqualTo(computeDueTimes(arrivals, CONNECTION_COUNT, 0, 100));
    }
  }

  /** The mean wait in an M/D/1 queue at load r is r / (2 (1 - r)) service times. */
  @Test
  void poissonArrivalsMatchMd1MeanWait() {
    double serviceNanos = 0.7 * INTERVAL_NANOS;
    DoubleSummaryStatistics waitStatistics = new DoubleSummaryStatistics();
    for (int seed = 0; seed < 10; seed++) {
      double serverFreeAtNanos = 0;
      for (long dueNanos :
          computeDueTimes(Arrivals.POISSON.withSeed(seed), CONNECTION_COUNT, 0, 20_000)) {
        waitStatistics.accept(Math.max(0, serverFreeAtNanos - dueNanos));
        serverFreeAtNanos = Math.max(serverFreeAtNanos, (double) dueNanos) + serviceNanos;
      }
    }
    assertThat(waitStatistics.getAverage())
        .isCloseTo(0.7 / 0.6 * serviceNanos, withinPercentage(5));
  }
}
