package dev.socketbench.nio;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Assigns the client's connections to selector loops round-robin. */
final class NioClient implements Client {
  /** Makes the handler of a channel that is connected, and that still blocks. */
  interface ConnectionFactory {
    ClientConnection createConnection(SocketChannel channel, SelectorLoop loop, Flow flow)
        throws IOException;
  }

  private final SelectorLoopGroup loops;
  private final Map<SelectorLoop, List<ClientConnection>> connectionsByLoop = new LinkedHashMap<>();
  private @Nullable SocketSettings settings;

  private NioClient(SelectorLoopGroup loops) {
    this.loops = loops;
  }

  static Client openConnections(
      SocketAddress targetAddress,
      Tuning tuning,
      List<Flow> flows,
      ConnectionFactory connectionFactory)
      throws IOException {
    Consumer<Throwable> failureHandler = cause -> flows.forEach(flow -> flow.failed(cause));
    NioClient client =
        new NioClient(
            new SelectorLoopGroup(
                Math.min(tuning.loops(), flows.size()), tuning.readBytes(), failureHandler));
    try {
      for (Flow flow : flows) {
        client.addConnection(targetAddress, tuning, flow, connectionFactory);
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      client.close();
      throw e;
    }
    return client;
  }

  private void addConnection(
      SocketAddress targetAddress, Tuning tuning, Flow flow, ConnectionFactory connectionFactory)
      throws IOException {
    SelectorLoop loop = loops.selectNextLoop();
    SocketChannel channel = Transport.of(targetAddress).openChannel();
    ClientConnection connection;
    try {
      // The first connect is not timed, so it can simply block.
      tuning.applyTo(channel);
      channel.connect(targetAddress);
      flow.connected(channel.getLocalAddress());
      if (settings == null) {
        settings = SocketSettings.of(channel);
      }
      connection = connectionFactory.createConnection(channel, loop, flow);
    } catch (IOException e) {
      channel.close();
      throw e;
    }

    connectionsByLoop.computeIfAbsent(loop, _ -> new ArrayList<>()).add(connection);
    loop.executeTask(connection::registerChannel);
  }

  @Override
  public void start() {
    connectionsByLoop.forEach((loop, loopConnections) ->
        loop.executeTask(() -> loopConnections.forEach(ClientConnection::start)));
  }

  @Override
  public SocketSettings settings() {
    return requireNonNull(settings);
  }

  @Override
  public void close() {
    loops.close();
  }
}
