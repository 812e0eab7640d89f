package dev.socketbench.runner.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import java.util.List;
import java.util.Random;
import java.util.function.DoubleUnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Warm-ups of simulated programs, whose throughput depends on the elapsed traffic time. */
class ProgramWarmUpTest {
  private static final long NANOS_PER_SECOND = 1_000_000_000L;
  private static final WarmUpKind DEFAULT_KIND =
      new WarmUpKind(List.of(), 2 * NANOS_PER_SECOND, false);

  /** Tomcat's requests a second on one CPU, in steps of two seconds. */
  private static final double[] PLATFORM_THREAD_RATES = {15_000, 25_000, 47_000, 58_000, 61_000};

  private static final double[] VIRTUAL_THREAD_RATES = {6_900, 10_500, 27_300, 40_600, 43_300};

  private static DoubleUnaryOperator createStepFunction(double[] rates, double stepSeconds) {
    return elapsedSeconds ->
        rates[Math.min((int) (elapsedSeconds / stepSeconds), rates.length - 1)];
  }

  /** Any JVM's first requests are interpreted, which an average over two seconds hides. */
  private static DoubleUnaryOperator withColdStart(DoubleUnaryOperator rateFunction) {
    return elapsedSeconds ->
        rateFunction.applyAsDouble(elapsedSeconds) / (elapsedSeconds < 0.25 ? 2 : 1);
  }

  /** Simulates a CPU-bound program whose throughput has a standard deviation of 5% per session. */
  private static WarmUp simulateWarmUp(
      WarmUpKind kind, DoubleUnaryOperator rateFunction, Long jitMillis, int seed) {
    Random random = new Random(31L * seed);
    WarmUp warmUp = new WarmUp(kind, 2, WarmUp.ServerKind.PROGRAM);
    long sessionNanos = warmUp.getSessionLength().nanos();
    for (int sessionIndex = 0; !warmUp.isComplete(); sessionIndex++) {
      double requestsPerSecond =
          rateFunction.applyAsDouble(warmUp.getElapsedNanos() / 1e9)
              * Math.exp(0.05 * random.nextGaussian());
      long requestCount =
          (long) (requestsPerSecond * sessionNanos / 1e9 / (sessionIndex % 2 == 0 ? 1 : 7));
      warmUp.addMeasurement(
          createMeasurement(requestCount, sessionNanos, jitMillis),
          sessionNanos,
          sessionIndex % 2 == 0);
    }
    return warmUp;
  }

  private static Measurement createMeasurement(
      long requestCount, long sessionNanos, Long jitMillis) {
    Usage serverUsage =
        new Usage(
            1,
            1,
            new Usage.CpuTime(sessionNanos, null, null, null),
            Usage.ContextSwitches.UNKNOWN,
            Usage.Memory.UNKNOWN,
            new Usage.JvmActivity(null, null, jitMillis, null),
            null,
            null);
    return new Measurement(
        Measurement.Termination.OK,
        new Measurement.Traffic(requestCount, requestCount, sessionNanos, null, null),
        Measurement.Connections.NONE,
        serverUsage,
        null,
        Measurement.Sessions.NONE,
        null,
        null);
  }

  @Test
  void tomcatReachesSteadyStateWithOrWithoutJitMetrics() {
    for (int seed = 0; seed < 100; seed++) {
      for (double[] rates : List.of(PLATFORM_THREAD_RATES, VIRTUAL_THREAD_RATES)) {
        for (WarmUp warmUp :
            List.of(
                simulateWarmUp(
                    DEFAULT_KIND, withColdStart(createStepFunction(rates, 2)), null, seed),
                simulateWarmUp(DEFAULT_KIND, createStepFunction(rates, 2), 0L, seed))) {
          assertThat(warmUp.getElapsedNanos())
              .isBetween(8 * NANOS_PER_SECOND, 30 * NANOS_PER_SECOND);
          assertThat(warmUp.isStillImproving()).isFalse();
        }
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"PROGRAM, 12, 13000", "ADDRESS, 12, 13000", "PROGRAM, 0, 6000", "ADDRESS, 0, 2000"})
  void jvmGetsLightLoadDuringItsBacklogAndIsThenSteadySoon(
      WarmUp.ServerKind serverKind, int backlogSeconds, long expectedMillis) {
    WarmUp warmUp = new WarmUp(DEFAULT_KIND, 1, serverKind);
    long lightNanos = 0;
    while (!warmUp.isComplete()) {
      long sessionNanos = warmUp.getSessionLength().nanos();
      boolean isLight = warmUp.needsLightLoad();
      long jitMillis =
          warmUp.getElapsedNanos() < (backlogSeconds - 1) * NANOS_PER_SECOND
              ? sessionNanos / 1_000_000
              : 0;
      warmUp.addMeasurement(
          createMeasurement(sessionNanos / 20_000, sessionNanos, jitMillis),
          sessionNanos,
          !isLight);
      lightNanos += isLight ? sessionNanos : 0;
    }
    assertThat(lightNanos).isEqualTo(backlogSeconds * NANOS_PER_SECOND);
    assertThat(warmUp.getElapsedNanos() / 1_000_000).isEqualTo(expectedMillis);
  }

  @Test
  void steadyProgramGetsMinimumWarmUp() {
    for (int seed = 0; seed < 100; seed++) {
      WarmUp warmUp = simulateWarmUp(DEFAULT_KIND, elapsedSeconds -> 100_000, null, seed);
      assertThat(warmUp.getElapsedNanos()).isEqualTo(2 * NANOS_PER_SECOND);
      assertThat(warmUp.isStillImproving()).isFalse();
    }
  }

  @Test
  void unsteadyProgramStopsAtTimeLimit() {
    for (WarmUp warmUp :
        List.of(
            simulateWarmUp(
                DEFAULT_KIND,
                withColdStart(elapsedSeconds -> 1000 * Math.exp(elapsedSeconds / 10)),
                null,
                1),
            simulateWarmUp(DEFAULT_KIND, elapsedSeconds -> 1000, 100L, 1))) {
      assertThat(warmUp.getElapsedNanos()).isEqualTo(60 * NANOS_PER_SECOND);
      assertThat(warmUp.isStillImproving()).isTrue();
    }
  }

  @Test
  void explicitWarmUpStaysWithinBounds() {
    WarmUp shortWarmUp =
        simulateWarmUp(
            new WarmUpKind(List.of(), NANOS_PER_SECOND, true),
            createStepFunction(PLATFORM_THREAD_RATES, 2),
            100L,
            1);
    assertThat(shortWarmUp.getElapsedNanos()).isEqualTo(5 * NANOS_PER_SECOND);
    assertThat(shortWarmUp.isStillImproving()).isTrue();
    assertThat(
            simulateWarmUp(
                    new WarmUpKind(List.of(), 80 * NANOS_PER_SECOND, true),
                    createStepFunction(PLATFORM_THREAD_RATES, 2),
                    0L,
                    1)
                .getElapsedNanos())
        .isBetween(80 * NANOS_PER_SECOND, 400 * NANOS_PER_SECOND);
    assertThat(
            simulateWarmUp(
                    new WarmUpKind(List.of(), 0, true),
                    createStepFunction(PLATFORM_THREAD_RATES, 2),
                    0L,
                    1)
                .getElapsedNanos())
        .isZero();
  }
}
