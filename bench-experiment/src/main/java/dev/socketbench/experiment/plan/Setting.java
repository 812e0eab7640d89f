package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.value.Syntax;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A configurable value of a plan. Its command-line option, plan file key and help text are all
 * derived from its definition in {@link Options} or {@link Axis}.
 */
public sealed class Setting<T> permits Axis {
  /** The scope of a setting and the number of values that it takes. */
  enum Kind {
    /** A comma-separated list, for the plan or for one sweep. */
    AXIS,
    /** Like {@code AXIS}, but not split at commas. */
    AXIS_REPEATED,
    /** One value, for the plan or for one sweep. */
    SWEEP,
    /** One value for the whole run. */
    RUN,
    /** Like {@code RUN}, but with leading and trailing whitespace preserved. */
    RUN_VERBATIM,
    /** A comma-separated list for the whole run. */
    RUN_LIST,
    /** Any number of values for the whole run, not split at commas. */
    RUN_REPEATED
  }

  private final String name;
  private final Kind kind;
  private final Syntax<T> syntax;
  private final String paramLabel;
  private final String defaultsText;
  private final String helpText;
  private volatile @Nullable List<T> parsedDefaults;

  Setting(
      String name,
      Kind kind,
      Syntax<T> syntax,
      String paramLabel,
      String defaultsText,
      String helpText) {
    this.name = name;
    this.kind = kind;
    this.syntax = syntax;
    this.paramLabel = paramLabel;
    this.defaultsText = defaultsText;
    this.helpText = helpText;
  }

  /** The key in a plan file. */
  public String getName() {
    return name;
  }

  /** The command-line option. */
  public String getOptionName() {
    return "--" + name;
  }

  /** Returns the placeholder for the value in the help text. */
  public String getParamLabel() {
    return paramLabel;
  }

  /** One sentence of help, with the default. */
  public String getHelp() {
    return defaultsText.isEmpty() ? helpText : helpText + " Default: " + defaultsText + ".";
  }

  /** Formats {@code value} in the syntax of an option or a plan file. */
  public String format(T value) {
    return syntax.format(value);
  }

  /** Formats {@code value} for a report. */
  public String formatForDisplay(T value) {
    return syntax.formatForDisplay(value);
  }

  public T parse(String text) {
    return syntax.parse(
        kind == Kind.RUN_REPEATED || kind == Kind.RUN_VERBATIM
            ? text
            : TextUtils.stripWhitespace(text));
  }

  /**
   * Returns {@code template} as {@link #format} writes it, if it parses with its references to
   * environment variables left in place.
   */
  Optional<String> normalizeTemplate(String template) {
    return normalizeValue(template)
        .filter(text ->
            Variables.REFERENCE
                .matcher(template)
                .results()
                .allMatch(reference -> text.contains(reference.group())));
  }

  /** Returns {@code text} as {@link #format} writes it, if it parses. */
  Optional<String> normalizeValue(String text) {
    try {
      return Optional.of(format(parse(text)));
    } catch (BadInputException e) {
      return Optional.empty();
    }
  }

  /** Returns {@code value}, or the value whose text {@code replacements} has for it. */
  @SuppressWarnings("unchecked") // A mix is replaced with a mix.
  T replaceValue(T value, Map<SettingText, String> replacements) {
    if (value instanceof RequestMix mix) {
      return (T) mix.replaceValues(replacements);
    }
    String text = format(value);
    String replacement = replacements.getOrDefault(new SettingText(this, text), text);
    return replacement.equals(text) ? value : parse(replacement);
  }

  boolean isSingleValued() {
    return kind == Kind.SWEEP || kind == Kind.RUN || kind == Kind.RUN_VERBATIM || equals(Axis.MIX);
  }

  boolean isAllowedInSweep() {
    return this instanceof Axis || kind == Kind.SWEEP;
  }

  Syntax<T> getSyntax() {
    return syntax;
  }

  public boolean isCommaSeparated() {
    return kind == Kind.AXIS || kind == Kind.RUN_LIST;
  }

  /** Splits the text of one option or one plan scalar into items. */
  List<String> splitValues(String text) {
    for (String part : text.split(",\\h+", -1)) {
      if (isAmbiguousDecimal(part)) {
        throw new BadInputException(
            "%s could be one number or a list; write %s, or '%s' with a space"
                .formatted(
                    TextUtils.quoteValue(part), part.replace(',', '.'), part.replace(",", ", ")));
      }
    }
    return isCommaSeparated() ? List.of(text.split(",", -1)) : List.of(text);
  }

  /**
   * Whether {@code text} also parses as one value with a decimal comma: true for 1,5k, false for
   * 512,1k.
   */
  boolean isAmbiguousDecimal(String text) {
    return isCommaSeparated()
        && syntax.findNumericComparator().isPresent()
        && text.matches("[^,]*\\d,\\d[^,]*")
        // Trailing zeros, as in 0,10ms and 1000,0, indicate a list.
        && !text.matches("0,[1-9]\\d*0\\h*\\p{L}+|\\d+,0")
        && normalizeValue(text.replace(',', '.')).isPresent();
  }

  public List<T> getDefaults() {
    // Not in the constructor: a syntax may refer to settings that are defined after this one.
    List<T> defaultValues = parsedDefaults;
    if (defaultValues == null) {
      defaultValues =
          defaultsText.isEmpty()
              ? List.of()
              : splitValues(defaultsText).stream().map(this::parse).toList();
      parsedDefaults = defaultValues;
    }
    return defaultValues;
  }

  @Override
  public String toString() {
    return name;
  }
}
