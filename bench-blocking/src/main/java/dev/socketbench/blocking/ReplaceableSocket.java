package dev.socketbench.blocking;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Holds a connection's current socket, so that a close from another thread never misses a new one.
 */
final class ReplaceableSocket<S extends Closeable> implements Closeable {
  private volatile @Nullable S currentSocket;
  private volatile boolean isClosed;

  /** Closes the current socket, and replaces it with {@code socket}. */
  S replaceSocket(S socket) throws IOException {
    S previousSocket = currentSocket;
    currentSocket = socket;
    if (previousSocket != null) {
      previousSocket.close();
    }
    if (isClosed) {
      socket.close();
    }
    return socket;
  }

  S getSocket() {
    return requireNonNull(currentSocket);
  }

  @Override
  public void close() throws IOException {
    isClosed = true;
    S socket = currentSocket;
    if (socket != null) {
      socket.close();
    }
  }
}
