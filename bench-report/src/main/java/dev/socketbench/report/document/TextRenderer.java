package dev.socketbench.report.document;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.report.document.TableLayout.Column;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Renders a document as plain text. A table wider than the line is split into parts that repeat the
 * key columns.
 */
public final class TextRenderer {

  private static final String COLUMN_SEPARATOR = " ".repeat(TableLayout.COLUMN_GAP);

  private static final Pattern SHELL_WORD =
      Pattern.compile("(?:'[^']*+'|\"\\$\\(printf %b |\"\\$\\{[^}]*+|\\\\.|[^ ])++");

  private final StringBuilder textBuffer = new StringBuilder();

  private final TextStyle style;

  private TextRenderer(TextStyle style) {
    this.style = style;
  }

  public static String renderDocument(Document document) {
    return renderDocument(document, TextStyle.PLAIN);
  }

  public static String renderDocument(Document document, TextStyle style) {
    TextRenderer renderer = new TextRenderer(style);
    renderer.appendConclusion(document);
    document.body().forEach(renderer::appendBlock);
    return renderer.textBuffer.toString().stripTrailing() + "\n";
  }

  /** Renders the body first, so that the conclusion and notes stay visible in a terminal. */
  public static String renderConclusionLast(Document document, TextStyle style) {
    TextRenderer renderer = new TextRenderer(style);
    document.body().forEach(renderer::appendBlock);
    renderer.appendConclusion(document);
    return renderer.textBuffer.toString().stripTrailing() + "\n";
  }

  private void appendConclusion(Document document) {
    appendLine(style.formatBold(wrapText(document.conclusion().headline(), 0)));
    appendList("  - ", 4, document.conclusion().findings());
    if (!document.notes().isEmpty()) {
      appendList(style.formatWarning("!") + " ", 2, document.notes());
    }
  }

  /** {@code indent} is the visible width of {@code bullet}, which can contain ANSI codes. */
  private void appendList(String bullet, int indent, List<String> items) {
    items.forEach(item -> appendLine(bullet + wrapText(item, indent)));
    appendLine("");
  }

  private void appendBlock(Block block) {
    switch (block) {
      case Block.Heading(String text) -> {
        String wrappedText = wrapText(text, 0);
        appendLine(style.formatBold(wrappedText));
        appendLine("=".repeat(Math.min(wrappedText.length(), style.columns())) + "\n");
      }
      case Block.Paragraph(String text) -> appendParagraph(text);
      case Block.BulletList(List<String> items) -> appendList("- ", 2, items);
      case Block.Command(String text) -> appendCommand(text);
      case Block.Link(String text, String path) -> appendParagraph(text + ": " + path);
      case Block.ChartReference reference -> appendParagraph(reference.text());
      case Table table ->
          new TableLayout(table, style.columns()).splitTable().forEach(this::appendTable);
      case Chart _ -> {}
    }
  }

  /**
   * Wraps {@code text} only between shell words, regardless of their length, so that it remains a
   * valid command.
   */
  private void appendCommand(String text) {
    StringBuilder line = new StringBuilder(" ");
    for (MatchResult wordMatch :
        SHELL_WORD.matcher(TextUtils.toSingleLine(text)).results().toList()) {
      if (line.length() > 1 && line.length() + wordMatch.group().length() > style.columns() - 3) {
        textBuffer.append(line).append(" \\\n");
        line = new StringBuilder("   ");
      }
      line.append(' ').append(wordMatch.group());
    }
    textBuffer.append(line).append("\n\n");
  }

  private void appendParagraph(String text) {
    appendLine(wrapText(text, 0) + "\n");
  }

  private void appendLine(String text) {
    textBuffer.append(text).append('\n');
  }

  /** Wraps {@code text} to start at column {@code indent}, and indents all lines but the first. */
  private String wrapText(String text, int indent) {
    return String.join(
        "\n" + " ".repeat(indent), TextUtils.wrapText(text, style.columns() - indent));
  }

  private void appendTable(Table table) {
    if (!table.caption().isEmpty()) {
      appendParagraph(table.caption());
    }
    List<Column> columns = new TableLayout(table, style.columns()).wrapColumns();
    appendRow(columns, 0, style::formatBold);
    appendLine(
        columns.stream()
            .map(column -> "-".repeat(column.width()))
            .collect(joining(COLUMN_SEPARATOR)));
    for (int rowIndex = 1; rowIndex <= table.rows().size(); rowIndex++) {
      appendRow(columns, rowIndex, style::formatTableValue);
    }
    appendLine("");
  }

  private void appendRow(List<Column> columns, int rowIndex, UnaryOperator<String> styleFunction) {
    int lineCount = 1;
    for (Column column : columns) {
      lineCount = Math.max(lineCount, column.linesByRow().get(rowIndex).size());
    }
    for (int lineIndex = 0; lineIndex < lineCount; lineIndex++) {
      StringJoiner line = new StringJoiner(COLUMN_SEPARATOR);
      for (Column column : columns) {
        List<String> lines = column.linesByRow().get(rowIndex);
        String text = lineIndex < lines.size() ? lines.get(lineIndex) : "";
        String padding = " ".repeat(column.width() - text.length());
        line.add(
            column.isRightAligned()
                ? padding + styleFunction.apply(text)
                : styleFunction.apply(text) + padding);
      }
      appendLine(line.toString().stripTrailing());
    }
  }
}
