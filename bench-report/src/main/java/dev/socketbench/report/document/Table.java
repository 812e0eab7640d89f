package dev.socketbench.report.document;

import java.util.Collection;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A table block.
 *
 * @param keyColumnCount number of leading columns that identify a row
 * @param exportHeaders headers for CSV export, which include units because CSV has no caption
 */
public record Table(
    String caption,
    List<String> headers,
    int keyColumnCount,
    List<List<Table.Value>> rows,
    List<String> exportHeaders)
    implements Block {
  /** Placeholder for a value that was not measured. */
  public static final String MISSING = "-";

  public static final Value MISSING_VALUE = Value.of(MISSING);

  private static final Pattern NUMERIC_VALUE = Pattern.compile("[-+~<]?\\d.*|-|DL.*|UP.*|");

  /**
   * The value at one row and column.
   *
   * @param detail secondary text below {@code text}, or empty
   * @param intensity heat map intensity, from 0 to 1
   * @param colourIndex palette index of the contender that {@code text} names
   * @param marks the marks that {@code text} shows, each of which needs a legend
   */
  public record Value(
      String text,
      String detail,
      OptionalDouble intensity,
      OptionalInt colourIndex,
      List<Mark> marks) {
    public static Value of(String text) {
      return of(text, List.of());
    }

    public static Value of(String text, List<Mark> marks) {
      return new Value(text, "", OptionalDouble.empty(), OptionalInt.empty(), marks);
    }

    /** Joins {@code text} and {@code detail} into one line. */
    String toSingleLine() {
      return detail.isEmpty() ? text : text + ": " + detail;
    }
  }

  /** Returns a builder with one row per element of {@code items}. */
  public static <R> TableBuilder<R> builder(Collection<R> items) {
    return new TableBuilder<>(items);
  }

  /** Creates a table from preformatted {@code rows}. */
  public static Table of(
      String caption, List<String> headers, int keyColumnCount, List<List<String>> rows) {
    List<List<Value>> values =
        rows.stream().map(row -> row.stream().map(Value::of).toList()).toList();
    return new Table(caption, headers, keyColumnCount, values, headers);
  }

  /** Creates a table from {@code rows} that may have marks. Its first column is the key. */
  public static Table ofValues(String caption, List<String> headers, List<List<Value>> rows) {
    return new Table(caption, headers, 1, rows, headers);
  }

  /** Concatenates {@code keys} and {@code values} into one row. */
  public static List<String> concatRow(List<String> keys, String... values) {
    return Stream.concat(keys.stream(), Stream.of(values)).toList();
  }

  @Override
  public boolean isEmpty() {
    return rows.isEmpty();
  }

  /** Returns whether all values in {@code columnIndex} are short and most are numeric. */
  boolean isRightAligned(int columnIndex) {
    List<String> texts = rows.stream().map(row -> row.get(columnIndex).text()).toList();
    long numericCount = texts.stream().filter(NUMERIC_VALUE.asMatchPredicate()).count();
    return texts.stream().allMatch(text -> text.length() < 36) && 2 * numericCount > texts.size();
  }
}
