package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Assigns the client's connections to ring loops round-robin. */
final class UringClient implements Client {
  private final RingLoopGroup loops;

  /** Each list is confined to its loop's thread. */
  private final Map<RingLoop, List<ClientConnection>> connectionsByLoop = new LinkedHashMap<>();

  private @Nullable SocketSettings settings;

  UringClient(SocketAddress address, Tuning tuning, List<Flow> flows) throws IOException {
    byte[] encodedAddress = Socket.encodeAddress(address);
    Buffer sockaddr = Buffer.allocate(encodedAddress.length);
    sockaddr.bytes().put(encodedAddress);
    var target = new ClientConnection.Target(address, sockaddr, tuning);
    Consumer<Throwable> failureHandler = cause -> flows.forEach(flow -> flow.failed(cause));
    loops =
        new RingLoopGroup(
            Math.min(tuning.loops(), flows.size()), tuning.readBytes(), failureHandler);
    try {
      for (int i = 0; i < flows.size(); i++) {
        addConnection(loops.getLoop(i), target, flows.get(i));
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      close();
      throw e;
    }
  }

  private void addConnection(RingLoop loop, ClientConnection.Target target, Flow flow)
      throws IOException {
    Socket socket = Socket.open(target.address(), target.tuning());
    try {
      socket.connect(target.address()); // The first connect is not timed, so it can simply block.
      flow.connected(socket.findPort(false));
      if (settings == null) {
        settings = socket.readSettings();
      }
    } catch (IOException e) {
      socket.close();
      throw e;
    }
    List<ClientConnection> loopConnections =
        connectionsByLoop.computeIfAbsent(loop, _ -> new ArrayList<>());
    loop.executeTask(() -> loopConnections.add(new ClientConnection(socket, loop, target, flow)));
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
