package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextFile;
import dev.socketbench.experiment.text.TextUtils;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.exceptions.Mark;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.dataformat.yaml.YAMLMapper;
import tools.jackson.dataformat.yaml.YAMLParser;

/**
 * Reads the settings of a plan or a mix. It uses the streaming parser, so that every error has a
 * line number, scalars are parsed as on the command line, and excess nesting is rejected at its
 * first token.
 */
final class SettingsReader {
  private static final int MAX_FILE_BYTES = 1 << 20;
  private static final Pattern GROUPED_DIGITS = Pattern.compile("\\d{1,3}(,\\d{3})+");

  private static final Pattern NO_BREAK_SPACE_AFTER_KEY =
      Pattern.compile("(?m)(?:^[ -]*(?:[\\w-]+:)?|[{,] *[\\w-]+:)[\\u00a0\\u2007\\u202f]");

  private final JsonParser parser;
  private final String sourceName;

  SettingsReader(JsonParser parser, String sourceName) {
    this.parser = parser;
    this.sourceName = sourceName;
  }

  static String readFile(Path path) {
    return TextFile.readText(path, MAX_FILE_BYTES);
  }

  /**
   * Parses {@code yaml} with {@code documentReader}, which starts at the first token.
   *
   * @param documentKind what the document holds, for error messages
   * @param emptyRemedy what to write in an empty document
   */
  static <T> T parseYaml(
      String yaml,
      String sourceName,
      String documentKind,
      String emptyRemedy,
      Function<SettingsReader, T> documentReader) {
    try (JsonParser parser = new YAMLMapper().createParser(yaml)) {
      SettingsReader reader = new SettingsReader(parser, sourceName);
      if (parser.nextToken() == null) {
        throw new BadInputException("the " + documentKind + " is empty; " + emptyRemedy)
            .withLocation(sourceName);
      }
      T document = documentReader.apply(reader);
      // A trailing "---" starts an empty document.
      if (parser.nextToken() != null && !reader.isEmptyScalar()) {
        throw reader.createParseError(
            "a second document starts here; a file holds one " + documentKind);
      }
      return document;
    } catch (BadInputException | JacksonException e) {
      throw describeError(e, yaml, sourceName);
    }
  }

  private static BadInputException describeError(
      RuntimeException error, String yaml, String sourceName) {
    // YAML does not treat a no-break space as whitespace, so its own error would mislead.
    Matcher spaceMatcher = NO_BREAK_SPACE_AFTER_KEY.matcher(yaml);
    if (spaceMatcher.find()) {
      return new BadInputException(
              "a no-break space (U+%04X) is used as whitespace; replace it with an ordinary space"
                  .formatted((int) yaml.charAt(spaceMatcher.end() - 1)))
          .withLocation(sourceName + ":" + yaml.substring(0, spaceMatcher.end()).lines().count());
    } else if (error instanceof BadInputException badInput) {
      return badInput;
    } else if (error.getCause() instanceof MarkedYamlEngineException yamlError) {
      return new BadInputException(
              "not valid YAML: " + TextUtils.toSingleLine(yamlError.getProblem()))
          .withLocation(
              sourceName + ":" + (yamlError.getProblemMark().map(Mark::getLine).orElse(0) + 1));
    }
    return new BadInputException(
            "not valid YAML: " + TextUtils.quoteValue(String.valueOf(error.getMessage())))
        .withLocation(sourceName);
  }

  JsonToken getToken() {
    return parser.currentToken();
  }

  JsonToken nextToken() {
    return parser.nextToken();
  }

  /** Passes each key of the current mapping to {@code valueReader}, which must read its value. */
  void readMapping(Consumer<String> valueReader) {
    Set<String> seenKeys = new HashSet<>();
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      String inputKey = TextUtils.stripWhitespace(parser.currentName()).toLowerCase(Locale.ROOT);
      String key = inputKey.equals("threads") ? Axis.CONNECTIONS.getName() : inputKey;
      if (!seenKeys.add(key)) {
        throw createParseError(TextUtils.quoteValue(key) + " is given twice; keep one");
      }
      valueReader.accept(key);
    }
  }

  /**
   * Returns the one of {@code settings} named {@code key}. An error may suggest {@code otherKeys}.
   */
  Setting<?> getSetting(String key, List<Setting<?>> settings, String... otherKeys) {
    List<String> knownKeys =
        Stream.concat(settings.stream().map(Setting::getName), Stream.of(otherKeys)).toList();
    if (!knownKeys.contains(key)) {
      throw TextUtils.createUnknownNameError("key", key, knownKeys).withLocation(getLocation());
    }
    return settings.get(knownKeys.indexOf(key));
  }

  /** Reads the value or list at the current token into {@code values}. */
  void readValues(Setting<?> setting, SettingValues values, String location) {
    List<String> valueTexts = new ArrayList<>();
    if (parser.currentToken() != JsonToken.START_ARRAY) {
      valueTexts.add(readItem(setting));
    } else {
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        valueTexts.add(readItem(setting));
      }
    }
    // A stored result must open without the environment of its run.
    boolean isUserInput = parser instanceof YAMLParser;
    values.putValues(
        setting,
        isUserInput ? values.expandVariables(setting, valueTexts, location) : valueTexts,
        location);
  }

  private String readItem(Setting<?> setting) {
    String text = readScalar();
    if (setting.isCommaSeparated() && GROUPED_DIGITS.matcher(text).matches()) {
      throw createParseError(
          "%s could be one number or a list; write %s or [%s]"
              .formatted(
                  TextUtils.quoteValue(text), text.replace(",", ""), text.replace(",", ", ")));
    }
    return text;
  }

  String readScalar() {
    if (parser instanceof YAMLParser yamlParser && yamlParser.isCurrentAlias()) {
      throw createParseError("YAML aliases are not supported; put shared values above 'sweeps'");
    }
    if (parser.currentToken() == null || !parser.currentToken().isScalarValue()) {
      throw createParseError(
          "nested too deeply; give a value or a list of values, and quote text that has ': ' or"
              + " starts with '{'");
    }
    return isEmptyScalar() ? "" : parser.getString();
  }

  private boolean isEmptyScalar() {
    return parser.currentToken() == JsonToken.VALUE_NULL || parser.getString().isEmpty();
  }

  String getLocation() {
    return sourceName + ":" + parser.currentTokenLocation().getLineNr();
  }

  BadInputException createParseError(String message) {
    return new BadInputException(message).withLocation(getLocation());
  }
}
