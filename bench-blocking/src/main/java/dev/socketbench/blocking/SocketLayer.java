package dev.socketbench.blocking;

import java.io.IOException;

/**
 * Wraps a socket in TLS, or leaves it unchanged. Other threads must close the underlying socket,
 * because closing the TLS wrapper waits for a blocked write.
 */
interface SocketLayer<S> {
  /** Wraps the connected {@code socket}, and blocks until any handshake completes. */
  S wrapSocket(S socket) throws IOException;

  static <S> SocketLayer<S> identity() {
    return socket -> socket;
  }
}
