package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.text.SecretSyntax.HIDDEN;
import static dev.socketbench.experiment.text.SecretSyntax.HIDDEN_MARKER;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.SecretFragments;
import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Content;
import dev.socketbench.experiment.value.Header;
import dev.socketbench.experiment.value.HttpUrl;
import dev.socketbench.experiment.value.TemplateParser;
import java.io.File;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Removes the secrets of one plan from everything that is stored or printed. Workers get the plan
 * itself; files, reports and the terminal get only what this class returns. It is thread-safe.
 *
 * <p>Distinct values of a setting have distinct redacted values, so contenders stay distinct. A
 * redacted value always parses, and redacting it again changes nothing.
 */
public final class Redactor {
  private static final int MIN_SECRET_LENGTH = 4;

  /** Where a message starts to quote a reply or a program's output. */
  private static final Pattern QUOTATION_START = Pattern.compile("(?<!\\w)'|: ");

  private static final Pattern SHELL_WORD = Pattern.compile("(?:[^\\s'\\\\]++|\\\\.|'[^']*+')++");

  private static final Pattern STORABLE_USER_INFO =
      Pattern.compile("(?:[^:@]*:)?%1$s|%1$s:|%2$s".formatted(Variables.REFERENCE, HIDDEN_MARKER));

  /** A larger file has too many fragments to store. */
  private static final long MAX_MASKED_FILE_BYTES = 512 * 1024;

  /** The redacted text of each value of the plan. */
  private final Map<SettingText, String> redactedTexts = new LinkedHashMap<>();

  /** The distinctive values of the plan that contain secrets, longest first. */
  private final List<SettingText> secretValues;

  private final Map<String, String> secretVariables;
  private final SecretFragments secretFragments = new SecretFragments();

  /** Whether a request file's content is unknown, so that any reply or output may reveal it. */
  private boolean hasUnmaskedFile;

  Redactor(Plan plan, Map<String, String> environment) {
    secretVariables = SecretSyntax.findSecretVariables(environment);
    Set<SettingText> usedTexts = new HashSet<>();
    for (SettingText inputValue : plan.listTexts()) {
      String template = plan.getTemplate(inputValue.text());
      for (String referencedValue : Variables.listReferencedValues(template, environment)) {
        // A path such as ${JAVA_HOME} is no secret, and its fragments occur in other paths.
        if (referencedValue.length() >= MIN_SECRET_LENGTH && !new File(referencedValue).exists()) {
          addSecret(referencedValue);
        }
      }
      String redactedText = redactValue(inputValue.setting(), template, inputValue.text());
      Matcher markerMatcher = HIDDEN_MARKER.matcher(redactedText);
      boolean hasMarker = markerMatcher.find();
      for (int i = 2;
          hasMarker && !usedTexts.add(new SettingText(inputValue.setting(), redactedText));
          i++) {
        redactedText = markerMatcher.replaceFirst("<hidden-" + i + ">");
      }
      redactedTexts.put(inputValue, redactedText);
    }
    secretValues =
        redactedTexts.keySet().stream()
            .filter(inputValue -> !inputValue.text().equals(redactedTexts.get(inputValue)))
            .filter(inputValue -> inputValue.text().length() >= MIN_SECRET_LENGTH)
            .filter(inputValue -> !SecretSyntax.isOrdinaryWord(inputValue.text()))
            .sorted(Comparator.comparingInt(inputValue -> -inputValue.text().length()))
            .toList();
    secretVariables.values().forEach(this::addSecret);
    // Workers and programs inherit variables such as DATABASE_URL and JAVA_TOOL_OPTIONS.
    environment
        .values()
        .forEach(inputValue -> SecretSyntax.hideSecrets(inputValue, this::addSecret));
  }

  /** Creates the redactor for stored results. It reads no file that {@code plan} names. */
  public static Redactor of(Plan plan) {
    return new Redactor(plan, System.getenv());
  }

  /** Creates the redactor for a run, which also masks the content of the plan's request files. */
  public static Redactor forRun(Plan plan) {
    Redactor redactor = of(plan);
    findRequestFiles(plan).forEach(content -> redactor.maskFile(content, true));
    plan.listTexts().forEach(settingText -> redactor.maskLineFiles(settingText.text()));
    return redactor;
  }

  private void maskLineFiles(String template) {
    TemplateParser.PLACEHOLDER
        .matcher(template)
        .results()
        .filter(placeholder -> placeholder.group(1).equals("line"))
        .forEach(
            placeholder -> maskFile(new Content("@" + placeholder.group(2).strip(), false), false));
  }

  private void maskFile(Content content, boolean isTemplate) {
    File file = new File(content.text().substring(1));
    if (file.isFile() && file.length() <= MAX_MASKED_FILE_BYTES) {
      byte[] bytes = content.readBytes();
      secretFragments.addSecret(bytes);
      if (isTemplate) {
        maskLineFiles(new String(bytes, UTF_8));
      } else {
        new String(bytes, UTF_8)
            .lines()
            .map(TemplateParser::percentEncodeLine)
            .forEach(this::addSecret);
      }
    } else {
      // The file is too large, or is a pipe, which can be read only once.
      hasUnmaskedFile = true;
    }
  }

  /** Returns the values of {@code --body} and {@code --send} that name files. */
  public static List<Content> findRequestFiles(Plan plan) {
    return plan.listTexts().stream()
        .filter(value -> List.of(Options.BODY, Options.SEND).contains(value.setting()))
        .filter(value -> value.text().startsWith("@"))
        .map(value -> new Content(value.text(), false))
        .toList();
  }

  private void addSecret(String secret) {
    secretFragments.addSecret(secret.getBytes(UTF_8));
  }

  private String redactValue(Setting<?> setting, String template, String text) {
    if (setting.equals(Axis.SERVER) || setting.equals(Axis.CLIENT)) {
      HttpUrl.parse(text).ifPresent(this::addCredentials);
      return HttpUrl.parse(template).map(this::redactUrl).orElse(text);
    }
    // The name of a header or a program is never a secret, and must stay as it is.
    int startIndex =
        setting.equals(Options.HEADER)
            ? template.indexOf(": ") + 2
            : setting.equals(Options.PROGRAM) ? template.indexOf('=') + 1 : 0;
    String namePrefix = template.substring(0, startIndex);
    String value = template.substring(startIndex);
    String redactedText = SecretSyntax.replaceVariables(value, secretVariables);
    if (setting.equals(Options.PROGRAM) && value.contains("'")) {
      // Within single quotes the shell would not expand a reference that we insert.
      for (String secret : secretVariables.values()) {
        value = value.replace(secret, HIDDEN);
      }
      redactedText = value;
    }
    if (setting.equals(Options.HEADER) && isSecretHeader(Header.parse(text), redactedText)) {
      addSecret(value);
      redactedText = HIDDEN;
    } else if (setting.equals(Options.JVM_OPTION) && redactedText.matches("[^\"]* [^\"]*")) {
      // The option is one argument, so its value does not end at a space.
      redactedText =
          SecretSyntax.hideSecrets('"' + redactedText + '"', this::addSecret).replace("\"", "");
    } else {
      redactedText = SecretSyntax.hideSecrets(redactedText, this::addSecret);
    }
    if (namePrefix.concat(redactedText).equals(text)) {
      return text;
    }
    // A reference cannot replace what the syntax requires, such as a number or a request's method.
    return setting
        .normalizeTemplate(namePrefix + redactedText)
        .or(() -> hidePath(setting, text))
        .or(() ->
            setting.normalizeTemplate(
                namePrefix + SecretSyntax.hideSecrets(text.substring(startIndex), _ -> {})))
        .or(() ->
            setting.normalizeTemplate(namePrefix + HIDDEN + " {port}").filter(_ -> startIndex > 0))
        .orElse(text);
  }

  /** A server may quote the credentials of {@code url}, decoded or as they were sent. */
  private void addCredentials(HttpUrl url) {
    url.findBasicToken()
        .ifPresent(token -> {
          addSecret(token);
          String[] userAndPassword = url.decodeCredentials().split(":", 2);
          addSecret(userAndPassword[userAndPassword[1].isEmpty() ? 0 : 1]);
        });
  }

  /** Hides all of the userinfo, since the user may be a token, unless its secret is a reference. */
  private String redactUrl(HttpUrl url) {
    if (url.userInfo().isEmpty() && !url.hasTarget()) {
      return url.toString();
    }
    String userInfo = SecretSyntax.replaceVariables(url.userInfo(), secretVariables);
    boolean isStorable = userInfo.isEmpty() || STORABLE_USER_INFO.matcher(userInfo).matches();
    String target = SecretSyntax.replaceVariables(url.path() + url.query(), secretVariables);
    return new HttpUrl(
            url.scheme(),
            isStorable ? userInfo : HIDDEN,
            url.authority(),
            SecretSyntax.hideSecrets(target, this::addSecret),
            "")
        .toString();
  }

  /** Whether the values of {@code setting} end with an HTTP path. */
  static boolean takesPath(Setting<?> setting) {
    return setting.equals(Axis.REQUEST) || setting.equals(Options.READY);
  }

  /** Returns {@code text} with its whole path hidden, if {@code setting} takes an HTTP path. */
  private static Optional<String> hidePath(Setting<?> setting, String text) {
    return takesPath(setting)
        ? setting.normalizeValue(text.replaceFirst("/.*", "/" + HIDDEN))
        : Optional.empty();
  }

  private static boolean isSecretHeader(Header header, String redactedValue) {
    String literalText =
        redactedValue.replaceAll(Variables.REFERENCE + "|" + TemplateParser.PLACEHOLDER, "");
    boolean hasOnlyReferences =
        !literalText.equals(redactedValue) && literalText.matches("[A-Za-z]+ |([\\w-]+=;? ?)*");
    return !header.isNonSecret()
        && !hasOnlyReferences
        && !HIDDEN_MARKER.matcher(redactedValue).matches();
  }

  public Plan redactSecrets(Plan plan) {
    return plan.replaceValues(redactedTexts);
  }

  public SettingValues redactSecrets(SettingValues values) {
    return values.replaceValues(redactedTexts);
  }

  public Cell redactSecrets(Cell cell) {
    return cell.replaceValues(redactedTexts);
  }

  /** Redacts text that we composed from whole values of the plan, such as a cell's label. */
  public String redactLabel(String label) {
    return SecretSyntax.hideSecrets(replaceKnownValues(label), _ -> {});
  }

  /** Redacts a shell command line, and keeps its quoting valid. */
  public String redactCommand(String command) {
    return SHELL_WORD
        .matcher(command)
        .replaceAll(match -> {
          String shellWord = match.group();
          boolean isPrintfArgument = shellWord.endsWith("')\"");
          String argument =
              isPrintfArgument ? shellWord : shellWord.replaceAll("'([^']*+)'|\\\\(')", "$1$2");
          String redactedText = redactLabel(argument);
          return Matcher.quoteReplacement(
              redactedText.equals(argument)
                  ? shellWord
                  : isPrintfArgument ? redactedText : TextUtils.quoteForShell(redactedText));
        });
  }

  /** Redacts a message of ours, which may end with a quoted reply or a program's output. */
  public String redactMessage(String message) {
    String text = replaceKnownValues(hasUnmaskedFile ? hideReplyExcerpt(message) : message);
    Matcher quotationMatcher = QUOTATION_START.matcher(text);
    int startIndex = quotationMatcher.find() ? quotationMatcher.start() : text.length();
    return TextUtils.escapeControls(
            secretFragments.maskSecrets(text.substring(0, startIndex), false))
        + maskOutput(text.substring(startIndex));
  }

  /** Returns {@code error} with a redacted message. */
  public BadInputException redactSecrets(BadInputException error) {
    return new BadInputException(
        secretFragments.maskSecrets(replaceKnownValues(String.valueOf(error.getMessage())), false));
  }

  /** Redacts what a worker or a program printed. */
  public String redactOutput(String output) {
    return hasUnmaskedFile
        ? HIDDEN
            + " (a request file is a pipe or exceeds "
            + Units.formatSize(MAX_MASKED_FILE_BYTES)
            + ")"
        : maskOutput(replaceKnownValues(output));
  }

  /** Hides all that {@code message} quotes, for a reply that may repeat an unknown secret. */
  public static String hideReplyExcerpt(String message) {
    return message
        .replaceFirst("(?s)(?<=Its last output: ).*", HIDDEN)
        .replaceFirst("(?s)(?<!\\w)'.*'", "'" + HIDDEN + "'");
  }

  private String maskOutput(String output) {
    return TextUtils.escapeControls(
        secretFragments.maskSecrets(SecretSyntax.hideSecrets(output, _ -> {}), true));
  }

  private String replaceKnownValues(String text) {
    String replacedText = text;
    for (SettingText secretValue : secretValues) {
      // Only the original text is searched, so that a replacement cannot create a match.
      if (text.contains(secretValue.text())) {
        replacedText =
            replacedText.replace(
                secretValue.text(), redactedTexts.getOrDefault(secretValue, HIDDEN));
      }
    }
    Map<String, String> distinctiveVariables = new HashMap<>(secretVariables);
    distinctiveVariables.values().removeIf(SecretSyntax::isOrdinaryWord);
    return SecretSyntax.replaceVariables(replacedText, distinctiveVariables);
  }
}
