package dev.socketbench.experiment.value;

import java.util.Optional;

/**
 * An already running server, which may have other clients. It is specified as {@code --server
 * tcp://HOST:PORT}, as an {@code http} or {@code https} URL, or as {@code --connect HOST:PORT}.
 */
public record ServerAddress(String name, HostPort address) implements ServerTarget {
  /** The name of the server of {@code --connect}. */
  public static final String CONNECT_SERVER_NAME = "external";

  private static final String TCP_PREFIX = "tcp://";

  public static ServerAddress parseConnectOption(String text) {
    return new ServerAddress(CONNECT_SERVER_NAME, HostPort.parse(text));
  }

  /** Parses a value of {@code --server}, or returns empty if it has no supported URL scheme. */
  public static Optional<ServerAddress> fromUrl(String name) {
    Optional<HostPort> address =
        name.startsWith(TCP_PREFIX)
            ? Optional.of(
                HostPort.parse(name.substring(TCP_PREFIX.length()).replaceFirst("/$", "")))
            : HttpUrl.parse(name).map(HttpUrl::parseAddress);
    return address.map(hostPort -> new ServerAddress(name, hostPort));
  }

  /**
   * Whether the server axis value {@code name} is a URL or denotes the {@code --connect} server.
   */
  public static boolean isAddressName(String name) {
    return name.equals(CONNECT_SERVER_NAME) || name.startsWith(TCP_PREFIX) || isHttp(name);
  }

  /** Whether a value of the server axis is the address of an HTTP server, with or without TLS. */
  public static boolean isHttp(String name) {
    return name.startsWith("http://") || isHttps(name);
  }

  public static boolean isHttps(String name) {
    return name.startsWith("https://");
  }

  @Override
  public String toString() {
    return name.equals(CONNECT_SERVER_NAME) ? address.toString() : name;
  }
}
