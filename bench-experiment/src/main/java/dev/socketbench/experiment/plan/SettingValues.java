package dev.socketbench.experiment.plan;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.value.HttpUrl;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The settings from one source: the command line, the top level of a plan, or one sweep. */
public final class SettingValues {
  private static final Pattern HOST_WITH_PASSWORD =
      Pattern.compile("(?:^|,)(?:\\w+://)?+(?!exec:)[\\w.-]*:(?!\\d+,)\\S*@");

  private final Map<Setting<?>, List<?>> explicitValues = new LinkedHashMap<>();
  private final Map<Setting<?>, String> sourceLocations = new HashMap<>();

  /** For the text of each value that came from {@code ${NAME}}, the text before expansion. */
  private final Map<String, String> templates = new HashMap<>();

  /** Parses a command-line option. {@code valueTexts} has one element per occurrence. */
  public SettingValues parseOption(Setting<?> setting, List<String> valueTexts) {
    return putValues(
        setting,
        expandVariables(setting, valueTexts, setting.getOptionName()),
        setting.getOptionName());
  }

  /**
   * Expands {@code ${NAME}} in the user's input. The shell expands a program's command, and a mix
   * expands each of its values.
   */
  List<String> expandVariables(Setting<?> setting, List<String> valueTexts, String location) {
    try {
      return valueTexts.stream()
          .map(text ->
              setting.equals(Options.PROGRAM) || setting.equals(Axis.MIX)
                  ? text
                  : expandText(setting, text))
          .toList();
    } catch (BadInputException e) {
      throw e.withLocation(location);
    }
  }

  private String expandText(Setting<?> setting, String template) {
    String text = Variables.expandReferences(template, System.getenv());
    if (text.equals(template)) {
      return text;
    }
    List<String> itemTexts =
        splitItems(setting, text).stream()
            .map(setting::normalizeValue)
            .flatMap(Optional::stream)
            .toList();
    if (itemTexts.size() < splitItems(setting, text).size()) {
      // The parser's own message would quote the variable's value.
      throw new BadInputException(
          TextUtils.quoteValue(template)
              + " does not expand to a valid value; give "
              + setting.getParamLabel());
    }
    if (itemTexts.size() == 1) {
      setting
          .normalizeTemplate(template)
          // A reference to a whole path does not parse, but tells the redactor to hide that path.
          .or(() -> Optional.of(template).filter(_ -> Redactor.takesPath(setting)))
          .ifPresent(normalizedTemplate -> templates.put(itemTexts.getFirst(), normalizedTemplate));
    }
    return itemTexts.size() == 1 ? itemTexts.getFirst() : text;
  }

  /** Returns the text with references that expanded to {@code text}, if there is one. */
  Optional<String> findTemplate(String text) {
    return Stream.concat(Stream.of(this), streamMixValues())
        .flatMap(values -> Stream.ofNullable(values.templates.get(text)))
        .findFirst();
  }

  /** Returns the settings of each request of the mix. */
  private Stream<SettingValues> streamMixValues() {
    return get(Axis.MIX).getEntries().stream().map(RequestMix.Entry::values);
  }

  /** Returns a copy with the values that {@code replacements} has new texts for replaced. */
  SettingValues replaceValues(Map<SettingText, String> replacements) {
    SettingValues copiedValues = new SettingValues();
    copiedValues.sourceLocations.putAll(sourceLocations);
    listSettings()
        .forEach(settingKey ->
            copiedValues.explicitValues.put(settingKey, replaceValues(settingKey, replacements)));
    return copiedValues;
  }

  private <T> List<T> replaceValues(Setting<T> setting, Map<SettingText, String> replacements) {
    return listValues(setting).stream()
        .map(value -> setting.replaceValue(value, replacements))
        .toList();
  }

  private static List<String> splitItems(Setting<?> setting, String text) {
    return setting.equals(Axis.SERVER) ? HttpUrl.splitServerList(text) : setting.splitValues(text);
  }

  /** Checks {@code itemTexts} as one text, since a password may have been split at a comma. */
  private static void rejectUserInfo(Setting<?> setting, List<String> itemTexts) {
    String text =
        itemTexts.stream()
            .filter(item -> !setting.equals(Axis.SERVER) || HttpUrl.parse(item.strip()).isEmpty())
            .collect(joining(","));
    boolean isAddress =
        List.of(Axis.SERVER, Options.CONNECT, Options.SERVER_ADDRESS).contains(setting);
    boolean isHost = List.of(Options.SERVER_HOST, Options.CLIENT_HOSTS).contains(setting);
    boolean isUrlList = !isHost && setting.isCommaSeparated() && text.contains("://");
    if ((isAddress || isUrlList) && text.contains("@")) {
      throw new BadInputException(
          "only an http:// or https:// URL of --server can hold a user and a password");
    } else if (isHost && HOST_WITH_PASSWORD.matcher(text).find()) {
      throw new BadInputException("a host cannot hold a password; use an SSH key");
    }
  }

  /**
   * Parses {@code valueTexts}. Parse errors and later validation errors are reported at {@code
   * location}.
   */
  SettingValues putValues(Setting<?> setting, List<String> valueTexts, String location) {
    try {
      List<String> itemTexts =
          valueTexts.stream().flatMap(text -> splitItems(setting, text).stream()).toList();

      rejectUserInfo(setting, itemTexts);
      if (setting.isSingleValued() && itemTexts.size() > 1) {
        throw new BadInputException("takes one value, not " + itemTexts.size());
      }
      boolean allowsBlank = setting.equals(Options.LABEL);
      if (itemTexts.isEmpty() || (!allowsBlank && itemTexts.stream().anyMatch(String::isBlank))) {
        throw new BadInputException("a value is missing; give " + setting.getParamLabel());
      }
      explicitValues.put(setting, itemTexts.stream().map(setting::parse).toList());
      sourceLocations.put(setting, location);
      if (hasSetting(Options.BYTES) && hasSetting(Options.DURATION)) {
        throw new BadInputException("give either --bytes or --duration, not both");
      }
      return this;
    } catch (BadInputException e) {
      throw e.withLocation(location);
    }
  }

  /** Sets {@code values}, whose validation errors are reported at {@code location}. */
  <T> void putParsed(Setting<T> setting, List<T> values, String location) {
    set(setting, values).sourceLocations.put(setting, location);
  }

  /** Sets values that are parsed already. */
  public <T> SettingValues set(Setting<T> setting, List<T> values) {
    explicitValues.put(setting, List.copyOf(values));
    return this;
  }

  /** Whether {@code setting} is set explicitly. */
  public boolean hasSetting(Setting<?> setting) {
    return explicitValues.containsKey(setting);
  }

  /** Returns the explicit values of {@code setting}, or else its defaults. */
  @SuppressWarnings("unchecked") // Each list was parsed by its own key.
  public <T> List<T> listValues(Setting<T> setting) {
    List<T> values = (List<T>) explicitValues.get(setting);
    return values != null ? values : setting.getDefaults();
  }

  /** Returns the value of a single-valued {@code setting} that has a default. */
  public <T> T get(Setting<T> setting) {
    return listValues(setting).getFirst();
  }

  /** Returns the value of a single-valued {@code setting} that has no default. */
  public <T> Optional<T> findValue(Setting<T> setting) {
    return listValues(setting).stream().findFirst();
  }

  boolean isDefault(Setting<?> setting) {
    return listValues(setting).equals(setting.getDefaults());
  }

  <T> boolean containsValue(Setting<T> setting, T value) {
    return listValues(setting).contains(value);
  }

  <T> boolean anyMatch(Setting<T> setting, Predicate<T> predicate) {
    return listValues(setting).stream().anyMatch(predicate);
  }

  /** Creates an error with {@code message}, prefixed by the source location of {@code setting}. */
  public BadInputException createValidationError(Setting<?> setting, String message) {
    return new BadInputException(message)
        .withLocation(sourceLocations.getOrDefault(setting, setting.getOptionName()));
  }

  /**
   * Throws an error with {@code message} for the first of {@code settings} that has a non-default
   * value.
   */
  void requireDefaults(String message, Setting<?>... settings) {
    for (Setting<?> setting : settings) {
      if (!isDefault(setting)) {
        throw createValidationError(setting, message);
      }
    }
  }

  /** These values as command-line arguments. */
  public List<String> toArguments() {
    List<String> arguments = new ArrayList<>();
    for (Setting<?> setting : listSettings()) {
      if (setting.equals(Options.INSECURE)) {
        arguments.add(setting.getOptionName() + (get(Options.INSECURE) ? "" : "=false"));
        continue;
      }
      List<String> valueTexts = formatValues(setting);
      String joinedText = String.join(",", valueTexts);
      // A redacted URL must be an argument of its own, or the next item would count as its secret.
      boolean canJoin =
          setting.isCommaSeparated()
              && !setting.isAmbiguousDecimal(joinedText)
              && !(setting.equals(Axis.SERVER)
                  && valueTexts.stream()
                      .flatMap(text -> HttpUrl.parse(text).stream())
                      .anyMatch(url -> url.hasTarget() || !url.userInfo().isEmpty()));
      for (String text : canJoin ? List.of(joinedText) : valueTexts) {
        arguments.addAll(
            text.startsWith("-") || text.startsWith("@")
                ? List.of(setting.getOptionName() + "=" + text)
                : List.of(setting.getOptionName(), text));
      }
    }
    return arguments;
  }

  /** Returns the explicit settings, in definition order. */
  public List<Setting<?>> listSettings() {
    return Options.ALL.stream().filter(this::hasSetting).toList();
  }

  /** Returns the text of each explicit value. A mix contributes the values of its requests. */
  List<SettingText> listTexts() {
    return listSettings().stream()
        .flatMap(setting ->
            setting.equals(Axis.MIX)
                ? streamMixValues().flatMap(values -> values.listTexts().stream())
                : formatValues(setting).stream().map(text -> new SettingText(setting, text)))
        .toList();
  }

  /** Returns the explicit settings in the structure of a plan file. */
  Map<String, Object> toDocument() {
    Map<String, Object> document = new LinkedHashMap<>();
    for (Setting<?> setting : listSettings()) {
      if (setting.equals(Axis.MIX)) {
        document.put(setting.getName(), get(Axis.MIX).toDocument());
      } else {
        List<String> valueTexts = formatValues(setting);
        document.put(
            setting.getName(), setting.isSingleValued() ? valueTexts.getFirst() : valueTexts);
      }
    }
    return document;
  }

  /** Returns {@link #toDocument} with the key {@code name} first. */
  Map<String, Object> toNamedDocument(String name) {
    Map<String, Object> document = new LinkedHashMap<>(Map.of("name", name));
    document.putAll(toDocument());
    return document;
  }

  <T> List<String> formatValues(Setting<T> setting) {
    return listValues(setting).stream().map(setting::format).toList();
  }

  /**
   * Returns a copy without the settings in {@code other}. Either of {@code --bytes} and {@code
   * --duration} removes both.
   */
  SettingValues withoutSettings(SettingValues other) {
    SettingValues remainingValues = new SettingValues();
    remainingValues.explicitValues.putAll(explicitValues);
    remainingValues.sourceLocations.putAll(sourceLocations);
    remainingValues.templates.putAll(templates);
    remainingValues.explicitValues.keySet().removeAll(other.explicitValues.keySet());
    if (other.hasSetting(Options.BYTES) || other.hasSetting(Options.DURATION)) {
      remainingValues.explicitValues.remove(Options.BYTES);
      remainingValues.explicitValues.remove(Options.DURATION);
    }
    return remainingValues;
  }

  SettingValues withOverrides(SettingValues other) {
    SettingValues mergedValues = withoutSettings(other);
    mergedValues.templates.putAll(other.templates);
    other.explicitValues.forEach((setting, values) -> {
      mergedValues.explicitValues.put(setting, values);
      mergedValues.sourceLocations.put(
          setting, other.sourceLocations.getOrDefault(setting, setting.getOptionName()));
    });
    return mergedValues;
  }
}
