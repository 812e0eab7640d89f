package dev.socketbench.experiment.value;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import java.util.regex.Pattern;

/** A value of {@code --header}. {@code toString} returns the option value. */
public record Header(String name, String value) {
  private static final Pattern NON_SECRET_NAME =
      Pattern.compile(
          "(?i)accept(-(charset|encoding|language))?|content-(type|encoding|language)|host|origin"
              + "|user-agent|connection|keep-alive|cache-control|pragma|range|te|expect|upgrade");

  private static final Pattern CONTROL_CHARACTER = Pattern.compile("[\\p{Cc}&&[^\\t]]");

  static boolean hasControlCharacter(String text) {
    return CONTROL_CHARACTER.matcher(text).find();
  }

  /** Parses a header. Error messages never quote {@code text}, which may contain a secret. */
  public static Header parse(String text) {
    String[] parts = text.split(":", 2);
    if (hasControlCharacter(text)) {
      throw new BadInputException("a header may not contain a line break or a control character");
    } else if (parts.length < 2 || !parts[0].matches("[\\w!#$%&'*+.^`|~-]+")) {
      throw new BadInputException("a header must look like 'Name: value'");
    }
    Header header = new Header(parts[0], TextUtils.stripWhitespace(parts[1]));
    if (header.hasName("Content-Length") || header.hasName("Transfer-Encoding")) {
      throw new BadInputException(parts[0] + " follows from --body; leave it out");
    }
    return header;
  }

  public boolean hasName(String otherName) {
    return name.equalsIgnoreCase(otherName);
  }

  /** Whether this is a standard header that carries no credentials, so its value may be stored. */
  @JsonIgnore
  public boolean isNonSecret() {
    return NON_SECRET_NAME.matcher(name).matches();
  }

  /** Returns the header line, without CRLF. */
  public String formatLine() {
    return name + ": " + value;
  }

  @Override
  public String toString() {
    return formatLine();
  }
}
