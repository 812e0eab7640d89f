package dev.socketbench.experiment.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.SecretSyntax;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The parts of an {@code http} or {@code https} URL. {@code java.net.URI} would reject a redacted
 * URL, and characters that browsers and curl accept. An absent part is empty.
 *
 * @param authority the host and the optional port, which {@link #parseAddress} validates
 * @param query includes its question mark
 */
public record HttpUrl(String scheme, String userInfo, String authority, String path, String query) {
  private static final Pattern SYNTAX =
      Pattern.compile("(?is)(https?)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)([^#]*).*");

  private static final Pattern URL_SEPARATOR = Pattern.compile("(?i),(?=\\h*(?:https?|tcp)://)");

  /** A URL, which ends at a comma only if it has neither a path nor a query. */
  private static final Pattern FIRST_ITEM =
      Pattern.compile("(?is)\\h*https?://(?:[^/?#]*@)?+[^/?#,]*+(?:/?(?=,)|.*)|[^,]*");

  /** Group 1 is text that a request line cannot contain. A placeholder is skipped. */
  private static final Pattern UNSAFE_TEXT = Pattern.compile("\\{\\{.*?}}|([^!-~]+)");

  /** Returns empty if {@code text} has another scheme, or none. */
  public static Optional<HttpUrl> parse(String text) {
    Matcher matcher = SYNTAX.matcher(text);
    if (!matcher.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new HttpUrl(
            matcher.group(1).toLowerCase(Locale.ROOT),
            matcher.group(2) == null ? "" : matcher.group(2),
            matcher.group(3),
            matcher.group(4),
            matcher.group(5)));
  }

  /** Splits a list of servers at each comma that is not part of a URL. */
  public static List<String> splitServerList(String text) {
    List<String> items = new ArrayList<>();
    for (String part : URL_SEPARATOR.split(text, -1)) {
      String firstItem = FIRST_ITEM.matcher(part).results().findFirst().orElseThrow().group();
      items.add(firstItem);
      if (firstItem.length() < part.length()) {
        items.addAll(List.of(part.substring(firstItem.length() + 1).split(",", -1)));
      }
    }
    return items;
  }

  /** Normalizes a value of the server axis. A path, a query and userinfo are case-sensitive. */
  public static String normalizeServerName(String name) {
    return parse(name)
        .filter(url -> url.hasTarget() || !url.userInfo.isEmpty())
        .map(HttpUrl::toString)
        .orElse(name.toLowerCase(Locale.ROOT));
  }

  /** Returns the host and the port, which defaults to that of the scheme. */
  HostPort parseAddress() {
    String defaultPort = scheme.equals("https") ? ":443" : ":80";
    try {
      return HostPort.parse(
          authority.matches(HostPort.HOST_REGEX) ? authority + defaultPort : authority);
    } catch (BadInputException e) {
      // The parser's message quotes the authority, which may be the start of a password.
      throw authority.contains(":") && userInfo.isEmpty() && !authority.startsWith("[")
          ? new BadInputException(
              "a URL's port must be from 1 to 65535; in a password, write / as %2F, ? as %3F and #"
                  + " as %23")
          : e;
    }
  }

  /** Whether this URL has a query, or a path other than the root. */
  public boolean hasTarget() {
    return path.length() > 1 || !query.isEmpty();
  }

  /**
   * Returns the request target for {@code requestTarget}, whose path and query are appended to this
   * URL's. The path {@code /} appends nothing.
   */
  public String resolveTarget(String requestTarget) {
    if (!hasTarget() || requestTarget.equals("*")) {
      return requestTarget;
    }
    String[] parts = requestTarget.split("\\?", 2);
    String basePath = encodeUnsafeText(path.isEmpty() ? "/" : path);
    return (parts[0].equals("/") ? basePath : basePath.replaceFirst("/$", "") + parts[0])
        + encodeUnsafeText(query)
        + (parts.length == 1 ? "" : (query.isEmpty() ? "?" : "&") + parts[1]);
  }

  private static String encodeUnsafeText(String text) {
    HexFormat percentFormat = HexFormat.of().withPrefix("%").withUpperCase();
    return UNSAFE_TEXT
        .matcher(text)
        .replaceAll(match ->
            match.group(1) == null ? "$0" : percentFormat.formatHex(match.group().getBytes(UTF_8)));
  }

  /**
   * Returns {@code user:password}, percent-decoded. A percent sign that starts no escape is kept.
   */
  public String decodeCredentials() {
    String escapedUserInfo = userInfo.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B");
    return URLDecoder.decode(escapedUserInfo, UTF_8) + (userInfo.contains(":") ? "" : ":");
  }

  /** Returns the token of Basic authentication (RFC 7617), if this URL has userinfo. */
  public Optional<String> findBasicToken() {
    return userInfo.isEmpty()
        ? Optional.empty()
        : Optional.of(Base64.getEncoder().encodeToString(decodeCredentials().getBytes(UTF_8)));
  }

  /** Returns the URL without its fragment, which is never sent. */
  @Override
  public String toString() {
    return scheme
        + "://"
        + (userInfo.isEmpty() ? "" : userInfo + "@")
        + authority
        + (path.isEmpty() && !query.isEmpty() ? "/" : path)
        + query;
  }

  /** Returns the path and query of a redacted URL, without the markers of its hidden values. */
  public String getTargetWithoutSecrets() {
    return SecretSyntax.HIDDEN_MARKER.matcher(resolveTarget("/")).replaceAll("");
  }
}
