package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.text.BadInputException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** References to environment variables, written {@code ${NAME}}. {@code $${NAME}} is literal. */
final class Variables {
  static final Pattern REFERENCE = Pattern.compile("\\$(\\$?)\\{([A-Z][A-Z0-9_]*)}");

  private Variables() {}

  /** Replaces each reference in {@code text} with its value in {@code environment}. */
  static String expandReferences(String text, Map<String, String> environment) {
    return REFERENCE
        .matcher(text)
        .replaceAll(reference -> {
          String value =
              reference.group(1).isEmpty()
                  ? environment.get(reference.group(2))
                  : reference.group().substring(1);
          if (value == null) {
            throw new BadInputException(
                "the environment variable %1$s is not set; set it, or write $${%1$s} for the literal text"
                    .formatted(reference.group(2)));
          }
          return Matcher.quoteReplacement(value);
        });
  }

  /** Returns the values in {@code environment} of the variables to which {@code text} refers. */
  static List<String> listReferencedValues(String text, Map<String, String> environment) {
    return REFERENCE
        .matcher(text)
        .results()
        .map(match -> environment.getOrDefault(match.group(2), ""))
        .toList();
  }
}
