package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.Arrivals;
import dev.socketbench.core.Limit;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.plan.Sweep;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The amount of traffic in a trial, as a duration or a byte count.
 *
 * @param bytes the bytes that each connection sends. If present, it overrides {@code nanos}.
 * @param seed the seed for random arrival times
 */
public record TrialLength(OptionalLong bytes, long nanos, long seed) {
  /** Long enough for the TCP windows to open, and to sample the latency. */
  static final long LEAD_IN_NANOS = MILLISECONDS.toNanos(10);

  /** The maximum duration of an extended trial. */
  private static final long MAX_EXTENDED_NANOS = SECONDS.toNanos(10);

  /**
   * At this multiple of the tail latency, the last request adds at most 5% to the trial's duration.
   */
  private static final int TAIL_LATENCIES_PER_TRIAL = 20;

  /** Allows for random arrivals, which may send fewer requests than the rate implies. */
  private static final double REQUEST_COUNT_MARGIN = 1.3;

  public static TrialLength of(Sweep sweep) {
    return new TrialLength(
        sweep.values().findValue(Options.BYTES).map(OptionalLong::of).orElse(OptionalLong.empty()),
        sweep.values().get(Options.DURATION),
        0);
  }

  /**
   * Returns the length for {@code cell}. A capacity probe is extended until it has enough requests
   * for the percentile of {@code --slo}, unless {@code --duration} is below its default.
   */
  public static TrialLength of(Sweep sweep, Cell cell) {
    TrialLength baseLength = of(sweep);
    if (sweep.findSlo().isEmpty()
        || cell.get(RATE).isEmpty()
        || baseLength.nanos < Options.DURATION.getDefaults().getFirst()) {
      return baseLength;
    }
    double requestCount =
        REQUEST_COUNT_MARGIN
            * 100
            / (100 - sweep.findSlo().get().getPercentile())
            / cell.get(Axis.MIX).computeMinWeightFraction();
    return extendDuration(sweep, Math.round(1e9 * requestCount / cell.get(RATE).getAsLong()));
  }

  /** Returns the length for requests that take up to {@code tailNanos}. */
  public static TrialLength ofSlowTail(Sweep sweep, long tailNanos) {
    return sweep.values().hasSetting(Options.DURATION)
        ? of(sweep)
        : extendDuration(sweep, TAIL_LATENCIES_PER_TRIAL * tailNanos);
  }

  private static TrialLength extendDuration(Sweep sweep, long minNanos) {
    TrialLength baseLength = of(sweep);
    long maxNanos = Math.min(MAX_EXTENDED_NANOS, sweep.values().get(Options.TRIAL_TIMEOUT) / 2);
    return new TrialLength(
        baseLength.bytes, Math.max(baseLength.nanos, Math.min(minNanos, maxNanos)), 0);
  }

  public static TrialLength ofNanos(long nanos) {
    return new TrialLength(OptionalLong.empty(), nanos, 0);
  }

  /** Returns this length with its duration multiplied by {@code numerator / denominator}. */
  public TrialLength scaleDuration(int numerator, int denominator) {
    return new TrialLength(bytes, nanos * numerator / denominator, seed);
  }

  public TrialLength withSeed(long newSeed) {
    return new TrialLength(bytes, nanos, newSeed);
  }

  /** Returns the traffic limit of one measurement window of this length. */
  public Limit toLimit(Cell cell) {
    long intervalNanos =
        cell.get(RATE).isEmpty()
            ? 0
            : Math.round(1e9 * cell.getConnectionCount() / cell.get(RATE).getAsLong());
    Arrivals arrivals = cell.get(Axis.ARRIVALS).withSeed(seed);
    if (bytes.isPresent()) {
      return new Limit(
          PlanValidator.computeExchangeCount(bytes.getAsLong(), cell),
          Limit.NONE,
          intervalNanos,
          arrivals);
    }
    long maxExchanges =
        cell.getWorkload().reconnects()
            ? PlanValidator.MAX_RECONNECTS / cell.getConnectionCount()
            : Limit.NONE;
    return new Limit(maxExchanges, nanos, intervalNanos, arrivals);
  }

  /**
   * Returns the limit of the untimed lead-in, in which each connection makes at least one exchange.
   */
  public Optional<Limit> findLeadInLimit(Cell cell) {
    boolean isVolumeLimited = bytes.isPresent() || cell.get(RATE).isPresent();
    // No lead-in applies if each exchange reconnects, if a one-way sender cannot detect the drain,
    // or if one exchange overflows the socket buffers and may take seconds. An external server must
    // not receive more bytes or a higher rate than requested.
    if (cell.getWorkload().reconnects()
        || cell.getWorkload().replyBytes() == 0
        || cell.exceedsSocketBuffer(2)
        || (isVolumeLimited && cell.isServerAddress())) {
      return Optional.empty();
    }
    return Optional.of(
        isVolumeLimited
            ? Limit.ofExchanges(1)
            : new Limit(Limit.NONE, computeLeadInNanos(cell), 0));
  }

  /** In slow start a window doubles with each round trip, from about 14 KB. */
  static long computeLeadInNanos(Cell cell) {
    double initialWindowCount = cell.getMaxMessageBytes() * cell.get(PIPELINE) / 14_480.0;
    long windowDoublingCount = Math.max(0, Math.round(Math.log(initialWindowCount) / Math.log(2)));
    return LEAD_IN_NANOS + 2 * windowDoublingCount * cell.getLink().rttNanos();
  }
}
