package dev.socketbench.worker;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Redacts JVM arguments for publication. They come from the command line, the environment and
 * option files.
 */
final class JvmArgumentRedactor {
  /** JVM flags and sizes. Other option values may be paths or commands. */
  private static final Pattern SAFE_OPTION_PATTERN =
      Pattern.compile(
          "-XX:[+-]\\w+|-XX:\\w+=([\\d.]+[kKmMgG]?|[a-z]+)|-X[a-z]+(\\d+[kKmMgG]?|:(auto|on|off|disable|all=warning:stderr))?|--?[a-z-]+|--(enable-native-access|sun-misc-unsafe-memory-access)=[\\w-]+");

  /** Boolean, Netty and JDK properties. In other properties, even a number may be a secret. */
  private static final Pattern SAFE_PROPERTY_PATTERN =
      Pattern.compile("-D[\\w.-]+(=true|=false)?|-D(io\\.netty|jdk)\\.[\\w.]+=\\w+");

  private static final Pattern SECRET_PROPERTY_PATTERN =
      Pattern.compile("(?i)-D[^=]*(pass|pwd|secret|token|key|credential|auth|user|host|dir).*");

  /** The option name, which is all that remains of a redacted argument. */
  private static final Pattern OPTION_NAME_PATTERN =
      Pattern.compile("^(-XX:\\w+=|-agentlib:\\w+=?|-[\\w.-]+[=:]?)?");

  private JvmArgumentRedactor() {}

  static String redactArguments(List<String> arguments) {
    return arguments.stream().map(JvmArgumentRedactor::redactArguments).collect(joining(" "));
  }

  private static String redactArguments(String argument) {
    return SAFE_OPTION_PATTERN.matcher(argument).matches()
            || (SAFE_PROPERTY_PATTERN.matcher(argument).matches()
                && !SECRET_PROPERTY_PATTERN.matcher(argument).matches())
        ? argument
        : OPTION_NAME_PATTERN.matcher(argument).results().findFirst().orElseThrow().group() + "...";
  }
}
