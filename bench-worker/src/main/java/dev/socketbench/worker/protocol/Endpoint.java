package dev.socketbench.worker.protocol;

import dev.socketbench.experiment.value.HostPort;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.security.cert.CertPathBuilderException;
import java.security.cert.CertPathValidatorException;
import java.util.ArrayList;
import java.util.List;

/**
 * A serializable socket address.
 *
 * @param host a host name or IP address, or a socket file path if {@code port} is {@link
 *     #UNIX_SOCKET_PORT}
 */
public record Endpoint(String host, int port) {
  public static final int UNIX_SOCKET_PORT = HostPort.UNIX_SOCKET_PORT;

  public static Endpoint of(SocketAddress address) {
    return address instanceof InetSocketAddress inetAddress
        ? new Endpoint(inetAddress.getAddress().getHostAddress(), inetAddress.getPort())
        : new Endpoint(((UnixDomainSocketAddress) address).getPath().toString(), UNIX_SOCKET_PORT);
  }

  /** Opens connections to an address. */
  public interface Connector<T> {
    T openConnection(SocketAddress address) throws IOException;
  }

  /** Calls {@code connector} with each resolved address of {@code host} until one succeeds. */
  public <T> T openConnection(Connector<T> connector) throws IOException {
    try {
      if (port == UNIX_SOCKET_PORT) {
        return connector.openConnection(UnixDomainSocketAddress.of(host));
      }
      List<SocketException> failures = new ArrayList<>();
      for (InetAddress address : InetAddress.getAllByName(host)) {
        try {
          return connector.openConnection(new InetSocketAddress(address, port));
        } catch (SocketException e) {
          failures.add(
              address instanceof Inet6Address ipv6Address
                      && ipv6Address.isLinkLocalAddress()
                      && ipv6Address.getScopeId() == 0
                  ? new SocketException(
                      "a link-local address needs its zone, as in [%s%%eth0]".formatted(host))
                  : e);
        }
      }
      // Prefers other errors, such as resource exhaustion, to the less informative "connection
      // refused".
      throw failures.stream()
          .filter(failure -> !(failure instanceof ConnectException))
          .findFirst()
          .orElse(failures.getFirst());
    } catch (IOException e) {
      throw new IOException("cannot connect to " + this + ": " + describeFailure(e), e);
    }
  }

  private static String describeFailure(IOException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertPathBuilderException
          || cause instanceof CertPathValidatorException) {
        return "its certificate is not trusted ("
            + cause.getMessage()
            + "); pass that certificate, or its issuer's, to --trust, or give --insecure";
      }
    }
    return failure instanceof UnknownHostException
        ? "unknown host"
        : String.valueOf(failure.getMessage());
  }

  @Override
  public String toString() {
    return port == UNIX_SOCKET_PORT
        ? "the Unix-domain socket " + host
        : new HostPort(host, port).toString();
  }
}
