package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.Locale;

/** An external server that the run starts with a shell command. */
public record Program(String name, String command) implements ServerTarget {
  private static final String PORT_PLACEHOLDER = "{port}";
  private static final String HOST_PLACEHOLDER = "{host}";

  public static Program parse(String text) {
    String[] parts = text.split("=", 2);
    String name = TextUtils.stripWhitespace(parts[0]).toLowerCase(Locale.ROOT);
    if (parts.length < 2 || !name.matches("[a-z0-9][a-z0-9._-]{0,39}")) {
      throw BadInputException.ofValue(
          text, "NAME=COMMAND, with a name of up to 40 letters, digits, dots" + " and dashes");
    }
    if (!parts[1].contains(PORT_PLACEHOLDER)) {
      throw new BadInputException(
          "the command of %s has no {port}; put it where the port to listen on goes"
              .formatted(name));
    }
    return new Program(name, parts[1].strip());
  }

  /** Returns the command with {@code host} and {@code port} substituted for the placeholders. */
  public String buildCommand(String host, int port) {
    return command
        .replace(PORT_PLACEHOLDER, String.valueOf(port))
        .replace(HOST_PLACEHOLDER, TextUtils.quoteForShell(host));
  }

  @Override
  public String toString() {
    return name + "=" + command;
  }
}
