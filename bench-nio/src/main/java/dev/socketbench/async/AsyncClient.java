package dev.socketbench.async;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;

/** The client's connections, all in one channel group. */
record AsyncClient(
    ChannelGroupPool pool, List<AsyncConnection> connections, SocketSettings settings)
    implements Client {
  static Client openConnections(
      SocketAddress targetAddress, Tuning tuning, List<Flow> flows, AsyncChannelLayer channelLayer)
      throws IOException {
    ChannelGroupPool pool = new ChannelGroupPool(Math.min(tuning.loops(), flows.size()));
    try {
      List<AsyncConnection> connections = new ArrayList<>();
      for (Flow flow : flows) {
        connections.add(new AsyncConnection(pool, targetAddress, tuning, flow, channelLayer));
        connections.getLast().watchForClose();
      }
      return new AsyncClient(pool, connections, connections.get(0).readSettings());
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      pool.close();
      throw e;
    }
  }

  @Override
  public void start() {
    connections.forEach(AsyncConnection::start);
  }

  @Override
  public void close() {
    pool.close();
  }
}
