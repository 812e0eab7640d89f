package dev.socketbench.report.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.stats.Interval;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiConsumer;

/**
 * {@code report --format jmh}: JMH's JSON, for tools that track benchmarks over time. Two of them
 * shape it.
 *
 * <ul>
 *   <li>github-action-benchmark takes a smaller JMH score for a better one. So throughput is given
 *       as its inverse, the time per request.
 *   <li>Bencher ignores {@code params}, so the name alone tells the benchmarks apart. It also needs
 *       numbers for the bounds, where JMH writes "NaN".
 * </ul>
 */
public final class JmhExport {
  /** Bencher refuses a name of more than 1,024 bytes. The rest is for the metric's suffix. */
  private static final int MAX_CELL_NAME_BYTES = 960;

  private JmhExport() {}

  private record Benchmark(
      String benchmark,
      String mode,
      int threads,
      int forks,
      int measurementIterations,
      Score primaryMetric,
      Map<String, Score> secondaryMetrics) {}

  private record Score(
      double score, double scoreError, List<Double> scoreConfidence, String scoreUnit) {
    /** A single round has no interval, and then the bounds are the score. */
    static Score of(Interval nanos) {
      Interval microsInterval = nanos.scaleByFactor(1e-3);
      double lowerBound =
          microsInterval.isBounded() ? microsInterval.low() : microsInterval.value();
      double upperBound =
          microsInterval.isBounded() ? microsInterval.high() : microsInterval.value();
      return new Score(
          microsInterval.value(),
          (upperBound - lowerBound) / 2,
          List.of(lowerBound, upperBound),
          "us/op");
    }
  }

  /** Up to three benchmarks for each cell that finished a trial, and for each of its requests. */
  public static String renderJmhJson(Analysis analysis) throws IOException {
    List<Benchmark> benchmarks = new ArrayList<>();
    Map<String, Integer> nameCounts = new HashMap<>();
    for (CellSummary cell : analysis.listCells()) {
      String cellName =
          (cell.getSweep().name().isEmpty() ? "" : cell.getSweep().name() + ": ") + cell.getCell();
      int occurrence = nameCounts.merge(cellName, 1, Integer::sum);
      String name = shortenName(cellName) + (occurrence == 1 ? "" : " #" + occurrence) + ": ";
      BiConsumer<String, Optional<Interval>> benchmarkCollector =
          (metricName, mean) ->
              mean.ifPresent(
                  nanos -> benchmarks.add(createBenchmark(name + metricName, cell, nanos)));
      if (cell.getSweep().findSlo().isPresent()) {
        benchmarkCollector.accept(
            "time per request at capacity",
            cell.findCapacity().map(JmhExport::toNanosPerOperation));
      } else {
        benchmarkCollector.accept(
            "time per request", cell.getExchangesPerSecond().map(JmhExport::toNanosPerOperation));
        benchmarkCollector.accept("server CPU per request", cell.computeMean(Metric.SERVER_CPU));
        // A lower bound would look like an improvement to a tracker.
        benchmarkCollector.accept(
            "p99 latency", cell.computeMean(Metric.P99).filter(_ -> !cell.isLatencyLowerBound()));
        for (CellSummary request : cell.listRequests()) {
          String prefix = request.findRequestName().orElseThrow() + ": ";
          benchmarkCollector.accept(
              prefix + "time per request",
              request.getExchangesPerSecond().map(JmhExport::toNanosPerOperation));
          benchmarkCollector.accept(prefix + "p50 latency", request.computeMean(Metric.P50));
          benchmarkCollector.accept(
              prefix + "p99 latency",
              request.computeMean(Metric.P99).filter(_ -> !cell.isLatencyLowerBound()));
        }
      }
    }
    return JsonExport.serializeJson(benchmarks);
  }

  /**
   * Truncates a long name, and appends a digest of the whole so that it stays unique and stable.
   */
  private static String shortenName(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    if (bytes.length <= MAX_CELL_NAME_BYTES) {
      return name;
    }
    String suffix = "... " + UUID.nameUUIDFromBytes(bytes);
    return new String(bytes, 0, MAX_CELL_NAME_BYTES - suffix.length(), UTF_8) + suffix;
  }

  private static Benchmark createBenchmark(String name, CellSummary cell, Interval nanos) {
    int threadCount = cell.getCell().getConnectionCount();
    return new Benchmark(
        name, "avgt", threadCount, (int) cell.countOkRounds(), 1, Score.of(nanos), Map.of());
  }

  private static Interval toNanosPerOperation(Interval operationsPerSecond) {
    return operationsPerSecond.toReciprocal().scaleByFactor(1e9);
  }
}
