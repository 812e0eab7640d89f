package dev.socketbench.core;

import java.net.SocketAddress;

/** A listening server. Any thread may call it. */
public interface Server extends AutoCloseable {
  /** The bound address, with the real port where port 0 was asked for. */
  SocketAddress address();

  /**
   * Closes the listener and every connection, including blocked ones, and joins the server's
   * threads.
   */
  @Override
  void close();
}
