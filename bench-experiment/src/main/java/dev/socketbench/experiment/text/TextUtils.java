package dev.socketbench.experiment.text;

import static java.util.Comparator.comparingInt;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringTokenizer;
import org.apache.commons.text.WordUtils;
import org.apache.commons.text.matcher.StringMatcherFactory;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** String utilities for messages, reports and shell commands. */
public final class TextUtils {
  private static final int MAX_QUOTE_LENGTH = 60;
  private static final Pattern CONTROL_CHARACTER =
      Pattern.compile("(?!\\r\\n)[\\p{Cc}&&[^\\t\\n]]");

  private TextUtils() {}

  /**
   * Returns {@code text} quoted, redacted, on one line and truncated to {@code MAX_QUOTE_LENGTH}.
   */
  public static String quoteValue(String text) {
    String line = toSingleLine(SecretSyntax.hideSecrets(text));
    return "'"
        + (line.length() > MAX_QUOTE_LENGTH ? line.substring(0, MAX_QUOTE_LENGTH) + "..." : line)
        + "'";
  }

  /** Replaces line breaks and control characters in {@code text} with spaces. */
  public static String toSingleLine(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]+", " ");
  }

  /** Strips leading and trailing whitespace, including the no-break spaces of pasted text. */
  public static String stripWhitespace(String text) {
    return StringUtils.strip(text.strip(), " \t\u00a0\u2007\u202f");
  }

  /** Wraps {@code text} into lines of at most {@code maxWidth} characters. */
  public static List<String> wrapText(String text, int maxWidth) {
    String line = toSingleLine(text);
    return line.length() <= maxWidth
        ? List.of(line)
        : WordUtils.wrap(line, maxWidth, "\n", true).lines().toList();
  }

  /** Formats {@code count} with a pluralized {@code noun}, such as "1 round" or "1,200 rounds". */
  public static String formatCount(long count, String noun) {
    return Units.formatCount(count) + " " + noun + (count == 1 ? "" : "s");
  }

  /** Joins {@code items} as in "a, b and c". */
  public static String formatList(List<String> items) {
    return formatList(items, "and");
  }

  public static String formatList(List<String> items, String conjunction) {
    int lastIndex = items.size() - 1;
    return lastIndex < 1
        ? String.join("", items)
        : String.join(", ", items.subList(0, lastIndex))
            + " "
            + conjunction
            + " "
            + items.get(lastIndex);
  }

  /**
   * Quotes {@code argument} if necessary, so that a POSIX shell treats it as one literal argument.
   */
  public static String quoteForShell(String argument) {
    return argument.matches("[\\w@%+=:,./-]+")
        ? argument
        : "'" + argument.replace("'", "'\\''") + "'";
  }

  /** Splits {@code text} at unquoted spaces. */
  public static List<String> splitArguments(String text) {
    var matcherFactory = StringMatcherFactory.INSTANCE;
    return new StringTokenizer(text, matcherFactory.splitMatcher(), matcherFactory.quoteMatcher())
        .getTokenList();
  }

  /** Creates the error for a {@code name} that is not in {@code knownNames}, with a suggestion. */
  public static BadInputException createUnknownNameError(
      String kind, String name, Collection<String> knownNames) {
    return new BadInputException(
        "unknown "
            + kind
            + " "
            + quoteValue(name)
            + formatSuggestion(name, knownNames)
            + "; use one of "
            + String.join(", ", knownNames));
  }

  /** Suggests the known name with the smallest edit distance to {@code name}, or returns "". */
  public static String formatSuggestion(String name, Collection<String> knownNames) {
    var editDistance = new LevenshteinDistance(4);
    String lowerCaseName = name.toLowerCase(Locale.ROOT);
    return knownNames.stream()
        .filter(candidate -> editDistance.apply(lowerCaseName, candidate) >= 0)
        .min(comparingInt(candidate -> editDistance.apply(lowerCaseName, candidate)))
        .map(closestName -> " (did you mean '" + closestName + "'?)")
        .orElse("");
  }

  /** Writes each control character except tab and line feed as {@code \xNN}. */
  public static String escapeControls(String text) {
    return CONTROL_CHARACTER
        .matcher(text)
        .replaceAll(controlMatch -> "\\\\x%02x".formatted((int) controlMatch.group().charAt(0)));
  }
}
