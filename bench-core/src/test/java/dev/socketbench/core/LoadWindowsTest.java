package dev.socketbench.core;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests the lead-in and measurement windows of one flow, with a fake clock. */
class LoadWindowsTest {
  private static final Limit TEN_NANOS_LIMIT = new Limit(Limit.NONE, 10, 0);

  private final AtomicLong clock = new AtomicLong();
  private final Load load = new Load(Workload.echo(1), Limit.ofExchanges(2), 1, true, clock::get);
  private final Flow flow = load.flows().get(0);

  private void runExchange(long latencyNanos) {
    assertThat(flow.next()).isEqualTo(Flow.Step.WRITE);
    byte[] echoBytes = {flow.payload().array()[flow.writeOffset()]};
    flow.wrote(1);
    clock.addAndGet(latencyNanos);
    flow.received(echoBytes, 1);
  }

  private void waitUntil(long expectedNanos) {
    assertThat(flow.next()).isEqualTo(Flow.Step.WAIT);
    assertThat(clock.addAndGet(flow.nanosUntilDue())).isEqualTo(expectedNanos);
  }

  @BeforeEach
  void runLeadIn() throws InterruptedException {
    load.start(() -> {});
    runExchange(40);
    assertThat(load.awaitEnd(Duration.ZERO)).isFalse();
    runExchange(40);
    assertThat(flow.next()).isEqualTo(Flow.Step.WAIT);
    assertThat(load.awaitEnd(Duration.ZERO)).isTrue();
  }

  @Test
  void waitingAfterLeadInDoesNotCountAsProgress() {
    long progress = load.state(0).progress();

    waitUntil(80 + Load.pollNanos(1));

    assertThat(load.state(0).progress()).isEqualTo(progress);
  }

  @Test
  void windowSpansFirstRequestToLastReplyAndExcludesLeadIn() throws Exception {
    load.proceed(TEN_NANOS_LIMIT, 100, 200);
    assertThat(load.awaitEnd(Duration.ZERO)).isFalse();
    waitUntil(100);
    runExchange(6);
    runExchange(6);
    waitUntil(200);
    clock.addAndGet(3);
    runExchange(8);

    assertThat(flow.next()).isEqualTo(Flow.Step.DONE);
    assertThat(load.awaitEnd(Duration.ZERO)).isTrue();
    assertThat(load.windows())
        .containsExactly(new Load.Window(100, 12, 2), new Load.Window(203, 8, 1));
    assertThat(load.state(0).exchanges()).isEqualTo(3);
    assertThat(load.latencies().getMaxValue()).isEqualTo(8);
  }

  @Test
  void pauseIsFullyCountedAndOverlappedWindowsAreEmpty() {
    load.proceed(TEN_NANOS_LIMIT, 100, 200, 300);
    waitUntil(100);
    runExchange(150);
    waitUntil(300);
    runExchange(10);

    assertThat(flow.next()).isEqualTo(Flow.Step.DONE);
    assertThat(load.windows())
        .containsExactly(
            new Load.Window(100, 150, 1), new Load.Window(250, 0, 0), new Load.Window(300, 10, 1));
  }

  @Test
  void flowThatMissesAllWindowsRunsOneExchange() {
    load.proceed(TEN_NANOS_LIMIT, 100, 200);
    clock.set(500);
    runExchange(1);

    assertThat(flow.next()).isEqualTo(Flow.Step.DONE);
  }

  @Test
  void failureAfterLeadInEndsNextPhase() throws InterruptedException {
    flow.peerClosed();
    load.proceed(TEN_NANOS_LIMIT, 100);

    assertThat(load.awaitEnd(Duration.ZERO)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4})
  void requestsDueWhileTheClientWasDescheduledAreSentLate(int requestCountBeforeDelay) {
    long delayNanos = SECONDS.toNanos(5);
    load.proceed(new Limit(Limit.NONE, 1000, 100, Arrivals.POISSON), 100);
    for (int i = 0; i < requestCountBeforeDelay; i++) {
      if (flow.next() == Flow.Step.WAIT) {
        clock.addAndGet(flow.nanosUntilDue());
      }
      runExchange(1);
    }
    clock.addAndGet(delayNanos);
    for (int i = requestCountBeforeDelay; i < 10; i++) {
      runExchange(1);
    }

    assertThat(flow.next()).isEqualTo(Flow.Step.DONE);
    assertThat(load.state(0).lateExchanges()).isEqualTo(10 - requestCountBeforeDelay);
    assertThat(load.latencies().getCountBetweenValues(delayNanos * 99 / 100, 2 * delayNanos))
        .isEqualTo(10 - requestCountBeforeDelay);
  }

  @ParameterizedTest
  @CsvSource({"50, 1050", "3000, 6000"})
  void overloadedOpenLoopEndsAtTheBacklogDeadline(long durationMillis, long expectedMillis) {
    load.proceed(new Limit(Limit.NONE, MILLISECONDS.toNanos(durationMillis), 1000), 0);
    while (flow.next() != Flow.Step.DONE) {
      runExchange(MILLISECONDS.toNanos(10));
    }

    assertThat(NANOSECONDS.toMillis(clock.get())).isEqualTo(expectedMillis);
  }

  @Test
  void finishingAfterTheLeadInSendsNoRequest() {
    load.finishAfterLeadIn();

    assertThat(flow.next()).isEqualTo(Flow.Step.DONE);
    assertThat(load.state(0).writtenBytes()).isEqualTo(2);
  }
}
