package dev.socketbench.worker;

import static dev.socketbench.experiment.plan.Axis.TRANSPORT;

import dev.socketbench.core.Server;
import dev.socketbench.core.Transport;
import dev.socketbench.support.TemporaryDirectories;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;

/** Selects the address on which each server session listens. */
final class AddressAllocator {
  interface ServerFactory {
    Server startServer(SocketAddress address) throws IOException;
  }

  private int lastPort;

  /** Rotates through the port range, to avoid the TIME_WAIT sockets of the previous trial. */
  Server bindServer(Message.Listen request, ServerFactory serverFactory) throws IOException {
    if (request.cell().get(TRANSPORT) == Transport.UNIX) {
      Path socketPath = TemporaryDirectories.createSocketPath();
      socketPath.toFile().deleteOnExit();
      return serverFactory.startServer(UnixDomainSocketAddress.of(socketPath));
    }
    int portCount = request.toPort() - request.fromPort() + 1;
    for (int attemptCount = 1; ; attemptCount++) {
      lastPort =
          lastPort >= request.fromPort() && lastPort < request.toPort()
              ? lastPort + 1
              : request.fromPort();
      try {
        return serverFactory.startServer(
            new InetSocketAddress(NetworkProbe.resolveBindAddress(request.host()), lastPort));
      } catch (IOException e) {
        if (attemptCount >= portCount) {
          String portRangeText =
              request.toPort() == 0
                  ? ""
                  : " at any port from " + request.fromPort() + " to " + request.toPort();
          throw new IOException(
              "cannot listen on " + request.host() + portRangeText + ": " + e.getMessage(), e);
        }
      }
    }
  }
}
