package dev.socketbench.report.document;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Builds a table column by column, with one row per item. Key columns must be added first. */
public final class TableBuilder<R> {
  private final List<R> items;
  private final List<String> headers = new ArrayList<>();
  private final List<String> exportHeaders = new ArrayList<>();
  private final List<Function<R, Table.Value>> valueExtractors = new ArrayList<>();
  private int keyColumnCount;

  TableBuilder(Collection<R> items) {
    this.items = List.copyOf(items);
  }

  /** Adds a column that identifies the row. */
  public TableBuilder<R> keyColumn(String header, Function<R, String> formatter) {
    if (keyColumnCount < headers.size()) {
      throw new IllegalStateException("key column " + header + " must precede all value columns");
    }
    keyColumnCount++;
    return column(header, formatter);
  }

  /** Adds one key column per header. {@code formatter} must return one value per header. */
  public TableBuilder<R> keyColumns(List<String> keyHeaders, Function<R, List<String>> formatter) {
    for (int i = 0; i < keyHeaders.size(); i++) {
      int index = i;
      keyColumn(keyHeaders.get(i), item -> formatter.apply(item).get(index));
    }
    return this;
  }

  public TableBuilder<R> column(String header, Function<R, String> formatter) {
    return styledColumn(header, formatter.andThen(Table.Value::of));
  }

  /** Adds a column that shows {@link Table#MISSING} where an item has no entry. */
  public TableBuilder<R> optionalColumn(String header, Function<R, Optional<String>> formatter) {
    return column(header, item -> formatter.apply(item).orElse(Table.MISSING));
  }

  /** Adds a column of values with their marks, which shows {@link Table#MISSING} for no value. */
  public TableBuilder<R> markedColumn(
      String header,
      Function<R, Optional<DisplayValue>> valueExtractor,
      Function<DisplayValue, String> formatter) {
    return styledColumn(
        header,
        item ->
            valueExtractor
                .apply(item)
                .map(value -> value.toTableValue(formatter))
                .orElse(Table.MISSING_VALUE));
  }

  /** Adds a column whose values can have marks, a detail, a heat map intensity or a colour. */
  public TableBuilder<R> styledColumn(String header, Function<R, Table.Value> valueExtractor) {
    headers.add(header);
    exportHeaders.add(header);
    valueExtractors.add(valueExtractor);
    return this;
  }

  /** Sets the CSV export header of the last column. */
  public TableBuilder<R> exportHeader(String header) {
    exportHeaders.set(exportHeaders.size() - 1, header);
    return this;
  }

  /** Appends {@code unit} to the CSV export header of the last column. */
  public TableBuilder<R> exportUnit(String unit) {
    return exportHeader(headers.getLast() + " (" + unit + ")");
  }

  public Table build(String caption) {
    List<List<Table.Value>> rows = new ArrayList<>();
    for (R item : items) {
      rows.add(valueExtractors.stream().map(valueExtractor -> valueExtractor.apply(item)).toList());
    }
    return new Table(
        caption, List.copyOf(headers), keyColumnCount, rows, List.copyOf(exportHeaders));
  }
}
