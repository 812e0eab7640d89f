package dev.socketbench.cli;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;

import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Setting;
import dev.socketbench.experiment.plan.SettingValues;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Adds a picocli option for each plan setting, and reads the parsed values. */
class SettingOptions implements CommandLine.IModelTransformer {
  List<Setting<?>> getSettings() {
    return Options.ALL;
  }

  @Override
  public CommandSpec transform(CommandSpec commandSpec) {
    for (Setting<?> setting : getSettings()) {
      if (setting.equals(Options.INSECURE)) {
        // A flag, as in curl. Its value would be mistaken for a URL argument.
        commandSpec.addOption(
            OptionSpec.builder(setting.getOptionName())
                .type(boolean.class)
                .description(setting.getHelp())
                .build());
        continue;
      }
      String[] optionNames =
          setting.equals(CONNECTIONS)
              ? new String[] {setting.getOptionName(), "--threads"}
              : new String[] {setting.getOptionName()};
      commandSpec.addOption(
          OptionSpec.builder(optionNames)
              .type(List.class)
              .auxiliaryTypes(String.class)
              .paramLabel(
                  setting.getParamLabel()
                      + (setting instanceof Axis && setting.isCommaSeparated() ? ",..." : ""))
              .description(setting.getHelp().replace("%", "%%"))
              .completionCandidates(getCompletionCandidates(setting))
              .build());
    }
    return commandSpec;
  }

  /**
   * Returns the shell completion candidates of {@code setting}. Models are loaded lazily, when the
   * script is generated.
   */
  private static @Nullable Iterable<String> getCompletionCandidates(Setting<?> setting) {
    if (setting.getParamLabel().equals("MODEL")) {
      return () -> IoModel.all().stream().map(IoModel::id).iterator();
    }
    return setting.getParamLabel().contains("|")
        ? List.of(setting.getParamLabel().split("\\|", -1))
        : null;
  }

  static SettingValues readOptionValues(CommandSpec commandSpec) {
    return readOptionValues(commandSpec, List.of());
  }

  /** The same, with {@code serverArguments} after the values of {@code --server}. */
  static SettingValues readOptionValues(CommandSpec commandSpec, List<String> serverArguments) {
    SettingValues optionValues = new SettingValues();
    for (Setting<?> setting : Options.ALL) {
      OptionSpec option =
          commandSpec.commandLine().getParseResult().matchedOption(setting.getOptionName());
      List<String> valueTexts =
          new ArrayList<>(option == null ? List.of() : option.originalStringValues());
      if (setting.equals(Options.INSECURE) && option != null) {
        valueTexts = List.of(String.valueOf(option.<Boolean>getValue()));
      } else if (setting.equals(Axis.SERVER)) {
        valueTexts.addAll(serverArguments);
      }
      if (!valueTexts.isEmpty()) {
        optionValues.parseOption(setting, valueTexts);
      }
    }
    return optionValues;
  }
}
