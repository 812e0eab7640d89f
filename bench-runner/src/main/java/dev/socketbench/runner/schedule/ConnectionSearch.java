package dev.socketbench.runner.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.store.ConnectionChoice;
import dev.socketbench.experiment.store.ConnectionChoice.Reason;
import dev.socketbench.experiment.trial.Measurement;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The search of {@code --connections auto}, without I/O. It doubles the connections of all servers
 * together, and only while one of them gains from it. The result is the first count that brought no
 * gain, which leaves a margin for noise.
 */
public final class ConnectionSearch {
  /** Short probes suffice, because an unsaturated server's throughput doubles with each step. */
  public static final long PROBE_NANOS = MILLISECONDS.toNanos(150);

  /** The limit for a running server, which may have other users. */
  private static final long MAX_ADDRESS_CONNECTIONS = 256;

  private static final long MAX_PROGRAM_CONNECTIONS = 1024;
  private static final double MIN_GROWTH_FACTOR = 1.1;

  /** The latency of a saturated server doubles with each further step. */
  private static final long MAX_SATURATED_P90_NANOS = MILLISECONDS.toNanos(500);

  /** At a fixed rate, a request would often wait for a connection that is busier than this. */
  private static final double MAX_CONNECTION_UTILIZATION = 0.25;

  /** The result of one cell in one step. */
  public record Probe(double exchangesPerSecond, long p90Nanos) {
    /** Excludes the wait for the last tenth of the replies, in which most connections are idle. */
    public static Probe of(Measurement measurement, Cell cell) {
      // The rate and the connections apply only to the weighted requests of a mix.
      long p90Nanos =
          measurement.listWeightedRequests(cell).stream()
              .mapToLong(request -> request.traffic().decodeLatencies().getValueAtPercentile(90))
              .max()
              .orElse(0);
      if (cell.get(Axis.RATE).isPresent() && !cell.get(Axis.MIX).isEmpty()) {
        return new Probe(measurement.sumWeightedThroughput(cell), p90Nanos);
      }
      long elapsedNanos =
          Math.clamp(measurement.getElapsedNanos(), PROBE_NANOS, PROBE_NANOS + p90Nanos);
      return new Probe(1e9 * measurement.countWeightedExchanges(cell) / elapsedNanos, p90Nanos);
    }
  }

  private final String sweepName;
  private final long initialConnections;
  private final long maxConnections;
  private final Map<Cell, Double> maxThroughputByCell = new HashMap<>();
  private long connectionCount;

  public ConnectionSearch(Sweep sweep) {
    sweepName = sweep.name();
    initialConnections = sweep.getInitialConnections();
    maxConnections =
        sweep.listCases().stream()
                .flatMap(benchmarkCase -> benchmarkCase.cells().stream())
                .anyMatch(Cell::isServerAddress)
            ? MAX_ADDRESS_CONNECTIONS
            : MAX_PROGRAM_CONNECTIONS;
    connectionCount = initialConnections;
  }

  /** Returns the connections of the next step. */
  public long getConnectionCount() {
    return connectionCount;
  }

  /** Ends the search at the last count at which no server failed, or else at the first. */
  public ConnectionChoice stopAtFailure() {
    return new ConnectionChoice(
        sweepName, Math.max(initialConnections, connectionCount / 2), Reason.ERRORS);
  }

  /** Records one step, by planned cell. Returns the choice, or empty if another step is needed. */
  public Optional<ConnectionChoice> addStep(Map<Cell, Probe> probesByCell) {
    boolean needsMore = false;
    boolean isSaturated = false;
    boolean isOverloaded = false;
    for (Map.Entry<Cell, Probe> entry : probesByCell.entrySet()) {
      Cell cell = entry.getKey();
      Probe probe = entry.getValue();
      if (cell.get(Axis.RATE).isPresent() && hasSpareConnections(cell, probe)) {
        continue;
      }
      // A server that sustains its rate on busy connections gains latency instead of throughput.
      boolean benefits =
          MIN_GROWTH_FACTOR * probe.exchangesPerSecond()
                  > cell.get(Axis.RATE).orElse(Long.MAX_VALUE)
              || probe.exchangesPerSecond()
                  > MIN_GROWTH_FACTOR * maxThroughputByCell.getOrDefault(cell, 0.0);
      maxThroughputByCell.merge(cell, probe.exchangesPerSecond(), Math::max);
      needsMore |= benefits;
      isSaturated |= !benefits;
      isOverloaded |= !benefits && probe.p90Nanos() > MAX_SATURATED_P90_NANOS;
    }
    if (needsMore && !isOverloaded && connectionCount < maxConnections) {
      connectionCount *= 2;
      return Optional.empty();
    }
    Reason reason =
        needsMore
            ? (connectionCount < maxConnections ? Reason.LATENCY : Reason.LIMIT)
            : (isSaturated ? Reason.SATURATED : Reason.RATE);
    return Optional.of(new ConnectionChoice(sweepName, connectionCount, reason));
  }

  /** By Little's law, the rate times the latency is the number of busy connections. */
  private boolean hasSpareConnections(Cell cell, Probe probe) {
    double busyCount = cell.get(Axis.RATE).getAsLong() * (probe.p90Nanos() / 1e9);
    return busyCount <= MAX_CONNECTION_UTILIZATION * connectionCount;
  }
}
