package dev.socketbench.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.socketbench.api.Comparison.Metric;
import dev.socketbench.api.Comparison.Verdict;
import dev.socketbench.experiment.store.ResultDirectory;
import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.report.fixture.SyntheticMixes;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResultTest {

  @TempDir Path resultDirectory;

  @Test
  void comparisonExposesSettingsUnitAndRatio() throws IOException {
    List<Comparison> comparisons = createResultWithSpeedup(2, 6).comparisons();

    assertThat(comparisons)
        .extracting(Comparison::metric, Comparison::unit, Comparison::verdict)
        .containsExactly(
            tuple(Metric.THROUGHPUT, "MiB/s", Verdict.HIGHER),
            tuple(Metric.SERVER_CPU, "ns", Verdict.EQUIVALENT),
            tuple(Metric.P99_LATENCY, "ns", Verdict.EQUIVALENT));
    Comparison throughputComparison = comparisons.get(0);
    assertThat(
            List.of(
                throughputComparison.sweep(),
                throughputComparison.contender(),
                throughputComparison.against()))
        .containsExactly("", "nio", "blocking");
    assertThat(throughputComparison.settings())
        .containsEntry("connections", "8")
        .containsEntry("buffer", "1k")
        .doesNotContainKey("server");
    Comparison.Ratio ratio = throughputComparison.ratio().orElseThrow();
    assertThat(ratio.value())
        .isCloseTo(2, within(0.03))
        .isStrictlyBetween(ratio.low(), ratio.high());
    assertThat(ratio.rounds()).isEqualTo(6);
    assertThat(throughputComparison.reason()).isEmpty();
    assertThat(throughputComparison.toString()).contains("THROUGHPUT", "nio", "blocking", "HIGHER");
  }

  @Test
  void missingRatioHasReasonAndOtherPairsAreCompared() throws IOException {
    Result result =
        storeResult(
            "{server: [blocking, nio, netty], connections: 1, buffer: 1k}",
            (round, contenderIndex, cell) ->
                contenderIndex == 0
                    ? SyntheticRuns.createDeadlockResult()
                    : SyntheticRuns.createOkResult(cell, 1000));

    assertThat(result.comparisons())
        .filteredOn(comparison -> comparison.metric() == Metric.THROUGHPUT)
        .extracting(
            Comparison::contender,
            Comparison::against,
            comparison -> comparison.ratio().isPresent(),
            comparison -> comparison.reason().orElse("").contains("deadlock"))
        .containsExactlyInAnyOrder(
            tuple("blocking", "nio", false, true),
            tuple("netty", "blocking", false, true),
            tuple("netty", "nio", true, false));
    assertThat(result.failures()).isEmpty();
  }

  @Test
  void capacityFromEarlierReleaseHasSameRatio() {
    Comparison capacityComparison =
        Result.open(Path.of("../bench-report/src/test/resources/release-1.0.0/capacity"))
            .comparisons()
            .get(0);

    assertThat(capacityComparison.metric()).isEqualTo(Metric.CAPACITY);
    assertThat(capacityComparison.unit()).isEqualTo("requests/s");
    assertThat(capacityComparison.ratio().orElseThrow().value()).isCloseTo(0.800937, within(1e-6));
  }

  @Test
  void mixHasComparisonsAndGateForEachRequest() throws IOException {
    Result result =
        storeResult(
            "{server: [old, new], workload: http, buffer: 64k, client: nio, connections: 8, mix:"
                + " [{name: item, request: GET /a, weight: 19}, {name: order, request: GET /b}]}",
            (_, contenderIndex, cell) ->
                SyntheticMixes.createOkResult(
                    cell,
                    1e4,
                    SyntheticMixes.createRequest(1900, 1e6),
                    SyntheticMixes.createRequest(100, 1e6 * (1 + contenderIndex))));

    assertThat(result.comparisons())
        .filteredOn(comparison -> comparison.metric() == Metric.P50_LATENCY)
        .extracting(comparison -> comparison.request().orElseThrow(), Comparison::verdict)
        .containsExactly(tuple("item", Verdict.EQUIVALENT), tuple("order", Verdict.HIGHER));
    assertThatThrownBy(result.require(10)::check).hasMessageContaining("p50 latency of 'order'");
  }

  @Test
  void checkPassesWhenGateIsMet() throws IOException {
    Gate gate = createResultWithSpeedup(0.95, 6).require(10);

    gate.check();

    assertThat(gate.status()).isEqualTo(Gate.Status.MET);
  }

  @ParameterizedTest
  @CsvSource({"0.5, 6, FAILED", "1, 2, UNPROVEN"})
  void checkThrowsWithTableWhenGateIsNotMet(
      double speedup, int roundCount, Gate.Status expectedStatus) throws IOException {
    Gate gate = createResultWithSpeedup(speedup, roundCount).require(10);

    assertThat(gate.status()).isEqualTo(expectedStatus);
    assertThatThrownBy(gate::check)
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("10%", "nio", "Ratio");
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.1, -5, 100, Double.NaN})
  void requireRejectsOutOfRangePercentage(double percent) throws IOException {
    Result result = createResultWithSpeedup(1, 1);

    assertThatIllegalArgumentException()
        .isThrownBy(() -> result.require(percent))
        .withMessageContaining("use a percentage");
  }

  /**
   * Creates a result whose second server has about {@code speedup} times the first one's
   * throughput.
   */
  private Result createResultWithSpeedup(double speedup, int roundCount) throws IOException {
    return storeResult(
        "{server: [blocking, nio], client: nio, connections: 8, buffer: 1k, rounds: %s}"
            .formatted(roundCount),
        (round, contenderIndex, cell) ->
            SyntheticRuns.createOkResult(
                cell, contenderIndex == 0 ? 1000 : speedup * (1000 + round), 1e4, 1e6));
  }

  private Result storeResult(
      String planYaml, SyntheticRuns.MeasurementGenerator measurementGenerator) throws IOException {
    Results results = SyntheticRuns.of(planYaml, measurementGenerator);
    try (ResultDirectory resultWriter = ResultDirectory.create(resultDirectory, results.run())) {
      for (Trial trial : results.trials()) {
        resultWriter.appendTrial(trial);
      }
    }
    return Result.open(resultDirectory);
  }
}
