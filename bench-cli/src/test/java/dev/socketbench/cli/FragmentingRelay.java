package dev.socketbench.cli;

import dev.socketbench.linux.DaemonThreads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;

/**
 * A relay for one connection that forwards the first bytes in each direction one byte at a time.
 */
@SuppressWarnings("ThreadPriorityCheck")
final class FragmentingRelay implements AutoCloseable {
  /** Covers a TLS handshake and several records. */
  private static final int FRAGMENTED_BYTE_COUNT = 2500;

  private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final Socket upstreamSocket = new Socket();

  FragmentingRelay(SocketAddress serverAddress) throws IOException {
    upstreamSocket.connect(serverAddress);
    DaemonThreads.startThread(
        "dribble",
        () -> {
          try (Socket clientSocket = listener.accept()) {
            DaemonThreads.startThread("requests", () -> forwardBytes(clientSocket, upstreamSocket));
            forwardBytes(upstreamSocket, clientSocket);
          }
        });
  }

  private static void forwardBytes(Socket source, Socket destination) throws IOException {
    destination.setTcpNoDelay(true);
    for (int i = 0, nextByte;
        i < FRAGMENTED_BYTE_COUNT && (nextByte = source.getInputStream().read()) >= 0;
        i++) {
      destination.getOutputStream().write(nextByte);
      Thread.yield(); // So that the byte is likely to be read alone.
    }
    source.getInputStream().transferTo(destination.getOutputStream());
  }

  SocketAddress getAddress() {
    return listener.getLocalSocketAddress();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    upstreamSocket.close();
  }
}
