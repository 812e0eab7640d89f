package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The method and the target of an HTTP request, such as {@code GET /items?page=2}. */
public final class RequestSyntax implements Syntax<String> {
  public static final String NONE = "none";

  /** RFC 9112 recommends that servers support request lines of this length. */
  private static final int MAX_LENGTH = 8000;

  private static final Pattern SYNTAX = Pattern.compile("(?:([A-Za-z-]+) +)?(/[!-~]*|\\*)");

  /** The method defaults to GET. */
  @Override
  public String parse(String text) {
    // TemplateParser checks what is in braces, and has the better message for it.
    Matcher matcher = SYNTAX.matcher(text.replaceAll("\\{[^{}\\p{Cc}]*", "{"));
    if (text.equals(NONE)) {
      return text;
    } else if (text.length() > MAX_LENGTH) {
      throw new BadInputException(
          "longer than the limit of " + TextUtils.formatCount(MAX_LENGTH, "character"));
    } else if (!matcher.matches()) {
      throw BadInputException.ofValue(
          text,
          "a method and a path, such as 'GET /items', with spaces and"
              + " non-ASCII characters percent-encoded");
    }
    String method = matcher.group(1) == null ? "GET" : matcher.group(1).toUpperCase(Locale.ROOT);
    if (method.equals("CONNECT")) {
      throw new BadInputException("CONNECT opens a tunnel, which has no replies to measure");
    }
    return method + " " + text.substring(matcher.start(2));
  }
}
