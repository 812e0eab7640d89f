package dev.socketbench.runner.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.PlanFile;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.RequestTraffic;
import dev.socketbench.experiment.value.Slo;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

/** The warm-up and the searches of a mix. */
class MixScheduleTest {
  private static final Case CASE =
      PlanFile.parse(
              """
              server: http://localhost:1
              workload: http
              connections: 16
              mix:
              - {name: item, request: /item, weight: 995}
              - {name: order, request: /order, weight: 5}
              - {name: quote, request: /quote, connections: 400}
              """,
              "plan")
          .listSweeps()
          .getFirst()
          .listCases()
          .getFirst();

  private static final Cell PACED_CELL =
      CASE.cells().getFirst().with(Axis.RATE, OptionalLong.of(1000));

  private static RequestTraffic createRequest(int ratePerSecond, long latencyMillis) {
    Histogram latencies = new Histogram(3);
    latencies.recordValueWithCount(MILLISECONDS.toNanos(latencyMillis), ratePerSecond);
    return new RequestTraffic(
        ratePerSecond,
        ratePerSecond,
        HistogramCodec.encodeHistogram(latencies),
        0,
        0,
        Replies.NONE);
  }

  private static Measurement createResult(int itemRate, long orderMillis) {
    Map<String, RequestTraffic> requests =
        Map.of(
            "item",
            createRequest(itemRate, 1),
            "order",
            createRequest(5, orderMillis),
            "quote",
            createRequest(2000, 200));
    return Measurement.of(Measurement.Termination.OK)
        .withTraffic(
            new Measurement.Traffic(
                0, itemRate + 2005, SECONDS.toNanos(1), null, null, null, requests));
  }

  private static boolean meetsSlo(Measurement result) {
    CapacitySearch search = new CapacitySearch(Slo.parse("p99=10ms"), 1000, SECONDS.toNanos(1));
    search.addProbeResult(result, PACED_CELL);
    return search.getCapacity().probes().getFirst().met();
  }

  @Test
  void sloAppliesToEachWeightedRequestAndToNoOther() {
    assertThat(meetsSlo(createResult(995, 2))).isTrue();
    assertThat(meetsSlo(createResult(995, 50))).isFalse();
    assertThat(meetsSlo(createResult(500, 2))).isFalse();
  }

  @Test
  void connectionSearchAtRateIgnoresDedicatedConnections() {
    ConnectionSearch.Probe probe = ConnectionSearch.Probe.of(createResult(995, 2), PACED_CELL);

    assertThat(probe.exchangesPerSecond()).isBetween(999.0, 1001.0);
    assertThat(probe.p90Nanos()).isLessThan(MILLISECONDS.toNanos(3));
  }

  @Test
  void slowCallersBesideFixedRateGetOneSession() {
    TrialLength twoSeconds = TrialLength.ofNanos(SECONDS.toNanos(2));

    assertThat(Slicing.of(CASE.sweep(), List.of(PACED_CELL, PACED_CELL), twoSeconds).sessionCount())
        .isEqualTo(1);
  }

  @Test
  void warmUpAlternatesFewSlowCallersWithFullLoadAndKeepsWeights() {
    List<Cell> cells =
        WarmUpCells.listWarmUpCases(CASE, new Batch(1, List.of(CASE), 0)).stream()
            .map(List::getFirst)
            .toList();

    assertThat(cells).map(Cell::getConnectionCount).containsExactly(18, 416);
    assertThat(cells.getFirst().get(Axis.MIX).getEntries())
        .map(RequestMix.Entry::weight)
        .containsExactly(995, 5, 0);
  }
}
