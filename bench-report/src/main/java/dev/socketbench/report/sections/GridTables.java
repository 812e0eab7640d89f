package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeFixedAxes;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Slo;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.QueueSummary;
import dev.socketbench.report.analysis.UsageSummary;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.stats.Interval;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.apache.commons.lang3.StringUtils;

/** The tables of one sweep. */
public record GridTables(Grid grid) {
  /** Lists each cell's capacity under {@code slo}, with its confidence interval. */
  public Table buildCapacityTable(Slo slo) {
    return createKeyedBuilder(grid, grid.getCells())
        .styledColumn(
            "Requests/s",
            cell -> DisplayValues.getSpeed(cell).toTableValue(DisplayValue::formatWithBounds))
        .optionalColumn("Limited by", cell -> describeBottleneck(grid, cell))
        .build(
            "Capacity in requests/s with %s, and its 95%% confidence interval. Measured with %s."
                .formatted(slo.describeBound(), describeFixedAxes(grid)));
  }

  /** Builds a throughput heat map with buffer sizes as rows and connection counts as columns. */
  public Table buildThroughputTable() {
    Set<Axis<?>> keyAxes = new LinkedHashSet<>(List.of(grid.getMessageAxis()));
    keyAxes.addAll(grid.listKeyAxesExcept(CONNECTIONS));
    Map<String, Double> maxSpeedByUnit = new TreeMap<>();
    for (CellSummary cell : grid.getCells()) {
      double speed = cell.getThroughput().map(Interval::value).orElse(0.0);
      maxSpeedByUnit.merge(cell.getUnit().toString(), speed, Math::max);
    }
    String unit = String.join(" or ", maxSpeedByUnit.keySet());
    TableBuilder<List<CellSummary>> tableBuilder =
        createKeyedBuilder(
            grid, List.copyOf(keyAxes), grid.groupCells(CONNECTIONS), List::getFirst);
    for (String connectionLabel :
        listConnectionLabels(grid, cell -> grid.formatLabel(cell, CONNECTIONS))) {
      tableBuilder.styledColumn(
          connectionLabel + " conn",
          row -> buildHeatMapValue(row, connectionLabel, maxSpeedByUnit));
      tableBuilder.exportHeader(
          "%s (%s)".formatted(describeAxisValues(CONNECTIONS, connectionLabel), unit));
    }
    return tableBuilder.build(
        "Throughput in %s, by number of connections. Measured with %s."
            .formatted(unit, describeFixedAxes(grid)));
  }

  /** Returns the distinct labels of the cells, in ascending order of connection count. */
  static List<String> listConnectionLabels(Grid grid, Function<CellSummary, String> labelMapper) {
    return grid.getCells().stream()
        .sorted(comparingInt(cell -> cell.getCell().getConnectionCount()))
        .map(labelMapper)
        .distinct()
        .toList();
  }

  private Table.Value buildHeatMapValue(
      List<CellSummary> row, String connectionLabel, Map<String, Double> maxSpeedByUnit) {
    for (CellSummary cell : row.reversed()) {
      if (grid.formatLabel(cell, CONNECTIONS).equals(connectionLabel)) {
        DisplayValue speed = DisplayValues.getSpeed(cell);
        double maxSpeed = maxSpeedByUnit.getOrDefault(cell.getUnit().toString(), 1.0);
        OptionalDouble intensity =
            speed.interval().stream().mapToDouble(mean -> mean.value() / maxSpeed).findFirst();
        return new Table.Value(
            speed.formatValue(), "", intensity, OptionalInt.empty(), speed.marks());
      }
    }
    return Table.MISSING_VALUE;
  }

  public Table buildLatencyTable() {
    long openLoopCount = grid.getCells().stream().filter(CellSummary::isOpenLoop).count();
    TableBuilder<CellSummary> tableBuilder = createMeasuredCellBuilder();
    String timingNote = "Each connection waits for a reply before it sends again (closed loop).";
    if (openLoopCount > 0) {
      tableBuilder.column(
          "Requests/s",
          cell -> DisplayValue.ofExact(cell.getAchievedRate().orElseThrow().value()).formatValue());
      timingNote =
          (openLoopCount < grid.getCells().size() ? "At a fixed rate, each" : "Each")
              + " request is timed from when it was due (open loop).";
    }
    String loadNote =
        grid.getSweep().findSlo().isPresent()
            ? " at each capacity, or at the lowest rate tried if there is none"
            : "";
    String caption =
        "Latency per request%s. %s Fairness is 1 when all connections get equal throughput."
            .formatted(loadNote, timingNote);
    return tableBuilder
        .styledColumn("p50", cell -> formatLatency(cell, Latency::p50))
        .styledColumn("p90", cell -> formatLatency(cell, Latency::p90))
        .styledColumn("p99", cell -> formatLatency(cell, Latency::p99))
        .styledColumn("p99.9", cell -> formatLatency(cell, Latency::p999))
        .styledColumn("Max", cell -> formatLatency(cell, Latency::max))
        .markedColumn("Worst round's p99", GridTables::findMaxP99, DisplayValue::formatTime)
        .optionalColumn(
            "Fairness",
            cell ->
                cell.getFairness()
                    .map(fairnessIndex -> String.format(Locale.ROOT, "%.2f", fairnessIndex)))
        .optionalColumn("Limited by", cell -> describeBottleneck(grid, cell))
        .build(caption);
  }

  /** Lists queueing times. Only servers with a pool, a hand-off or {@code --work} have a row. */
  public Table buildQueueTable() {
    return createKeyedBuilder(grid, grid.getCells().stream().filter(GridTables::hasQueue).toList())
        .optionalColumn(
            "Waiting for a thread", createQueueTimeFormatter(QueueSummary::getThreadWaitNanos))
        .optionalColumn("In --work", createQueueTimeFormatter(QueueSummary::getWorkNanos))
        .optionalColumn(
            "Waiting for the service pool",
            createQueueTimeFormatter(QueueSummary::getServicePoolWaitNanos))
        .build("Where a request spent its time inside the server, on average.");
  }

  private static boolean hasQueue(CellSummary cell) {
    return cell.getTrials().stream()
        .anyMatch(trial -> trial.result().isOk() && trial.result().queueStats() != null);
  }

  private static Function<CellSummary, Optional<String>> createQueueTimeFormatter(
      Function<QueueSummary, Optional<Double>> nanosExtractor) {
    return cell -> nanosExtractor.apply(cell.getQueueSummary()).map(Units::formatNanos);
  }

  /** Describes the bottleneck of {@code cell}. Three have a longer name than in JSON. */
  static Optional<String> describeBottleneck(Grid grid, CellSummary cell) {
    return grid.findBottleneck(cell)
        .map(bottleneck ->
            switch (bottleneck) {
              case ROUND_TRIPS -> "waiting for replies";
              case BOTH_CPUS -> "client and server CPU";
              case SLO -> "the latency limit";
              default -> MetricFormatter.formatBottleneck(bottleneck);
            });
  }

  private static Optional<DisplayValue> findMaxP99(CellSummary cell) {
    return DisplayValues.computeP99ByRound(cell).values().stream()
        .max(comparingDouble(p99 -> p99.interval().orElseThrow().value()));
  }

  /** Formats the latency of {@code cell} at {@code percentileExtractor}. */
  public static Table.Value formatLatency(
      CellSummary cell, ToDoubleFunction<Latency> percentileExtractor) {
    return DisplayValues.findLatency(cell, percentileExtractor)
        .map(latency -> latency.toTableValue(DisplayValue::formatTime))
        .orElse(Table.MISSING_VALUE);
  }

  public Table buildCostTable() {
    TableBuilder<CellSummary> tableBuilder = createMeasuredCellBuilder();
    tableBuilder.markedColumn("Server CPU", DisplayValues::findServerCpu, DisplayValue::formatTime);
    addResourceColumns(tableBuilder, "Server", CellSummary::getServerUsage);
    tableBuilder.optionalColumn("Client CPU", cell -> formatCpuTime(cell.getClientUsage()));
    addResourceColumns(tableBuilder, "Client", CellSummary::getClientUsage);
    return tableBuilder.build(
        "CPU time per request, resident memory and platform threads: first the server's, then"
            + " the client's.");
  }

  private static Optional<String> formatCpuTime(UsageSummary usage) {
    return usage.getCpuNanosPerExchange().map(DisplayValue::ofScalar).map(DisplayValue::formatTime);
  }

  private static void addResourceColumns(
      TableBuilder<CellSummary> tableBuilder,
      String sideName,
      Function<CellSummary, UsageSummary> usageExtractor) {
    tableBuilder.optionalColumn(
        "Memory",
        cell -> usageExtractor.apply(cell).getResidentBytes().map(Units::formatApproximateSize));
    tableBuilder.exportHeader(sideName + " memory");
    tableBuilder.optionalColumn(
        "Threads",
        cell ->
            usageExtractor.apply(cell).getThreadCount().map(Math::round).map(Units::formatCount));
    tableBuilder.exportHeader(sideName + " threads");
  }

  private TableBuilder<CellSummary> createMeasuredCellBuilder() {
    return createKeyedBuilder(
        grid,
        grid.getCells().stream().filter(cell -> cell.getExchangesPerSecond().isPresent()).toList());
  }

  /** Returns a builder with one row per cell and the key columns of {@code grid}. */
  static TableBuilder<CellSummary> createKeyedBuilder(Grid grid, List<CellSummary> cells) {
    return createKeyedBuilder(grid, grid.listKeyAxes(), cells, cell -> cell);
  }

  /** Returns a builder with one key column per axis, whose values come from each row's cell. */
  static <R> TableBuilder<R> createKeyedBuilder(
      Grid grid, List<Axis<?>> axes, Collection<R> rows, Function<R, CellSummary> cellExtractor) {
    return Table.builder(rows)
        .keyColumns(formatHeaders(axes), row -> grid.formatLabels(cellExtractor.apply(row), axes));
  }

  static List<String> formatHeaders(List<Axis<?>> axes) {
    return axes.stream().map(GridTables::formatHeader).toList();
  }

  public static String formatHeader(Axis<?> axis) {
    return axis.equals(BUFFER)
        ? "Message"
        : StringUtils.capitalize(GridFormatter.getAxisDisplayName(axis));
  }
}
