package dev.socketbench.core;

import java.util.OptionalInt;

/**
 * A set of open connections, one per flow. Only the connecting thread may call it. A connection
 * stays open after its flow is done, so that closing it does not slow the other flows.
 */
public interface Client extends AutoCloseable {
  /** Starts every flow, and returns without blocking. */
  void start();

  /** The options read back from one of the sockets. */
  SocketSettings settings();

  /**
   * Returns the number of unread bytes in the socket of flow {@code index}, if the API reports it.
   * This is evidence for deadlock detection, so only blocking clients need to implement it.
   */
  default OptionalInt unreadBytes(int index) {
    return OptionalInt.empty();
  }

  /**
   * Starts discarding the input of flow {@code index} on another thread, and returns false if that
   * is unsupported. If the flow's write then progresses, the cause was a deadlock and not an
   * unresponsive server. The flow is unusable afterwards. Only blocking clients need to implement
   * it.
   */
  default boolean discardReplies(int index) {
    return false;
  }

  /** Closes every connection, including blocked ones, and joins the client's threads. */
  @Override
  void close();
}
