package dev.socketbench.runner.schedule;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.trial.Measurement;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** A program's throughput and CPU per request in equal sessions of its warm-up. */
final class WarmUpCurve {
  /** A reduction factor in cost per request that noise seldom explains. */
  private static final double SIGNIFICANT_SPEEDUP = 1.3;

  /**
   * While the client is still compiling, the server blocks between requests, which costs extra CPU.
   */
  private static final double SIGNIFICANT_SPEEDUP_WITH_COLD_CLIENT = 3;

  /** The ratio between the halves of a window, or about 5% from its start to its end. */
  private static final double MAX_STEADY_SPEEDUP = 1.025;

  private static final int MIN_POINTS = 4;

  /**
   * {@code wallNanos} and {@code cpuNanos} are per request. {@code endNanos} is the elapsed warm-up
   * time at the session's end.
   */
  private record Point(long endNanos, double wallNanos, double cpuNanos, boolean coldClient) {}

  private final List<Point> points = new ArrayList<>();

  void addPoint(long endNanos, Measurement measurement, boolean coldClient) {
    double requestCount = Math.max(1, measurement.getExchangeCount());
    Long cpuNanos = measurement.server() == null ? null : measurement.server().getCpuNanos();
    long wallNanos = measurement.getElapsedNanos();
    points.add(
        new Point(
            endNanos,
            wallNanos / requestCount,
            requireNonNullElse(cpuNanos, wallNanos) / requestCount,
            coldClient));
  }

  /** Whether CPU time per request is significantly lower than in the first sessions. */
  boolean hasImproved() {
    if (points.size() < MIN_POINTS) {
      return false;
    }
    double recentCpuNanos =
        computeMedian(points.subList(points.size() / 2, points.size()), Point::cpuNanos);
    return Stream.concat(
            points.stream().limit(1), points.stream().filter(point -> !point.coldClient()).limit(1))
        .anyMatch(earlyPoint ->
            earlyPoint.cpuNanos()
                > recentCpuNanos
                    * (earlyPoint.coldClient()
                        ? SIGNIFICANT_SPEEDUP_WITH_COLD_CLIENT
                        : SIGNIFICANT_SPEEDUP));
  }

  /**
   * Whether neither wall time nor CPU time per request improved between the two halves of the
   * interval since {@code startNanos}.
   */
  boolean isSteadySince(long startNanos) {
    int windowPointCount =
        Math.max(
            MIN_POINTS,
            (int) points.stream().filter(point -> point.endNanos() > startNanos).count());
    if (startNanos < 0 || windowPointCount > points.size()) {
      return false;
    }
    List<Point> firstHalf =
        points.subList(points.size() - windowPointCount, points.size() - windowPointCount / 2);
    List<Point> secondHalf = points.subList(points.size() - windowPointCount / 2, points.size());
    return Stream.<ToDoubleFunction<Point>>of(Point::wallNanos, Point::cpuNanos)
        .allMatch(costMetric ->
            computeMedian(firstHalf, costMetric)
                <= MAX_STEADY_SPEEDUP * computeMedian(secondHalf, costMetric));
  }

  private static double computeMedian(List<Point> points, ToDoubleFunction<Point> metric) {
    double[] sortedValues = points.stream().mapToDouble(metric).sorted().toArray();
    return (sortedValues[(sortedValues.length - 1) / 2] + sortedValues[sortedValues.length / 2])
        / 2;
  }
}
