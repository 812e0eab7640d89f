package dev.socketbench.report.document;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.TextUtils;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.text.StringEscapeUtils;

/**
 * Writes SVG markup. Colours are attributes, so that an exported file needs no style sheet. In dark
 * mode, {@code page.css} overrides them by class.
 */
final class SvgWriter {
  static final int LINE_HEIGHT = 15;

  /** Conservative character width in pixels, because font metrics are unavailable. */
  private static final double CHARACTER_WIDTH = 7;

  /**
   * The Okabe-Ito colour-blind-safe palette, with yellow and black adjusted for light and dark
   * backgrounds, plus violet for the ninth model.
   */
  private static final List<String> COLOURS =
      List.of(
          "#E69F00", "#0072B2", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#B3A800", "#888888",
          "#8E5BD0");

  /**
   * Marker paths relative to their centres. 8 markers and 9 colours give 72 distinct combinations.
   */
  private static final List<String> MARKERS =
      List.of(
          "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
          "m-3-3h6v6h-6z",
          "m0-4l4 7h-8z",
          "m0-4l4 4-4 4-4-4z",
          "m0 4l4-7h-8z",
          "m-4 0l7-4v8z",
          "m4 0l-7-4v8z",
          "m-3.5-3.5h7l-7 7h7z");

  private final StringBuilder markupBuffer = new StringBuilder();

  static String getColour(int index) {
    return COLOURS.get(index % COLOURS.size());
  }

  static double estimateWidth(String text) {
    return CHARACTER_WIDTH * text.length();
  }

  static double estimateMaxWidth(Stream<String> texts) {
    return texts.mapToDouble(SvgWriter::estimateWidth).max().orElse(0);
  }

  static List<String> wrapText(String text, double width) {
    return TextUtils.wrapText(text, Math.max(1, (int) (width / CHARACTER_WIDTH)));
  }

  /** Returns the maximum height of {@code texts} when wrapped to {@code width}. */
  static int estimateMaxHeight(List<String> texts, double width) {
    return LINE_HEIGHT
        * texts.stream().mapToInt(text -> wrapText(text, width).size()).max().orElse(1);
  }

  /**
   * Appends {@code markup}, with single quotes converted to double quotes and each {@code %s}
   * replaced by one of {@code values}. Doubles are rounded, and other values are XML-escaped.
   */
  void writeMarkup(String markup, Object... values) {
    Object[] formattedArguments = Stream.of(values).map(SvgWriter::formatArgument).toArray();
    markupBuffer.append(markup.replace('\'', '"').formatted(formattedArguments));
  }

  /** Writes an unterminated {@code g} start tag with the colour of {@code series}. */
  void openSeriesGroup(String cssClass, int index, Chart.Series series) {
    String colour = getColour(series.colourIndex());
    writeMarkup("<g class='%s' data-of='%s' fill='%3$s' stroke='%3$s'", cssClass, index, colour);
  }

  /**
   * Draws {@code text} vertically centred at {@code y}. {@code anchor} is "start", "middle" or
   * "end".
   */
  void drawText(double x, double y, String anchor, String text) {
    writeMarkup(
        "<text x='%s' y='%s' text-anchor='%s' fill='#1c2128' stroke='none'>", x, y + 4, anchor);
    writeMarkup("%s</text>", text);
  }

  /** Draws {@code lines} starting at {@code top} and returns the bottom y coordinate. */
  double drawTextLines(double x, double top, String anchor, List<String> lines) {
    for (int i = 0; i < lines.size(); i++) {
      drawText(x, top + (i + 0.5) * LINE_HEIGHT, anchor, lines.get(i));
    }
    return top + lines.size() * LINE_HEIGHT;
  }

  /** Draws a grid line, with its axis {@code value} in {@code data-value}. */
  void drawGridLine(Coordinate startCoordinate, Coordinate endCoordinate, double value) {
    String valueText = String.valueOf(value);
    writeMarkup(
        "<path class='rule' data-value='%s' d='M%sL%s' stroke='#d8dee4'></path>",
        valueText, startCoordinate, endCoordinate);
  }

  void drawPolyline(List<Coordinate> coordinates, boolean isDashed) {
    if (coordinates.size() > 1) {
      String path = coordinates.stream().map(Coordinate::toString).collect(joining("L"));
      writeMarkup(
          "<path d='M%s' fill='none' stroke-width='1.5' stroke-dasharray='%s'></path>",
          path, isDashed ? "5 4" : "none");
    }
  }

  void drawMarker(Coordinate coordinate, int colourIndex, boolean isHollow) {
    String shape = MARKERS.get(colourIndex % MARKERS.size());
    String cssClasses = isHollow ? "marker hollow" : "marker";
    String fill = isHollow ? "#fff" : getColour(colourIndex);
    writeMarkup(
        "<path class='%s' d='M%s%s' fill='%s'></path>", cssClasses, coordinate, shape, fill);
  }

  private static String formatNumber(double number) {
    return BigDecimal.valueOf(Math.round(10 * number), 1).stripTrailingZeros().toPlainString();
  }

  private static String formatArgument(Object value) {
    return value instanceof Double number
        ? formatNumber(number)
        : StringEscapeUtils.escapeXml10(TextUtils.toSingleLine(value.toString()));
  }

  @Override
  public String toString() {
    return markupBuffer.toString();
  }

  record Coordinate(double x, double y) {
    @Override
    public String toString() {
      return formatNumber(x) + " " + formatNumber(y);
    }
  }
}
