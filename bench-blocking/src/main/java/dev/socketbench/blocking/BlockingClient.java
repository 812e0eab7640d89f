package dev.socketbench.blocking;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One thread per connection. It writes a complete request before it reads, as most blocking code
 * does, so a request larger than the socket buffers deadlocks. That is the behaviour under study.
 */
final class BlockingClient implements Client {
  /**
   * Maximum size of one write, so that a large write reports progress. No read occurs between
   * slices.
   */
  static final int WRITE_SLICE_BYTES = 128 * 1024;

  /** One flow's socket. Any thread may close it; only its own thread may read and write. */
  interface Connection extends Closeable {
    /** Opens a socket, replacing the previous one. */
    void openSocket() throws IOException;

    /** Writes one slice of the pending request, and reports it to the flow. */
    void writeRequest() throws IOException;

    /** Reads once, and reports the result to the flow. */
    void readReplies() throws IOException;

    /** Reads available input with a 1 ms timeout, and reports it to the flow. */
    void pollIdleSocket() throws IOException;

    @Nullable SocketAddress getLocalAddress() throws IOException;

    SocketSettings getSettings() throws IOException;

    OptionalInt getUnreadBytes() throws IOException;

    /**
     * Reads and drops the socket's bytes, below any TLS, until it closes. Any thread may call it.
     */
    void discardInput() throws IOException;
  }

  private final ConnectionThreads threads;
  private final List<Connection> connections = new ArrayList<>();
  private final List<Thread> connectionThreads = new ArrayList<>();
  private @Nullable SocketSettings settings;
  private volatile boolean isStarted;

  private BlockingClient(ConnectionThreads threads) {
    this.threads = threads;
  }

  static Client openConnections(
      List<Flow> flows, ConnectionThreads threads, Function<Flow, Connection> connectionFactory)
      throws IOException {
    BlockingClient client = new BlockingClient(threads);
    try {
      for (Flow flow : flows) {
        client.addConnection(flow, connectionFactory.apply(flow));
      }
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      client.close();
      throw e;
    }
    return client;
  }

  private void addConnection(Flow flow, Connection connection) throws IOException {
    connections.add(connection);
    connectionThreads.add(
        threads.startThread(connection, () -> runFlow(flow, connection), flow::failed));
    connection.openSocket();
    flow.connected(connection.getLocalAddress());
    if (settings == null) {
      settings = connection.getSettings();
    }
  }

  private void runFlow(Flow flow, Connection connection) throws IOException {
    threads.parkUntil(() -> isStarted);
    while (!threads.isClosed()) {
      if (flow.getNanosUntilPoll() <= 0) {
        try {
          connection.pollIdleSocket();
        } catch (IOException e) {
          flow.readFailed(rethrowIfClosed(e));
        }
        flow.endPoll();
      }
      switch (flow.next()) {
        case WRITE -> {
          try {
            connection.writeRequest();
          } catch (IOException e) {
            flow.writeFailed(rethrowIfClosed(e));
          }
        }
        case READ -> {
          try {
            connection.readReplies();
          } catch (IOException e) {
            flow.readFailed(rethrowIfClosed(e));
          }
        }
        case WAIT -> threads.sleepNanos(Math.min(flow.nanosUntilDue(), flow.getNanosUntilPoll()));
        case RECONNECT -> {
          connection.openSocket();
          flow.reconnected();
        }
        case DONE -> threads.parkUntil(() -> false);
      }
    }
  }

  /**
   * Throws {@code failure} if the client is closed, so that it ends the thread without failing the
   * flow.
   */
  private IOException rethrowIfClosed(IOException failure) throws IOException {
    if (threads.isClosed()) {
      throw failure;
    }
    return failure;
  }

  @Override
  public void start() {
    // A latch would wake the threads in a chain, each only once the one before it got a CPU.
    isStarted = true;
    connectionThreads.forEach(LockSupport::unpark);
  }

  @Override
  public SocketSettings settings() {
    return requireNonNull(settings);
  }

  @Override
  public OptionalInt unreadBytes(int connectionIndex) {
    try {
      return connections.get(connectionIndex).getUnreadBytes();
    } catch (IOException e) {
      return OptionalInt.empty();
    }
  }

  @Override
  public boolean discardReplies(int connectionIndex) {
    Connection connection = connections.get(connectionIndex);
    var _ = threads.startThread(connection, connection::discardInput, ignoredFailure -> {});
    return true;
  }

  @Override
  public void close() {
    threads.close();
  }
}
