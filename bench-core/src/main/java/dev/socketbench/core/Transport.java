package dev.socketbench.core;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** The kind of stream socket. */
public enum Transport {
  TCP,
  UNIX;

  /** The transport that an address belongs to. */
  public static Transport of(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress ? UNIX : TCP;
  }

  /** Opens an unconnected, blocking channel. */
  public SocketChannel openChannel() throws IOException {
    return this == UNIX ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open();
  }

  /** Opens an unbound, blocking listener. */
  public ServerSocketChannel openListener() throws IOException {
    return this == UNIX
        ? ServerSocketChannel.open(StandardProtocolFamily.UNIX)
        : ServerSocketChannel.open();
  }
}
