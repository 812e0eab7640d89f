package example;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/** A placeholder for your server. It echoes its input after a simulated database delay. */
public final class EchoServer {
  private static final long WAIT_MILLIS = Long.getLong("wait", 5);

  private EchoServer() {}

  /** Listens on host {@code args[0]} and port {@code args[1]}. */
  public static void main(String[] args) throws IOException {
    InetAddress host = InetAddress.getByName(args[0]);
    try (ServerSocket listener = new ServerSocket(Integer.parseInt(args[1]), 0, host)) {
      while (true) {
        Socket socket = listener.accept();
        new Thread(() -> echo(socket)).start();
      }
    }
  }

  private static void echo(Socket socket) {
    byte[] buffer = new byte[8192];
    try (socket) {
      socket.setTcpNoDelay(true);
      for (int count; (count = socket.getInputStream().read(buffer)) >= 0; ) {
        Thread.sleep(WAIT_MILLIS);
        socket.getOutputStream().write(buffer, 0, count);
      }
    } catch (IOException | InterruptedException e) {
      System.err.println("Connection lost: " + e);
    }
  }
}
