package dev.socketbench.core;

import java.io.IOException;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.nio.channels.NetworkChannel;
import org.jspecify.annotations.Nullable;

/**
 * Socket options as the kernel reports them. Sizes are on the scale on which they are set, which on
 * Linux is half of what the kernel reserves.
 *
 * @param noDelay TCP_NODELAY, or null for a socket that has no such option
 */
public record SocketSettings(
    int sendBufferBytes, int receiveBufferBytes, @Nullable Boolean noDelay) {

  /** Reads the options of a socket. */
  public static SocketSettings of(Socket socket) throws IOException {
    return new SocketSettings(
        socket.getSendBufferSize(), socket.getReceiveBufferSize(), socket.getTcpNoDelay());
  }

  /** Reads the options of a channel. */
  public static SocketSettings of(NetworkChannel channel) throws IOException {
    return new SocketSettings(
        channel.getOption(StandardSocketOptions.SO_SNDBUF),
        channel.getOption(StandardSocketOptions.SO_RCVBUF),
        channel.supportedOptions().contains(StandardSocketOptions.TCP_NODELAY)
            ? channel.getOption(StandardSocketOptions.TCP_NODELAY)
            : null);
  }
}
