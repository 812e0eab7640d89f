package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Reads and writes plans. */
public final class PlanFile {
  private static final int MAX_SWEEPS = 1000;

  private final SettingsReader reader;

  private PlanFile(SettingsReader reader) {
    this.reader = reader;
  }

  /** Reads a user's plan. */
  public static Plan readPlan(Path planPath) {
    return parse(SettingsReader.readFile(planPath), planPath.toString());
  }

  /** Parses {@code yaml}, naming {@code sourceName} in error messages. */
  public static Plan parse(String yaml, String sourceName) {
    return SettingsReader.parseYaml(
        yaml,
        sourceName,
        "plan",
        "give lines such as 'connections: [1, 8]'",
        reader -> new PlanFile(reader).readPlan());
  }

  /** Reads a plan that is embedded in another document, from the parser's current token. */
  public static Plan readPlan(JsonParser parser, String sourceName) {
    return new PlanFile(new SettingsReader(parser, sourceName)).readPlan();
  }

  /** The plan as YAML that {@link #parse} reads back. */
  public static String toYaml(Plan plan) {
    return new YAMLMapper().writeValueAsString(plan);
  }

  private Plan readPlan() {
    SettingValues defaults = new SettingValues();
    Map<String, SettingValues> valuesBySweepName = new LinkedHashMap<>();
    readMapping(defaults, "sweeps", () -> readSweeps(valuesBySweepName));
    return new Plan(defaults, valuesBySweepName);
  }

  /** Reads settings, and one other key: a plan's sweeps or a sweep's name. */
  private void readMapping(SettingValues values, String otherKey, Runnable otherKeyReader) {
    if (reader.getToken() != JsonToken.START_OBJECT) {
      throw reader.createParseError(
          "expected lines of 'key: value', such as 'connections: [1, 8]'");
    }
    reader.readMapping(key -> {
      if (key.equals(otherKey)) {
        reader.nextToken();
        otherKeyReader.run();
        return;
      }

      Setting<?> setting = reader.getSetting(key, Options.ALL, otherKey);
      if (otherKey.equals("name") && !setting.isAllowedInSweep()) {
        throw reader.createParseError(
            TextUtils.quoteValue(key) + " applies to the whole run; move it out of the sweep");
      }
      String location = reader.getLocation() + ": " + key;
      if (reader.nextToken() == JsonToken.START_ARRAY && setting.equals(Axis.MIX)) {
        reader.nextToken();
        values.putParsed(Axis.MIX, List.of(RequestMix.of(MixFile.readEntries(reader))), location);
      } else {
        reader.readValues(setting, values, location);
      }
    });
  }

  private void readSweeps(Map<String, SettingValues> valuesBySweepName) {
    if (reader.getToken() != JsonToken.START_ARRAY) {
      readSweep(valuesBySweepName);
      return;
    }
    while (reader.nextToken() != JsonToken.END_ARRAY) {
      readSweep(valuesBySweepName);
    }
  }

  private void readSweep(Map<String, SettingValues> valuesBySweepName) {
    String location = reader.getLocation();
    SettingValues values = new SettingValues();
    List<String> sweepNameHolder =
        new ArrayList<>(List.of("sweep-" + (valuesBySweepName.size() + 1)));
    readMapping(values, "name", () -> sweepNameHolder.set(0, reader.readScalar()));
    if (valuesBySweepName.put(sweepNameHolder.get(0), values) != null) {
      throw new BadInputException(
              "two sweeps are named " + TextUtils.quoteValue(sweepNameHolder.get(0)))
          .withLocation(location);
    }
    if (valuesBySweepName.size() > MAX_SWEEPS) {
      throw reader.createParseError(
          "more than the limit of " + TextUtils.formatCount(MAX_SWEEPS, "sweep"));
    }
  }
}
