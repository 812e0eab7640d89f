package dev.socketbench.experiment.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats quantities, independently of the locale. Size units are always binary. */
public final class Units {
  /** Rejects a leading zero, which results from splitting "1,024" at the comma. */
  private static final Pattern QUANTITY =
      Pattern.compile("((?:0|[1-9]\\d{0,18})(?:\\.\\d{1,9})?)\\h*(\\p{L}*)");

  private static final Pattern PERCENT = Pattern.compile("(\\d{0,2}\\.\\d{1,6}|\\d{1,2})\\h*%?");

  /** A kind of quantity, with all accepted suffixes of its units. */
  public enum Scale {
    COUNT(new Unit(1, "")),
    BYTES(
        new Unit(1L << 40, "t", "tb", "tib"),
        new Unit(1L << 30, "g", "gb", "gib"),
        new Unit(1L << 20, "m", "mb", "mib"),
        new Unit(1L << 10, "k", "kb", "kib"),
        new Unit(1, "", "b", "byte", "bytes")),
    NANOS(
        new Unit(3_600_000_000_000L, "h"),
        new Unit(60_000_000_000L, "m", "min"),
        new Unit(1_000_000_000, "s", "sec"),
        new Unit(1_000_000, "ms"),
        new Unit(1_000, "us", "\u00b5s", "\u03bcs"),
        new Unit(1, "ns")),
    BITS_PER_SECOND(
        new Unit(1_000_000_000, "gbit", "gbps"),
        new Unit(1_000_000, "mbit", "mbps"),
        new Unit(1_000, "kbit", "kbps"),
        new Unit(1, "bit"));

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<Unit> units;

    Scale(Unit... units) {
      this.units = List.of(units);
    }

    /**
     * The value of the text, or empty unless it is a whole number of this scale's smallest unit.
     */
    public OptionalLong parse(String text) {
      Matcher matcher = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
      // In many locales, 20.000 means twenty thousand.
      if (!matcher.matches() || text.endsWith(".000")) {
        return OptionalLong.empty();
      }
      if (text.equals("0")) {
        return OptionalLong.of(0);
      }
      try {
        return units.stream()
            .filter(unit -> unit.names().contains(matcher.group(2)))
            .map(unit -> new BigDecimal(matcher.group(1)).multiply(BigDecimal.valueOf(unit.size())))
            .mapToLong(BigDecimal::longValueExact)
            .findFirst();
      } catch (ArithmeticException e) {
        return OptionalLong.empty();
      }
    }

    /** The shortest text that {@link #parse} reads as exactly this value. */
    public String format(long value) {
      Unit largestUnit =
          units.stream().filter(unit -> value % unit.size() == 0).findFirst().orElseThrow();
      return value == 0 ? "0" : value / largestUnit.size() + largestUnit.names().get(0);
    }
  }

  private record Unit(long size, List<String> names) {
    Unit(long size, String... names) {
      this(size, List.of(names));
    }
  }

  private Units() {}

  /**
   * Parses a percentage below 100, with an optional "%". Returns empty if {@code text} is not one.
   */
  public static Optional<BigDecimal> parsePercent(String text) {
    Matcher matcher = PERCENT.matcher(text);
    return matcher.matches() ? Optional.of(new BigDecimal(matcher.group(1))) : Optional.empty();
  }

  /** Formats an integer with grouping separators, such as "16,000". */
  public static String formatCount(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  /**
   * Formats {@code value} with three significant digits, or all integer digits if there are more.
   */
  public static String formatDecimal(double value) {
    double magnitude = Math.abs(value);
    int decimalPlaces =
        magnitude >= 99.95 || magnitude == 0
            ? 0
            : magnitude >= 9.995 ? 1 : magnitude >= 0.9995 ? 2 : 3;
    return String.format(Locale.ROOT, "%,." + decimalPlaces + "f", value);
  }

  /** An exact size, such as "8 KiB" or "8,704 B". */
  public static String formatSize(long bytes) {
    int unitIndex = bytes == 0 ? 0 : Math.min(3, Long.numberOfTrailingZeros(bytes) / 10);
    return formatCount(bytes >> (10 * unitIndex))
        + " "
        + List.of("B", "KiB", "MiB", "GiB").get(unitIndex);
  }

  /** A measured size, such as "61.3 MiB". */
  public static String formatApproximateSize(double bytes) {
    int unitIndex = (int) Math.min(3, Math.log(Math.max(1, Math.abs(bytes))) / Math.log(1024));
    return formatDecimal(bytes / Math.pow(1024, unitIndex))
        + " "
        + List.of("B", "KiB", "MiB", "GiB").get(unitIndex);
  }

  /** A measured time, such as "43.1 ms". */
  public static String formatNanos(double nanos) {
    int unitIndex = (int) Math.min(3, Math.log10(Math.max(1, Math.abs(nanos))) / 3);
    return formatDecimal(nanos / Math.pow(1000, unitIndex))
        + " "
        + List.of("ns", "us", "ms", "s").get(unitIndex);
  }

  /** Formats a duration, such as "2 min 20 s". */
  public static String formatDuration(Duration duration) {
    if (duration.toHours() > 0) {
      return duration.toHours() + " h " + duration.toMinutesPart() + " min";
    }
    return (duration.toMinutes() > 0 ? duration.toMinutes() + " min " : "")
        + duration.toSecondsPart()
        + " s";
  }

  /** A fraction as a whole percentage. */
  public static String formatPercent(double fraction) {
    return formatCount(Math.round(100 * fraction)) + "%";
  }
}
