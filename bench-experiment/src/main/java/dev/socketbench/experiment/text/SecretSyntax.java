package dev.socketbench.experiment.text;

import static java.util.stream.Collectors.toUnmodifiableMap;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recognizes a secret by its name or its position, without knowing its value. */
public final class SecretSyntax {
  /** What is stored in place of a secret. */
  public static final String HIDDEN = "<hidden>";

  /** {@link #HIDDEN}, or the numbered form that keeps two redacted values distinct. */
  public static final Pattern HIDDEN_MARKER = Pattern.compile("<hidden(?:-\\d+)?>");

  /** Shorter environment values would match unrelated text. */
  private static final int MIN_VARIABLE_LENGTH = 6;

  /** Matches a name in lower case, with its words separated by spaces. */
  private static final Pattern SECRET_NAME =
      Pattern.compile(
          "(?!.*\\b(file|path|dir|sock|type|size|length|timeout|ttl|enabled)$)"
              + "(.*(passw(or)?d|passphrase|secret|credential|token(?!s|iz)).*|.*(api|access|private|master)key|.*(require|store|key)pass|.*sess(ion)?"
              + " ?id|(.*"
              + " )?(pass|pwd|pw|key|(master|o)?auth|authorization|cookie|session|sig|signature|jwt))");

  /** A reference, a placeholder or a switch, none of which reveals anything. */
  private static final Pattern NOT_A_SECRET =
      Pattern.compile(
          "(?:Bearer |Basic )?(?:\\$\\{\\w+}|\\$[A-Z][A-Z0-9_]*|\\$\\(.*|<hidden(?:-\\d+)?>)"
              // A value that ends at a space has only the start of {{int MIN MAX}} or {{line
              // FILE}}.
              + "|(?:Bearer |Basic )?(?:(?:\\{\\{[^{}\"]*}})++|\\{\\{(?:int|line)?)"
              + "|\\.\\.\\.|\\{port}|true|false|yes|no|on|off|none|null|");

  /** A name, with any subscripts as in {@code user[password]}, plain or percent-encoded. */
  private static final String NAME =
      "(?<![\\w.-])(?<name>[\\w.-]{1,100}+(?:(?:\\[|%5[Bb])[\\w-]*+(?:]|%5[Dd])){0,8}+)";

  private static final int MAX_JSON_DEPTH = 6;

  /** A line break, or its escape in {@code --send} and in a quoted reply. */
  private static final String LINE_BREAK = "(?:\\r?\\n|(?:\\\\r)?\\\\n)";

  private static final String REST_OF_LINE = "(?:[^\\r\\n\\\\]++|\\\\(?![rn]))++";

  /** A quoted string, or a word that ends before the next field of a query or a form. */
  private static final String VALUE =
      "[\"']?+(?<value>(?<=\")[^\"]*+|(?<=')[^']*+"
          + "|(?:[^\\s\"'&;\\\\]++|[&;](?![\\w.-]+=|[\\s&]|$)|\\\\(?![rn\"])|['\"](?=\\w))++)";

  /** Each has the group {@code value}. One with the group {@code name} needs a secret-like name. */
  private static final List<Pattern> SYNTAXES =
      List.of(
              // URL userinfo, with and without a scheme.
              "://[^\\s/:@]*+:(?!\\d+[/,]|\\$\\{\\w+}@)(?<value>[^\\s\"']+)@",
              "https?://(?<value>[^\\s/:@\"']++)@",
              "(?<![\\w/:.-])[\\w.-]++:(?!//)(?<value>[^\\s\"'@/]++)@(?!sha256)",
              "(?<!\\S)(?:-u|--user) [\"']?[\\w.@-]++:(?!\\d+\\b)(?<value>[^\\s\"']++)",
              // A whole quoted argument, whose value may contain spaces.
              "(?<!\\S)([\"'])" + NAME + "=(?<value>(?:(?!\\1).)*+)\\1(?!\\S)",
              "(?<!\\S)(?=-D)" + NAME + "=(?<value>[^\\s\"']++)",
              NAME + "(?:=| ++= *+)" + VALUE,
              "jdbc:oracle:\\w++:[^\\s/@]++/(?<value>[^\\s\"'@]++)@",
              "(?<![^\\s\"'])(?=-)" + NAME + " ++(?!-)" + VALUE,
              // JSON, also inside a quoted string; XML.
              "\"" + NAME + "\"\\s*+:\\s*+\"?+(?<value>(?<=\")(?:[^\"\\\\]++|\\\\.)*+|[\\d.-]++)",
              "\"" + NAME + "\\\\++\"\\s*+:\\s*+\\\\++\"(?<value>[^\"\\\\]*+)",
              "\""
                  + NAME
                  + "\\\\*+\"\\s*+:\\s*+(?<value>"
                  + buildJsonContainerRegex(MAX_JSON_DEPTH)
                  + ")",
              "<(?:[\\w.-]++:)?" + NAME + "(?:\\s[^<>]*+)?>(?<value><!\\[CDATA\\[.*?]]>|[^<]++)</",
              // A quoted value in GraphQL, JavaScript or Python; a multipart form field.
              "(?!-)" + NAME + "'?: *+\\\\*+([\"'])(?<value>(?:(?!\\\\*+\\2).)++)",
              "\\bname=\\\\*+\""
                  + NAME
                  + "\\\\*+\""
                  + LINE_BREAK
                  + "{2}(?<value>"
                  + REST_OF_LINE
                  + ")",
              // A header or a YAML key, in a quoted argument or on its own line.
              "([\"'])" + NAME + ": ++(?<value>(?:(?!\\1|\\\\[rn]).)++)",
              "(?:^|" + LINE_BREAK + ") *+(?<name>\\w[\\w-]*+): ++(?<value>" + REST_OF_LINE + ")",
              "\\bBearer (?<value>[\\w.~+/=-]{8,}+)",
              // Redis, as a RESP array and inline.
              "(?i:AUTH)%1$s(?<value>(?:\\$\\d+%1$s%2$s%1$s?)++)"
                  .formatted(LINE_BREAK, REST_OF_LINE),
              "(?:(?:^|%s)(?i:AUTH|PASS)|\\bAUTH|(?<!-)\\brequirepass) ++(?<value>%s)"
                  .formatted(LINE_BREAK, REST_OF_LINE))
          .stream()
          .map(Pattern::compile)
          .toList();

  private static final Map<String, String> SECRET_VARIABLES = findSecretVariables(System.getenv());

  private SecretSyntax() {}

  /** Returns a regex for a JSON array or object with up to {@code depth} levels. */
  private static String buildJsonContainerRegex(int depth) {
    String nestedRegex = depth > 1 ? "|" + buildJsonContainerRegex(depth - 1) : "";
    return "[\\[{](?:\"(?:[^\"\\\\]++|\\\\.)*+\"|[^\\[\\]{}]" + nestedRegex + ")*+[\\]}]";
  }

  /** Whether {@code name}, in any naming convention, suggests that its value is a secret. */
  private static boolean isSecretName(String name) {
    String normalizedName =
        name.replaceFirst("^-D", "")
            .replaceAll("(?<=[a-z])(?=[A-Z])|(?:%5[BbDd]|[\\W_])+", " ")
            .replaceFirst("[ \\d]+$", "")
            .toLowerCase(Locale.ROOT);
    return SECRET_NAME.matcher(normalizedName).matches();
  }

  /** Returns the variables of {@code environment} that have secret-like names. */
  public static Map<String, String> findSecretVariables(Map<String, String> environment) {
    return environment.entrySet().stream()
        .filter(variable -> variable.getKey().matches("(?!PWD$|.*SESSION$)[A-Z][A-Z0-9_]*"))
        .filter(variable -> isSecretName(variable.getKey()))
        .filter(variable -> variable.getValue().length() >= MIN_VARIABLE_LENGTH)
        .collect(toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));
  }

  /** Replaces each value of {@code variables} with {@code ${NAME}}, the longest first. */
  public static String replaceVariables(String text, Map<String, String> variables) {
    List<Map.Entry<String, String>> variablesByDescendingLength =
        variables.entrySet().stream()
            .filter(variable -> text.contains(variable.getValue()))
            .sorted(
                Map.Entry.<String, String>comparingByValue((a, b) -> b.length() - a.length())
                    .thenComparing(Map.Entry.comparingByKey()))
            .toList();
    String redactedText = text;
    for (Map.Entry<String, String> variable : variablesByDescendingLength) {
      String quotedValue = Pattern.quote(variable.getValue());
      // A value such as "postgres" must not match in "postgresql" or "postgres://".
      String pattern =
          isOrdinaryWord(variable.getValue())
              ? "(?<![^\\s\"'=:/])" + quotedValue + "(?![^\\s\"'&@;,\\\\])"
              : quotedValue;
      redactedText = redactedText.replaceAll(pattern, "\\${" + variable.getKey() + "}");
    }
    return redactedText;
  }

  /** Whether {@code text} is a word or a number that unrelated text is likely to contain. */
  public static boolean isOrdinaryWord(String text) {
    return text.length() < 12 && text.matches("[A-Z]?[a-z]+|\\d{1,7}");
  }

  /** Hides the secrets that are recognizable without a plan, in input that an error quotes. */
  public static String hideSecrets(String text) {
    return hideSecrets(replaceVariables(text, SECRET_VARIABLES), _ -> {});
  }

  /** Replaces each secret with {@link #HIDDEN}, and passes its value to {@code secretConsumer}. */
  public static String hideSecrets(String text, Consumer<String> secretConsumer) {
    StringBuilder redactedText = new StringBuilder(text);
    for (Pattern syntaxPattern : SYNTAXES) {
      boolean hasName = syntaxPattern.namedGroups().containsKey("name");
      Matcher matcher = syntaxPattern.matcher(redactedText);
      for (int searchIndex = 0;
          searchIndex < redactedText.length() && matcher.find(searchIndex); ) {
        String value = matcher.group("value");
        int valueStartIndex = matcher.start("value");
        if (hasName && !isSecretName(matcher.group("name"))) {
          // The value may contain a secret of its own, as in -Durl=jdbc:x?password=y.
          searchIndex = matcher.end("name");
        } else if (NOT_A_SECRET.matcher(value).matches()) {
          searchIndex = matcher.end("value");
        } else {
          secretConsumer.accept(value);
          redactedText.replace(valueStartIndex, matcher.end("value"), HIDDEN);
          searchIndex = valueStartIndex + HIDDEN.length();
        }
      }
    }
    return redactedText.toString();
  }
}
