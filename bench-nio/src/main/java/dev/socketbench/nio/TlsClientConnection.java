package dev.socketbench.nio;

import static java.nio.channels.SelectionKey.OP_READ;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Tls;
import dev.socketbench.core.Tuning;
import dev.socketbench.support.TlsChannel;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;

/** A flow under TLS, with a handshake on each new socket and input that the selector cannot see. */
final class TlsClientConnection extends ClientConnection {
  private final Tls tls;
  private final int readBytes;
  private TlsChannel channel;

  /** Takes a channel whose handshake is done. */
  TlsClientConnection(
      SocketChannel socket,
      TlsChannel channel,
      Tls tls,
      SelectorLoop loop,
      SocketAddress target,
      Tuning tuning,
      Flow flow) {
    super(socket, channel, loop, target, tuning, flow);
    this.channel = channel;
    this.tls = tls;
    this.readBytes = tuning.readBytes();
  }

  @Override
  void onReady(int readyOps) throws IOException {
    super.onReady(readyOps);
    while (isReadInterested() && channel.hasBufferedInput()) {
      super.onReady(OP_READ);
    }
  }

  @Override
  ByteChannel wrapSocket(SocketChannel newSocket) throws IOException {
    channel = new TlsChannel(newSocket, tls, readBytes);
    return channel;
  }

  @Override
  int advanceHandshake() throws IOException {
    return channel.advanceHandshake();
  }
}
