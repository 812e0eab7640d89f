package dev.socketbench.study.evidence;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.SERVER;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Converts the metrics of a trial selection to table entries and charts. */
public final class SelectionMetrics {
  private SelectionMetrics() {}

  /** Returns the formatted metric, or the cell's status if it is not stable. */
  public static Table.Value formatMetric(
      TrialSelection trials, Function<CellSummary, Table.Value> formatter) {
    return trials
        .summarizeAllTrials()
        .map(cell ->
            cell.isStable()
                ? formatter.apply(cell)
                : DisplayValues.getStatusValue(cell.getStatus()))
        .orElse(Table.MISSING_VALUE);
  }

  public static Table.Value formatExchangesPerSecond(TrialSelection trials) {
    return formatMetric(
        trials, cell -> getExchangesPerSecond(cell).toTableValue(DisplayValue::formatValue));
  }

  public static DisplayValue getExchangesPerSecond(CellSummary cell) {
    return DisplayValues.getMeanOrStatus(cell, cell.getExchangesPerSecond());
  }

  public static Table.Value formatLatency(
      TrialSelection trials, ToDoubleFunction<Latency> percentileExtractor) {
    return formatMetric(trials, cell -> GridTables.formatLatency(cell, percentileExtractor));
  }

  /** Returns the mean time per exchange in units of {@code unitNanos}, or the cell's status. */
  public static Optional<DisplayValue> findExchangeTime(TrialSelection trials, double unitNanos) {
    Optional<Interval> exchangeTime =
        trials.computeMean(trial -> 1e9 / unitNanos / trial.result().getExchangesPerSecond());
    return trials
        .summarizeAllTrials()
        .map(cell -> DisplayValues.getMeanOrStatus(cell, exchangeTime));
  }

  /** Builds a line chart of requests per second by connection count, with a line per server. */
  public static Chart buildThroughputChart(String title, TrialSelection trials) {
    return buildConnectionsChart(
        title, "requests/s", trials, cell -> Optional.of(getExchangesPerSecond(cell)));
  }

  /** Builds a line chart of {@code metricExtractor} by connection count, with a line per server. */
  public static Chart buildConnectionsChart(
      String title,
      String unit,
      TrialSelection trials,
      Function<CellSummary, Optional<DisplayValue>> metricExtractor) {
    List<String> labels = trials.listLabels(CONNECTIONS);
    List<Chart.Series> series = buildSeriesByServer(trials, CONNECTIONS, metricExtractor);
    return new Chart(title, Chart.Kind.LINES, "connections", unit, false, labels, series)
        .withXValues(trials.listValues(CONNECTIONS));
  }

  /** Builds one series per server, with {@code axis} as the x-axis. */
  public static List<Chart.Series> buildSeriesByServer(
      TrialSelection trials,
      Axis<?> axis,
      Function<CellSummary, Optional<DisplayValue>> metricExtractor) {
    List<String> serverNames = trials.listValues(SERVER);
    List<Chart.Series> series = new ArrayList<>();
    for (String serverName : serverNames) {
      List<Chart.Point> points =
          buildPoints(trials.filterByValue(SERVER, serverName), axis, metricExtractor);
      series.add(
          new Chart.Series(
              serverName, Chart.getColourIndex(serverName, serverNames), false, points));
    }
    return series;
  }

  /** Builds one point per value of {@code axis}. */
  public static List<Chart.Point> buildPoints(
      TrialSelection trials,
      Axis<?> axis,
      Function<CellSummary, Optional<DisplayValue>> metricExtractor) {
    return Chart.createPoints(
        trials.splitByAxis(axis),
        cellTrials -> cellTrials.getLabel(axis),
        cellTrials -> cellTrials.summarizeAllTrials().flatMap(metricExtractor));
  }
}
