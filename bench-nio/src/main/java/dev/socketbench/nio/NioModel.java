package dev.socketbench.nio;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.HandOffModel;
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
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The paper's non-blocking sockets: a few threads, each with a {@link Selector}. */
public final class NioModel implements HandOffModel, TlsModel, ProtocolModel {
  @Override
  public String id() {
    return "nio";
  }

  @Override
  public String description() {
    return "Selector loops over non-blocking channels, direct buffers";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return Optional.empty();
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    return startServer(bindAddress, tuning, service, tls, ServiceWait.TIMER);
  }

  @Override
  public Server serve(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      @Nullable Tls tls,
      Executor executor)
      throws IOException {
    return startServer(bindAddress, tuning, service, tls, ServiceWait.withExecutor(executor));
  }

  private static Server startServer(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      @Nullable Tls tls,
      ServiceWait serviceWait)
      throws IOException {
    return NioServer.start(
        bindAddress,
        tuning,
        service,
        (channel, loop) ->
            tls == null
                ? new ServerConnection(channel, channel, loop, service, serviceWait)
                : new TlsServerConnection(
                    channel,
                    new TlsChannel(channel, tls, tuning.readBytes()),
                    loop,
                    service,
                    serviceWait));
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    return NioClient.openConnections(
        target,
        tuning,
        flows,
        (channel, loop, flow) ->
            tls == null
                ? new ClientConnection(channel, channel, loop, target, tuning, flow)
                : new TlsClientConnection(
                    channel,
                    TlsChannel.openAndHandshake(channel, tls, tuning.readBytes()),
                    tls,
                    loop,
                    target,
                    tuning,
                    flow));
  }
}
