package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/** Accepts on the first loop, and assigns the connections to all loops round-robin. */
final class UringServer extends RingHandler implements Server {
  private static final long ACCEPT_RETRY_NANOS = MILLISECONDS.toNanos(100);

  private final SocketAddress address;
  private final RingLoopGroup loops;
  private final Tuning tuning;
  private final Service service;
  private @Nullable Channel listener;
  private int acceptedCount;

  UringServer(SocketAddress bindAddress, Tuning tuning, Service service) throws IOException {
    this.tuning = tuning;
    this.service = service;
    Socket socket = Socket.open(bindAddress, tuning);
    try {
      address = socket.listen(bindAddress, tuning.backlog());
      loops = new RingLoopGroup(tuning.loops(), tuning.readBytes(), service::failed);
    } catch (IOException | OutOfMemoryError e) {
      socket.close();
      throw e;
    }
    loops.getLoop(0).executeTask(() -> registerListener(socket));
  }

  private void registerListener(Socket socket) {
    listener = loops.getLoop(0).registerSocket(socket, this);
    listener.submitMultishotAccept();
  }

  @Override
  void onAccepted(Socket socket) {
    RingLoop loop = loops.getLoop(acceptedCount++);
    loop.executeTask(() -> serveConnection(socket, loop));
  }

  /** The loop keeps the connection alive from here on. */
  private void serveConnection(Socket socket, RingLoop loop) {
    try {
      socket.applyTuning(tuning);
      var _ = new ServerConnection(socket, loop, service);
    } catch (IOException e) {
      socket.close(); // The client has already disconnected.
    }
  }

  /** Delays the next accept, which would fail immediately while descriptors are exhausted. */
  @Override
  void onFailure(IOException cause) {
    service.failed(cause);
    loops.getLoop(0).scheduleTimer(this, ACCEPT_RETRY_NANOS);
  }

  @Override
  void onTimer() {
    requireNonNull(listener).submitMultishotAccept();
  }

  @Override
  public SocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    loops.close();
  }
}
