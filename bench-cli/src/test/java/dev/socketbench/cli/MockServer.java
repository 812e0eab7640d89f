package dev.socketbench.cli;

import dev.socketbench.linux.DaemonThreads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A loopback echo server with fault injection. */
final class MockServer implements AutoCloseable {
  /**
   * Called before each buffer is echoed. It may modify {@code bytes}, sleep, or throw to close the
   * connection.
   */
  interface FaultInjector {
    void apply(int connectionIndex, long offset, byte[] bytes, int byteCount)
        throws IOException, InterruptedException;
  }

  private final ServerSocket listener = new ServerSocket();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  MockServer(FaultInjector faultInjector) throws IOException {
    listener.setReceiveBufferSize(8192);
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    DaemonThreads.startThread(
        "mock",
        () -> {
          while (true) {
            Socket socket = listener.accept();
            int connectionIndex = sockets.size();
            sockets.add(socket);
            DaemonThreads.startThread(
                "mock", () -> echoBytes(socket, connectionIndex, faultInjector));
          }
        });
  }

  /**
   * Creates a server that serves {@code threadCount} connections and stalls the rest, like a fixed
   * thread pool.
   */
  static MockServer withThreadLimit(int threadCount) throws IOException {
    return new MockServer((connectionIndex, offset, bytes, byteCount) ->
        Thread.sleep(connectionIndex < threadCount ? 0 : 60_000));
  }

  static MockServer withCorruptByte(long corruptOffset) throws IOException {
    return new MockServer((connectionIndex, offset, bytes, byteCount) -> {
      if (corruptOffset >= offset && corruptOffset < offset + byteCount) {
        bytes[(int) (corruptOffset - offset)] ^= 1;
      }
    });
  }

  private static void echoBytes(Socket socket, int connectionIndex, FaultInjector faultInjector)
      throws IOException, InterruptedException {
    try (socket) {
      socket.setTcpNoDelay(true);
      // Only the second connection has a small send buffer, so that one can hang among others.
      socket.setSendBufferSize(connectionIndex == 1 ? 8192 : 1 << 20);
      byte[] bytes = new byte[8192];
      long offset = 0;
      for (int byteCount;
          (byteCount = socket.getInputStream().read(bytes)) > 0;
          offset += byteCount) {
        faultInjector.apply(connectionIndex, offset, bytes, byteCount);
        socket.getOutputStream().write(bytes, 0, byteCount);
      }
    }
  }

  SocketAddress getAddress() {
    return listener.getLocalSocketAddress();
  }

  String getHostPort() {
    return listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
