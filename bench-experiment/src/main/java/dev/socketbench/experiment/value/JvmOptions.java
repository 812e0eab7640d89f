package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.List;

/** JVM options, separated by unquoted spaces. */
public record JvmOptions(String text) {
  private static final String NONE = "none";

  public static JvmOptions parse(String text) {
    JvmOptions options = new JvmOptions(text.equalsIgnoreCase(NONE) ? NONE : text);
    options.splitArguments().forEach(JvmOptions::validateOption);
    return options;
  }

  public static String validateOption(String option) {
    if (!option.startsWith("-")) {
      throw new BadInputException(
          TextUtils.quoteValue(option) + " is not a JVM option; use one such as -Xmx2g");
    }
    return option;
  }

  public List<String> splitArguments() {
    return text.equals(NONE) ? List.of() : TextUtils.splitArguments(text);
  }

  @Override
  public String toString() {
    return text;
  }
}
