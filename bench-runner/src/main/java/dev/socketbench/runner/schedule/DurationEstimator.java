package dev.socketbench.runner.schedule;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_CPU;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.plan.Sweep;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;

/**
 * Estimates the duration of rounds before any is observed, from constants that are typical of a
 * small machine.
 */
public final class DurationEstimator {
  /**
   * The estimate for one round.
   *
   * @param setupSeconds the start and warm-up of all batches. Empty if a server runs the user's
   *     code, whose warm-up can take seconds or minutes.
   * @param sessionSeconds the measured sessions, including their untimed parts
   */
  public record RoundEstimate(int batchCount, OptionalDouble setupSeconds, double sessionSeconds) {}

  /** The start and default warm-up of one model. */
  private static final double SETUP_SECONDS = 2.5;

  private static final double TLS_SETUP_SECONDS = 8;
  private static final double CELL_SESSION_SECONDS = 0.07;
  private static final double SOCKET_SECONDS = 0.0003;
  private static final double HANDSHAKE_SECONDS = 0.008;
  private static final double GAP_FRACTION = 0.12;
  private static final long EXCHANGES_PER_SECOND = 40_000;
  private static final long WRITES_PER_SECOND = 600_000;
  private static final double BYTES_PER_SECOND = 1e9;

  private final SettingValues settings;
  private final Predicate<Cell> isRunnable;

  private DurationEstimator(SettingValues settings, Predicate<Cell> isRunnable) {
    this.settings = settings;
    this.isRunnable = isRunnable;
  }

  /** Returns one estimate per round of {@code batches}, for the cells that are runnable. */
  public static List<RoundEstimate> estimateRounds(
      List<Batch> batches, SettingValues settings, Predicate<Cell> isRunnable) {
    DurationEstimator estimator = new DurationEstimator(settings, isRunnable);
    return batches.stream()
        .collect(groupingBy(Batch::round, TreeMap::new, toList()))
        .values()
        .stream()
        .map(estimator::estimateRound)
        .toList();
  }

  private RoundEstimate estimateRound(List<Batch> batches) {
    double setupSeconds = 0;
    double sessionSeconds = 0;
    boolean runsUserCode = false;
    for (Batch batch : batches) {
      Set<WarmUpKind> warmedKinds = new HashSet<>();
      for (Case benchmarkCase : batch.cases()) {
        SettingValues values = benchmarkCase.sweep().values();
        double warmUpSeconds =
            values.hasSetting(Options.WARMUP) ? values.get(Options.WARMUP) / 1e9 : 0;
        boolean needsSetup = warmedKinds.add(WarmUpKind.of(benchmarkCase));
        for (Cell cell : benchmarkCase.cells().stream().filter(isRunnable).toList()) {
          if (needsSetup) {
            setupSeconds +=
                Math.max(warmUpSeconds, cell.usesTls() ? TLS_SETUP_SECONDS : SETUP_SECONDS);
          }
          sessionSeconds += estimateCellSeconds(benchmarkCase, cell);
          runsUserCode |=
              cell.hasUserWork()
                  || cell.isServerAddress()
                  || WarmUpCells.findProgram(benchmarkCase, cell).isPresent();
        }
      }
    }
    return new RoundEstimate(
        batches.size(),
        runsUserCode ? OptionalDouble.empty() : OptionalDouble.of(setupSeconds),
        sessionSeconds);
  }

  private double estimateCellSeconds(Case benchmarkCase, Cell cell) {
    Sweep sweep = benchmarkCase.sweep();
    int trialCount =
        sweep.findSlo().isPresent()
            ? CapacitySearch.TYPICAL_SESSION_COUNT
            : sweep.estimateTrialsPerCell();
    // A bisection encounters about three deadlocks.
    return trialCount * estimateTrialSeconds(cell, TrialLength.of(sweep), Slicing.of(benchmarkCase))
        + (sweep.isSearch() ? 3 * estimateHangSeconds() : 0);
  }

  private static double getBytesPerSecond(Cell cell) {
    return cell.getLink().getPayloadBytesPerSecond().orElse(BYTES_PER_SECOND);
  }

  /**
   * The time to connect, run the lead-in and close. With an RTT, each handshake adds a round trip.
   */
  private static double estimateSessionSeconds(Cell cell) {
    return CELL_SESSION_SECONDS
        + (cell.usesTls() ? HANDSHAKE_SECONDS * cell.getSocketCount() : 0)
        + (cell.getSocketCount() + 2) * cell.getLink().rttNanos() / 1e9;
  }

  private double estimateTrialSeconds(Cell cell, TrialLength trialLength, Slicing slicing) {
    double overheadSeconds =
        slicing.sessionCount()
            * (estimateSessionSeconds(cell) + SOCKET_SECONDS * cell.getSocketCount());
    // A heuristic that adds the deadlock detection time. It does not affect the trial's outcome.
    if (cell.exceedsSocketBuffer(8)
        && IoModel.named(cell.get(CLIENT)).filter(IoModel::blocks).isPresent()) {
      return overheadSeconds + estimateHangSeconds();
    }
    if (trialLength.bytes().isEmpty()) {
      return overheadSeconds
          + trialLength.nanos() / 1e9 * (slicing.isEnabled() ? 1 + GAP_FRACTION : 1);
    }
    double exchangesPerConnection = (double) trialLength.toLimit(cell).exchanges();
    double exchangeCount = exchangesPerConnection * cell.getConnectionCount();
    boolean isOneWay = cell.getWorkload().replyBytes() == 0;
    long rate = cell.get(RATE).orElse(isOneWay ? WRITES_PER_SECOND : EXCHANGES_PER_SECOND);
    double roundTripCount = isOneWay ? 0 : exchangesPerConnection / cell.get(PIPELINE);
    double sendSeconds =
        DoubleStream.of(
                exchangeCount / rate,
                exchangeCount * cell.getExchangeBytes() / getBytesPerSecond(cell),
                exchangesPerConnection * cell.get(SERVICE_WAIT).meanNanos() / 1e9,
                exchangeCount * cell.get(SERVICE_CPU) / 1e9,
                roundTripCount * cell.getLink().rttNanos() / 1e9)
            .max()
            .orElseThrow();
    return overheadSeconds + Math.min(sendSeconds, settings.get(Options.TRIAL_TIMEOUT) / 1e9);
  }

  private double estimateHangSeconds() {
    return 1.3 * settings.get(Options.STALL_TIMEOUT) / 1e9;
  }
}
