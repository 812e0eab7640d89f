package dev.socketbench.experiment.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.core.Placeholder;
import dev.socketbench.core.RequestTemplate;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits the text of an HTTP request into fixed parts and placeholders. */
public final class TemplateParser {
  /** Where in a request a text is sent. */
  public enum Position {
    /** The method and the request target. */
    REQUEST_LINE("\\{[A-Za-z][^{}]*}"),
    HEADER("(?<!\\$)" + SINGLE_BRACES),
    /** Braces are common in bodies, so only those where a value would start are suspect. */
    BODY("(?<=^|[\"':=/]|: )" + SINGLE_BRACES);

    /** Matches what was probably meant as a placeholder. */
    private final Pattern mistakePattern;

    Position(String mistakeRegex) {
      mistakePattern = Pattern.compile(mistakeRegex);
    }
  }

  /** Group 1 is a placeholder's name, and group 2 its arguments. */
  public static final Pattern PLACEHOLDER =
      Pattern.compile("\\{\\{\\s*+([A-Za-z$][^\\s{}]*+)([^{}]*+)}}");

  private static final String SINGLE_BRACES = "\\{(?:[A-Za-z]\\w*+|(?:int|line) [^{}\"]*+)}";
  private static final Pattern UNCLOSED = Pattern.compile("\\{\\{\\s*+[A-Za-z][^{}\\n]{0,30}}?");
  private static final List<String> NAMES = List.of("int", "sequence", "uuid", "line", "brace");
  private static final String ESCAPE_HINT = "for a literal { write {{brace}}";

  private final Function<String, String> fileReader;
  private final boolean rejectsSingleBraces;

  /**
   * Creates a parser.
   *
   * @param fileReader returns the text of a file that {@code {{line FILE}}} names
   * @param rejectsSingleBraces whether text such as {@code {id}} is an error
   */
  public TemplateParser(Function<String, String> fileReader, boolean rejectsSingleBraces) {
    this.fileReader = fileReader;
    this.rejectsSingleBraces = rejectsSingleBraces;
  }

  /** Returns the text of {@code body}, or empty if it is binary or lacks {@code delimiter}. */
  private static Optional<String> decodeBody(byte[] body, String delimiter) {
    String latin1Text = new String(body, ISO_8859_1);
    if (!latin1Text.contains(delimiter) || latin1Text.indexOf(0) >= 0) {
      return Optional.empty();
    }
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString());
    } catch (CharacterCodingException e) {
      return Optional.empty();
    }
  }

  /** Parses a body. One that is not UTF-8 text has no placeholders. */
  public List<RequestTemplate.Part> parseBody(byte[] body) {
    return decodeBody(body, rejectsSingleBraces ? "{" : "{{")
        .map(text -> parseText(text, Position.BODY))
        .orElseGet(() -> List.of(new RequestTemplate.Text(body)));
  }

  /** Returns the template that {@link #parseText} reads as the literal {@code text}. */
  public static String escapeText(String text) {
    return text.replaceAll("\\{(?=\\{)", "{{brace}}");
  }

  /** Returns the template that {@link #parseBody} reads as the literal {@code body}. */
  public static byte[] escapeBody(byte[] body) {
    return decodeBody(body, "{{").map(text -> escapeText(text).getBytes(UTF_8)).orElse(body);
  }

  public List<RequestTemplate.Part> parseText(String text, Position position) {
    List<RequestTemplate.Part> parts = new ArrayList<>();
    Matcher matcher = PLACEHOLDER.matcher(text);
    int startIndex = 0;
    while (matcher.find()) {
      parts.add(parseFixedText(text, startIndex, matcher.start(), position));
      try {
        parts.add(parsePlaceholder(matcher.group(1), matcher.group(2).strip(), position));
      } catch (BadInputException e) {
        throw addLineNumber(e, text, matcher.start());
      }
      startIndex = matcher.end();
    }
    parts.add(parseFixedText(text, startIndex, text.length(), position));
    return parts;
  }

  private RequestTemplate.Part parseFixedText(
      String text, int startIndex, int endIndex, Position position) {
    Matcher unclosedMatcher = UNCLOSED.matcher(text).region(startIndex, endIndex);
    Matcher mistakeMatcher =
        position
            .mistakePattern
            .matcher(text)
            .region(startIndex, endIndex)
            .useTransparentBounds(true)
            .useAnchoringBounds(false);
    String fixedText = text.substring(startIndex, endIndex);
    if (unclosedMatcher.find()) {
      throw createBraceError("does not end with }}", unclosedMatcher, text, position);
    } else if (rejectsSingleBraces && mistakeMatcher.find()) {
      throw createBraceError(
          "is not a placeholder; use two braces, as in {{int 1 100}}",
          mistakeMatcher,
          text,
          position);
    } else if (position == Position.REQUEST_LINE
        && !fixedText.matches(startIndex == 0 ? "[A-Z-]+ [!-~]*" : "[!-~]*")) {
      throw new BadInputException("spaces and non-ASCII characters must be percent-encoded");
    }
    return new RequestTemplate.Text(fixedText.getBytes(UTF_8));
  }

  /** Does not quote a header, which may hold a secret. */
  private static BadInputException createBraceError(
      String problem, Matcher matcher, String text, Position position) {
    String subject =
        position == Position.HEADER ? "the text in braces" : TextUtils.quoteValue(matcher.group());
    return addLineNumber(
        new BadInputException(subject + " " + problem + "; " + ESCAPE_HINT), text, matcher.start());
  }

  private static BadInputException addLineNumber(BadInputException error, String text, int index) {
    return text.strip().contains("\n")
        ? error.withLocation("line " + text.substring(0, index + 1).lines().count())
        : error;
  }

  private RequestTemplate.Part parsePlaceholder(String name, String arguments, Position position) {
    if (!NAMES.contains(name)) {
      throw new BadInputException(
          "unknown placeholder %s; use {{int MIN MAX}}, {{sequence}}, {{uuid}} or {{line FILE}}, and %s"
              .formatted(TextUtils.quoteValue(name), ESCAPE_HINT));
    } else if (name.equals("int")) {
      return parseRandomInt(arguments);
    } else if (name.equals("line")) {
      return readLines(arguments, position);
    } else if (!arguments.isEmpty()) {
      throw new BadInputException("{{" + name + "}} takes no arguments");
    }
    return switch (name) {
      case "sequence" -> new Placeholder.SequenceNumber();
      case "uuid" -> new Placeholder.RandomUuid();
      default -> new RequestTemplate.Text(new byte[] {'{'});
    };
  }

  private static Placeholder parseRandomInt(String arguments) {
    String[] bounds = arguments.split("\\s+", -1);
    if (!arguments.matches("-?\\d{1,18}\\s+-?\\d{1,18}")
        || Long.parseLong(bounds[0]) > Long.parseLong(bounds[1])) {
      throw BadInputException.ofValue(
          ("{{int " + arguments).strip() + "}}",
          "{{int MIN MAX}}, with whole numbers of up to 18 digits and MIN <= MAX");
    }
    return new Placeholder.RandomInt(Long.parseLong(bounds[0]), Long.parseLong(bounds[1]));
  }

  /**
   * No line can end the request line or a header: it is percent-encoded in the one, and has no
   * control character in the other. A body is delimited by its length.
   */
  private Placeholder readLines(String fileName, Position position) {
    if (fileName.isEmpty()) {
      throw new BadInputException("{{line FILE}} needs the name of a file");
    }
    List<byte[]> lines = new ArrayList<>();
    int lineNumber = 0;
    for (String rawLine : fileReader.apply(fileName).lines().toList()) {
      lineNumber++;
      String line = TextUtils.stripWhitespace(rawLine);
      if (position == Position.HEADER && Header.hasControlCharacter(line)) {
        throw new BadInputException("a header may not contain a control character")
            .withLocation(fileName + ":" + lineNumber);
      } else if (position == Position.REQUEST_LINE) {
        line = percentEncodeLine(line);
      }
      if (!line.isEmpty()) {
        lines.add(line.getBytes(UTF_8));
      }
    }
    if (lines.isEmpty()) {
      throw new BadInputException("the file has no lines").withLocation(fileName);
    }
    return new Placeholder.RandomLine(lines);
  }

  /** Returns {@code line}, of a {@code {{line FILE}}} file, as it is sent in a request target. */
  public static String percentEncodeLine(String line) {
    return URLEncoder.encode(TextUtils.stripWhitespace(line), UTF_8).replace("+", "%20");
  }
}
