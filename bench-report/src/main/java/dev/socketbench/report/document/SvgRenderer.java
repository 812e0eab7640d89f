package dev.socketbench.report.document;

import static dev.socketbench.report.document.SvgWriter.LINE_HEIGHT;
import static java.util.stream.Collectors.joining;

import dev.socketbench.report.document.SvgWriter.Coordinate;
import dev.socketbench.report.stats.Interval;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Renders a chart as SVG, with title, legend, key and attribution. Inline and exported SVG are
 * identical. Series-specific elements list their series indexes in {@code data-of}, so that {@code
 * page.js} can hide them with the series.
 */
public final class SvgRenderer {
  private static final double LEGEND_SWATCH_WIDTH = 26;
  private static final double FONT_SIZE = 12;

  /** Font scale factors of the key and the attribution, relative to {@code FONT_SIZE}. */
  private static final double KEY_SCALE = 0.9;

  private static final double ATTRIBUTION_SCALE = 0.8;

  /** Width of bold relative to regular text in DejaVu Sans, the Linux fallback for Arial. */
  private static final double BOLD_WIDTH_FACTOR = 1.15;

  private final Chart chart;
  private final ChartLayout layout;

  /** The indexes of the series that have points. */
  private final List<Integer> visibleSeriesIndexes;

  private final SvgWriter writer = new SvgWriter();

  private SvgRenderer(Chart chart) {
    this.chart = chart;
    this.layout =
        chart.kind() == Chart.Kind.RATIOS ? new RowLayout(chart) : new ColumnLayout(chart);
    this.visibleSeriesIndexes = findSeriesIndexes(_ -> true);
  }

  /** Writes each chart to an SVG file in {@code outputDirectory} and returns the chart count. */
  public static int writeCharts(Document document, Path outputDirectory) throws IOException {
    Files.createDirectories(outputDirectory);
    Map<String, Chart> charts = new Anchors(document).getChartsById();
    for (Map.Entry<String, Chart> chart : charts.entrySet()) {
      String svg = renderChart(chart.getValue(), document.attribution());
      Files.writeString(outputDirectory.resolve(chart.getKey() + ".svg"), svg + "\n");
    }
    return charts.size();
  }

  static String renderChart(Chart chart, String attribution) {
    return new SvgRenderer(chart).drawChart(attribution);
  }

  private String drawChart(String attribution) {
    double availableWidth = layout.getWidth() - 2 * ChartLayout.MARGIN;
    writer.writeMarkup("<g font-weight='bold'>");
    List<String> titleLines = SvgWriter.wrapText(chart.title(), availableWidth / BOLD_WIDTH_FACTOR);
    double top = writer.drawTextLines(ChartLayout.MARGIN, ChartLayout.MARGIN, "start", titleLines);
    writer.writeMarkup("</g>");
    top = drawLegend(top + 4, availableWidth) + 4;
    writer.writeMarkup("<g transform='translate(0 %s)'>", top);
    layout.drawAxes(writer);
    visibleSeriesIndexes.forEach(this::drawSeries);
    writer.writeMarkup("</g>");
    top = drawKey(top + layout.getHeight() + 4);
    String conditions =
        chart.conditions().isEmpty() ? "" : "Measured with " + chart.conditions() + ". ";
    double height =
        drawNote(top + 2, conditions + attribution, ATTRIBUTION_SCALE, visibleSeriesIndexes) + 4;

    SvgWriter rootWriter = new SvgWriter();
    rootWriter.writeMarkup(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %s %s'", layout.getWidth(), height);
    rootWriter.writeMarkup(" width='%s' height='%s'", layout.getWidth(), height);
    rootWriter.writeMarkup(" role='group' aria-label='%s'", chart.title());
    rootWriter.writeMarkup(" font-family='Helvetica, Arial, Liberation Sans, sans-serif'");
    rootWriter.writeMarkup(" font-size='%s'>", FONT_SIZE);
    rootWriter.writeMarkup("<rect class='hollow' width='100%%' height='100%%' fill='#fff'></rect>");
    return rootWriter + writer.toString() + "</svg>";
  }

  /** Draws the legend at {@code top} and returns its bottom y coordinate. */
  private double drawLegend(double top, double availableWidth) {
    double x = 0;
    double y = top;
    double bottom = top;
    for (int seriesIndex : visibleSeriesIndexes) {
      Chart.Series series = chart.series().get(seriesIndex);
      List<String> lines = SvgWriter.wrapText(series.name(), availableWidth - LEGEND_SWATCH_WIDTH);
      double width =
          lines.size() > 1
              ? availableWidth
              : LEGEND_SWATCH_WIDTH + SvgWriter.estimateWidth(series.name());
      if (x > 0 && x + width > availableWidth) {
        x = 0;
        y = bottom + 3;
      }
      double centerY = LINE_HEIGHT / 2.0;
      double height = LINE_HEIGHT * lines.size();
      writer.openSeriesGroup("legend", seriesIndex, series);
      writer.writeMarkup(" transform='translate(%s %s)'", ChartLayout.MARGIN + x, y);
      writer.writeMarkup(" data-width='%s' data-height='%s'>", width, height);
      writer.drawPolyline(
          List.of(new Coordinate(0, centerY), new Coordinate(22, centerY)), series.dashed());
      if (!isReferenceLine(series)) {
        writer.drawMarker(new Coordinate(11, centerY), series.colourIndex(), false);
      }
      writer.drawTextLines(LEGEND_SWATCH_WIDTH, 0, "start", lines);
      writer.writeMarkup("</g>");
      bottom = y + height;
      x += width + 6;
    }
    return bottom;
  }

  private void drawSeries(int seriesIndex) {
    Chart.Series series = chart.series().get(seriesIndex);
    writer.openSeriesGroup("series", seriesIndex, series);
    writer.writeMarkup(">");
    if (chart.kind() == Chart.Kind.LINES || isReferenceLine(series)) {
      // A missing value ends the current line segment.
      List<Coordinate> segment = new ArrayList<>();
      for (Chart.Point point : series.points()) {
        Optional<Interval> interval = point.value().interval();
        if (interval.isPresent()) {
          segment.add(
              layout.computeCoordinate(seriesIndex, point.position(), interval.get().value()));
        } else {
          writer.drawPolyline(segment, series.dashed());
          segment.clear();
        }
      }
      writer.drawPolyline(segment, series.dashed());
    }
    if (!isReferenceLine(series)) {
      series.points().forEach(point -> drawPoint(seriesIndex, point));
    }
    writer.writeMarkup("</g>");
  }

  private boolean isReferenceLine(Chart.Series series) {
    return chart.kind() == Chart.Kind.DOTS && series.dashed();
  }

  private void drawPoint(int seriesIndex, Chart.Point point) {
    Chart.Series series = chart.series().get(seriesIndex);
    DisplayValue displayValue = point.value();
    boolean hasNoInterval = displayValue.marks().contains(Mark.NO_INTERVAL);
    writer.writeMarkup("<g class='point'>");
    writer.writeMarkup(
        "<title>%s</title>",
        series.name() + ", " + point.position() + ": " + displayValue.formatWithBounds());
    if (displayValue.interval().isPresent()) {
      Interval interval = displayValue.interval().get();
      Coordinate coordinate =
          layout.computeCoordinate(seriesIndex, point.position(), interval.value());
      layout.drawBar(writer, coordinate, hasNoInterval);
      if (displayValue.findBounds().isPresent()) {
        String moveToLowCommand =
            "M" + layout.computeCoordinate(seriesIndex, point.position(), interval.low());
        Coordinate highCoordinate =
            layout.computeCoordinate(seriesIndex, point.position(), interval.high());
        String whiskerPath =
            moveToLowCommand
                + layout.getWhiskerCapPath()
                + moveToLowCommand
                + "L"
                + highCoordinate
                + layout.getWhiskerCapPath();
        writer.writeMarkup("<path class='whisker' d='%s'></path>", whiskerPath);
      }
      writer.drawMarker(coordinate, series.colourIndex(), hasNoInterval);
    }
    layout.drawLabel(writer, seriesIndex, point);
    writer.writeMarkup("</g>");
  }

  /** Returns the indexes of the series with a value that matches {@code predicate}. */
  private List<Integer> findSeriesIndexes(Predicate<DisplayValue> predicate) {
    return IntStream.range(0, chart.series().size())
        .filter(i ->
            chart.series().get(i).points().stream().map(Chart.Point::value).anyMatch(predicate))
        .boxed()
        .toList();
  }

  /**
   * Draws the descriptions of the marks in use at {@code top} and returns the bottom y coordinate.
   */
  private double drawKey(double top) {
    boolean isRatioChart = chart.kind() == Chart.Kind.RATIOS;
    String text =
        isRatioChart
            ? "A gap under 5% (the grey band) is ignored."
            : "Whiskers are 95% confidence intervals.";
    List<Integer> seriesIndexes =
        findSeriesIndexes(value -> isRatioChart || value.findBounds().isPresent());
    double y = drawNote(top, text, KEY_SCALE, seriesIndexes);
    for (Mark mark : Mark.values()) {
      String symbol = mark == Mark.NO_INTERVAL ? "A hollow marker" : layout.getSymbol(mark);
      List<Integer> markedSeries = findSeriesIndexes(value -> value.marks().contains(mark));
      y = drawNote(y, mark.formatLegend(symbol), KEY_SCALE, markedSeries);
    }
    return y;
  }

  /**
   * Draws {@code text} at {@code top} unless {@code seriesIndexes} is empty, and returns the bottom
   * y coordinate.
   */
  private double drawNote(double top, String text, double scale, List<Integer> seriesIndexes) {
    if (seriesIndexes.isEmpty() || text.isEmpty()) {
      return top;
    }
    List<String> lines =
        SvgWriter.wrapText(text, (layout.getWidth() - 2 * ChartLayout.MARGIN) / scale);
    double height = scale * LINE_HEIGHT * lines.size();
    String seriesAttribute = seriesIndexes.stream().map(String::valueOf).collect(joining(" "));
    writer.writeMarkup(
        "<g class='key' data-of='%s' data-height='%s' opacity='0.8'", seriesAttribute, height);
    writer.writeMarkup(" transform='translate(%s %s) scale(%s)'>", ChartLayout.MARGIN, top, scale);
    writer.drawTextLines(0, 0, "start", lines);
    writer.writeMarkup("</g>");
    return top + height;
  }
}
