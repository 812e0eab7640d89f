package dev.socketbench.blocking;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;

/**
 * One acceptor thread, and one thread per client. Back-pressure is implicit, because a thread that
 * is blocked in write does not read.
 */
record StreamServer(SocketAddress address, ConnectionThreads threads) implements Server {

  static Server start(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      ConnectionThreads threads,
      SocketLayer<Socket> socketLayer)
      throws IOException {
    ServerSocket listener = new ServerSocket();
    try {
      if (tuning.socketBufferBytes() > 0) {
        // Before bind, because the window is agreed in the handshake, before accept returns.
        listener.setReceiveBufferSize(tuning.socketBufferBytes());
      }
      listener.bind(bindAddress, tuning.backlog());
    } catch (IOException e) {
      listener.close();
      throw e;
    }
    threads.startAcceptLoop(
        listener,
        () -> {
          Socket socket = listener.accept();
          threads.startServerThread(
              socket,
              () -> serveConnection(socket, socketLayer, tuning, service, threads),
              service);
        },
        service);
    return new StreamServer(listener.getLocalSocketAddress(), threads);
  }

  private static void serveConnection(
      Socket socket,
      SocketLayer<Socket> socketLayer,
      Tuning tuning,
      Service service,
      ConnectionThreads threads)
      throws IOException {
    tuning.applyTo(socket);

    byte[] buffer = new byte[tuning.readBytes()];
    Responder responder =
        service.accepted(socket.getRemoteSocketAddress(), () -> SocketSettings.of(socket));
    try (Socket layeredSocket = socketLayer.wrapSocket(socket)) {
      InputStream inputStream = layeredSocket.getInputStream();
      OutputStream outputStream = layeredSocket.getOutputStream();
      for (int byteCount = inputStream.read(buffer);
          byteCount >= 0;
          byteCount = inputStream.read(buffer)) {
        int replyLength = responder.received(byteCount);
        if (replyLength > 0) {
          threads.sleepNanos(responder.waitNanos());
          outputStream.write(responder.replyArray(buffer), responder.replyOffset(), replyLength);
          responder.wrote(replyLength);
        }
      }
    } finally {
      responder.closed();
    }
  }

  @Override
  public void close() {
    threads.close();
  }
}
