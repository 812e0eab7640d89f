package dev.socketbench.blocking;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.ProtocolModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadFactory;
import org.jspecify.annotations.Nullable;

/** Socket streams, on whichever kind of thread a subclass makes. */
abstract class StreamModel implements TlsModel, ProtocolModel {
  abstract ThreadFactory getThreadFactory();

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return transport == Transport.UNIX
        ? Optional.of("java.net.Socket has no Unix-domain sockets; blocking-channel has")
        : Optional.empty();
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    return StreamServer.start(
        bindAddress,
        tuning,
        service,
        new ConnectionThreads(getThreadFactory()),
        tls == null ? SocketLayer.identity() : tls::layer);
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    SocketLayer<Socket> socketLayer = tls == null ? null : tls::layer;
    return BlockingClient.openConnections(
        flows,
        new ConnectionThreads(getThreadFactory()),
        flow -> new StreamConnection(target, tuning, flow, socketLayer));
  }
}
