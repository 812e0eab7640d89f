package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.Workload;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.SliceLength;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.HdrHistogram.Histogram;

/**
 * Whether a case's contenders alternate, and with what slice length. The speed of a shared machine
 * varies within a second, and much shorter slices expose all contenders to the same variation.
 *
 * @param sessionCount the number of sessions per trial. With slicing off, the contenders alternate
 *     by session.
 * @param usesApplicationProtocol whether the contenders use HTTP or another protocol than echo
 */
public record Slicing(SliceLength slice, int sessionCount, boolean usesApplicationProtocol) {
  public static final Slicing OFF = new Slicing(SliceLength.OFF, 1, false);

  /** Much shorter slices are unfair to Netty, whose timers may start one a millisecond late. */
  static final long MIN_SLICE_NANOS = MILLISECONDS.toNanos(20);

  /**
   * An application server needs longer to regain its throughput after a pause. See docs/http.md.
   */
  private static final long APPLICATION_SLICE_NANOS = MILLISECONDS.toNanos(100);

  private static final long TIMER_SLACK_NANOS = MICROSECONDS.toNanos(1500);

  /** Keeps the ramp-up and drain time a small fraction of a slice. */
  private static final int MIN_EXCHANGES_PER_SLICE = 8;

  /** A TCP connection that is idle for longer re-enters slow start. */
  private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(200);

  private static final int DEFAULT_SESSION_COUNT = 4;
  private static final long MIN_SESSION_NANOS = MILLISECONDS.toNanos(250);

  /** The watchdog reports between sessions, so this bounds the delay in detecting a hang. */
  private static final long MAX_SESSION_NANOS = SECONDS.toNanos(1);

  /** Connecting slows sharply once a large fraction of the ephemeral ports is in use. */
  private static final int MAX_SOCKETS = 8192;

  /** At a fixed rate, a session must be long enough for a queue to build. */
  private static final long MIN_UNSLICED_SESSION_NANOS = MILLISECONDS.toNanos(250);

  private static final int MIN_REQUESTS_PER_SESSION = 500;
  private static final int MIN_WAITS_OR_BURSTS_PER_SESSION = 20;

  public static Slicing of(Case benchmarkCase) {
    return of(benchmarkCase.sweep(), benchmarkCase.cells(), TrialLength.of(benchmarkCase.sweep()));
  }

  /**
   * Returns the slicing of {@code cells}, one per contender, under the settings of {@code sweep}.
   */
  public static Slicing of(Sweep sweep, List<Cell> cells, TrialLength trialLength) {
    SliceLength sliceLength = sweep.getSliceLength();
    if (sliceLength.equals(SliceLength.OFF)
        || trialLength.bytes().isPresent()
        || !canAlternate(sweep, cells)) {
      return OFF;
    }
    if (cells.stream()
        .anyMatch(cell -> cell.get(RATE).isPresent() || cell.get(SERVICE_WAIT).isMixed())) {
      // A backlog or a slow request would overlap the next contender's slice.
      long sessionNanos = getFixedNanos(sliceLength, 0);
      for (Cell cell : cells) {
        sessionNanos = Math.max(sessionNanos, computeMinSessionNanos(cell));
      }
      return new Slicing(
          SliceLength.OFF, (int) Math.max(1, trialLength.nanos() / sessionNanos), false);
    }
    long twoSlicesNanos = 2 * getFixedNanos(sliceLength, MIN_SLICE_NANOS);
    long minSessionCount = trialLength.nanos() / Math.max(MAX_SESSION_NANOS, twoSlicesNanos);
    long maxSessionCount = trialLength.nanos() / Math.max(MIN_SESSION_NANOS, twoSlicesNanos);
    // Each session opens new connections, which with TLS takes longer than the traffic.
    long defaultSessionCount = cells.stream().anyMatch(Cell::usesTls) ? 1 : DEFAULT_SESSION_COUNT;
    int sessionCount =
        (int) Math.max(1, Math.clamp(defaultSessionCount, minSessionCount, maxSessionCount));
    return new Slicing(
        sliceLength, sessionCount, cells.stream().anyMatch(Cell::usesExternalProtocol));
  }

  private static boolean canAlternate(Sweep sweep, List<Cell> cells) {
    return cells.size() > 1
        && !sweep.isSearch()
        && sweep.findSlo().isEmpty()
        && sweep.values().findValue(Options.DATA_PORTS).stream()
            .allMatch(portRange -> portRange.to() - portRange.from() + 1 >= cells.size())
        && cells.stream().mapToLong(Cell::getSocketCount).sum() <= MAX_SOCKETS
        && cells.stream().allMatch(Slicing::supportsTimeSlicing);
  }

  private static long getFixedNanos(SliceLength sliceLength, long defaultNanos) {
    return sliceLength instanceof SliceLength.Fixed fixedLength
        ? fixedLength.nanos()
        : defaultNanos;
  }

  private static long computeMinSessionNanos(Cell cell) {
    if (cell.get(Axis.MIX).countDedicatedConnections() > 0) {
      return Long.MAX_VALUE; // Slow callers need all of the duration to reach a steady state.
    }
    long requestCount =
        Math.max(
            MIN_REQUESTS_PER_SESSION,
            (long) MIN_WAITS_OR_BURSTS_PER_SESSION * cell.get(Axis.ARRIVALS).burst());
    return Math.max(
        Math.max(
            MIN_UNSLICED_SESSION_NANOS,
            MIN_WAITS_OR_BURSTS_PER_SESSION * cell.get(SERVICE_WAIT).longestNanos()),
        SECONDS.toNanos(requestCount) / cell.get(RATE).orElse(Long.MAX_VALUE));
  }

  /**
   * Whether pauses and other servers' open connections leave the results of {@code cell} unchanged.
   */
  private static boolean supportsTimeSlicing(Cell cell) {
    Workload workload = cell.getWorkload();
    boolean pacedByTimers =
        cell.exceedsSocketBuffer(1)
            || cell.getLink().lossPercent() > 0
            || (!cell.get(NODELAY) && (workload.splitRequest() || workload.pipeline() > 1));
    return !workload.reconnects()
        && workload.replyBytes() > 0
        && !pacedByTimers
        && !BatchJvms.hasManyIdleConnections(cell)
        && !cell.get(SERVER).equals(ServerAddress.CONNECT_SERVER_NAME);
  }

  /**
   * Returns a single session with short slices, because HotSpot drops a queued compilation if its
   * method is not called for 50 ms.
   */
  public Slicing forWarmUp() {
    return new Slicing(slice, 1, false);
  }

  public boolean isEnabled() {
    return !slice.equals(SliceLength.OFF);
  }

  /**
   * Returns the schedule of one session, or empty if the latency is too high for slicing.
   *
   * @param leadInLatencies each contender's lead-in latencies, in the order of the first cycle
   * @param sessionNanos the measuring time per contender
   */
  public Optional<SliceSchedule> createSchedule(
      Map<Integer, Histogram> leadInLatencies, long sessionNanos, long seed) {
    long medianNanos = computeMaxLatencyNanos(leadInLatencies, 50);
    long targetSliceNanos =
        getFixedNanos(slice, Math.max(MIN_SLICE_NANOS, MIN_EXCHANGES_PER_SLICE * medianNanos));
    int cycleCount = (int) Math.max(1, sessionNanos / targetSliceNanos);
    long gapNanos = TIMER_SLACK_NANOS + computeMaxLatencyNanos(leadInLatencies, 90);
    long maxSlotNanos = MAX_PAUSE_NANOS / Math.max(1, leadInLatencies.size() - 1);
    if (usesApplicationProtocol && slice.equals(SliceLength.AUTO)) {
      long maxSliceNanos =
          Math.max(targetSliceNanos, Math.min(APPLICATION_SLICE_NANOS, maxSlotNanos - gapNanos));
      cycleCount =
          Math.min(cycleCount, (int) Math.max(1, Math.ceilDiv(sessionNanos, maxSliceNanos)));
    }
    long sliceNanos = sessionNanos / cycleCount;
    // Shorten the gap, so that lead-in outliers do not disable slicing for many contenders.
    if (sliceNanos + TIMER_SLACK_NANOS + medianNanos <= maxSlotNanos) {
      gapNanos = Math.min(gapNanos, maxSlotNanos - sliceNanos);
    }
    // In a fixed order a contender pauses for one slice of each other contender. In a random order
    // it may pause for two.
    long pauseNanos = (leadInLatencies.size() - 1) * (sliceNanos + gapNanos);
    boolean exceedsDurationLimit =
        pauseNanos > MAX_PAUSE_NANOS || targetSliceNanos > Math.max(sessionNanos, MIN_SLICE_NANOS);
    if (leadInLatencies.size() < 2 || (exceedsDurationLimit && slice.equals(SliceLength.AUTO))) {
      return Optional.empty();
    }
    List<Integer> contenderIndices = List.copyOf(leadInLatencies.keySet());
    boolean isShuffled = 2 * pauseNanos <= MAX_PAUSE_NANOS;
    return Optional.of(
        new SliceSchedule(contenderIndices, cycleCount, sliceNanos, gapNanos, isShuffled, seed));
  }

  private static long computeMaxLatencyNanos(Map<Integer, Histogram> latencies, double percentile) {
    return latencies.values().stream()
        .mapToLong(histogram -> histogram.getValueAtPercentile(percentile))
        .max()
        .orElse(0);
  }
}
