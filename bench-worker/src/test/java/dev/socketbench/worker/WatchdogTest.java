package dev.socketbench.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

/** Simulates two connections with a fake clock that advances only in {@code awaitEnd}. */
class WatchdogTest implements Watchdog.TrafficSource {
  private static final long NANOS_PER_SECOND = 1_000_000_000;

  private long nowNanos;
  private long endNanos = Long.MAX_VALUE;
  private long pauseNanos;
  private long replyTimeoutNanos = 2 * NANOS_PER_SECOND;
  private Cell cell = Cell.DEFAULT;
  private Flow.Step flowStep = Flow.Step.WRITE;

  /** Maps the clock time to the connection's progress counter. */
  private LongUnaryOperator firstProgressFunction = timeNanos -> timeNanos;

  private LongUnaryOperator secondProgressFunction = timeNanos -> timeNanos;

  @Override
  public Load.FlowState getFlowState(int index) {
    long progress =
        (index == 0 ? firstProgressFunction : secondProgressFunction).applyAsLong(nowNanos);
    return new Load.FlowState(progress, flowStep, 100, 0, 900, progress, 0, 0, 0, false);
  }

  @Override
  public OptionalInt getUnreadBytes(int index) {
    return OptionalInt.of(50);
  }

  @Override
  public long getElapsedNanos() {
    return nowNanos;
  }

  @Override
  public boolean awaitEnd(Duration timeout) {
    nowNanos += timeout.toNanos() + pauseNanos;
    pauseNanos = 0;
    return nowNanos >= endNanos;
  }

  @Override
  public Optional<Throwable> findFailure() {
    return Optional.empty();
  }

  private Watchdog createWatchdog() {
    return new Watchdog(
        this,
        true,
        new Message.Connect(
            0,
            cell,
            new Endpoint("", 0),
            2,
            0,
            Limit.ofExchanges(1),
            false,
            2 * NANOS_PER_SECOND,
            replyTimeoutNanos,
            60 * NANOS_PER_SECOND,
            null,
            null,
            false));
  }

  @Test
  void singleBlockedWriteIsReportedAfterStallTimeout() throws InterruptedException {
    secondProgressFunction = timeNanos -> 0;

    Message.StallReport stallReport = (Message.StallReport) createWatchdog().monitorTraffic();

    assertThat(nowNanos).isEqualTo(2 * NANOS_PER_SECOND);
    assertThat(stallReport.allStalled()).isFalse();
    assertThat(stallReport.deadlock().connections()).isEqualTo(1);
    assertThat(stallReport.deadlock().inFlightBytes()).isEqualTo(1000);
  }

  @Test
  void stalledReadIsNotDeadlock() throws InterruptedException {
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    flowStep = Flow.Step.READ;

    assertThat(createWatchdog().monitorTraffic())
        .isEqualTo(new Message.StallReport(null, 0, true, 2, 0));
  }

  @Test
  void slowProgressTimesOutWithoutStall() throws InterruptedException {
    firstProgressFunction =
        secondProgressFunction = timeNanos -> timeNanos / (NANOS_PER_SECOND / 5);

    assertThat(((Message.Failed) createWatchdog().monitorTraffic()).outcome())
        .isEqualTo(Outcome.TIMEOUT);
    assertThat(nowNanos).isBetween(60 * NANOS_PER_SECOND, 61 * NANOS_PER_SECOND);
  }

  @Test
  void waitBetweenSlicesIsNotStall() throws InterruptedException {
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    flowStep = Flow.Step.WAIT;
    endNanos = 10 * NANOS_PER_SECOND;

    assertThat(createWatchdog().monitorTraffic()).isEqualTo(new Message.Done());
  }

  @Test
  void jvmPauseIsNotCountedAsStall() throws InterruptedException {
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    pauseNanos = 10 * NANOS_PER_SECOND;
    endNanos = 11 * NANOS_PER_SECOND;
    assertThat(createWatchdog().monitorTraffic()).isEqualTo(new Message.Done());
  }

  /** Simulates a 5 s schedule, and calls {@code pollProgress} after each slice. */
  private Watchdog runSlices() {
    flowStep = Flow.Step.READ;
    endNanos = 5 * NANOS_PER_SECOND;
    Watchdog watchdog = createWatchdog();
    while (!awaitEnd(Duration.ofMillis(20))) {
      watchdog.pollProgress();
    }
    return watchdog;
  }

  @Test
  void transientStallDuringSlicesIsReportedOnce() throws InterruptedException {
    firstProgressFunction =
        secondProgressFunction = timeNanos -> timeNanos < 3 * NANOS_PER_SECOND ? 0 : timeNanos;
    Watchdog watchdog = runSlices();
    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.StallReport(null, 0, true, 2, 0));
    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.Done());
  }

  @Test
  void singleStalledConnectionDuringSlicesCountsAsStarved() throws InterruptedException {
    secondProgressFunction = timeNanos -> timeNanos < 3 * NANOS_PER_SECOND ? 0 : timeNanos;
    Watchdog watchdog = runSlices();
    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.Done());
    assertThat(watchdog.getStarvedCount()).isEqualTo(1);
  }

  @Test
  void machinePauseDuringSlicesIsNotStall() throws InterruptedException {
    firstProgressFunction =
        secondProgressFunction = timeNanos -> timeNanos < 4 * NANOS_PER_SECOND ? 0 : timeNanos;
    pauseNanos = 3 * NANOS_PER_SECOND;
    assertThat(runSlices().monitorTraffic()).isEqualTo(new Message.Done());
  }

  @Test
  void retransmissionBackoffIsNeitherStallNorStarvation() throws InterruptedException {
    cell = cell.with(Axis.LOSS, 10.0);
    firstProgressFunction =
        secondProgressFunction = timeNanos -> timeNanos / (13 * NANOS_PER_SECOND);
    flowStep = Flow.Step.READ;
    endNanos = 30 * NANOS_PER_SECOND;
    Watchdog watchdog = createWatchdog();
    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.Done());
    assertThat(watchdog.getStarvedCount()).isZero();
  }

  @Test
  void unresponsiveServerStallsUnderLowPacketLoss() throws InterruptedException {
    cell = cell.with(Axis.LOSS, 1.0);
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    flowStep = Flow.Step.READ;
    assertThat(createWatchdog().monitorTraffic()).isInstanceOf(Message.StallReport.class);
    assertThat(nowNanos).isEqualTo(5 * NANOS_PER_SECOND);
  }

  @Test
  void connectionResumingAfterTimeoutCountsAsStarved() throws InterruptedException {
    secondProgressFunction = timeNanos -> timeNanos / (3 * NANOS_PER_SECOND);
    flowStep = Flow.Step.READ;
    endNanos = 4 * NANOS_PER_SECOND;
    Watchdog watchdog = createWatchdog();

    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.Done());
    assertThat(watchdog.getStarvedCount()).isEqualTo(1);
  }

  @Test
  void slowRepliesWithinTheReplyTimeoutAreNeitherStalledNorStarved() throws InterruptedException {
    replyTimeoutNanos = 30 * NANOS_PER_SECOND;
    firstProgressFunction = timeNanos -> timeNanos / (3 * NANOS_PER_SECOND);
    secondProgressFunction =
        timeNanos -> (timeNanos + NANOS_PER_SECOND / 2) / (3 * NANOS_PER_SECOND);
    flowStep = Flow.Step.READ;
    endNanos = 20 * NANOS_PER_SECOND;
    Watchdog watchdog = createWatchdog();

    assertThat(watchdog.monitorTraffic()).isEqualTo(new Message.Done());
    assertThat(watchdog.getStarvedCount()).isZero();
  }

  @Test
  void blockedWriteUsesStallTimeoutAndInactivityUsesReplyTimeout() throws InterruptedException {
    replyTimeoutNanos = 30 * NANOS_PER_SECOND;
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    Watchdog watchdog = createWatchdog();

    for (int seconds = 2; seconds <= 30; seconds += 2) {
      Message.StallReport stallReport = (Message.StallReport) watchdog.monitorTraffic();
      assertThat(nowNanos).isEqualTo(seconds * NANOS_PER_SECOND);
      assertThat(stallReport.deadlock()).isNotNull();
      assertThat(stallReport.allStalled()).isEqualTo(seconds == 30);
    }
  }

  @Test
  void timeoutWithoutProgressDoesNotSuggestLowerLoad() throws InterruptedException {
    cell = cell.with(Axis.LOSS, 10.0);
    firstProgressFunction = secondProgressFunction = timeNanos -> 0;
    flowStep = Flow.Step.READ;

    assertThat(((Message.Failed) createWatchdog().monitorTraffic()).message())
        .contains("every connection was waiting")
        .doesNotContain("send less");
  }
}
