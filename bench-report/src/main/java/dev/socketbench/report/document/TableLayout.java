package dev.socketbench.report.document;

import dev.socketbench.experiment.text.TextUtils;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Fits {@code table} to {@code lineWidth} characters, by wrapping values and splitting it. */
record TableLayout(Table table, int lineWidth) {
  /** Line width of a printed page, in characters. */
  static final int PAGE_WIDTH = 100;

  static final int COLUMN_GAP = 2;

  /** Values wider than this fraction of the line width are wrapped. */
  private static final double MAX_COLUMN_WIDTH_FRACTION = 0.42;

  /** The wrapped lines of each value in a column, header first, and the longest line's length. */
  record Column(List<List<String>> linesByRow, int width, boolean isRightAligned) {}

  List<Column> wrapColumns() {
    return IntStream.range(0, table.headers().size()).mapToObj(this::wrapColumn).toList();
  }

  private Column wrapColumn(int columnIndex) {
    // In a two-column table, column 0 can use all the width that column 1 does not.
    int maxWidth =
        table.headers().size() == 2 && columnIndex == 0
            ? lineWidth - COLUMN_GAP - wrapColumn(1).width()
            : (int) (MAX_COLUMN_WIDTH_FRACTION * lineWidth);
    List<List<String>> linesByRow = new ArrayList<>();
    linesByRow.add(wrapValue(Table.Value.of(table.headers().get(columnIndex)), maxWidth));
    table.rows().forEach(row -> linesByRow.add(wrapValue(row.get(columnIndex), maxWidth)));
    int width = linesByRow.stream().flatMap(List::stream).mapToInt(String::length).max().orElse(0);
    return new Column(linesByRow, width, table.isRightAligned(columnIndex));
  }

  private static List<String> wrapValue(Table.Value value, int maxWidth) {
    return Stream.of(value.text(), value.detail())
        .filter(text -> !text.isEmpty())
        .flatMap(text -> TextUtils.wrapText(text, maxWidth).stream())
        .toList();
  }

  /** Splits the table into tables that fit the line, each with the key columns. */
  List<Table> splitTable() {
    int[] columnWidths =
        wrapColumns().stream().mapToInt(column -> column.width() + COLUMN_GAP).toArray();
    int fromColumn = table.keyColumnCount();
    int keysWidth = Arrays.stream(columnWidths, 0, fromColumn).sum();
    if (keysWidth > lineWidth - MAX_COLUMN_WIDTH_FRACTION * lineWidth && fromColumn > 1) {
      List<List<String>> rows =
          table.rows().stream()
              .map(row -> joinKeys(row.stream().map(Table.Value::toSingleLine).toList()))
              .toList();
      Table joinedTable = Table.of(table.caption(), joinKeys(table.headers()), 1, rows);
      return new TableLayout(joinedTable, lineWidth).splitTable();
    }
    List<Table> tableParts = new ArrayList<>();
    for (int column = fromColumn + 1; column < columnWidths.length; column++) {
      int valuesWidth = Arrays.stream(columnWidths, fromColumn, column + 1).sum() - COLUMN_GAP;
      if (keysWidth + valuesWidth > lineWidth) {
        tableParts.add(sliceTable(fromColumn, column));
        fromColumn = column;
      }
    }
    tableParts.add(sliceTable(fromColumn, columnWidths.length));
    return tableParts;
  }

  private List<String> joinKeys(List<String> row) {
    List<String> joinedRow = new ArrayList<>(row.subList(table.keyColumnCount(), row.size()));
    joinedRow.addFirst(String.join(", ", row.subList(0, table.keyColumnCount())));
    return joinedRow;
  }

  private Table sliceTable(int fromColumn, int toColumn) {
    String caption = fromColumn == table.keyColumnCount() ? table.caption() : "";
    List<String> headers = sliceRow(table.headers(), fromColumn, toColumn);
    List<List<Table.Value>> rows =
        table.rows().stream().map(row -> sliceRow(row, fromColumn, toColumn)).toList();
    return new Table(caption, headers, table.keyColumnCount(), rows, headers);
  }

  private <T> List<T> sliceRow(List<T> row, int fromColumn, int toColumn) {
    List<T> slice = new ArrayList<>(row.subList(0, table.keyColumnCount()));
    slice.addAll(row.subList(fromColumn, toColumn));
    return slice;
  }
}
