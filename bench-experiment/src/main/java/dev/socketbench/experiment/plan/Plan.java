package dev.socketbench.experiment.plan;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A benchmark definition: settings, and optional named sweeps that override some of them. */
public final class Plan {
  public static final int MAX_TRIALS = 100_000;

  private final SettingValues defaults;
  private final Map<String, SettingValues> valuesBySweepName;

  Plan(SettingValues defaults, Map<String, SettingValues> valuesBySweepName) {
    this.defaults = defaults;
    this.valuesBySweepName = valuesBySweepName;
  }

  /** A plan of one unnamed sweep. */
  public static Plan of(SettingValues values) {
    return new Plan(values, Map.of());
  }

  /** The settings of the whole run. */
  public SettingValues getValues() {
    return defaults;
  }

  public List<Sweep> listSweeps() {
    if (valuesBySweepName.isEmpty()) {
      return List.of(new Sweep("", defaults));
    }
    return valuesBySweepName.entrySet().stream()
        .map(sweepEntry ->
            new Sweep(sweepEntry.getKey(), defaults.withOverrides(sweepEntry.getValue())))
        .toList();
  }

  /**
   * Whether {@code --precision} or {@code --require} may add rounds, up to {@code --time-limit}.
   */
  public boolean hasAdaptiveRounds() {
    return defaults.hasSetting(Options.PRECISION) || defaults.hasSetting(Options.REQUIRE);
  }

  /** Returns this plan with {@code roundCount} rounds in the sweeps that do not set theirs. */
  public Plan withDefaultRounds(int roundCount) {
    return withDefault(Options.ROUNDS, OptionalLong.of(roundCount));
  }

  /** The cells of every sweep. */
  public Stream<Cell> streamCells() {
    return listSweeps().stream().flatMap(Sweep::streamCells);
  }

  /**
   * Returns this plan with only the named sweeps that match {@code sweepFilter}. At least one must
   * match.
   */
  public Plan filterSweeps(Predicate<Sweep> sweepFilter) {
    Map<String, SettingValues> retainedSweeps = new LinkedHashMap<>(valuesBySweepName);
    retainedSweeps
        .keySet()
        .retainAll(listSweeps().stream().filter(sweepFilter).map(Sweep::name).toList());
    return new Plan(defaults, retainedSweeps);
  }

  /** Removes sweeps that equal an earlier sweep, which overriding options can cause. */
  public Plan withoutDuplicateSweeps() {
    Set<Map<String, Object>> seenDocuments = new HashSet<>();
    return filterSweeps(sweep -> seenDocuments.add(sweep.values().toDocument()));
  }

  /** Returns this plan with {@code options} overriding the values of every sweep. */
  public Plan withOverrides(SettingValues options) {
    return mapSweeps(
        defaults.withOverrides(options), sweepValues -> sweepValues.withoutSettings(options));
  }

  /** Applies {@code mapper} to the values of {@code axis} wherever the axis is set explicitly. */
  public <T> Plan mapAxisValues(Axis<T> axis, UnaryOperator<List<T>> mapper) {
    UnaryOperator<SettingValues> valuesMapper =
        values ->
            values.hasSetting(axis)
                ? values
                    .withoutSettings(new SettingValues())
                    .set(axis, mapper.apply(values.listValues(axis)))
                : values;
    return mapSweeps(valuesMapper.apply(defaults), valuesMapper);
  }

  /** Returns this plan with {@code value} as the default of {@code setting}. */
  public <T> Plan withDefault(Setting<T> setting, T value) {
    return withDefaults(setting, List.of(value));
  }

  <T> Plan withDefaults(Setting<T> setting, List<T> values) {
    return new Plan(
        new SettingValues().set(setting, values).withOverrides(defaults), valuesBySweepName);
  }

  /**
   * Returns this plan with the defaults that {@code defaultsFunction} derives from each sweep's
   * values.
   */
  public Plan withDerivedDefaults(UnaryOperator<SettingValues> defaultsFunction) {
    if (valuesBySweepName.isEmpty()) {
      return of(defaultsFunction.apply(defaults).withOverrides(defaults));
    }
    return mapSweeps(
        defaults,
        sweepValues ->
            defaultsFunction
                .apply(defaults.withOverrides(sweepValues))
                .withoutSettings(defaults)
                .withOverrides(sweepValues));
  }

  /** Returns a copy with the values that {@code replacements} has new texts for replaced. */
  Plan replaceValues(Map<SettingText, String> replacements) {
    return mapSweeps(
        defaults.replaceValues(replacements), values -> values.replaceValues(replacements));
  }

  /** Returns each distinct explicit value, in the order of the plan's file. */
  List<SettingText> listTexts() {
    return listValues().stream().flatMap(values -> values.listTexts().stream()).distinct().toList();
  }

  /** Returns {@code text} as it was before its references to variables were expanded. */
  String getTemplate(String text) {
    return listValues().stream()
        .flatMap(values -> values.findTemplate(text).stream())
        .findFirst()
        .orElse(text);
  }

  private List<SettingValues> listValues() {
    return Stream.concat(Stream.of(defaults), valuesBySweepName.values().stream()).toList();
  }

  private Plan mapSweeps(SettingValues newDefaults, UnaryOperator<SettingValues> mapper) {
    Map<String, SettingValues> newSweeps = new LinkedHashMap<>();
    valuesBySweepName.forEach((name, values) -> newSweeps.put(name, mapper.apply(values)));
    return new Plan(newDefaults, newSweeps);
  }

  /** The plan in the structure of a plan file. */
  @JsonValue
  Map<String, Object> toDocument() {
    Map<String, Object> document = defaults.toDocument();
    if (!valuesBySweepName.isEmpty()) {
      document.put(
          "sweeps",
          valuesBySweepName.entrySet().stream()
              .map(sweepEntry -> sweepEntry.getValue().toNamedDocument(sweepEntry.getKey()))
              .toList());
    }
    return document;
  }
}
