package dev.socketbench.report.document;

import static dev.socketbench.report.document.SvgWriter.LINE_HEIGHT;
import static java.util.stream.Collectors.joining;

import dev.socketbench.report.document.SvgWriter.Coordinate;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Lays out positions along the x axis. Bars are offset per series. Line points are not, because a
 * horizontal offset on a sloping line would look like a difference in value.
 */
final class ColumnLayout implements ChartLayout {
  private static final double PLOT_TOP = 2 * LINE_HEIGHT;
  private static final double PLOT_BOTTOM = PLOT_TOP + 190;
  private static final double MIN_BAR_SPACING = 6;

  private final Chart chart;
  private final AxisScale yScale;

  /** The x scale, present only if the positions are numeric. */
  private final Optional<AxisScale> xScale;

  private final double plotLeft;
  private final double plotRight;

  /** The width of one position, or of the whole axis if it is numeric. */
  private final double bandWidth;

  private final double barSpacing;

  /** The line below the axis that each placeholder is drawn in. */
  private final Map<Placeholder, Integer> placeholderLines = new HashMap<>();

  /** The y coordinate of the position labels, below the placeholders for missing values. */
  private final double labelsTop;

  private final boolean hasRotatedLabels;

  private record Placeholder(int seriesIndex, String position) {}

  ColumnLayout(Chart chart) {
    this.chart = chart;
    yScale = AxisScale.of(chart);
    xScale = createXScale(chart);
    int seriesCount = chart.series().size();
    int bandCount = xScale.isPresent() ? 1 : Math.max(1, chart.positions().size());
    double placeholderWidth =
        SvgWriter.estimateMaxWidth(chart.streamValues().map(DisplayValue::placeholder))
            + (seriesCount > 1 ? 14 : 2);
    // A label at either end of a numeric axis is centred on that end.
    double overhang =
        xScale.isEmpty()
            ? 0
            : Math.max(placeholderWidth, SvgWriter.estimateMaxWidth(listTickLabels().stream())) / 2;
    double yLabelWidth =
        6 + SvgWriter.estimateMaxWidth(yScale.ticks().stream().map(AxisScale::formatTick));
    plotLeft = MARGIN + Math.max(overhang, yLabelWidth);
    double minBarsWidth = chart.kind() == Chart.Kind.BARS ? MIN_BAR_SPACING * (seriesCount + 1) : 0;
    double minBandWidth = Math.max(placeholderWidth, Math.max(18, minBarsWidth));
    bandWidth = Math.max((WIDTH - plotLeft - overhang - MARGIN) / bandCount, minBandWidth);
    plotRight = plotLeft + bandWidth * bandCount;
    barSpacing = chart.kind() == Chart.Kind.BARS ? Math.min(30, bandWidth / (seriesCount + 1)) : 0;
    labelsTop = PLOT_BOTTOM + 4 + LINE_HEIGHT * assignPlaceholderLines(placeholderWidth);
    Stream<String> labelWords =
        chart.positions().stream().flatMap(label -> Stream.of(label.split(" ")));
    hasRotatedLabels = SvgWriter.estimateMaxWidth(labelWords) > bandWidth;
  }

  private static Optional<AxisScale> createXScale(Chart chart) {
    if (chart.kind() == Chart.Kind.DOTS) {
      Stream<String> positions = chart.streamPoints().map(Chart.Point::position);
      return Optional.of(
          AxisScale.createLinearScale(
              positions.mapToDouble(Double::parseDouble).max().orElseThrow()));
    }
    return chart.xValues().size() > 1
        ? Optional.of(AxisScale.ofPositions(chart.xValues()))
        : Optional.empty();
  }

  /** Returns the label of each tick of the numeric x axis. */
  private List<String> listTickLabels() {
    return xScale.orElseThrow().ticks().stream()
        .map(tick ->
            chart.kind() == Chart.Kind.DOTS
                ? AxisScale.formatTick(tick)
                : chart.positions().get(chart.xValues().indexOf(tick)))
        .toList();
  }

  /** Stacks the placeholders that are less than {@code width} apart, and returns the line count. */
  private int assignPlaceholderLines(double width) {
    List<Double> lastXByLine = new ArrayList<>();
    for (String position : chart.positions()) {
      double x = computeX(position);
      for (int i = 0; i < chart.series().size(); i++) {
        Optional<DisplayValue> value = chart.series().get(i).findValue(position);
        if (value.isPresent() && value.get().interval().isEmpty()) {
          int line = 0;
          while (line < lastXByLine.size() && x - lastXByLine.get(line) < width - 1) {
            line++;
          }
          if (line == lastXByLine.size()) {
            lastXByLine.add(x);
          }
          lastXByLine.set(line, x);
          placeholderLines.put(new Placeholder(i, position), line);
        }
      }
    }
    return lastXByLine.size();
  }

  @Override
  public double getWidth() {
    return Math.max(WIDTH, plotRight + MARGIN);
  }

  @Override
  public double getHeight() {
    return computeLabelsBottom() + LINE_HEIGHT * wrapAxisTitle().size();
  }

  private List<String> wrapAxisTitle() {
    String title = xScale.map(scale -> scale.formatTitle(chart.xTitle())).orElse(chart.xTitle());
    return SvgWriter.wrapText(title, plotRight - plotLeft);
  }

  private double computeLabelsBottom() {
    double height =
        hasRotatedLabels
            ? 8 + 0.7 * SvgWriter.estimateMaxWidth(chart.positions().stream())
            : SvgWriter.estimateMaxHeight(chart.positions(), bandWidth);
    return labelsTop + 4 + height;
  }

  @Override
  public void drawAxes(SvgWriter writer) {
    writer.drawText(MARGIN, 10, "start", yScale.formatTitle(chart.yTitle()));
    for (double tick : yScale.ticks()) {
      writer.drawGridLine(
          new Coordinate(plotLeft, computeY(tick)),
          new Coordinate(plotRight, computeY(tick)),
          tick);
      writer.drawText(plotLeft - 6, computeY(tick), "end", AxisScale.formatTick(tick));
    }
    if (xScale.isPresent()) {
      drawTicks(writer, xScale.get());
    } else {
      drawBandLabels(writer);
    }
    writer.drawTextLines(
        (plotLeft + plotRight) / 2, computeLabelsBottom(), "middle", wrapAxisTitle());
  }

  /** Draws from the right, and omits a label that would overlap the previous one. */
  private void drawTicks(SvgWriter writer, AxisScale scale) {
    List<String> labels = listTickLabels();
    double freeRight = Double.POSITIVE_INFINITY;
    for (int i = labels.size() - 1; i >= 0; i--) {
      double x = plotLeft + bandWidth * scale.normalizeValue(scale.ticks().get(i));
      double halfWidth = SvgWriter.estimateWidth(labels.get(i)) / 2 + 2;
      if (x + halfWidth <= freeRight) {
        writer.drawTextLines(x, labelsTop, "middle", List.of(labels.get(i)));
        freeRight = x - halfWidth;
      }
    }
  }

  private void drawBandLabels(SvgWriter writer) {
    for (String position : chart.positions()) {
      if (hasRotatedLabels) {
        writer.writeMarkup("<g transform='rotate(-50 %s %s)'>", computeX(position), labelsTop + 4);
        writer.drawText(computeX(position), labelsTop + 4, "end", position);
        writer.writeMarkup("</g>");
      } else {
        writer.drawTextLines(
            computeX(position), labelsTop, "middle", SvgWriter.wrapText(position, bandWidth));
      }
    }
  }

  private double computeX(String position) {
    int index = chart.positions().indexOf(position);
    if (xScale.isEmpty()) {
      return plotLeft + bandWidth * (index + 0.5);
    }
    double value =
        chart.kind() == Chart.Kind.DOTS ? Double.parseDouble(position) : chart.xValues().get(index);
    return plotLeft + bandWidth * xScale.get().normalizeValue(value);
  }

  private double computeY(double value) {
    return PLOT_BOTTOM - (PLOT_BOTTOM - PLOT_TOP) * yScale.normalizeValue(value);
  }

  @Override
  public Coordinate computeCoordinate(int seriesIndex, String position, double value) {
    double offsetX = barSpacing * (seriesIndex - (chart.series().size() - 1) / 2.0);
    return new Coordinate(computeX(position) + offsetX, computeY(value));
  }

  @Override
  public void drawLabel(SvgWriter writer, int seriesIndex, Chart.Point point) {
    DisplayValue displayValue = point.value();
    if (displayValue.interval().isEmpty()) {
      int lineIndex =
          placeholderLines.getOrDefault(new Placeholder(seriesIndex, point.position()), 0);
      double y = PLOT_BOTTOM + 4 + LINE_HEIGHT * (lineIndex + 0.5);
      double x = computeX(point.position());
      if (chart.series().size() > 1) {
        Coordinate markerCoordinate =
            new Coordinate(x - SvgWriter.estimateWidth(displayValue.placeholder()) / 2 - 2, y);
        writer.drawMarker(markerCoordinate, chart.series().get(seriesIndex).colourIndex(), false);
        x += 5;
      }
      writer.drawText(x, y, "middle", displayValue.placeholder());
      return;
    }
    double maxValue =
        displayValue.findBounds().map(Interval::high).orElse(displayValue.interval().get().value());
    Coordinate top = computeCoordinate(seriesIndex, point.position(), maxValue);
    String symbols =
        displayValue.marks().stream()
            .filter(mark -> mark != Mark.NO_INTERVAL)
            .map(this::getSymbol)
            .collect(joining());
    if (!symbols.isEmpty()) {
      // Use the series colour, because points of other series can have the same coordinates.
      writer.writeMarkup(
          "<text class='mark' x='%s' y='%s' text-anchor='middle' stroke='none'>%s</text>",
          top.x(), top.y() - (symbols.equals("*") ? 3 : 7), symbols);
    }
  }

  /** Abbreviates the "crawl" symbol to fit above a point. */
  @Override
  public String getSymbol(Mark mark) {
    return mark == Mark.DELAYED ? "c" : mark.getSymbol();
  }

  @Override
  public String getWhiskerCapPath() {
    return "m-2.5 0h5";
  }

  /** Omits bars on a logarithmic scale, where length is not proportional to value. */
  @Override
  public void drawBar(SvgWriter writer, Coordinate top, boolean isTranslucent) {
    if (chart.kind() == Chart.Kind.BARS && !yScale.isLogarithmic()) {
      writer.writeMarkup(
          "<rect x='%s' y='%s' width='%s' height='%s' stroke='none' opacity='%s'></rect>",
          top.x() - 0.4 * barSpacing,
          top.y(),
          0.8 * barSpacing,
          PLOT_BOTTOM - top.y(),
          isTranslucent ? 0.2 : 0.5);
    }
  }
}
