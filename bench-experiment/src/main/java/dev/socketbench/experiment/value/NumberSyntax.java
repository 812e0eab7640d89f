package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Units;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import tools.jackson.databind.JsonNode;

/**
 * The syntax of a whole number of {@code scale} from {@code min} to {@code max}, or a keyword.
 *
 * @param toNumber never called with the value of a keyword
 */
public record NumberSyntax<T>(
    Units.Scale scale,
    long min,
    long max,
    SortedMap<String, T> keywords,
    LongFunction<T> fromNumber,
    ToLongFunction<T> toNumber)
    implements Syntax<T> {
  public static NumberSyntax<Long> of(Units.Scale scale, long min, long max) {
    return new NumberSyntax<>(scale, min, max, new TreeMap<>(), Long::valueOf, Long::longValue);
  }

  /** Returns a syntax with the same range that also accepts {@code keywords}. */
  public <V> NumberSyntax<V> withKeywords(
      Map<String, V> keywords, LongFunction<V> fromNumber, ToLongFunction<V> toNumber) {
    return new NumberSyntax<>(scale, min, max, new TreeMap<>(keywords), fromNumber, toNumber);
  }

  /**
   * Returns a syntax that also accepts {@code keyword}, such as auto or none, as an empty value.
   */
  public Syntax<OptionalLong> orKeyword(String keyword) {
    return withKeywords(
        Map.of(keyword, OptionalLong.empty()), OptionalLong::of, OptionalLong::getAsLong);
  }

  @Override
  public T parse(String text) {
    T keywordValue = keywords.get(text.toLowerCase(Locale.ROOT));
    return keywordValue != null ? keywordValue : validateRange(scale.parse(text), text);
  }

  private T validateRange(OptionalLong number, String text) {
    if (number.isPresent() && number.getAsLong() >= min && number.getAsLong() <= max) {
      return fromNumber.apply(number.getAsLong());
    }
    String expectedFormat =
        switch (scale) {
          case COUNT -> "a whole number";
          case BYTES -> "a size such as 8192, 8k or 1m,";
          case NANOS -> "a time with its unit, such as 500ms, 2s or 5m,";
          case BITS_PER_SECOND -> "a rate such as 100mbit,";
        };
    String rangeText = " from " + scale.format(min) + " to " + scale.format(max);
    String keywordsText =
        keywords.isEmpty() ? "" : ", or " + String.join(" or ", keywords.keySet());
    throw BadInputException.ofValue(text, expectedFormat + rangeText + keywordsText);
  }

  private Optional<String> findKeyword(T value) {
    return keywords.keySet().stream().filter(key -> value.equals(keywords.get(key))).findFirst();
  }

  @Override
  public String format(T value) {
    return findKeyword(value).orElseGet(() -> scale.format(toNumber.applyAsLong(value)));
  }

  @Override
  public String formatForDisplay(T value) {
    return findKeyword(value)
        .orElseGet(() ->
            switch (scale) {
              case COUNT -> Units.formatCount(toNumber.applyAsLong(value));
              case BYTES -> Units.formatSize(toNumber.applyAsLong(value));
              case NANOS, BITS_PER_SECOND -> format(value);
            });
  }

  /** Keywords sort before numbers. */
  @Override
  public Optional<Comparator<T>> findNumericComparator() {
    List<T> keywordValues = List.copyOf(keywords.values());
    return Optional.of(
        Comparator.comparingLong(value ->
            keywordValues.contains(value)
                ? -1L - keywordValues.indexOf(value)
                : toNumber.applyAsLong(value)));
  }

  @Override
  public Object toJson(T value) {
    boolean isText = keywords.containsValue(value) || scale == Units.Scale.BITS_PER_SECOND;
    return isText ? format(value) : toNumber.applyAsLong(value);
  }

  @Override
  public T fromJson(JsonNode node) {
    return node.isIntegralNumber() && node.canConvertToLong()
        ? validateRange(OptionalLong.of(node.longValue()), node.asString())
        : parse(node.asString());
  }
}
