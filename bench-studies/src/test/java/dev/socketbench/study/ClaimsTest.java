package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.report.ReportFormat;
import dev.socketbench.report.fixture.SyntheticRuns;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tests each study with one synthetic model that satisfies all claims, and with models that
 * together fail every claim.
 */
class ClaimsTest {
  private interface MeasurementModel extends Function<Cell, Measurement> {}

  private SettingValues options = new SettingValues();

  private void assertClaims(
      String studyName, MeasurementModel passingModel, MeasurementModel... failingModels)
      throws IOException {
    Map<String, String> passingVerdicts = computeVerdicts(studyName, passingModel);
    assertThat(passingVerdicts)
        .isNotEmpty()
        .allSatisfy((claimId, verdict) -> assertThat(verdict).as(claimId).isEqualTo("holds"));
    Set<String> failedClaimIds = new HashSet<>();
    for (MeasurementModel model : failingModels) {
      computeVerdicts(studyName, model)
          .forEach((claimId, verdict) -> {
            if (verdict.equals("fails")) {
              failedClaimIds.add(claimId);
            }
          });
    }
    assertThat(failedClaimIds).containsExactlyInAnyOrderElementsOf(passingVerdicts.keySet());
  }

  private Map<String, String> computeVerdicts(String studyName, MeasurementModel model)
      throws IOException {
    return SyntheticStudies.getVerdicts(
        SyntheticStudies.createReport(
            studyName, options, (round, contender, cell) -> model.apply(cell)));
  }

  private static boolean isBlockingServer(Cell cell) {
    return cell.get(SERVER).equals("blocking");
  }

  private static Measurement createThroughputMeasurement(Cell cell, double bytesPerSecond) {
    return SyntheticRuns.createOkResult(cell, bytesPerSecond / cell.getBufferBytes());
  }

  @Test
  void paperVerdictsMatchMeasurements() throws IOException {
    assertClaims(
        "paper",
        cell -> {
          if (cell.getBufferBytes() >= (isBlockingServer(cell) ? 131_072 : 8768)) {
            return SyntheticRuns.createDeadlockResult();
          }
          double threadFactor =
              cell.getConnectionCount() == 64 ? 2 : isBlockingServer(cell) ? 1.3 : 1;
          double bufferFactor = Math.sqrt(cell.getServerBufferBytes() / 8192.0);
          boolean isOnPlateau = cell.getConnectionCount() == 16 || cell.getConnectionCount() == 32;
          return createThroughputMeasurement(
              cell,
              isOnPlateau && cell.getBufferBytes() > 8192
                  ? 115e6
                  : 5e6 * threadFactor * bufferFactor * cell.get(CORES).findCount().orElseThrow());
        },
        cell ->
            createThroughputMeasurement(
                cell, cell.getConnectionCount() < 64 ? 5e7 : isBlockingServer(cell) ? 4e7 : 2e7),
        cell ->
            isBlockingServer(cell)
                ? createThroughputMeasurement(cell, 5e7)
                : SyntheticRuns.createDeadlockResult());
  }

  @Test
  void deadlockVerdictsMatchMeasurements() throws IOException {
    options =
        new SettingValues()
            .parseOption(Options.SEARCH, List.of("off"))
            .parseOption(BUFFER, List.of("16k,32k,64k,128k,256k,512k,8m"));
    assertClaims(
        "deadlock",
        cell ->
            createWriteResult(
                cell,
                cell.get(CLIENT).equals("blocking")
                    && cell.exceedsSocketBuffer(cell.getConnectionCount() == 1 ? 4 : 2)),
        cell -> createWriteResult(cell, true),
        cell -> createWriteResult(cell, false));
  }

  /** Like a real trial, the result states whether its client blocks. */
  private static Measurement createWriteResult(Cell cell, boolean isDeadlocked) {
    Measurement measurement =
        isDeadlocked
            ? SyntheticRuns.createDeadlockResult()
            : SyntheticRuns.createOkResult(cell, 100);
    boolean clientBlocks = cell.get(CLIENT).equals("blocking");
    return new Measurement(
        measurement.ending(),
        measurement.traffic(),
        new Measurement.Connections(new long[0], null, null, clientBlocks, null),
        null,
        null,
        measurement.sessions(),
        List.of(),
        null,
        null);
  }

  @Test
  void scaleVerdictsMatchMeasurements() throws IOException {
    assertClaims(
        "scale",
        cell ->
            isBlockingServer(cell)
                ? createUsageMeasurement(
                    cell, cell.getConnectionCount() < 4000 ? 1e4 : 5e3, 40_000, 2e6)
                : createUsageMeasurement(cell, 1e4, 2000, 1e6),
        cell ->
            createUsageMeasurement(
                cell,
                isBlockingServer(cell) && cell.getConnectionCount() == 64 ? 5e3 : 1e4,
                2000,
                1e6));
  }

  private static Measurement createUsageMeasurement(
      Cell cell, double exchangesPerSecond, long bytesPerConnection, double latencyNanos) {
    return SyntheticRuns.createOkResult(
        cell,
        exchangesPerSecond,
        SyntheticRuns.encodeLatency(latencyNanos),
        new Usage(
            1,
            1,
            new Usage.CpuTime(null, null, null, null),
            Usage.ContextSwitches.UNKNOWN,
            new Usage.Memory(null, bytesPerConnection * cell.getSocketCount()),
            new Usage.JvmActivity(0L, 0L, null, null),
            null,
            null));
  }

  @Test
  void latencyVerdictsMatchMeasurements() throws IOException {
    ToDoubleFunction<Cell> transferSeconds =
        cell -> cell.getExchangeBytes() / cell.getLink().getPayloadBytesPerSecond().orElse(1e9);
    assertClaims(
        "latency",
        cell ->
            SyntheticRuns.createOkResult(cell, 1 / (50e-6 + transferSeconds.applyAsDouble(cell))),
        cell ->
            SyntheticRuns.createOkResult(
                cell, 1 / (1e-7 + 2 * transferSeconds.applyAsDouble(cell))),
        cell ->
            SyntheticRuns.createOkResult(
                cell,
                (Math.round(Math.log10(cell.getBufferBytes())) % 2 == 0 ? 1 : 0.25)
                    / (50e-6 + transferSeconds.applyAsDouble(cell))));
  }

  @Test
  void wanVerdictsMatchMeasurements() throws IOException {
    MeasurementModel windowLimitedModel =
        cell -> {
          double windowBytesPerSecond =
              cell.get(SOCKET_BUFFER).orElse(1 << 30) * 1e9 / cell.get(RTT);
          return createThroughputMeasurement(
              cell, Math.min(windowBytesPerSecond, 115e6) / (1 + 3 * cell.get(LOSS)));
        };
    assertClaims("wan", windowLimitedModel, cell -> createThroughputMeasurement(cell, 1e5));
    assertThat(
            SyntheticStudies.createReport(
                    "wan", options, (round, contender, cell) -> windowLimitedModel.apply(cell))
                .renderAs(ReportFormat.MD))
        .contains("256 KiB at 2ms, 1 MiB at 10ms and 4 MiB at 40ms", "product is 1.12 MiB");
  }

  @Test
  void nagleVerdictsMatchMeasurements() throws IOException {
    assertClaims(
        "nagle",
        createStallingModel(WorkloadKind.WRITE_WRITE_READ),
        createStallingModel(WorkloadKind.STREAM));
  }

  private static MeasurementModel createStallingModel(WorkloadKind workload) {
    return cell ->
        cell.get(WORKLOAD) == workload && !cell.get(NODELAY)
            ? SyntheticRuns.createOkResult(cell, 25, 1e4, 40e6)
            : SyntheticRuns.createOkResult(cell, 2e4, 1e4, 50e3);
  }

  @Test
  void unixVerdictsMatchMeasurements() throws IOException {
    assertClaims(
        "unix",
        cell ->
            SyntheticRuns.createOkResult(cell, cell.get(TRANSPORT) == Transport.UNIX ? 1.3e5 : 1e5),
        cell ->
            SyntheticRuns.createOkResult(
                cell, cell.get(TRANSPORT) == Transport.UNIX ? 1.04e5 : 1e5));
  }

  @Test
  void streamVerdictsMatchMeasurements() throws IOException {
    assertClaims(
        "stream",
        cell -> SyntheticRuns.createOkResult(cell, 1e4, 1e4, cell.get(BACKLOG) == 5 ? 1e9 : 1e6),
        cell ->
            cell.get(IDLE) > 0
                ? Measurement.ofOutcome(Outcome.EXHAUSTED, "threads")
                : cell.get(BACKLOG) == 5
                    ? Measurement.ofOutcome(Outcome.ERROR, "refused")
                    : createThroughputMeasurement(cell, 1e8));
  }

  @ParameterizedTest
  @CsvSource({
    "blocking, 'deadlocked writing 256 KiB', true",
    "any, 'deadlocked writing', false",
    "none, 'No client deadlocked', false"
  })
  void quickReportsRemediationOnlyIfNioSucceeded(
      String deadlockingClient, String expectedText, boolean expectRemediation) throws IOException {
    String advice =
        SyntheticRuns.renderJson(
                SyntheticStudies.createReport(
                    "quick",
                    options,
                    (round, contender, cell) ->
                        cell.exceedsSocketBuffer(2)
                                && (deadlockingClient.equals("any")
                                    || cell.get(CLIENT).equals(deadlockingClient))
                            ? SyntheticRuns.createDeadlockResult()
                            : SyntheticRuns.createOkResult(
                                cell, (cell.get(SERVER).equals("nio") ? 2e4 : 1e4) + round)))
            .path("recommendation")
            .asString();

    assertThat(advice).startsWith("Use nio.").contains(expectedText);
    assertThat(advice.contains("To avoid it")).isEqualTo(expectRemediation);
  }
}
