package dev.socketbench.runner.diagnose;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.EXCHANGES;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.BackgroundLoad;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.MachineCpu;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WireUsage;
import dev.socketbench.experiment.value.TlsChoice;
import dev.socketbench.experiment.value.WorkloadKind;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WarningDetectorTest {
  private Double resumedFraction;
  private WireUsage emulatorUsage;
  private BackgroundLoad backgroundLoad = BackgroundLoad.UNKNOWN;
  private int cpuCount = 1;
  private long serverCpuMillis = 10;
  private long minLatencyMillis = Long.MAX_VALUE;
  private List<Warning> detectedWarnings;
  private long betweenSlicesNanos;
  private Long throttledNanos;
  private MachineCpu machineCpu;
  private long timerStepNanos;
  private long backlogLimit = Long.MAX_VALUE;

  /** Returns the warning codes of a one-second trial with 25 exchanges. */
  private List<String> detectWarningCodes(
      Cell cell, long latencyMillis, long clientCpuMillis, long byteCount) {
    return detectWarningCodes(cell, latencyMillis, clientCpuMillis, byteCount, null);
  }

  private List<String> detectWarningCodes(
      Cell cell, long latencyMillis, long clientCpuMillis, long byteCount, Long jitMillis) {
    Histogram latencies = new Histogram(2);
    latencies.recordValueWithCount(MILLISECONDS.toNanos(latencyMillis), 24);
    latencies.recordValue(MILLISECONDS.toNanos(Math.min(minLatencyMillis, latencyMillis)));
    LongFunction<Usage> usageFactory =
        busyMillis ->
            new Usage(
                cpuCount,
                1,
                new Usage.CpuTime(
                    MILLISECONDS.toNanos(busyMillis), betweenSlicesNanos, null, throttledNanos),
                Usage.ContextSwitches.UNKNOWN,
                Usage.Memory.UNKNOWN,
                new Usage.JvmActivity(0L, 0L, jitMillis, null),
                new SocketSettings(65_536, 65_536, true),
                machineCpu);
    Measurement measurement =
        new Measurement(
            Measurement.Termination.OK,
            new Measurement.Traffic(
                byteCount, 25, SECONDS.toNanos(1), HistogramCodec.encodeHistogram(latencies), null),
            new Measurement.Connections(new long[0], 1.0, null, null, resumedFraction),
            usageFactory.apply(serverCpuMillis),
            usageFactory.apply(clientCpuMillis),
            new Measurement.Sessions(null, null, emulatorUsage),
            List.of(),
            null);
    detectedWarnings =
        new WarningDetector(
                cell,
                measurement,
                new TrialConditions(
                    false, false, true, timerStepNanos, timerStepNanos, backlogLimit),
                backgroundLoad,
                Optional.empty())
            .detectWarnings(0, 0);
    return detectedWarnings.stream().map(Warning::code).toList();
  }

  private void setBackgroundLoad(int monitoredCpuCount, long busyMillis, long elapsedMillis) {
    backgroundLoad =
        new BackgroundLoad(
            monitoredCpuCount,
            MILLISECONDS.toNanos(elapsedMillis),
            MILLISECONDS.toNanos(busyMillis),
            MILLISECONDS.toNanos(20L * monitoredCpuCount));
  }

  @ParameterizedTest
  @CsvSource({
    "2, 1900, 1000, busy-machine",
    "2, 500, 1000, busy-machine",
    "2, 300, 1000, crawl",
    "2, 40, 30, crawl",
    "16, 1900, 1000, crawl"
  })
  void busyMachineSuppressesTcpDelayWarning(
      int monitoredCpuCount, long busyMillis, long elapsedMillis, String expectedCode) {
    setBackgroundLoad(monitoredCpuCount, busyMillis, elapsedMillis);
    assertThat(detectWarningCodes(Cell.DEFAULT, 40, 10, 1000)).containsExactly(expectedCode);
  }

  @Test
  void busyMachineSuppressesEmulatorWarning() {
    emulatorUsage =
        new WireUsage(
            SECONDS.toNanos(1), MILLISECONDS.toNanos(10), 1, MILLISECONDS.toNanos(15), 1, 0, 0);
    setBackgroundLoad(2, 1900, 1000);
    assertThat(detectWarningCodes(Cell.DEFAULT.with(RTT, MILLISECONDS.toNanos(10)), 16, 10, 1000))
        .containsExactly("busy-machine");
    assertThat(detectedWarnings.get(0).getMetric("share")).isEqualTo(0.95);
  }

  @Test
  void throttlingIsNormalizedByCpuCount() {
    cpuCount = 4;
    throttledNanos = SECONDS.toNanos(6);
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000)).containsExactly("throttled");
    assertThat(detectedWarnings.get(0).getMetric("share")).isEqualTo(0.75);
  }

  @ParameterizedTest
  @CsvSource({"200, 1000000, true", "1, 100000000, false", "200, 50000, false"})
  void streamWithFewRoundTripsReportsSlowStart(
      long rttMillis, long byteCount, boolean expectedWarning) {
    Cell streamCell =
        Cell.DEFAULT
            .with(WORKLOAD, WorkloadKind.STREAM)
            .with(CONNECTIONS, 1L)
            .with(RTT, MILLISECONDS.toNanos(rttMillis));
    assertThat(detectWarningCodes(streamCell, 1, 10, byteCount).contains("slow-start"))
        .isEqualTo(expectedWarning);
  }

  @Test
  void finalReplyLatencyDoesNotCauseMissedRate() {
    Cell openLoopCell =
        Cell.DEFAULT
            .with(RATE, OptionalLong.of(30L))
            .with(SERVICE_WAIT, ServiceWaits.of(MILLISECONDS.toNanos(200)));
    assertThat(detectWarningCodes(openLoopCell, 200, 10, 1000)).isEmpty();
  }

  @Test
  void slowExchangesReportTcpDelayUnlessServiceWaitIsSet() {
    assertThat(detectWarningCodes(Cell.DEFAULT, 40, 10, 1000)).containsExactly("crawl");
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000)).isEmpty();
    assertThat(
            detectWarningCodes(
                Cell.DEFAULT.with(SERVICE_WAIT, ServiceWaits.of(MILLISECONDS.toNanos(40))),
                40,
                10,
                1000))
        .isEmpty();
  }

  @Test
  void saturatedClientOrLinkIsReported() {
    assertThat(detectWarningCodes(Cell.DEFAULT, 40, 980, 1000)).containsExactly("client-bound");
    assertThat(
            detectWarningCodes(
                Cell.DEFAULT.with(LINK, OptionalLong.of(100_000_000L)), 40, 980, 11_500_000))
        .containsExactly("link-bound");
  }

  @Test
  void jitTimeAboveTenPercentIsReported() {
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000, 101L)).containsExactly("compiling");
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000, 100L)).isEmpty();
  }

  @Test
  void missedRateAndCappedBufferAreReported() {
    assertThat(detectWarningCodes(Cell.DEFAULT.with(RATE, OptionalLong.of(100L)), 1, 10, 1000))
        .containsExactly("rate-missed");
    assertThat(
            detectWarningCodes(
                Cell.DEFAULT.with(SOCKET_BUFFER, OptionalLong.of(1L << 20)), 1, 10, 1000))
        .containsExactly("buffer-capped");
  }

  @Test
  void cpuTimeBetweenSlicesIsReportedAboveThreshold() {
    betweenSlicesNanos = MILLISECONDS.toNanos(50);
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000)).isEmpty();
    betweenSlicesNanos = MILLISECONDS.toNanos(51);
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000))
        .containsExactly("busy-between-slices");
  }

  @Test
  void jitActivityBetweenSlicesIsNotReportedAsBackgroundWork() {
    betweenSlicesNanos = MILLISECONDS.toNanos(90);
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000, 80L)).isEmpty();
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000, 200L)).containsExactly("compiling");
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000, 5L))
        .containsExactly("busy-between-slices");
  }

  @ParameterizedTest
  @CsvSource({"600, true", "890, true", "960, false", "990, false"})
  void saturatedClientIsTheBottleneckOnlyIfServerHasIdleCpu(
      long serverMillis, boolean expectedWarning) {
    serverCpuMillis = serverMillis;
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 980, 1000).contains("client-bound"))
        .isEqualTo(expectedWarning);
  }

  @Test
  void connectWithoutExchangesReportsHandshakeOnly() {
    Cell connectCell = Cell.DEFAULT.with(WORKLOAD, WorkloadKind.CONNECT);
    assertThat(detectWarningCodes(connectCell, 1, 10, 1000)).isEmpty();
    assertThat(detectWarningCodes(connectCell.with(EXCHANGES, 0L), 1, 10, 0))
        .containsExactly("handshake-only");
  }

  @ParameterizedTest
  @CsvSource({"1500, 500, true", "1900, 90, false", "20, 20, false", "60000, 500, false"})
  void cpuStealIsReportedOnlyAboveBothThresholds(
      long busyMillis, long stolenMillis, boolean expectedWarning) {
    machineCpu =
        new MachineCpu(MILLISECONDS.toNanos(busyMillis), MILLISECONDS.toNanos(stolenMillis));
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000))
        .isEqualTo(expectedWarning ? List.of("steal") : List.of());
  }

  @Test
  void throttlingSuppressesTcpDelayWarning() {
    throttledNanos = MILLISECONDS.toNanos(10);
    assertThat(detectWarningCodes(Cell.DEFAULT, 80, 10, 1000)).containsExactly("crawl");
    throttledNanos = MILLISECONDS.toNanos(800);
    assertThat(detectWarningCodes(Cell.DEFAULT, 80, 10, 1000)).containsExactly("throttled");
  }

  @Test
  void unixTransportOrQueueingIsNotTcpDelay() {
    assertThat(detectWarningCodes(Cell.DEFAULT.with(TRANSPORT, Transport.UNIX), 40, 10, 1000))
        .isEmpty();
    Cell openLoopCell = Cell.DEFAULT.with(RATE, OptionalLong.of(100L));
    minLatencyMillis = 40;
    assertThat(
            detectWarningCodes(
                openLoopCell.with(SERVICE_WAIT, ServiceWaits.of(MILLISECONDS.toNanos(40))),
                900,
                10,
                1000))
        .containsExactly("rate-missed");
    assertThat(detectWarningCodes(openLoopCell, 900, 10, 1000))
        .containsExactly("crawl", "rate-missed");
  }

  @Test
  void coarseTimerIsReportedForShortWaitsOrFixedRate() {
    Cell serviceWaitCell =
        Cell.DEFAULT.with(SERVICE_WAIT, ServiceWaits.of(MILLISECONDS.toNanos(1)));
    timerStepNanos = 100_000;
    assertThat(detectWarningCodes(serviceWaitCell, 1, 10, 1000)).isEmpty();
    timerStepNanos = 15_600_000;
    assertThat(detectWarningCodes(serviceWaitCell, 16, 10, 1000)).containsExactly("coarse-timer");
    assertThat(detectWarningCodes(Cell.DEFAULT.with(RATE, OptionalLong.of(25L)), 16, 10, 1000))
        .containsExactly("coarse-timer");
    assertThat(detectWarningCodes(Cell.DEFAULT, 1, 10, 1000)).isEmpty();
    assertThat(
            detectWarningCodes(
                serviceWaitCell.with(SERVICE_WAIT, ServiceWaits.of(SECONDS.toNanos(1))),
                1000,
                10,
                1000))
        .isEmpty();
  }

  @Test
  void cappedBacklogIsReportedWhenBelowRequirement() {
    backlogLimit = 128;
    Cell manyConnectionsCell = Cell.DEFAULT.with(CONNECTIONS, 200L);
    assertThat(
            detectWarningCodes(
                manyConnectionsCell.with(WORKLOAD, WorkloadKind.CONNECT), 1, 10, 1000))
        .containsExactly("backlog-capped");
    assertThat(detectWarningCodes(manyConnectionsCell.with(BACKLOG, 1000L), 1, 10, 1000))
        .containsExactly("backlog-capped");
    assertThat(detectWarningCodes(manyConnectionsCell, 1, 10, 1000)).isEmpty();
    assertThat(detectWarningCodes(manyConnectionsCell.with(BACKLOG, 100L), 1, 10, 1000)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "ECHO, 1, reply tls-resumption",
    "ACK, 1, reply tls-resumption",
    "WRITE_WRITE_READ, 1, reply tls-resumption",
    "RPC, 2, exchanges tls-resumption",
    "STREAM, 1, pipeline service-wait reply tls-resumption",
    "CONNECT, 0, server-buffer pipeline service-wait reply service-cpu",
    "CONNECT, 1, pipeline reply",
    "CONNECT, 2, reply"
  })
  void axesIgnoredByWorkloadAreReported(
      WorkloadKind workload, long exchangeCount, String expectedAxes) {
    Cell cell =
        Cell.DEFAULT
            .with(WORKLOAD, workload)
            .with(EXCHANGES, exchangeCount)
            .with(SERVICE_WAIT, ServiceWaits.of(1L))
            .with(Axis.SERVICE_CPU, 1L)
            .with(Axis.PIPELINE, 2L)
            .with(Axis.SERVER_BUFFER, OptionalLong.of(5))
            .with(Axis.REPLY, Axis.REPLY.parse("9"))
            .with(Axis.TLS, TlsChoice.JDK)
            .with(Axis.TLS_RESUMPTION, true)
            .with(Axis.NODELAY, false);

    assertThat(cell.listIneffectiveAxes().stream().map(Axis::getName))
        .containsExactly(expectedAxes.split(" ", -1));
    assertThat(cell.with(TRANSPORT, Transport.UNIX).listIneffectiveAxes()).contains(Axis.NODELAY);
    assertThat(detectWarningCodes(cell, 1, 10, 1000)).contains("no-effect");
  }

  @Test
  void highRttIsNotTcpDelay() {
    assertThat(detectWarningCodes(Cell.DEFAULT.with(RTT, MILLISECONDS.toNanos(40)), 45, 10, 1000))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"400, 10100, false", "950, 10100, true", "400, 12000, true"})
  void saturatedOrLaggingEmulatorIsReported(
      long cpuMillis, long roundTripMicros, boolean expectedWarning) {
    emulatorUsage =
        new WireUsage(
            SECONDS.toNanos(1), cpuMillis * 1_000_000, 1, roundTripMicros * 1000, 1, 0, 0);

    assertThat(detectWarningCodes(Cell.DEFAULT.with(RTT, MILLISECONDS.toNanos(10)), 12, 10, 1000))
        .isEqualTo(expectedWarning ? List.of("wire-bound") : List.of());
  }

  @Test
  void lowTlsResumptionIsReported() {
    Cell resumptionCell =
        Cell.DEFAULT
            .with(Axis.WORKLOAD, WorkloadKind.CONNECT)
            .with(Axis.TLS, TlsChoice.JDK)
            .with(Axis.TLS_RESUMPTION, true);
    resumedFraction = 0.0;
    assertThat(detectWarningCodes(resumptionCell, 1, 10, 1000)).containsExactly("few-resumed");
    assertThat(detectWarningCodes(resumptionCell.withDefault(Axis.TLS_RESUMPTION), 1, 10, 1000))
        .isEmpty();
    resumedFraction = 0.98;
    assertThat(detectWarningCodes(resumptionCell, 1, 10, 1000)).isEmpty();
  }
}
