package dev.socketbench.runner.schedule;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.trial.WarmUpTraffic;
import dev.socketbench.experiment.trial.WarningType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one contender's warm-up is complete: after {@code --warmup}, once it has served
 * enough requests to be compiled and its JIT is idle. A fixed duration would be unfair to a model
 * with much code: on a busy CPU, Netty takes several times as long to compile as the others.
 *
 * <p>A program's JIT metrics may be unavailable, so a program that shows any sign of warming up
 * continues until its throughput and CPU per request are steady.
 */
public final class WarmUp {
  /** The kind of server that is warmed up. */
  public enum ServerKind {
    MODEL,
    /** A model that runs the user's {@code --work} class, whose waits cannot be shortened. */
    WORK,
    PROGRAM,
    /** A local server that was already running, and so may be warm from the start. */
    ADDRESS
  }

  private static final int MIN_SESSION_COUNT = 8;

  /** Compilations occur in bursts, so the JIT must be idle for several sessions. */
  private static final int JIT_IDLE_SESSION_COUNT = 4;

  /** Equal to the equivalence margin of a comparison. */
  private static final double JIT_IDLE_FRACTION = 0.05;

  /**
   * Above this JIT activity the compilers have a backlog, and more traffic only takes their CPU
   * time.
   */
  private static final double JIT_BACKLOG_FRACTION = 0.5;

  /**
   * HotSpot compiles a method fully after 5,000 to 15,000 calls. With slow requests or on a slow
   * machine, the JIT is idle long before that, because no method has reached the threshold.
   */
  static final long FULL_COMPILATION_REQUEST_COUNT = 20_000;

  /** If this request count is unreachable before the timeout, the warm-up is not extended. */
  private static final long FIRST_COMPILATION_REQUEST_COUNT = 5_000;

  /** On one CPU, Tomcat's throughput plateaus for about two seconds at a time during warm-up. */
  private static final long STEADY_STATE_WINDOW_NANOS = SECONDS.toNanos(6);

  /** Compilers that have worked off a backlog and are idle rule out a plateau. */
  private static final long COMPILED_WINDOW_NANOS = MILLISECONDS.toNanos(1500);

  /**
   * The minimum length of a session beyond {@code --warmup}, so that its setup is a small part of
   * it.
   */
  private static final long EXTRA_SESSION_NANOS = MILLISECONDS.toNanos(125);

  private static final long LIGHT_SESSION_NANOS = SECONDS.toNanos(1);

  /** The longest pause for the compilers between two sessions. */
  private static final long MAX_JIT_PAUSE_NANOS = SECONDS.toNanos(1);

  private record SessionSample(
      long durationNanos, long jitNanos, long requestCount, long tailNanos) {}

  private final int minSessionCount;
  private final long baseSessionNanos;
  private final ServerKind serverKind;
  private final boolean countsOverruns;
  private final long limitNanos;
  private final long requestTimeoutNanos;
  private final List<SessionSample> samples = new ArrayList<>();
  private final WarmUpCurve curve = new WarmUpCurve();
  private boolean hasJitMetrics;
  private boolean hasJitBacklog;
  private boolean hadJitBacklog;
  private long elapsedNanos;
  private long totalRequestCount;

  /**
   * Creates a warm-up that cycles through {@code warmUpCaseCount} cases. For a program, every
   * second case must be the same.
   */
  public WarmUp(WarmUpKind warmUpKind, int warmUpCaseCount, ServerKind serverKind) {
    long lengthNanos = warmUpKind.minNanos();
    this.serverKind = serverKind;
    this.countsOverruns =
        serverKind == ServerKind.WORK
            || (serverKind == ServerKind.MODEL && !warmUpKind.isExplicit());
    this.limitNanos = warmUpKind.getMaxNanos();
    this.requestTimeoutNanos = warmUpKind.getRequestTimeoutNanos();
    this.minSessionCount = lengthNanos == 0 ? 0 : Math.max(MIN_SESSION_COUNT, warmUpCaseCount);
    this.baseSessionNanos = lengthNanos == 0 ? 0 : Math.max(1, lengthNanos / minSessionCount);
  }

  /** Returns the length of the next session. */
  public TrialLength getSessionLength() {
    long minNanos =
        needsLightLoad()
            ? LIGHT_SESSION_NANOS
            : samples.size() < minSessionCount ? 0 : EXTRA_SESSION_NANOS;
    return TrialLength.ofNanos(Math.max(baseSessionNanos, Math.min(minNanos, getRemainingNanos())));
  }

  /** Returns the maximum time to pause traffic for the JIT before a session. */
  public long getJitPauseNanos() {
    return Math.min(MAX_JIT_PAUSE_NANOS, JIT_IDLE_SESSION_COUNT * baseSessionNanos);
  }

  /**
   * Whether the next session should leave CPU time to the compilers. A model has too little code to
   * need that.
   */
  public boolean needsLightLoad() {
    return hasJitBacklog && serverKind != ServerKind.MODEL;
  }

  /**
   * Records the measurement of one warm-up session.
   *
   * @param isReferenceLoad whether the session had the load at which a program's progress is
   *     tracked
   */
  public void addMeasurement(Measurement measurement, long sessionNanos, boolean isReferenceLoad) {
    long clientJitNanos = getJitNanos(measurement.client());
    long durationNanos =
        countsOverruns ? computeTrafficNanos(measurement, sessionNanos) : sessionNanos;
    long jitNanos = Math.max(getJitNanos(measurement.server()), clientJitNanos);
    long tailNanos =
        measurement.warnings().stream()
            .filter(warning -> warning.hasType(WarningType.SLOW_TAIL))
            .mapToLong(warning -> (long) warning.getMetric("slowestNanos"))
            .sum();
    samples.add(
        new SessionSample(durationNanos, jitNanos, measurement.getExchangeCount(), tailNanos));
    totalRequestCount += measurement.getExchangeCount();
    elapsedNanos += durationNanos;
    hasJitMetrics |= measurement.server() != null && measurement.server().jvm().jitMillis() != null;
    hasJitBacklog =
        hasJitMetrics && getJitNanos(measurement.server()) > JIT_BACKLOG_FRACTION * durationNanos;
    hadJitBacklog |= hasJitBacklog;
    if (isReferenceLoad) {
      curve.addPoint(elapsedNanos, measurement, clientJitNanos > JIT_IDLE_FRACTION * sessionNanos);
    }
  }

  /** With slow replies, the lead-in and the last replies can take longer than the session. */
  private static long computeTrafficNanos(Measurement measurement, long sessionNanos) {
    WarmUpTraffic untimedTraffic = measurement.sessions().untimed();
    return Math.max(sessionNanos, measurement.getElapsedNanos())
        + (untimedTraffic == null ? 0 : untimedTraffic.leadInNanos());
  }

  /**
   * A JIT other than HotSpot's shows only as CPU time between the slices. If that lasts beyond
   * {@code requestTimeoutNanos}, it is taken for background work.
   */
  private long getJitNanos(@Nullable Usage usage) {
    if (usage == null) {
      return 0;
    } else if (usage.jvm().jitMillis() != null) {
      return MILLISECONDS.toNanos(usage.jvm().jitMillis());
    }
    return elapsedNanos < requestTimeoutNanos
        ? requireNonNullElse(usage.cpu().cpuBetweenSlicesNanos(), 0L)
        : 0;
  }

  public boolean isComplete() {
    return getRemainingNanos() <= 0
        || ((samples.size() >= minSessionCount
                || (countsOverruns && elapsedNanos >= requestTimeoutNanos))
            && (totalRequestCount >= FULL_COMPILATION_REQUEST_COUNT || !isRequestCountReachable())
            && isJitIdle()
            && !isStillImproving());
  }

  /** Whether the server is a JVM whose requests were too few for all its code to be compiled. */
  public boolean lacksRequests() {
    return hasJitMetrics && totalRequestCount < FULL_COMPILATION_REQUEST_COUNT;
  }

  /** Returns the traffic that the limit still allows, which repeated sessions may use. */
  public long getRemainingNanos() {
    return limitNanos - elapsedNanos;
  }

  private boolean isRequestCountReachable() {
    return hasJitMetrics
        && elapsedNanos < requestTimeoutNanos
        && (double) totalRequestCount * requestTimeoutNanos / elapsedNanos
            >= FIRST_COMPILATION_REQUEST_COUNT;
  }

  /**
   * Whether the server is a program that has not reached a steady state. Unless its compilers have
   * been seen to finish their backlog, the window grows with the elapsed time, because a program
   * that warms up slowly has longer plateaus.
   */
  public boolean isStillImproving() {
    long windowNanos =
        hadJitBacklog
            ? Math.min(COMPILED_WINDOW_NANOS, limitNanos / 2)
            : Math.max(Math.min(STEADY_STATE_WINDOW_NANOS, limitNanos / 2), elapsedNanos / 3);
    boolean mayBeCold =
        switch (serverKind) {
          case MODEL, WORK -> false;
          case PROGRAM -> hasJitMetrics || curve.hasImproved();
          case ADDRESS -> hadJitBacklog || curve.hasImproved();
        };
    return mayBeCold && !(isJitIdle() && curve.isSteadySince(elapsedNanos - windowNanos));
  }

  /**
   * Whether the JIT was idle during the last sessions. On a slow machine more sessions are
   * considered, so that they include enough requests to trigger a compilation.
   */
  public boolean isJitIdle() {
    long minRequestCount = isRequestCountReachable() ? FIRST_COMPILATION_REQUEST_COUNT : 0;
    int sessionCount = 0;
    long requestCount = 0;
    long jitNanos = 0;
    long windowNanos = 0;
    for (SessionSample sample : samples.reversed()) {
      sessionCount++;
      requestCount += sample.requestCount();
      jitNanos += sample.jitNanos();
      windowNanos += sample.durationNanos();
      if ((sessionCount >= JIT_IDLE_SESSION_COUNT && requestCount >= minRequestCount)
          || windowNanos >= requestTimeoutNanos) {
        // A model's sessions are so short that compiling the worker's control code can exceed 5%.
        return jitNanos
            <= (serverKind == ServerKind.MODEL ? Usage.MAX_JIT_FRACTION : JIT_IDLE_FRACTION)
                * windowNanos;
      }
    }
    return false;
  }

  /**
   * Returns the latency of the slowest {@code --work} request that left the other connections idle
   * in the last sessions, or 0 if none did.
   */
  public long getSlowTailNanos() {
    return samples.reversed().stream()
        .limit(serverKind == ServerKind.WORK ? JIT_IDLE_SESSION_COUNT : 0)
        .mapToLong(SessionSample::tailNanos)
        .max()
        .orElse(0);
  }

  public long getElapsedNanos() {
    return elapsedNanos;
  }
}
