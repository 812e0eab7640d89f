package dev.socketbench.report.document;

/** Computes coordinates in a chart's plot area, between the legend and the key. */
sealed interface ChartLayout permits ColumnLayout, RowLayout {
  /** Default width in pixels. One chart fits a phone screen, and two fit a printed page. */
  double WIDTH = 450;

  double MARGIN = 8;

  double getWidth();

  double getHeight();

  void drawAxes(SvgWriter writer);

  /** Returns the coordinate of {@code value} at {@code position} in series {@code seriesIndex}. */
  SvgWriter.Coordinate computeCoordinate(int seriesIndex, String position, double value);

  /** Draws the marks of {@code point}, or its placeholder if it has no value. */
  void drawLabel(SvgWriter writer, int seriesIndex, Chart.Point point);

  /** Returns the symbol that {@link #drawLabel} draws for {@code mark}. */
  default String getSymbol(Mark mark) {
    return mark.getSymbol();
  }

  /** Returns the SVG path data of a whisker's end cap. */
  String getWhiskerCapPath();

  /** Draws a bar from the axis to {@code top}, if the chart is a bar chart. */
  default void drawBar(SvgWriter writer, SvgWriter.Coordinate top, boolean isTranslucent) {}
}
