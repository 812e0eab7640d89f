package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The waits are hours long, so that the test's own running time is negligible. */
class BackendTest {
  private static final long HOUR_NANOS = HOURS.toNanos(1);
  private static final ServiceWaits MIXED_WAITS =
      new ServiceWaits(
          List.of(
              new ServiceWaits.Choice(HOUR_NANOS, 9), new ServiceWaits.Choice(7 * HOUR_NANOS, 1)));

  private static long toHours(long nanos) {
    return Math.round((double) nanos / HOUR_NANOS);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 20})
  void waitReservesEarliestFreeSlot(int slotCount) {
    Backend backend = new Backend(MIXED_WAITS, slotCount, null);
    PriorityQueue<Long> slotFreeTimes = new PriorityQueue<>(Collections.nCopies(slotCount, 0L));
    long queuedNanos = 0;
    for (int requestIndex = 0; requestIndex < 200; requestIndex++) {
      long startNanos = slotFreeTimes.remove();
      long endNanos = startNanos + MIXED_WAITS.selectWaitNanos(3, requestIndex);
      slotFreeTimes.add(endNanos);
      queuedNanos += startNanos;
      assertThat(toHours(backend.processRequests(3, requestIndex, 1))).isEqualTo(toHours(endNanos));
    }
    Backend.PoolUse poolUsage = backend.takePoolUse();
    assertThat(poolUsage.turns()).isEqualTo(200);
    assertThat(poolUsage.queuedNanos()).isBetween(queuedNanos - MINUTES.toNanos(30), queuedNanos);
    assertThat(backend.takePoolUse().turns()).isZero();
  }

  @Test
  void batchedRequestsRunWorkEachAndShareOneSlot() {
    AtomicInteger runCount = new AtomicInteger();
    Backend backend = new Backend(ServiceWaits.of(HOUR_NANOS), 2, runCount::incrementAndGet);

    assertThat(toHours(backend.processRequests(0, 0, 3))).isEqualTo(3);
    assertThat(backend.processRequests(1, 0, 0)).isZero();
    assertThat(toHours(backend.processRequests(1, 0, 1))).isEqualTo(1);
    assertThat(runCount).hasValue(4);
  }

  @Test
  void mixedWaitsMatchWeightsWithinAndAcrossConnections() {
    assertThat(
            IntStream.range(0, 1000)
                .filter(i -> MIXED_WAITS.selectWaitNanos(5, i) > HOUR_NANOS)
                .count())
        .isBetween(97L, 103L);
    assertThat(
            IntStream.range(0, 1000)
                .filter(i -> MIXED_WAITS.selectWaitNanos(i, 0) > HOUR_NANOS)
                .count())
        .isBetween(97L, 103L);
  }
}
