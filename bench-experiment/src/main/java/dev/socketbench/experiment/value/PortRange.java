package dev.socketbench.experiment.value;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.text.BadInputException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ports that a server may listen on. */
public record PortRange(int from, int to) {
  /** Lets the operating system choose an ephemeral port. */
  public static final PortRange ANY = new PortRange(0, 0);

  private static final Pattern SYNTAX = Pattern.compile("(\\d{1,5})(?: *- *(\\d{1,5}))?");

  public static PortRange parse(String text) {
    Matcher matcher = SYNTAX.matcher(text);
    if (matcher.matches()) {
      String firstPortText = matcher.group(1);
      String lastPortText = requireNonNullElse(matcher.group(2), firstPortText);
      if (HostPort.isValidPort(firstPortText)
          && HostPort.isValidPort(lastPortText)
          && Integer.parseInt(firstPortText) <= Integer.parseInt(lastPortText)) {
        return new PortRange(Integer.parseInt(firstPortText), Integer.parseInt(lastPortText));
      }
    }
    throw BadInputException.ofValue(
        text, "FROM-TO, such as 7100-7199, with rising ports from 1 to" + " 65535");
  }

  @Override
  public String toString() {
    return from + "-" + to;
  }
}
