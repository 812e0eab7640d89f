package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.socketbench.linux.DaemonThreads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ServerSocketFactory;

/** A loopback HTTP server with scripted replies, for requests without a body. */
final class MockHttpServer implements AutoCloseable {
  static final String OK_REPLY = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

  /** A reply suffix that makes the server close the connection immediately after the reply. */
  static final String CLOSE_MARKER = "<close>";

  interface RequestHandler {
    /**
     * Returns the reply to {@code request}. {@code requestNumber} starts at 1 on each connection.
     */
    String createReply(int requestNumber, String request);
  }

  final AtomicLong replyCount = new AtomicLong();
  private final ServerSocket listener;
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  MockHttpServer(RequestHandler handler) throws IOException {
    this(
        ServerSocketFactory.getDefault()
            .createServerSocket(0, 100, InetAddress.getLoopbackAddress()),
        handler);
  }

  MockHttpServer(ServerSocket listener, RequestHandler handler) {
    this.listener = listener;
    DaemonThreads.startThread(
        "mock",
        () -> {
          while (true) {
            Socket socket = listener.accept();
            sockets.add(socket);
            DaemonThreads.startThread("mock", () -> serveConnection(socket, handler));
          }
        });
  }

  private void serveConnection(Socket socket, RequestHandler handler) throws IOException {
    try (socket) {
      socket.setTcpNoDelay(true);
      var reader = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
      StringBuilder request = new StringBuilder();
      int requestNumber = 0;
      for (String line = reader.readLine(); line != null; line = reader.readLine()) {
        request.append(line).append('\n');
        if (line.isEmpty()) {
          String reply = handler.createReply(++requestNumber, request.toString());
          request.setLength(0);
          replyCount.incrementAndGet();
          socket.getOutputStream().write(reply.replace(CLOSE_MARKER, "").getBytes(ISO_8859_1));
          if (reply.endsWith(CLOSE_MARKER)) {
            return;
          }
        }
      }
    } finally {
      sockets.remove(socket);
    }
  }

  int getConnectionCount() {
    return sockets.size();
  }

  /** Writes {@code closeNotice} to each open connection and closes it, as an idle timeout does. */
  void closeConnections(String closeNotice) throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      socket.getOutputStream().write(closeNotice.getBytes(ISO_8859_1));
      try (socket) {
        socket.shutdownOutput();
      } catch (SocketException e) {
        // The client has read the notice and closed the connection first.
      }
    }
  }

  SocketAddress getAddress() {
    return listener.getLocalSocketAddress();
  }

  String getUrl() {
    return "http://" + listener.getInetAddress().getHostAddress() + ":" + listener.getLocalPort();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
