package dev.socketbench.runner.diagnose;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Arrivals;
import dev.socketbench.core.Backend;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.MachineCpu;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.Warning;
import java.util.List;
import java.util.OptionalLong;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

/** Each trial lasts a second, and has 100 connections. */
class QueueWarningDetectorTest {
  private static final long NANOS_PER_MILLI = 1_000_000;

  private Cell cell = Cell.DEFAULT.with(Axis.CONNECTIONS, 100L);
  private long cpuMillis = 100;
  private boolean machineBusy;
  private MachineCpu machineCpu;
  private Usage.ContextSwitches contextSwitches = new Usage.ContextSwitches(1000L, 10L);
  private final Histogram latencies = new Histogram(2);

  private Measurement createMeasurement(QueueStats queueStats) {
    return new Measurement(
        Measurement.Termination.OK,
        new Measurement.Traffic(
            1,
            1000,
            1000 * NANOS_PER_MILLI,
            latencies.getTotalCount() == 0 ? null : HistogramCodec.encodeHistogram(latencies),
            null),
        Measurement.Connections.NONE,
        new Usage(
            1,
            1,
            new Usage.CpuTime(cpuMillis * NANOS_PER_MILLI, null, null, null),
            contextSwitches,
            Usage.Memory.UNKNOWN,
            Usage.JvmActivity.UNKNOWN,
            null,
            machineCpu),
        null,
        Measurement.Sessions.NONE,
        List.of(),
        null,
        queueStats);
  }

  private List<String> detectWarningCodes(QueueStats queueStats) {
    return new QueueWarningDetector(cell, createMeasurement(queueStats), machineBusy)
        .detectWarnings().stream().map(Warning::code).toList();
  }

  private static Backend.PoolUse createPoolUsage(double busySlots) {
    return new Backend.PoolUse(
        1000, 5000 * NANOS_PER_MILLI, Math.round(busySlots * 1000 * NANOS_PER_MILLI));
  }

  @Test
  void saturatedThreadPoolWarnsOnlyIfItIsTheBottleneck() {
    cell = cell.with(Axis.SERVER, "nio+pool:50").with(Axis.SERVICE_POOL, OptionalLong.of(20));

    assertThat(detectWarningCodes(new QueueStats(createPoolUsage(10), createPoolUsage(30), 0, 0)))
        .isEmpty();
    assertThat(detectWarningCodes(new QueueStats(createPoolUsage(10), createPoolUsage(50), 0, 0)))
        .containsExactly("thread-pool-bound");
    assertThat(detectWarningCodes(new QueueStats(createPoolUsage(20), createPoolUsage(50), 0, 0)))
        .containsExactly("service-pool-bound");
    cell = cell.with(Axis.CONNECTIONS, 50L);
    assertThat(detectWarningCodes(new QueueStats(createPoolUsage(10), createPoolUsage(50), 0, 0)))
        .isEmpty();
    cell = cell.with(Axis.CONNECTIONS, 100L);
    cpuMillis = 990;
    assertThat(detectWarningCodes(new QueueStats(createPoolUsage(10), createPoolUsage(50), 0, 0)))
        .isEmpty();
  }

  @Test
  void blockedLoopRequiresVoluntaryContextSwitches() {
    QueueStats eventLoopStats = new QueueStats(null, null, 950 * NANOS_PER_MILLI, 1);

    assertThat(detectWarningCodes(eventLoopStats)).containsExactly("blocked-loop");
    assertThat(detectWarningCodes(new QueueStats(null, null, 950 * NANOS_PER_MILLI, 0))).isEmpty();
    contextSwitches = new Usage.ContextSwitches(1000L, 990L);
    assertThat(detectWarningCodes(eventLoopStats)).as("preempted").isEmpty();
    contextSwitches = new Usage.ContextSwitches(1000L, 10L);
    cpuMillis = 980;
    assertThat(detectWarningCodes(eventLoopStats)).as("computing").isEmpty();
  }

  @Test
  void cpuContentionIsNotReportedAsBlockedLoop() {
    QueueStats eventLoopStats = new QueueStats(null, null, 950 * NANOS_PER_MILLI, 1);
    machineBusy = true;

    machineCpu = new MachineCpu(2000 * NANOS_PER_MILLI, 0);
    assertThat(detectWarningCodes(eventLoopStats)).isEmpty();
    machineCpu = new MachineCpu(600 * NANOS_PER_MILLI, 0);
    assertThat(detectWarningCodes(eventLoopStats))
        .as("a database on this machine")
        .containsExactly("blocked-loop");
  }

  @Test
  void slowTailWithIdleConnectionsIsReported() {
    cell = cell.with(Axis.WORK, "Query");
    latencies.recordValueWithCount(5 * NANOS_PER_MILLI, 12_000);
    latencies.recordValue(400 * NANOS_PER_MILLI);
    assertThat(detectWarningCodes(null)).containsExactly("slow-tail");

    latencies.recordValueWithCount(5 * NANOS_PER_MILLI, 7500);
    assertThat(detectWarningCodes(null)).isEmpty();
  }

  @Test
  void achievedRateExcludesExpectedFinalLatency() {
    latencies.recordValue(NANOS_PER_MILLI);
    latencies.recordValueWithCount(100 * NANOS_PER_MILLI, 999);
    Measurement delayedMeasurement = createMeasurement(null);

    assertThat(delayedMeasurement.computeAchievedRate(1110, cell)).isLessThan(1010);
    assertThat(
            delayedMeasurement.computeAchievedRate(
                1110, cell.with(Axis.ARRIVALS, Arrivals.POISSON)))
        .isGreaterThan(1100);
    assertThat(
            delayedMeasurement.computeAchievedRate(
                1110, cell.with(Axis.SERVICE_WAIT, Axis.SERVICE_WAIT.parse("1ms:9+100ms:1"))))
        .isGreaterThan(1100);
  }

  @Test
  void cpuContentionIsNotReportedAsPoolSaturation() {
    cell = cell.with(Axis.SERVER, "nio+pool:2");
    QueueStats saturatedStats = new QueueStats(null, createPoolUsage(2), 0, 0);
    assertThat(detectWarningCodes(saturatedStats)).containsExactly("thread-pool-bound");

    machineBusy = true;
    assertThat(detectWarningCodes(saturatedStats)).isEmpty();
  }
}
