package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.NumberSyntax;
import dev.socketbench.experiment.value.Syntax;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonToken;

/** Reads the list of requests of a mix, from a file of its own or from within a plan. */
final class MixFile {
  private static final int MAX_REQUESTS = 64;

  private static final Setting<String> NAME = defineKey("name", MixFile::parseName, "NAME", "");
  private static final Setting<Long> WEIGHT =
      defineKey("weight", NumberSyntax.of(Units.Scale.COUNT, 1, 10_000), "N", "1");
  private static final Setting<Long> CONNECTIONS =
      defineKey("connections", NumberSyntax.of(Units.Scale.COUNT, 1, 1_000_000), "N", "");

  private static final List<Setting<?>> KEYS =
      List.of(
          NAME,
          Axis.REQUEST,
          Options.HEADER,
          Options.BODY,
          Options.EXPECT_STATUS,
          Options.EXPECT_BODY,
          WEIGHT,
          CONNECTIONS);

  private static final String EXPECTED_LIST =
      "give a list of requests, each with lines such as '- name: item' and '  request: GET /item'";

  private MixFile() {}

  private static <T> Setting<T> defineKey(
      String name, Syntax<T> syntax, String paramLabel, String defaultsText) {
    return new Setting<>(name, Setting.Kind.RUN, syntax, paramLabel, defaultsText, "");
  }

  private static String parseName(String text) {
    if (!text.matches("[\\p{L}\\p{N}][\\p{L}\\p{M}\\p{N}_. /-]{0,39}")) {
      throw BadInputException.ofValue(text, "a name of up to 40 letters, digits, spaces and _./-");
    }
    return text;
  }

  /** Parses {@code yaml}, naming {@code sourceName} in error messages. */
  static List<RequestMix.Entry> parse(String yaml, String sourceName) {
    return SettingsReader.parseYaml(
        yaml,
        sourceName,
        "mix",
        EXPECTED_LIST,
        reader -> {
          if (reader.getToken() != JsonToken.START_ARRAY
              || reader.nextToken() == JsonToken.END_ARRAY) {
            throw reader.createParseError(EXPECTED_LIST);
          }
          return readEntries(reader);
        });
  }

  /** Reads a list of requests, from the first token of its first element to its end. */
  static List<RequestMix.Entry> readEntries(SettingsReader reader) {
    List<RequestMix.Entry> entries = new ArrayList<>();
    for (; reader.getToken() != JsonToken.END_ARRAY; reader.nextToken()) {
      String location = reader.getLocation();
      RequestMix.Entry entry = readEntry(reader);
      if (entries.stream().anyMatch(otherEntry -> otherEntry.name().equals(entry.name()))) {
        throw new BadInputException("two requests are named " + TextUtils.quoteValue(entry.name()))
            .withLocation(location);
      } else if (entries.size() == MAX_REQUESTS) {
        throw new BadInputException("more than the limit of " + MAX_REQUESTS + " requests")
            .withLocation(location);
      }
      entries.add(entry);
    }
    return entries;
  }

  private static RequestMix.Entry readEntry(SettingsReader reader) {
    String location = reader.getLocation();
    if (reader.getToken() != JsonToken.START_OBJECT) {
      throw reader.createParseError(EXPECTED_LIST);
    }
    SettingValues values = new SettingValues();
    reader.readMapping(key -> {
      Setting<?> setting = reader.getSetting(key, KEYS);
      String keyLocation = reader.getLocation() + ": " + key;
      reader.nextToken();
      reader.readValues(setting, values, keyLocation);
    });

    if (!values.hasSetting(NAME) || values.isDefault(Axis.REQUEST)) {
      throw new BadInputException("each request needs both 'name' and 'request'")
          .withLocation(location);
    } else if (values.listValues(Axis.REQUEST).size() > 1) {
      throw values.createValidationError(Axis.REQUEST, "takes one value; name each request");
    } else if (values.hasSetting(WEIGHT) && values.hasSetting(CONNECTIONS)) {
      throw values.createValidationError(
          WEIGHT, "a request with connections of its own has no weight; keep one of the two");
    }
    int connectionCount = values.findValue(CONNECTIONS).orElse(0L).intValue();
    int weight = connectionCount > 0 ? 0 : values.get(WEIGHT).intValue();
    return new RequestMix.Entry(values.get(NAME), weight, connectionCount, values);
  }
}
