package dev.socketbench.report.sections;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.report.sections.GridFormatter.describeAxisValues;
import static dev.socketbench.report.sections.GridFormatter.describeContender;
import static dev.socketbench.report.sections.GridFormatter.describeFixedAxes;
import static dev.socketbench.report.sections.GridFormatter.getThroughputTitle;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.value.Slo;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Latency.Percentile;
import dev.socketbench.report.analysis.LoadCurve;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.DisplayValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The charts of one sweep, with a series for each contender. */
public record GridCharts(Grid grid) {
  /** Maximum number of charts per chart type. The tables include every cell. */
  private static final int MAX_CHARTS = 8;

  private static final int MAX_POSITIONS = 32;

  private static final String RATE_TITLE = "requests/s offered";

  /**
   * Plots throughput by rate if that varies. Otherwise plots it by connection count and by buffer
   * size, or returns one chart if neither varies.
   */
  public List<Chart> buildThroughputCharts() {
    List<Axis<?>> axes =
        hasRateList()
            ? List.of(RATE)
            : Stream.<Axis<?>>of(CONNECTIONS, BUFFER)
                .filter(grid.getVaryingAxes()::contains)
                .toList();
    List<Chart> charts = new ArrayList<>();
    for (Axis<?> axis : axes.isEmpty() ? List.of(CONNECTIONS) : axes) {
      sampleCases(axis).forEach(cells -> charts.add(buildThroughputChart(axis, cells)));
    }
    return charts;
  }

  private boolean hasRateList() {
    return grid.getVaryingAxes().contains(RATE) && !LoadCurve.listCurves(grid).isEmpty();
  }

  /** Plots the throughput of {@code cells}, which differ only in {@code axis} and contender. */
  Chart buildThroughputChart(Axis<?> axis, List<CellSummary> cells) {
    return buildAxisChart(
        axis,
        cells,
        Chart.Kind.LINES,
        getThroughputTitle(grid),
        cells.getFirst().getUnit().toString(),
        cell -> Optional.of(DisplayValues.getSpeed(cell)));
  }

  /** Plots server CPU time per request. */
  public List<Chart> buildCpuCharts() {
    Axis<?> axis = hasRateList() ? RATE : CONNECTIONS;
    return sampleCases(axis).map(cells -> buildCpuChart(axis, cells)).toList();
  }

  private Chart buildCpuChart(Axis<?> axis, List<CellSummary> cells) {
    return buildAxisChart(
        axis,
        cells,
        axis.equals(RATE) ? Chart.Kind.LINES : Chart.Kind.BARS,
        "Server CPU per request",
        "microseconds",
        cell -> DisplayValues.findServerCpu(cell).map(nanos -> nanos.scaleValue(1e-3)));
  }

  /** Draws bars in place of lines unless {@code axis} varies and all its values are numbers. */
  private Chart buildAxisChart(
      Axis<?> axis,
      List<CellSummary> cells,
      Chart.Kind preferredKind,
      String title,
      String unit,
      Function<CellSummary, Optional<DisplayValue>> valueMapper) {
    Function<CellSummary, String> positionMapper = cell -> axis.formatCellValue(cell.getCell());
    Map<String, List<CellSummary>> cellsByPosition = Groups.groupByKey(cells, positionMapper);
    List<String> positions =
        sampleItemsEvenly(List.copyOf(cellsByPosition.keySet()), MAX_POSITIONS);
    cellsByPosition.keySet().retainAll(positions);
    List<Number> xValues =
        cellsByPosition.values().stream()
            .flatMap(group -> findNumber(group.getFirst().getCell().get(axis)).stream())
            .toList();
    Function<CellSummary, Optional<DisplayValue>> sampledValueMapper =
        cell ->
            positions.contains(positionMapper.apply(cell))
                ? valueMapper.apply(cell)
                : Optional.empty();
    List<Chart.Series> series =
        buildSeries(
            cells, cell -> Chart.createPoints(List.of(cell), positionMapper, sampledValueMapper));
    String fullTitle =
        formatTitle(title, cells, grid.listKeyAxesExcept(axis, grid.getComparedAxis()));
    boolean hasLines =
        preferredKind == Chart.Kind.LINES
            && grid.getVaryingAxes().contains(axis)
            && xValues.size() == positions.size();
    Chart.Kind kind = hasLines ? Chart.Kind.LINES : Chart.Kind.BARS;
    String xTitle = axis.equals(RATE) ? RATE_TITLE : GridFormatter.getAxisDisplayName(axis);
    return new Chart(fullTitle, kind, xTitle, unit, false, positions, series)
        .withXValues(hasLines ? xValues : List.of())
        .withConditions(describeConditions());
  }

  /** Returns empty for a keyword, such as {@code none}, and for a value that is not a number. */
  private static Optional<Number> findNumber(Object axisValue) {
    return switch (axisValue) {
      case Number number -> Optional.of(number);
      case OptionalLong number when number.isPresent() -> Optional.of(number.getAsLong());
      default -> Optional.empty();
    };
  }

  /**
   * Plots p99 latency against the rate, with a line per contender, in one chart per value of the
   * other axes and request of a mix. A single line is accompanied by its median.
   */
  List<Chart> buildLoadCharts() {
    List<Axis<?>> otherAxes = grid.listKeyAxesExcept(RATE, grid.getComparedAxis());
    List<List<LoadCurve>> curveGroups =
        List.copyOf(
            Groups.groupByKey(
                    LoadCurve.listCurves(grid),
                    curve ->
                        List.of(
                            grid.formatLabels(curve.cells().getFirst(), otherAxes),
                            curve.findRequestName()))
                .values());
    return sampleItemsEvenly(curveGroups, MAX_CHARTS).stream()
        .map(curves -> buildLoadChart(curves, otherAxes))
        .toList();
  }

  private Chart buildLoadChart(List<LoadCurve> curves, List<Axis<?>> otherAxes) {
    List<CellSummary> cells = curves.stream().flatMap(curve -> curve.cells().stream()).toList();
    boolean hasOneServer =
        grid.getContenderNames().size() == 1 || grid.getComparedAxis().equals(RATE);
    List<Chart.Series> series =
        hasOneServer
            ? List.of(
                new Chart.Series("p99", 3, false, buildLoadPoints(cells, Latency::p99)),
                new Chart.Series("p50", 1, false, buildLoadPoints(cells, Latency::p50)))
            : buildSeries(cells, cell -> buildLoadPoints(List.of(cell), Latency::p99));
    List<Long> rates = cells.stream().map(LoadCurve::getRate).distinct().sorted().toList();
    List<String> positions = rates.stream().map(Units::formatCount).toList();
    String requestSuffix =
        curves
            .getFirst()
            .findRequestName()
            .map(name -> " of " + TextUtils.quoteValue(name))
            .orElse("");
    String title =
        formatTitle(
            (hasOneServer ? "Latency" : "p99 latency") + requestSuffix + " against load",
            cells,
            otherAxes);
    return new Chart(title, Chart.Kind.LINES, RATE_TITLE, "", true, positions, series)
        .withXValues(rates)
        .withTimeUnit()
        .withConditions(describeConditions());
  }

  private static List<Chart.Point> buildLoadPoints(
      List<CellSummary> cells, ToDoubleFunction<Latency> percentileExtractor) {
    return Chart.createPoints(
        cells,
        cell -> Units.formatCount(LoadCurve.getRate(cell)),
        cell ->
            DisplayValues.findLatency(cell, percentileExtractor)
                .or(() -> Optional.of(DisplayValues.getSpeed(cell))));
  }

  /** Plots the latency of every capacity probe, and the latency limit of {@code slo}. */
  public List<Chart> buildLatencyByRateCharts(Slo slo) {
    return sampleCases().map(cells -> buildLatencyByRateChart(slo, cells)).toList();
  }

  private Chart buildLatencyByRateChart(Slo slo, List<CellSummary> cells) {
    List<Chart.Series> series =
        buildSeries(cells, cell -> streamProbes(cell).map(GridCharts::toPoint).toList());
    OptionalLong maxRate =
        cells.stream().flatMap(GridCharts::streamProbes).mapToLong(Capacity.Probe::rate).max();
    if (maxRate.isPresent()) {
      DisplayValue sloLimit = DisplayValue.ofExact((double) slo.nanos());
      List<Chart.Point> endpoints =
          List.of(
              new Chart.Point("0", sloLimit),
              new Chart.Point(String.valueOf(maxRate.getAsLong()), sloLimit));
      series.add(new Chart.Series("latency limit", Chart.GREY_COLOUR_INDEX, true, endpoints));
    }
    String title =
        formatTitle(slo.name() + " latency by request rate", cells, grid.getVaryingAxes());
    return new Chart(title, Chart.Kind.DOTS, "requests/s", "", true, List.of(), series)
        .withTimeUnit()
        .withConditions(describeConditions());
  }

  private static Chart.Point toPoint(Capacity.Probe probe) {
    DisplayValue latencyNanos = DisplayValue.ofScalar((double) Math.max(1, probe.latencyNanos()));
    return new Chart.Point(String.valueOf(probe.rate()), latencyNanos);
  }

  private static Stream<Capacity.Probe> streamProbes(CellSummary cell) {
    return cell.listCapacities().stream().flatMap(capacity -> capacity.probes().stream());
  }

  /**
   * Plots latency against load for a list of rates. Otherwise plots it by percentile and, if there
   * are multiple rounds, p99 by round.
   */
  public List<Chart> buildLatencyCharts() {
    List<Chart> loadCharts = buildLoadCharts();
    if (!loadCharts.isEmpty()) {
      return loadCharts;
    }
    return sampleCases()
        .flatMap(cells -> Stream.of(buildPercentileChart(cells), buildP99ByRoundChart(cells)))
        .filter(chart -> chart.positions().size() > 1)
        .toList();
  }

  private Chart buildPercentileChart(List<CellSummary> cells) {
    String title = cells.getFirst().isOpenLoop() ? "Open-loop latency" : "Latency";
    List<String> percentileNames = Latency.PERCENTILES.stream().map(Percentile::name).toList();
    return buildLatencyChart(
        title, "percentile", percentileNames, cells, GridCharts::buildPercentilePoints);
  }

  private static List<Chart.Point> buildPercentilePoints(CellSummary cell) {
    return Chart.createPoints(
        Latency.PERCENTILES,
        Percentile::name,
        percentile -> DisplayValues.findLatency(cell, percentile.nanos()));
  }

  private Chart buildP99ByRoundChart(List<CellSummary> cells) {
    Set<Integer> rounds = new TreeSet<>();
    cells.forEach(cell -> cell.getTrials().forEach(trial -> rounds.add(trial.round())));
    List<String> roundLabels = rounds.stream().map(String::valueOf).toList();
    return buildLatencyChart(
            "p99 latency in each round", "round", roundLabels, cells, GridCharts::buildP99Points)
        .withXValues(List.copyOf(rounds));
  }

  private static List<Chart.Point> buildP99Points(CellSummary cell) {
    return DisplayValues.computeP99ByRound(cell).entrySet().stream()
        .map(p99 -> new Chart.Point(p99.getKey().toString(), p99.getValue()))
        .toList();
  }

  private Chart buildLatencyChart(
      String title,
      String xTitle,
      List<String> positions,
      List<CellSummary> cells,
      Function<CellSummary, List<Chart.Point>> pointsMapper) {
    String fullTitle = formatTitle(title, cells, grid.getVaryingAxes());
    List<Chart.Series> series = buildSeries(cells, pointsMapper);
    return new Chart(fullTitle, Chart.Kind.LINES, xTitle, "", true, positions, series)
        .withTimeUnit()
        .withConditions(describeConditions());
  }

  /** Returns the cells of up to {@code MAX_CHARTS} cases. */
  private Stream<List<CellSummary>> sampleCases() {
    return sampleCases(grid.getComparedAxis());
  }

  /** As {@link #sampleCases()}, with the cases that differ only in {@code axis} merged. */
  private Stream<List<CellSummary>> sampleCases(Axis<?> axis) {
    return sampleItemsEvenly(List.copyOf(grid.groupCells(axis, grid.getComparedAxis())), MAX_CHARTS)
        .stream();
  }

  /** Returns a note on sampling if the case count exceeds {@code MAX_CHARTS}. */
  List<Block> buildSamplingNote() {
    int caseCount = grid.listMeasuredCases().size();
    String note =
        "The tables show all %s. Each kind of chart shows up to %s of them, evenly spread."
            .formatted(TextUtils.formatCount(caseCount, "case"), MAX_CHARTS);
    int chartCount =
        hasRateList() ? grid.groupCells(RATE, grid.getComparedAxis()).size() : caseCount;
    return chartCount > MAX_CHARTS ? List.of(new Block.Paragraph(note)) : List.of();
  }

  /** Returns up to {@code maxCount} evenly spaced {@code items}, including the first and last. */
  static <T> List<T> sampleItemsEvenly(List<T> items, int maxCount) {
    return items.size() <= maxCount
        ? items
        : IntStream.range(0, maxCount)
            .mapToObj(i -> items.get(i * (items.size() - 1) / (maxCount - 1)))
            .toList();
  }

  private String formatTitle(String title, List<CellSummary> cells, List<Axis<?>> axes) {
    String suffix = axes.isEmpty() ? "" : ": " + describeAxisValues(grid, cells.getFirst(), axes);
    return GridFormatter.formatChartTitle(grid, title + suffix);
  }

  private List<Chart.Series> buildSeries(
      List<CellSummary> cells, Function<CellSummary, List<Chart.Point>> pointsMapper) {
    return buildSeries(cells, CellSummary::getContenderIndex, pointsMapper);
  }

  /** Returns one series per contender of {@code items}, in contender order. */
  <T> List<Chart.Series> buildSeries(
      List<T> items,
      Function<T, Integer> contenderMapper,
      Function<T, List<Chart.Point>> pointsMapper) {
    List<Chart.Series> series = new ArrayList<>();
    new TreeMap<>(Groups.groupByKey(items, contenderMapper))
        .forEach((contenderIndex, contenderItems) -> {
          List<Chart.Point> points =
              contenderItems.stream().map(pointsMapper).flatMap(List::stream).toList();
          String name = describeContender(grid, contenderIndex);
          series.add(new Chart.Series(name, getColourIndex(grid, contenderIndex), false, points));
        });
    return series;
  }

  /**
   * Describes the sweep's constant settings. Hostnames are redacted because charts are published
   * separately.
   */
  String describeConditions() {
    return describeFixedAxes(grid).replaceAll("tcp://[^,]*", "at a TCP address");
  }

  static int getColourIndex(Grid grid, int contenderIndex) {
    return Chart.getColourIndex(
        grid.getContenderNames().getOrDefault(contenderIndex, ""),
        List.copyOf(grid.getContenderNames().values()));
  }
}
