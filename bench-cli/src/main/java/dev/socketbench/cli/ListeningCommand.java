package dev.socketbench.cli;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.value.HostPort;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import picocli.CommandLine.Option;

/**
 * Base class of {@code serve} and {@code agent}. The {@code --bind} address defaults to loopback.
 */
abstract class ListeningCommand extends Subcommand {
  @Option(
      names = "--bind",
      paramLabel = "ADDR",
      description = "The address to listen on; 0.0.0.0 means all. Default: loopback.")
  private String bindHost = InetAddress.getLoopbackAddress().getHostAddress();

  final InetSocketAddress resolveBindAddress(int port) {
    if (port < 0 || port > 65_535) {
      throw new BadInputException("use a port from 1 to 65535, or 0 for any free one")
          .withLocation("--port");
    }
    InetSocketAddress address = new InetSocketAddress(bindHost, port);
    if (address.isUnresolved() || bindHost.isBlank()) {
      throw new BadInputException(
              TextUtils.quoteValue(bindHost) + " is not known; use an address of this machine")
          .withLocation("--bind");
    }
    return address;
  }

  static HostPort toHostPort(InetAddress address, int port) {
    String host = address.getHostAddress();
    return new HostPort(
        address instanceof Inet6Address && address.isLoopbackAddress() ? "::1" : host, port);
  }

  static IOException createBindException(InetSocketAddress address, IOException cause) {
    return new IOException(
        "cannot listen on "
            + toHostPort(address.getAddress(), address.getPort())
            + ": "
            + cause.getMessage()
            + "; try another --port or --bind",
        cause);
  }
}
