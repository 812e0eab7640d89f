package dev.socketbench.async;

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
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asynchronous channels on a fixed pool. On Linux the JDK builds them on epoll. */
public final class AsyncModel implements TlsModel, ProtocolModel {
  @Override
  public String id() {
    return "async";
  }

  @Override
  public String description() {
    return "NIO.2 completion handlers on a fixed pool, direct buffers";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return transport == Transport.UNIX
        ? Optional.of("NIO.2 has no Unix-domain channels; nio has")
        : Optional.empty();
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    return AsyncServer.start(bindAddress, tuning, service, createLayer(tls, tuning));
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    return AsyncClient.openConnections(target, tuning, flows, createLayer(tls, tuning));
  }

  private static AsyncChannelLayer createLayer(@Nullable Tls tls, Tuning tuning) {
    return tls == null
        ? AsyncChannelLayer.NONE
        : AsyncTlsChannel.createLayer(tls, tuning.readBytes());
  }
}
