package dev.socketbench.report.document;

import java.util.regex.Pattern;

/**
 * Terminal capabilities.
 *
 * @param columns line width in characters
 * @param isColourEnabled whether to use ANSI colours
 */
public record TextStyle(int columns, boolean isColourEnabled) {
  /** The style for files and pipes: page width and no colour. */
  public static final TextStyle PLAIN = new TextStyle(TableLayout.PAGE_WIDTH, false);

  private static final int MIN_COLUMNS = 40;
  private static final Pattern POSITIVE_VERDICT =
      Pattern.compile("faster|holds|met|\\+\\d+% \\(.*");
  private static final Pattern NEGATIVE_VERDICT =
      Pattern.compile("slower|fails|failed|deadlocked|-\\d+% \\(.*");

  public TextStyle {
    columns = Math.max(MIN_COLUMNS, columns);
  }

  String formatBold(String text) {
    return applyAnsiCode(1, text);
  }

  String formatWarning(String text) {
    return applyAnsiCode(33, text);
  }

  /** Colours {@code text} green if it is a positive verdict and red if it is a negative one. */
  String formatTableValue(String text) {
    return POSITIVE_VERDICT.matcher(text).matches()
        ? applyAnsiCode(32, text)
        : NEGATIVE_VERDICT.matcher(text).matches() ? applyAnsiCode(31, text) : text;
  }

  private String applyAnsiCode(int code, String text) {
    return isColourEnabled && !text.isEmpty() ? "\u001b[" + code + "m" + text + "\u001b[0m" : text;
  }
}
