package dev.socketbench.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.function.ToIntFunction;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Simulates a work class with a 5 ms call, under 400 connections. */
class WorkLimitTest {
  private static final int CONNECTION_COUNT = 400;
  private static final double CALLS_PER_SECOND = 200;
  private static final double CPU_NANOS = 1e4;

  private static int getThreadCount(Cell cell) {
    return cell.findThreadPoolSize().orElse(CONNECTION_COUNT);
  }

  private static ToDoubleFunction<Cell> createPoolLimitedRate(int poolSize) {
    return cell -> Math.min(poolSize, getThreadCount(cell)) * CALLS_PER_SECOND;
  }

  private static JsonNode renderReport(
      String servers, ToDoubleFunction<Cell> rateByCell, double cpuNanos) throws IOException {
    return renderReport(servers, rateByCell, cpuNanos, WorkLimitTest::getThreadCount);
  }

  private static JsonNode renderReport(
      String servers,
      ToDoubleFunction<Cell> rateByCell,
      double cpuNanos,
      ToIntFunction<Cell> concurrencyByCell)
      throws IOException {
    return SyntheticRuns.renderJson(
        SyntheticRuns.of(
            "{server: [%s], client: nio, work: a.Query, connections: %s, buffer: 1k, rounds: 4}"
                .formatted(servers, CONNECTION_COUNT),
            (round, contender, cell) -> {
              Measurement measurement =
                  SyntheticRuns.createOkResult(cell, rateByCell.applyAsDouble(cell), cpuNanos, 1e7);
              Warning poolBoundWarning =
                  Warning.of(
                      WarningType.THREAD_POOL_BOUND, Map.of("share", 1.0, "queuedNanos", 1e7));
              return new Measurement(
                  measurement.ending(),
                  measurement.traffic(),
                  measurement.connections(),
                  measurement.server(),
                  null,
                  measurement.sessions(),
                  getThreadCount(cell) < CONNECTION_COUNT ? List.of(poolBoundWarning) : List.of(),
                  null,
                  new QueueStats(
                      null,
                      null,
                      concurrencyByCell.applyAsInt(cell) * measurement.getElapsedNanos(),
                      0));
            }));
  }

  private static List<String> listBottlenecks(JsonNode reportJson) {
    return reportJson
        .path("cells")
        .valueStream()
        .map(cell -> cell.path("limitedBy").asString())
        .toList();
  }

  @Test
  void connectionPoolLimitIsAttributedToWorkClass() throws IOException {
    JsonNode reportJson =
        renderReport(
            "nio+pool:50, nio+pool:200, nio+virtual", createPoolLimitedRate(20), CPU_NANOS);

    assertThat(listBottlenecks(reportJson)).containsExactly("your code", "your code", "your code");
    assertThat(reportJson.path("answer").asString())
        .contains(
            "12.5 ms with 50 at once (nio+pool:50), but 100 ms with 400 at once (nio+virtual)")
        .doesNotContain("thread-pool-bound");
  }

  @Test
  void threadPoolSmallerThanConnectionPoolIsBottleneck() throws IOException {
    JsonNode reportJson =
        renderReport("nio+pool:10, nio+pool:200", createPoolLimitedRate(20), CPU_NANOS);

    assertThat(listBottlenecks(reportJson)).containsExactly("thread pool", "your code");
    assertThat(reportJson.path("answer").asString())
        .contains("reaches its limit at about 4,000 requests/s");
  }

  @Test
  void bottleneckOfFastestPoolIsAmbiguous() throws IOException {
    JsonNode reportJson =
        renderReport("nio+pool:50, nio+pool:200", createPoolLimitedRate(1000), CPU_NANOS);

    assertThat(listBottlenecks(reportJson))
        .containsExactly("thread pool", "thread pool or your code");
    assertThat(reportJson.path("answer").asString()).doesNotContain("reaches its limit");
  }

  @Test
  void cpuSaturationIsNotWorkLimit() throws IOException {
    JsonNode reportJson = renderReport("nio+pool:50, nio+pool:200", cell -> 4000, 1e9 / 4000);

    assertThat(listBottlenecks(reportJson)).containsExactly("server CPU", "server CPU");
    assertThat(reportJson.path("answer").asString()).doesNotContain("reaches its limit");
  }

  @Test
  void virtualThreadSlowdownIsNotWorkLimit() throws IOException {
    ToDoubleFunction<Cell> rateByCell =
        cell ->
            getThreadCount(cell)
                * CALLS_PER_SECOND
                / (cell.findThreadPoolSize().isPresent() ? 1 : 4);
    JsonNode reportJson = renderReport("nio+pool:50, nio+virtual", rateByCell, CPU_NANOS);

    assertThat(listBottlenecks(reportJson)).startsWith("thread pool");
    assertThat(reportJson.path("answer").asString()).doesNotContain("reaches its limit");
  }

  @Test
  void externalRateLimitIsNotWorkLimit() throws IOException {
    ToIntFunction<Cell> concurrencyByCell = cell -> cell.findThreadPoolSize().isPresent() ? 5 : 10;
    JsonNode reportJson =
        renderReport("nio+pool:400, nio+virtual", cell -> 1000, CPU_NANOS, concurrencyByCell);

    assertThat(listBottlenecks(reportJson)).doesNotContain("your code");
  }

  @Test
  void singleServerBlockedInWorkClassReportsWorkLimit() throws IOException {
    assertThat(
            listBottlenecks(
                renderReport("nio+virtual", createPoolLimitedRate(20), CPU_NANOS, cell -> 393)))
        .containsExactly("your code");
  }
}
