package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ServerSocketChannel;

/**
 * Socket settings that every model must apply identically, because library defaults differ.
 *
 * @param readBytes maximum size of one read
 * @param socketBufferBytes SO_SNDBUF and SO_RCVBUF, or 0 for the kernel's autotuning
 * @param noDelay TCP_NODELAY
 * @param loops number of event-loop threads, for models that have them
 * @param backlog capacity of the accept queue
 */
public record Tuning(
    int readBytes, int socketBufferBytes, boolean noDelay, int loops, int backlog) {
  /** The JDK's default of 50 would stall 64 clients that connect at once. */
  public static final int DEFAULT_BACKLOG = 4096;

  public Tuning {
    checkMin("readBytes", readBytes, 1);
    checkMin("socketBufferBytes", socketBufferBytes, 0);
    checkMin("loops", loops, 1);
    checkMin("backlog", backlog, 1);
  }

  /** Autotuned socket buffers, TCP_NODELAY, and one loop. */
  public static Tuning of(int readBytes) {
    return new Tuning(readBytes, 0, true, 1, DEFAULT_BACKLOG);
  }

  /** Sets the options on a socket. A client must do so before it connects. */
  public void applyTo(Socket socket) throws IOException {
    socket.setTcpNoDelay(noDelay);
    if (socketBufferBytes > 0) {
      socket.setSendBufferSize(socketBufferBytes);
      socket.setReceiveBufferSize(socketBufferBytes);
    }
  }

  /**
   * Sets the options that a channel has. A listener needs this before it binds, because the receive
   * buffer that its connections inherit decides the window of their handshake.
   */
  public void applyTo(NetworkChannel channel) throws IOException {
    setIfSupported(channel, StandardSocketOptions.TCP_NODELAY, noDelay);
    if (socketBufferBytes > 0) {
      setIfSupported(channel, StandardSocketOptions.SO_SNDBUF, socketBufferBytes);
      setIfSupported(channel, StandardSocketOptions.SO_RCVBUF, socketBufferBytes);
    }
  }

  /** Opens a tuned, blocking listener. */
  public ServerSocketChannel listen(SocketAddress bindAddress) throws IOException {
    ServerSocketChannel listener = Transport.of(bindAddress).openListener();
    try {
      applyTo(listener);
      return listener.bind(bindAddress, backlog);
    } catch (IOException e) {
      listener.close();
      throw e;
    }
  }

  private static <T> void setIfSupported(NetworkChannel channel, SocketOption<T> option, T value)
      throws IOException {
    if (channel.supportedOptions().contains(option)) {
      channel.setOption(option, value);
    }
  }
}
