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
import dev.socketbench.support.TlsChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Blocking channels with direct buffers, which spare the copy that streams make on every call. */
public final class ChannelModel implements TlsModel, ProtocolModel {
  @Override
  public String id() {
    return "blocking-channel";
  }

  @Override
  public String description() {
    return "Blocking SocketChannel, direct buffers, a platform thread for each connection";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return Optional.empty();
  }

  @Override
  public boolean blocks() {
    return true;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    return ChannelServer.start(bindAddress, tuning, service, createLayer(tls, tuning));
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    SocketLayer<ByteChannel> socketLayer = createLayer(tls, tuning);
    return BlockingClient.openConnections(
        flows,
        new ConnectionThreads(ConnectionThreads.PLATFORM_THREAD_FACTORY),
        flow -> new ChannelConnection(target, tuning, flow, socketLayer));
  }

  private static SocketLayer<ByteChannel> createLayer(@Nullable Tls tls, Tuning tuning) {
    return tls == null
        ? SocketLayer.identity()
        : channel -> TlsChannel.openAndHandshake(channel, tls, tuning.readBytes());
  }
}
