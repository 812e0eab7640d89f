package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.text.SecretSyntax.HIDDEN_MARKER;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A stored plan with its secrets restored, from the environment and from options given again. */
public final class RestoredPlan {
  private final Map<SettingText, String> restoredTexts = new HashMap<>();

  /** The inverse of {@link #restoredTexts}. */
  private final Map<SettingText, String> storedTexts = new HashMap<>();

  private final Plan plan;

  /**
   * Matches each stored value that has a hidden part with the first unused value of {@code options}
   * that is equal in its other parts.
   */
  public RestoredPlan(Plan storedPlan, SettingValues options) {
    // The stored plan lists a value once, however many requests of a mix have it.
    List<SettingText> unusedOptions =
        new ArrayList<>(options.listTexts().stream().distinct().toList());
    Set<Setting<?>> hiddenSettings = new HashSet<>();
    // This has no values. It carries the templates of the options and of the stored values.
    SettingValues templates = options.withoutSettings(options);
    for (SettingText storedText : storedPlan.listTexts()) {
      Setting<?> setting = storedText.setting();
      String restoredText;
      if (HIDDEN_MARKER.matcher(storedText.text()).find()) {
        hiddenSettings.add(setting);
        restoredText = removeMatchingOption(storedText, unusedOptions);
      } else {
        restoredText =
            templates
                .expandVariables(setting, List.of(storedText.text()), setting.getOptionName())
                .getFirst();
      }
      restoredTexts.put(storedText, restoredText);
      storedTexts.put(new SettingText(setting, restoredText), storedText.text());
    }
    for (SettingText option : unusedOptions) {
      // A mix that is given again for its secrets repeats its other values too.
      boolean mayRepeat = hiddenSettings.contains(option.setting()) || options.hasSetting(Axis.MIX);
      if (!storedTexts.containsKey(option) || !mayRepeat) {
        throw new BadInputException(
                "uses the stored plan, in which this %s replaces no hidden value; leave the other options out"
                    .formatted(option.setting().getOptionName()))
            .withLocation("--resume");
      }
    }
    plan = storedPlan.replaceValues(restoredTexts).withOverrides(templates);
  }

  private static String removeMatchingOption(SettingText storedText, List<SettingText> options) {
    Pattern pattern =
        Pattern.compile(
            Stream.of(storedText.text().split(HIDDEN_MARKER + "|" + Variables.REFERENCE, -1))
                .map(Pattern::quote)
                .collect(joining(".+")),
            Pattern.DOTALL
                | (storedText.setting().equals(Options.HEADER) ? Pattern.CASE_INSENSITIVE : 0));
    for (SettingText option : options) {
      if (option.setting().equals(storedText.setting())
          && pattern.matcher(option.text()).matches()
          && !HIDDEN_MARKER.matcher(option.text()).find()) {
        options.remove(option);
        return option.text();
      }
    }
    throw createMissingSecretError(storedText.setting(), storedText.text());
  }

  /** Refuses a plan in which a secret is still hidden, such as a result's {@code plan.yaml}. */
  static void checkComplete(Plan plan) {
    for (SettingText settingText : plan.listTexts()) {
      if (HIDDEN_MARKER.matcher(settingText.text()).find()) {
        throw createMissingSecretError(
            settingText.setting(), SecretSyntax.hideSecrets(settingText.text()));
      }
    }
  }

  private static BadInputException createMissingSecretError(Setting<?> setting, String text) {
    String optionPrefix = setting.getOptionName() + (text.startsWith("-") ? "=" : " ");
    String quotedValue = TextUtils.quoteForShell(HIDDEN_MARKER.matcher(text).replaceAll("VALUE"));
    return new BadInputException(
        "a secret was not stored; give it again with " + optionPrefix + quotedValue);
  }

  public Plan getPlan() {
    return plan;
  }

  /** Returns the cell of the restored plan that {@code storedCell} stands for. */
  public Cell restoreCell(Cell storedCell) {
    return storedCell.replaceValues(restoredTexts);
  }

  /** The inverse of {@link #restoreCell}, so that new trials have the cells of the stored ones. */
  public Cell toStoredCell(Cell cell) {
    return cell.replaceValues(storedTexts);
  }
}
