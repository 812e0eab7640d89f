package dev.socketbench.runner.schedule;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlicingTest {
  private static final long NANOS_PER_MILLI = 1_000_000;

  private static Slicing parseSlicing(String settings) {
    return Slicing.of(
        PlanFile.parse("{" + settings + "}", "plan").listSweeps().get(0).listCases().get(0));
  }

  private static Optional<SliceSchedule> createSchedule(
      String settings, int contenderCount, long latencyNanos) {
    Map<Integer, Histogram> leadInLatencies = new TreeMap<>();
    for (int i = 0; i < contenderCount; i++) {
      Histogram latencies = new Histogram(3);
      latencies.recordValue(i == 0 ? latencyNanos : 1000);
      leadInLatencies.put(i, latencies);
    }
    return parseSlicing(settings).createSchedule(leadInLatencies, 200 * NANOS_PER_MILLI, 1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "slice: off",
        "bytes: 1m",
        "rate: 100",
        "workload: connect",
        "workload: stream",
        "search: on",
        "server: nio",
        "workload: write-write-read, nodelay: off",
        "buffer: 64k, socket-buffer: 8k",
        "idle: 1000",
        "connections: 4000",
        "data-ports: 7100-7101",
        "server: external, versus: client, client: [nio, netty]",
        "slice: 20ms, rate: 100"
      })
  void incompatibleSettingsDisableSlicing(String settings) {
    assertThat(parseSlicing(settings)).isEqualTo(Slicing.OFF);
  }

  @ParameterizedTest
  @CsvSource({"100ms, 1", "250ms, 1", "500ms, 2", "2s, 4", "60s, 60"})
  void trialIsSplitIntoSessionsOfAtMostOneSecond(String duration, int expectedSessionCount) {
    assertThat(parseSlicing("duration: " + duration).sessionCount())
        .isEqualTo(expectedSessionCount);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "rate: 20000 | 8",
        "rate: 1000 | 4",
        "rate: 20000, arrivals: burst:500 | 4",
        "rate: 20000, service-wait: 50ms | 2",
        "rate: 20000, slice: 1s | 2",
        "service-wait: 1ms:99+50ms:1 | 2"
      })
  void queueingWorkloadsAlternateInUnslicedSessions(String settings, int expectedSessionCount) {
    assertThat(parseSlicing("duration: 2s, " + settings))
        .isEqualTo(new Slicing(SliceLength.OFF, expectedSessionCount, false));
  }

  @Test
  void contendersGetEqualNonOverlappingSlices() {
    SliceSchedule schedule = createSchedule("", 3, 50_000).orElseThrow();
    List<SliceSchedule.Slot> slots = schedule.listSlots();

    assertThat(schedule.sliceNanos()).isEqualTo(20 * NANOS_PER_MILLI);
    assertThat(slots.stream().collect(groupingBy(SliceSchedule.Slot::contender, counting())))
        .isEqualTo(Map.of(0, 10L, 1, 10L, 2, 10L));
    for (int i = 1; i < slots.size(); i++) {
      assertThat(slots.get(i).startNanos() - slots.get(i - 1).startNanos())
          .isGreaterThan(21 * NANOS_PER_MILLI);
    }
    assertThat(
            IntStream.range(0, 10)
                .map(cycleIndex -> slots.get(3 * cycleIndex).contender())
                .distinct())
        .hasSize(3);
  }

  @Test
  void sliceGrowsWithLatencyUntilSlicingIsDisabled() {
    assertThat(createSchedule("", 2, 6 * NANOS_PER_MILLI).orElseThrow().sliceNanos())
        .isEqualTo(50 * NANOS_PER_MILLI);
    assertThat(createSchedule("", 2, 30 * NANOS_PER_MILLI)).isEmpty();
    assertThat(createSchedule("slice: 100ms", 2, 30 * NANOS_PER_MILLI).orElseThrow().sliceNanos())
        .isEqualTo(100 * NANOS_PER_MILLI);
  }

  @ParameterizedTest
  @CsvSource({"2, 100", "3, 66", "5, 40", "10, 20"})
  void httpSliceLengthIsBoundedByMaxPause(int contenderCount, long sliceMillis) {
    String settings = "workload: http, server: ['http://localhost:1', 'http://localhost:2']";

    assertThat(
            createSchedule(settings, contenderCount, 50_000).orElseThrow().sliceNanos()
                / NANOS_PER_MILLI)
        .isEqualTo(sliceMillis);
  }

  @Test
  void leadInOutliersDoNotDisableSlicing() {
    Histogram latencies = new Histogram(3);
    latencies.recordValueWithCount(NANOS_PER_MILLI, 80);
    latencies.recordValueWithCount(12 * NANOS_PER_MILLI, 20);
    Map<Integer, Histogram> leadInLatencies = new TreeMap<>();
    IntStream.range(0, 8).forEach(contenderIndex -> leadInLatencies.put(contenderIndex, latencies));

    List<SliceSchedule.Slot> contenderSlots =
        parseSlicing("")
            .createSchedule(leadInLatencies, 200 * NANOS_PER_MILLI, 1)
            .orElseThrow()
            .listContenderSlots(0);

    assertThat(contenderSlots).hasSize(10);
    assertThat(contenderSlots.get(1).startNanos() - contenderSlots.get(0).endNanos())
        .isLessThan(210 * NANOS_PER_MILLI);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 5, 6, 8, 10})
  void noConnectionPausesLongEnoughForSlowStart(int contenderCount) {
    List<SliceSchedule.Slot> contenderSlots =
        createSchedule("", contenderCount, 50_000).orElseThrow().listContenderSlots(0);

    for (int i = 1; i < contenderSlots.size(); i++) {
      assertThat(contenderSlots.get(i).startNanos() - contenderSlots.get(i - 1).endNanos())
          .isLessThanOrEqualTo(200 * NANOS_PER_MILLI);
    }
  }
}
