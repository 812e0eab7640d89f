package dev.socketbench.netty;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.support.ConnectRetryPolicy;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Assigns the client's connections to Netty's event loops round-robin. */
final class NettyClient implements Client {
  private final EventLoopGroup loops;
  private final Map<EventLoop, List<ClientHandler>> handlersByLoop;
  private final SocketSettings settings;

  private NettyClient(
      EventLoopGroup loops,
      Map<EventLoop, List<ClientHandler>> handlersByLoop,
      SocketSettings settings) {
    this.loops = loops;
    this.handlersByLoop = handlersByLoop;
    this.settings = settings;
  }

  static Client openConnections(
      NettyModel model,
      SocketAddress targetAddress,
      Tuning tuning,
      List<Flow> flows,
      PipelineLayer pipelineLayer)
      throws IOException {
    Transport transport = Transport.of(targetAddress);
    EventLoopGroup loops = model.createEventLoopGroup(Math.min(tuning.loops(), flows.size()));
    Bootstrap bootstrapTemplate =
        new Bootstrap()
            .channel(model.getChannelClass(transport))
            .remoteAddress(model.toNettyAddress(targetAddress))
            .disableResolver()
            // Replies may be waiting to be read when a write fails.
            .option(ChannelOption.AUTO_CLOSE, false)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, 0);
    model.applyOptions(transport, tuning, pipelineLayer, bootstrapTemplate::option);
    try {
      Map<EventLoop, List<ClientHandler>> handlersByLoop = new LinkedHashMap<>();
      SocketSettings settings = null;
      for (Flow flow : flows) {
        // A flow keeps its event loop when it reconnects, so it is confined to one thread.
        EventLoop loop = loops.next();
        ClientHandler handler =
            new ClientHandler(
                flow,
                bootstrapTemplate.clone(loop),
                pipelineLayer,
                new ConnectRetryPolicy(targetAddress));
        Channel channel = NettyModel.awaitResult(handler.openConnection());
        flow.connected(channel.localAddress());
        settings = settings == null ? model.readSettings(channel) : settings;
        handlersByLoop.computeIfAbsent(loop, _ -> new ArrayList<>()).add(handler);
      }
      return new NettyClient(loops, handlersByLoop, requireNonNull(settings));
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      NettyModel.shutDownEventLoops(loops);
      throw e;
    }
  }

  @Override
  public void start() {
    handlersByLoop.forEach(
        (loop, loopHandlers) -> loop.execute(() -> loopHandlers.forEach(ClientHandler::start)));
  }

  @Override
  public SocketSettings settings() {
    return settings;
  }

  @Override
  public void close() {
    NettyModel.shutDownEventLoops(loops);
  }
}
