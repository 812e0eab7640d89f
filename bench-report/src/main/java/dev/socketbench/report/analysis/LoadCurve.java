package dev.socketbench.report.analysis;

import static dev.socketbench.experiment.plan.Axis.MIX;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.RequestMix;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The latency of one server at two or more rates. A mix has a curve for each weighted request.
 *
 * @param cells cells that differ only in {@code --rate}, in ascending order of rate
 */
public record LoadCurve(List<CellSummary> cells) {
  /** A rate overloads the server if p99 exceeds this multiple of the best p99 at a lower rate. */
  public static final int MAX_P99_FACTOR = 5;

  /** A rate overloads the server if it answers less than this fraction of it. */
  private static final double MIN_ACHIEVED_FRACTION = 0.95;

  /** Connections that are busy for this fraction of the time queue requests in the client. */
  private static final double MAX_CONNECTION_UTILIZATION = 0.8;

  /**
   * The measured rates on either side of the knee.
   *
   * @param below the highest rate under {@code above} that does not overload the server
   * @param above the rate from which on every round of every rate overloads it
   */
  public record Knee(Optional<CellSummary> below, Optional<CellSummary> above) {
    /** Whether each side has as many warm rounds as a verdict needs. */
    public boolean hasEnoughRounds() {
      return Stream.concat(below.stream(), above.stream())
          .allMatch(cell ->
              cell.countOkRounds() - cell.getColdRounds().size() >= cell.getMinVerdictRounds());
    }
  }

  /** Returns a curve for each combination of the other axes that has two or more rates. */
  public static List<LoadCurve> listCurves(Grid grid) {
    List<LoadCurve> curves = new ArrayList<>();
    for (List<CellSummary> group : grid.groupCells(RATE)) {
      List<CellSummary> pacedCells =
          group.stream()
              .filter(cell -> cell.getCell().get(RATE).isPresent())
              .filter(cell -> !cell.getStatus().equals(Outcome.SKIPPED.toString()))
              .sorted(comparingLong(LoadCurve::getRate))
              .toList();
      // Under --versus rate, a rate can be listed twice.
      List<CellSummary> cells =
          Groups.groupByKey(pacedCells, LoadCurve::getRate).values().stream()
              .map(List::getFirst)
              .toList();
      if (cells.size() > 1 && cells.stream().anyMatch(cell -> cell.getLatency().isPresent())) {
        curves.addAll(splitByRequest(cells));
      }
    }
    return curves;
  }

  /** Omits the requests with connections of their own, to which the rate does not apply. */
  private static List<LoadCurve> splitByRequest(List<CellSummary> cells) {
    List<RequestMix.Entry> entries = cells.getFirst().getCell().get(MIX).getEntries();
    if (entries.isEmpty()) {
      return List.of(new LoadCurve(cells));
    }
    return IntStream.range(0, entries.size())
        .filter(i -> entries.get(i).isWeighted())
        .mapToObj(
            i -> new LoadCurve(cells.stream().map(cell -> cell.listRequests().get(i)).toList()))
        .toList();
  }

  public Optional<String> findRequestName() {
    return cells.getFirst().findRequestName();
  }

  public static long getRate(CellSummary cell) {
    return cell.getCell().get(RATE).orElseThrow();
  }

  /**
   * Brackets the knee. A rate whose rounds disagree belongs to neither side, so noise widens the
   * bracket instead of moving it.
   */
  public Knee findKnee() {
    int aboveIndex = cells.size();
    while (aboveIndex > 0 && isOverloadedInEveryRound(aboveIndex - 1)) {
      aboveIndex--;
    }
    int belowIndex = aboveIndex - 1;
    while (belowIndex >= 0 && !isSustained(belowIndex)) {
      belowIndex--;
    }
    return new Knee(
        belowIndex < 0 ? Optional.empty() : Optional.of(cells.get(belowIndex)),
        cells.stream().skip(aboveIndex).findFirst());
  }

  /** A trial that failed or deadlocked proves no overload, so it leaves the knee unclear. */
  private boolean isOverloadedInEveryRound(int index) {
    CellSummary cell = cells.get(index);
    double maxP99Nanos = computeMaxP99Nanos(index);
    if (cell.getOkResults().isEmpty()) {
      // It does not contradict an overload at a lower rate either.
      return index > 0 && isOverloadedInEveryRound(index - 1);
    }
    for (int i = 0; i < cell.getOkResults().size(); i++) {
      Measurement total = cell.getWholeMix().getOkResults().get(i);
      boolean isOverloaded =
          total.computeAchievedRate(getRate(cell), cell.getCell())
                  < MIN_ACHIEVED_FRACTION * getRate(cell)
              || Metric.P99.extractValue(cell.getOkResults().get(i), cell.getUnit()) > maxP99Nanos;
      if (!isOverloaded) {
        return false;
      }
    }
    return true;
  }

  private boolean isSustained(int index) {
    CellSummary cell = cells.get(index);
    return cell.isStable()
        && findInsufficientRateFraction(cell).isEmpty()
        && cell.getLatency().filter(value -> value.p99() <= computeMaxP99Nanos(index)).isPresent();
  }

  /** Returns the fraction of the rate that was reached, if it is too low. */
  public static Optional<Double> findInsufficientRateFraction(CellSummary cell) {
    return cell.getWholeMix()
        .getAchievedRate()
        .map(rate -> rate.value() / getRate(cell))
        .filter(fraction -> fraction < MIN_ACHIEVED_FRACTION);
  }

  private double computeMaxP99Nanos(int index) {
    return cells.subList(0, index).stream()
        .flatMap(cell -> cell.getLatency().stream())
        .mapToDouble(latency -> (double) MAX_P99_FACTOR * latency.p99())
        .min()
        .orElse(Double.POSITIVE_INFINITY);
  }

  /**
   * Whether the connections of {@code cell} could carry little more, even at the latency of an idle
   * server. By Little's law, the requests in flight are the throughput times that latency.
   */
  public boolean lacksConnections(CellSummary cell) {
    long idleLatencyNanos =
        cells.getFirst().getLatency().map(isSustained(0) ? Latency::p50 : Latency::min).orElse(0L);
    double throughput = cell.getExchangesPerSecond().map(Interval::value).orElse(0.0);
    Cell settings = cell.getCell();
    double connectionCount =
        (double) settings.getSharedConnectionCount()
            / Math.max(1, settings.get(MIX).countWeightedRequests());
    return !cell.getWholeMix().isServerSaturated()
        && throughput * (idleLatencyNanos / 1e9)
            >= MAX_CONNECTION_UTILIZATION * connectionCount * settings.get(PIPELINE);
  }
}
