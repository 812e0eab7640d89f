package dev.socketbench.runner.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Arrivals;
import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CapacitySearchTest {
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  /**
   * Searches a simulated server with {@code latencyFunction} at each rate and throughput {@code
   * maxRate}.
   */
  private static Capacity runSearch(double maxRate, LongUnaryOperator latencyFunction) {
    return runSearch(maxRate, latencyFunction, Long.MAX_VALUE);
  }

  private static Capacity runSearch(
      double maxRate, LongUnaryOperator latencyFunction, long previousCapacity) {
    CapacitySearch search =
        new CapacitySearch(Options.SLO.parse("p99=10ms"), 10_000, NANOS_PER_SECOND);
    search.skipRatesFarAbove(previousCapacity);
    while (search.getNextRate().isPresent()) {
      long rate = search.getNextRate().getAsLong();
      Histogram latencies = new Histogram(2);
      latencies.recordValue(latencyFunction.applyAsLong(rate));
      long elapsedNanos = Math.round(NANOS_PER_SECOND * Math.max(1, rate / maxRate));
      search.addProbeResult(createMeasurement(rate, elapsedNanos, latencies), Cell.DEFAULT);
    }
    return search.getCapacity();
  }

  @ParameterizedTest
  @ValueSource(longs = {2200, 2500, 2800, 4000})
  void previousCapacitySavesProbesWithoutChangingResult(long previousCapacity) {
    LongUnaryOperator latencyFunction = rate -> rate <= 2500 ? 9_000_000 : 11_000_000;
    Capacity fullResult = runSearch(1e9, latencyFunction);
    Capacity result = runSearch(1e9, latencyFunction, previousCapacity);

    assertThat(result.perSecond()).isEqualTo(fullResult.perSecond());
    assertThat(result.probes()).hasSizeLessThanOrEqualTo(fullResult.probes().size() - 3);
  }

  @Test
  void findsCapacityFarAbovePreviousCapacity() {
    Capacity capacity = runSearch(1e9, rate -> rate <= 7000 ? 9_000_000 : 11_000_000, 2000);

    assertThat(capacity.perSecond()).isBetween(6500L, 7000L);
  }

  @ParameterizedTest
  @ValueSource(longs = {300, 2500, 7000, 9700, 14_000})
  void findsRateWhereLatencyExceedsSlo(long thresholdRate) {
    Capacity capacity = runSearch(1e9, rate -> rate <= thresholdRate ? 9_000_000 : 11_000_000);

    assertThat(capacity.perSecond()).isBetween(Math.round(thresholdRate / 1.07), thresholdRate);
  }

  @ParameterizedTest
  @ValueSource(longs = {50, 150})
  void droppedRequestsCountAsSlowerThanTarget(long droppedCount) {
    CapacitySearch search =
        new CapacitySearch(Options.SLO.parse("p99=10ms"), 10_000, NANOS_PER_SECOND);
    Histogram latencies = new Histogram(2);
    latencies.recordValueWithCount(1000, 10_000);
    Replies replies = new Replies(Map.of(), 0, 0, 0, droppedCount, 0, null, null);

    search.addProbeResult(
        createMeasurement(10_000, NANOS_PER_SECOND, latencies, replies), Cell.DEFAULT);

    assertThat(search.getCapacity().probes().getFirst().met()).isEqualTo(droppedCount < 100);
  }

  @Test
  void unsustainedRateMissesRegardlessOfLatency() {
    assertThat(runSearch(9000, rate -> 1000).perSecond()).isBetween(8600L, 9190L);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3})
  void searchToleratesTwoConsecutivePauses(int firstPauseIndex) {
    AtomicInteger probeCount = new AtomicInteger();
    Capacity capacity =
        runSearch(
            14_000,
            rate ->
                List.of(firstPauseIndex, firstPauseIndex + 1).contains(probeCount.getAndIncrement())
                    ? NANOS_PER_SECOND / 10
                    : 1000);

    assertThat(capacity.probes().get(firstPauseIndex).met()).isFalse();
    assertThat(capacity.perSecond()).isGreaterThan(13_000);
  }

  @Test
  void shortProbeIsCappedAtThroughputAndWarns() {
    long serviceNanos = 56_800_000;
    CapacitySearch search =
        new CapacitySearch(Options.SLO.parse("p999=500ms"), 17.6, NANOS_PER_SECOND / 2);
    Histogram latencies = new Histogram(3);
    latencies.recordValue(serviceNanos);
    LongFunction<Measurement> measurementAtRate =
        rate ->
            createMeasurement(
                rate / 2, rate / 2 * Math.max(serviceNanos, NANOS_PER_SECOND / rate), latencies);
    while (search.getNextRate().isPresent()) {
      search.addProbeResult(
          measurementAtRate.apply(search.getNextRate().getAsLong()), Cell.DEFAULT);
    }

    // The server can do 17.6, which is 98% of 18, so a probe passes at 18.
    assertThat(search.getCapacity().perSecond()).isEqualTo(17);
    assertThat(measurementAtRate.apply(18).computeAchievedRate(18, Cell.DEFAULT))
        .isBetween(17.6, 17.7);
    assertThat(
            search
                .detectFewRequests(measurementAtRate.apply(17))
                .orElseThrow()
                .getMetric("neededExchanges"))
        .isEqualTo(1000);
    assertThat(search.detectFewRequests(measurementAtRate.apply(2000))).isEmpty();
  }

  @Test
  void unreachableSloYieldsNoCapacity() {
    Capacity capacity = runSearch(10_000, rate -> 11_000_000);

    assertThat(capacity.perSecond()).isNull();
    assertThat(capacity.findLowestFailedProbe().orElseThrow().rate()).isEqualTo(100);
  }

  /** Fifty threads with a wait of 20 ms answer 2,500 requests a second, whatever the arrivals. */
  @Test
  void undrainedBurstsLimitCapacity() {
    Cell cell = Cell.DEFAULT.with(Axis.ARRIVALS, Arrivals.bursts(1000));
    CapacitySearch search =
        new CapacitySearch(Options.SLO.parse("p99=600ms"), 2500, NANOS_PER_SECOND / 2);
    while (search.getNextRate().isPresent()) {
      long periodNanos = 1000 * NANOS_PER_SECOND / search.getNextRate().getAsLong();
      Histogram latencies = new Histogram(3);
      long completionNanos = 0;
      for (long burstStartNanos = 0;
          burstStartNanos < NANOS_PER_SECOND / 2;
          burstStartNanos += periodNanos) {
        completionNanos = Math.max(completionNanos, burstStartNanos);
        for (int batchIndex = 0; batchIndex < 20; batchIndex++) {
          completionNanos += NANOS_PER_SECOND / 50;
          latencies.recordValueWithCount(completionNanos - burstStartNanos, 50);
        }
      }
      search.addProbeResult(
          createMeasurement(latencies.getTotalCount(), completionNanos, latencies), cell);
    }

    assertThat(search.getCapacity().perSecond()).isBetween(2400L, 2500L);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6, 7})
  void singleOutlierProbeIsRejected(int outlierIndex) {
    AtomicInteger probeIndex = new AtomicInteger();
    Capacity capacity =
        runSearch(
            1e9,
            rate ->
                probeIndex.getAndIncrement() == outlierIndex || rate <= 7000
                    ? 1000
                    : NANOS_PER_SECOND);

    assertThat(capacity.perSecond()).isBetween(6400L, 7000L);
    assertThat(capacity.findLowestFailedProbe().orElseThrow().met()).isFalse();
  }

  /** A FIFO pool of 80 slots with a service time of 20 ms has a ceiling of 4,000 per second. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void capacityNeverExceedsPoolThroughput(long seed) {
    Cell cell = Cell.DEFAULT.with(Axis.ARRIVALS, Arrivals.POISSON);
    Random random = new Random(seed);
    CapacitySearch search =
        new CapacitySearch(Options.SLO.parse("p99=200ms"), 3990, NANOS_PER_SECOND / 2);
    while (search.getNextRate().isPresent()) {
      int requestCount = (int) (search.getNextRate().getAsLong() / 2);
      long[] dueNanos = random.longs(requestCount, 0, NANOS_PER_SECOND / 2).sorted().toArray();
      long[] slotFreeNanos = new long[80];
      Histogram latencies = new Histogram(3);
      long endNanos = 0;
      for (int i = 0; i < requestCount; i++) {
        endNanos = Math.max(slotFreeNanos[i % 80], dueNanos[i]) + NANOS_PER_SECOND / 50;
        slotFreeNanos[i % 80] = endNanos;
        latencies.recordValue(endNanos - dueNanos[i]);
      }
      search.addProbeResult(createMeasurement(requestCount, endNanos, latencies), cell);
    }

    assertThat(search.getCapacity().perSecond()).isBetween(3700L, 4000L);
  }

  private static Measurement createMeasurement(
      long requestCount, long elapsedNanos, Histogram latencies) {
    return createMeasurement(requestCount, elapsedNanos, latencies, Replies.NONE);
  }

  private static Measurement createMeasurement(
      long requestCount, long elapsedNanos, Histogram latencies, Replies replies) {
    return new Measurement(
        Measurement.Termination.OK,
        new Measurement.Traffic(
            0,
            requestCount,
            elapsedNanos,
            HistogramCodec.encodeHistogram(latencies),
            null,
            replies),
        Measurement.Connections.NONE,
        null,
        null,
        Measurement.Sessions.NONE,
        null,
        null);
  }
}
