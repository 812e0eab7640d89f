package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Parses, formats and serializes the values of a setting. A parser alone is a valid syntax. */
@FunctionalInterface
public interface Syntax<T> {
  Syntax<String> TEXT = text -> text;

  Syntax<Boolean> ON_OFF =
      new Syntax<>() {
        @Override
        public Boolean parse(String text) {
          return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true", "yes" -> true;
            case "off", "false", "no" -> false;
            default -> throw BadInputException.ofValue(text, "on or off");
          };
        }

        @Override
        public String format(Boolean value) {
          return value ? "on" : "off";
        }

        @Override
        public Object toJson(Boolean value) {
          return value;
        }
      };

  /** Parses one value, or throws a {@code BadInputException} that lists the accepted values. */
  T parse(String text);

  /** Returns the text that {@link #parse} reads back as {@code value}. */
  default String format(T value) {
    return String.valueOf(value);
  }

  /** Formats {@code value} for a report. */
  default String formatForDisplay(T value) {
    return format(value);
  }

  /**
   * Converts {@code value} for a stored cell: a number in the smallest unit, a boolean or a string.
   */
  default Object toJson(T value) {
    return format(value);
  }

  default T fromJson(JsonNode node) {
    return parse(node.asString());
  }

  /** Returns the comparator of the values, or empty if they are not numeric. */
  default Optional<Comparator<T>> findNumericComparator() {
    return Optional.empty();
  }

  /** Accepts the constants of {@code enumClass}, in lower case and with dashes. */
  static <T extends Enum<T>> Syntax<T> oneOf(String kind, Class<T> enumClass) {
    return new Syntax<>() {
      @Override
      public T parse(String text) {
        List<String> constantNames =
            Stream.of(enumClass.getEnumConstants()).map(this::format).toList();
        int index = constantNames.indexOf(text.toLowerCase(Locale.ROOT));
        if (index < 0) {
          throw TextUtils.createUnknownNameError(kind, text, constantNames);
        }
        return enumClass.getEnumConstants()[index];
      }

      @Override
      public String format(T value) {
        return value.name().toLowerCase(Locale.ROOT).replace('_', '-');
      }
    };
  }
}
