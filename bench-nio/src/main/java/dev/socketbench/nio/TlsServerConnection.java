package dev.socketbench.nio;

import static java.nio.channels.SelectionKey.OP_READ;

import dev.socketbench.core.Service;
import dev.socketbench.support.TlsChannel;
import java.io.IOException;
import java.nio.channels.SocketChannel;

/**
 * A client of the server, under TLS. That adds two things to the plain connection: a handshake
 * before the first read, and input that has left the socket, so that the selector cannot see it.
 */
final class TlsServerConnection extends ServerConnection {
  private final TlsChannel tlsChannel;
  private boolean isHandshakeComplete;

  TlsServerConnection(
      SocketChannel socket,
      TlsChannel tlsChannel,
      SelectorLoop loop,
      Service service,
      ServiceWait serviceWait)
      throws IOException {
    super(socket, tlsChannel, loop, service, serviceWait);
    this.tlsChannel = tlsChannel;
  }

  @Override
  void onReady(int readyOps) throws IOException {
    if (isHandshakeComplete) {
      super.onReady(readyOps);
    } else {
      int interestOps = tlsChannel.advanceHandshake();
      isHandshakeComplete = interestOps == 0;
      key.interestOps(isHandshakeComplete ? OP_READ : interestOps);
    }
    readBufferedInput();
  }

  @Override
  void onTimer() throws IOException {
    super.onTimer();
    readBufferedInput();
  }

  private void readBufferedInput() throws IOException {
    while (isHandshakeComplete
        && key.isValid()
        && key.interestOps() == OP_READ
        && tlsChannel.hasBufferedInput()) {
      super.onReady(OP_READ);
    }
  }
}
