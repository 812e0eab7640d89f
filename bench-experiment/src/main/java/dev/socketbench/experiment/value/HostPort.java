package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A host name or IP address with a port, or a socket file with {@link #UNIX_SOCKET_PORT}. */
public record HostPort(String host, int port) {
  public static final int UNIX_SOCKET_PORT = -1;

  /** A name, an IPv4 address, or an IPv6 address in brackets. */
  static final String HOST_REGEX = "(\\w[\\w.-]*|\\[[\\p{XDigit}:.]+(?:%[\\w.-]+)?])";

  private static final Pattern SYNTAX = Pattern.compile(HOST_REGEX + ":(\\d{1,5})");

  public static HostPort parse(String text) {
    Matcher matcher = SYNTAX.matcher(text);
    if (!matcher.matches() || !isValidPort(matcher.group(2))) {
      throw BadInputException.ofValue(
          text, "HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535");
    }
    return new HostPort(parseHost(matcher.group(1)), Integer.parseInt(matcher.group(2)));
  }

  /** Parses a host name or IP address without a port. */
  public static String parseHost(String text) {
    if (!text.matches(HOST_REGEX + "|(?=.*:.*:)[\\p{XDigit}:.]+")) {
      throw BadInputException.ofValue(text, "a name or an IP address, without a port");
    }
    return text.replaceAll("[\\[\\]]", "");
  }

  static boolean isValidPort(String portText) {
    int port = Integer.parseInt(portText);
    return port >= 1 && port <= 65_535;
  }

  static String formatHost(String host) {
    return host.contains(":") ? "[" + host + "]" : host;
  }

  @Override
  public String toString() {
    return port == UNIX_SOCKET_PORT ? host : formatHost(host) + ":" + port;
  }
}
