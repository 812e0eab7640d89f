package dev.socketbench.report.document;

import static java.util.stream.Collectors.joining;

import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.Collection;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Data series over labelled positions. Text output omits charts, so a table should contain the same
 * values.
 *
 * @param xTitle title of the position axis
 * @param yTitle title of the value axis
 * @param logScale whether the value axis is logarithmic
 * @param xValues the number of each position, for a numeric x axis. If empty, the positions are
 *     evenly spaced.
 * @param conditions settings common to all values, such as "client nio, workload echo", or empty
 */
public record Chart(
    String title,
    Kind kind,
    String xTitle,
    String yTitle,
    boolean logScale,
    List<String> positions,
    List<Double> xValues,
    List<Series> series,
    String conditions)
    implements Block {
  /** Palette index for reference lines. */
  public static final int GREY_COLOUR_INDEX = 7;

  /** Built-in models by palette index, so that each has the same colour in every report. */
  private static final List<String> MODELS =
      List.of(
          "blocking",
          "nio",
          "netty",
          "blocking-channel",
          "virtual",
          "async",
          "netty-epoll",
          "netty-uring");

  public Chart(
      String title,
      Kind kind,
      String xTitle,
      String yTitle,
      boolean logScale,
      List<String> positions,
      List<Series> series) {
    this(title, kind, xTitle, yTitle, logScale, positions, List.of(), series, "");
  }

  public Chart withConditions(String newConditions) {
    return new Chart(
        title, kind, xTitle, yTitle, logScale, positions, xValues, series, newConditions);
  }

  /** Returns this chart on a numeric x axis. {@code numbers} has one for each position. */
  public Chart withXValues(List<? extends Number> numbers) {
    List<Double> values = numbers.stream().map(Number::doubleValue).toList();
    return new Chart(title, kind, xTitle, yTitle, logScale, positions, values, series, conditions);
  }

  /**
   * Converts values in nanoseconds to the unit in which a table shows the middle of their range.
   */
  public Chart withTimeUnit() {
    DoubleSummaryStatistics nanos =
        streamValues()
            .flatMap(value -> value.interval().stream())
            .mapToDouble(Interval::value)
            .summaryStatistics();
    int unitIndex = Math.clamp((int) (Math.log10(nanos.getMin() * nanos.getMax()) / 6), 1, 3);
    String unit = List.of("microseconds", "milliseconds", "seconds").get(unitIndex - 1);
    List<Series> scaledSeries =
        series.stream().map(line -> line.scaleValues(Math.pow(1000, -unitIndex))).toList();
    return new Chart(
        title, kind, xTitle, unit, logScale, positions, xValues, scaledSeries, conditions);
  }

  public enum Kind {
    LINES,
    BARS,
    /** A scatter plot with numeric positions. A dashed series is drawn as a line. */
    DOTS,
    /** Ratios with confidence intervals, one row per position. */
    RATIOS
  }

  /** A data point: the {@code value} at the label {@code position}. */
  public record Point(String position, DisplayValue value) {}

  /**
   * A data series, drawn as one line or one set of bars.
   *
   * @param colourIndex an index into the palette
   * @param dashed whether the values are reference data instead of measurements
   */
  public record Series(String name, int colourIndex, boolean dashed, List<Point> points) {
    private Series scaleValues(double factor) {
      List<Point> scaledPoints =
          points.stream()
              .map(point -> new Point(point.position(), point.value().scaleValue(factor)))
              .toList();
      return new Series(name, colourIndex, dashed, scaledPoints);
    }

    Optional<DisplayValue> findValue(String position) {
      return points.stream()
          .filter(point -> point.position().equals(position))
          .findFirst()
          .map(Point::value);
    }
  }

  /**
   * Returns the palette index of {@code name}. Built-in models have fixed indexes, and other {@code
   * names} get the unused ones.
   */
  public static int getColourIndex(String name, List<String> names) {
    List<String> customNames =
        names.stream().filter(seriesName -> !MODELS.contains(seriesName)).distinct().toList();
    int[] freeIndexes =
        IntStream.range(0, MODELS.size() + customNames.size())
            .filter(i -> i >= MODELS.size() || !names.contains(MODELS.get(i)))
            .toArray();
    return MODELS.contains(name) ? MODELS.indexOf(name) : freeIndexes[customNames.indexOf(name)];
  }

  /** Creates a point for each of {@code items} that maps to a display value. */
  public static <T> List<Point> createPoints(
      Collection<T> items,
      Function<T, String> positionMapper,
      Function<T, Optional<DisplayValue>> valueMapper) {
    List<Point> points = new ArrayList<>();
    for (T item : items) {
      valueMapper
          .apply(item)
          .ifPresent(value -> points.add(new Point(positionMapper.apply(item), value)));
    }
    return points;
  }

  Stream<Point> streamPoints() {
    return series.stream().flatMap(dataSeries -> dataSeries.points().stream());
  }

  Stream<DisplayValue> streamValues() {
    return streamPoints().map(Point::value);
  }

  @Override
  public boolean isEmpty() {
    return streamValues().allMatch(value -> value.interval().isEmpty());
  }

  /** Converts the chart to a table with one row per series, for text output. */
  public Table toTable() {
    TableBuilder<Series> tableBuilder =
        Table.builder(series).keyColumn(yTitle, Series::name).exportHeader("Series");
    for (String position : positions) {
      tableBuilder
          .markedColumn(
              position, dataSeries -> dataSeries.findValue(position), DisplayValue::formatValue)
          .exportHeader("%s %s (%s)".formatted(xTitle, position, yTitle));
    }
    return tableBuilder.build(title + ", by " + xTitle + ".");
  }

  /** Converts the chart to a table with one row per point and columns for bounds and marks. */
  Table toPointTable() {
    record Row(String seriesName, String position, DisplayValue value) {}
    List<Row> rows = new ArrayList<>();
    for (Series dataSeries : series) {
      dataSeries
          .points()
          .forEach(point -> rows.add(new Row(dataSeries.name(), point.position(), point.value())));
    }
    return Table.builder(rows)
        .keyColumn("Series", Row::seriesName)
        .keyColumn(xTitle, Row::position)
        .optionalColumn(
            yTitle,
            row -> row.value().interval().map(Interval::value).map(row.value()::formatNumber))
        .optionalColumn(
            "Low",
            row -> row.value().findBounds().map(Interval::low).map(row.value()::formatNumber))
        .optionalColumn(
            "High",
            row -> row.value().findBounds().map(Interval::high).map(row.value()::formatNumber))
        .column("Marks", row -> formatSymbols(row.value()))
        .build(title + ". Low and High are the ends of each confidence interval.");
  }

  private static String formatSymbols(DisplayValue value) {
    return value.interval().isEmpty()
        ? value.placeholder()
        : value.marks().stream().map(Mark::getSymbol).collect(joining(" "));
  }
}
