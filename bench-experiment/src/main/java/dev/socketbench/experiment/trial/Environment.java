package dev.socketbench.experiment.trial;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Redactor;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The machine and JVM that a worker ran on.
 *
 * @param side "server", "client", or "wire" for the network emulator
 * @param host the host as the user specified it, or "local"
 * @param cells the axis values of the JVMs that reported {@code facts}, such as "server nio, cores
 *     2"
 */
public record Environment(String side, String host, Map<String, String> facts, List<String> cells) {
  /** The name of the coordinator's own machine. */
  public static final String LOCAL = "local";

  public static final String SERVER_SIDE = "server";
  public static final String CLIENT_SIDE = "client";
  public static final String WIRE = "wire";

  /** The key of a measured value, which varies between workers. */
  public static final String IDLE_ROUND_TRIP = "idleRoundTrip";

  /** A timer resolution of at least this value distorts request rates and service waits. */
  public static final long COARSE_TIMER_NANOS = 900_000;

  /**
   * The key of the run's calibration: computation steps per microsecond of {@code --service-cpu}.
   */
  public static final String WORK_STEPS_PER_MICROSECOND = "workStepsPerMicrosecond";

  public Environment {
    requireNonNull(side, "environment.side is missing");
    requireNonNull(host, "environment.host is missing");
    facts = Collections.unmodifiableMap(new LinkedHashMap<>(facts));
    cells = requireNonNullElse(cells, List.<String>of()).stream().distinct().toList();
  }

  /** Creates an environment that applies to all cells. */
  public Environment(String side, String host, Map<String, String> facts) {
    this(side, host, facts, List.of());
  }

  /** Returns this environment with its host, facts and cell labels redacted. */
  public Environment redactSecrets(Redactor redactor) {
    Map<String, String> redactedFacts = new LinkedHashMap<>(facts);
    redactedFacts.replaceAll((_, fact) -> redactor.redactLabel(fact));
    return new Environment(
        side,
        redactor.redactLabel(host),
        redactedFacts,
        cells.stream().map(redactor::redactLabel).toList());
  }

  /**
   * Returns whether {@code cellLabel}, one of {@link #cells}, has {@code cell}'s value of {@code
   * axis}.
   */
  public static boolean hasAxisValue(String cellLabel, Axis<?> axis, Cell cell) {
    String delimitedLabel = ", " + cellLabel + ", ";
    // A label omits an axis that has its default value.
    return delimitedLabel.contains(", " + axis.getName() + " ")
        ? delimitedLabel.contains(", " + axis.describeCellValue(cell) + ", ")
        : cell.get(axis).equals(Cell.DEFAULT.get(axis));
  }

  /** Returns a name such as "server" or "client on ssh://lab2". */
  public String formatWorkerName() {
    return formatWorkerName(side, host);
  }

  /** How messages and reports name a worker. */
  public static String formatWorkerName(String side, String host) {
    return host.equals(LOCAL) ? side : side + " on " + host;
  }
}
