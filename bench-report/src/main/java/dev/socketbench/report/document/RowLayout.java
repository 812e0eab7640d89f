package dev.socketbench.report.document;

import static dev.socketbench.report.document.SvgWriter.LINE_HEIGHT;

import dev.socketbench.report.document.SvgWriter.Coordinate;
import dev.socketbench.report.stats.Verdict;
import java.util.List;
import java.util.stream.Stream;

/** Lays out a ratio chart with one row per position and one line per series in each row. */
final class RowLayout implements ChartLayout {
  private static final double PLOT_TOP = 6;
  private static final double SERIES_SPACING = 13;
  private static final double MAX_LABEL_WIDTH = 162;

  private final Chart chart;
  private final AxisScale scale;
  private final double plotLeft;
  private final double plotRight;
  private final double rowHeight;
  private final double plotBottom;

  RowLayout(Chart chart) {
    this.chart = chart;
    scale = AxisScale.of(chart);
    Stream<String> labels =
        chart.positions().stream().flatMap(position -> wrapLabel(position).stream());
    plotLeft = 2 * MARGIN + SvgWriter.estimateMaxWidth(labels);
    Stream<String> valueTexts = chart.streamValues().map(DisplayValue::formatValue);
    plotRight = WIDTH - 2 * MARGIN - SvgWriter.estimateMaxWidth(valueTexts);
    int labelHeight = SvgWriter.estimateMaxHeight(chart.positions(), MAX_LABEL_WIDTH);
    rowHeight = 6 + Math.max(SERIES_SPACING * chart.series().size(), labelHeight);
    plotBottom = computeRowTop(chart.positions().size());
  }

  private static List<String> wrapLabel(String position) {
    return SvgWriter.wrapText(position, MAX_LABEL_WIDTH);
  }

  private double computeRowTop(int rowIndex) {
    return PLOT_TOP + rowHeight * rowIndex;
  }

  @Override
  public double getWidth() {
    return WIDTH;
  }

  @Override
  public double getHeight() {
    return plotBottom + 4 + LINE_HEIGHT * (1 + wrapAxisTitle().size());
  }

  private List<String> wrapAxisTitle() {
    return SvgWriter.wrapText(chart.yTitle(), WIDTH - 2 * MARGIN);
  }

  @Override
  public void drawAxes(SvgWriter writer) {
    for (int rowIndex = 0; rowIndex < chart.positions().size(); rowIndex++) {
      double top = computeRowTop(rowIndex);
      if (rowIndex % 2 == 0) {
        drawShadedRectangle(
            writer, MARGIN / 2, WIDTH - MARGIN / 2, top, computeRowTop(rowIndex + 1), 0.07);
      }
      List<String> lines = wrapLabel(chart.positions().get(rowIndex));
      double padding = (rowHeight - LINE_HEIGHT * lines.size()) / 2;
      writer.drawTextLines(MARGIN, top + padding, "start", lines);
    }
    drawShadedRectangle(
        writer, computeX(1 / Verdict.MARGIN), computeX(Verdict.MARGIN), PLOT_TOP, plotBottom, 0.2);
    for (double tick : scale.ticks()) {
      double x = computeX(tick);
      writer.drawGridLine(new Coordinate(x, PLOT_TOP), new Coordinate(x, plotBottom), tick);
      writer.drawTextLines(x, plotBottom + 2, "middle", List.of(AxisScale.formatTick(tick)));
    }
    writer.writeMarkup(
        "<path d='M%s %sV%s' stroke='#888'></path>", computeX(1), PLOT_TOP, plotBottom);
    writer.drawTextLines(WIDTH / 2, plotBottom + 4 + LINE_HEIGHT, "middle", wrapAxisTitle());
  }

  private static void drawShadedRectangle(
      SvgWriter writer, double startX, double endX, double top, double bottom, double opacity) {
    writer.writeMarkup(
        "<rect x='%s' y='%s' width='%s' height='%s' fill='#888' opacity='%s'></rect>",
        startX, top, endX - startX, bottom - top, String.valueOf(opacity));
  }

  private double computeX(double value) {
    return plotLeft + (plotRight - plotLeft) * scale.normalizeValue(value);
  }

  @Override
  public Coordinate computeCoordinate(int seriesIndex, String position, double value) {
    double centerY = computeRowTop(chart.positions().indexOf(position)) + rowHeight / 2;
    return new Coordinate(
        computeX(value),
        centerY + SERIES_SPACING * (seriesIndex - (chart.series().size() - 1) / 2.0));
  }

  @Override
  public void drawLabel(SvgWriter writer, int seriesIndex, Chart.Point point) {
    double y = computeCoordinate(seriesIndex, point.position(), 1).y();
    writer.drawText(plotRight + MARGIN, y, "start", point.value().formatValue());
  }

  @Override
  public String getWhiskerCapPath() {
    return "m0-3v6";
  }
}
