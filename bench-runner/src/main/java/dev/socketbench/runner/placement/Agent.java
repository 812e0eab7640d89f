package dev.socketbench.runner.placement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.ControlChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;

/**
 * Lets a coordinator that knows the token start workers on this machine, one run at a time. The
 * worker's command is fixed when the agent starts; nothing of it comes from the network.
 */
public final class Agent implements AutoCloseable {
  public static final String TOKEN_VARIABLE = "SOCKETBENCH_TOKEN";

  private static final int MAX_UNAUTHENTICATED_SOCKETS = 32;
  private static final int HELLO_LIMIT_BYTES = 16 * 1024;
  private static final long AUTHENTICATION_TIMEOUT_SECONDS = 5;

  /** Two workers for each of 32 contenders, and some that are closing. */
  private static final int MAX_RUN_CONNECTIONS = 80;

  /** The previous run may still be closing its connections. */
  private static final long HANDOVER_TIMEOUT_MILLIS = 1000;

  /** A coordinator that misses this many heartbeats has died or frozen. */
  private static final Duration HEARTBEAT_TIMEOUT =
      ControlChannel.HEARTBEAT_INTERVAL.multipliedBy(10);

  private final ServerSocket serverSocket;
  private final String token;
  private final String buildHash = Jars.computeBuildHash();
  private final List<String> workerCommand;
  private final Consumer<String> logSink;

  /** Connections that have yet to authenticate, oldest first. */
  private final Deque<Socket> unauthenticatedSockets = new ConcurrentLinkedDeque<>();

  private final Set<Socket> runSockets = new HashSet<>();
  private String activeRunId = "";

  /** Binds the listener. Connections are not accepted until {@link #serveConnections()}. */
  public Agent(
      InetSocketAddress bindAddress,
      String token,
      List<String> workerCommand,
      Consumer<String> logSink)
      throws IOException {
    this.serverSocket = new ServerSocket(bindAddress.getPort(), 128, bindAddress.getAddress());
    this.token = token;
    this.workerCommand = workerCommand;
    this.logSink = logSink;
  }

  /** The token in the environment. */
  public static Optional<String> findEnvironmentToken() {
    return Optional.ofNullable(System.getenv(TOKEN_VARIABLE))
        .map(String::strip)
        .filter(token -> !token.isEmpty());
  }

  public static String generateToken() {
    return Handshake.generateRandomHex();
  }

  public int getPort() {
    return serverSocket.getLocalPort();
  }

  /** Serves until {@link #close()}. */
  public void serveConnections() throws InterruptedException {
    while (!serverSocket.isClosed()) {
      try {
        Socket socket = serverSocket.accept();
        unauthenticatedSockets.add(socket);
        // Evict the oldest socket, so that idle connections cannot lock out a coordinator.
        if (unauthenticatedSockets.size() > MAX_UNAUTHENTICATED_SOCKETS) {
          Optional.ofNullable(unauthenticatedSockets.pollFirst())
              .ifPresent(Handshake::closeSocketQuietly);
        }
        DaemonThreads.startThread("agent", () -> handleConnection(socket));
      } catch (IOException e) {
        Thread.sleep(100); // The listener is closed, or file descriptors are temporarily exhausted.
      }
    }
  }

  private void handleConnection(Socket socket) throws IOException, InterruptedException {
    // A read timeout is insufficient, because a peer could send one byte at a time.
    CompletableFuture.delayedExecutor(AUTHENTICATION_TIMEOUT_SECONDS, SECONDS, Runnable::run)
        .execute(() -> {
          if (unauthenticatedSockets.remove(socket)) {
            Handshake.closeSocketQuietly(socket);
          }
        });
    try (socket) {
      socket.setTcpNoDelay(true);
      ControlChannel controlChannel =
          new ControlChannel(
              socket.getInputStream(),
              socket.getOutputStream(),
              ControlChannel.REQUEST_LIMIT_BYTES);
      String nonce = Handshake.generateRandomHex();
      controlChannel.writeLine(Handshake.GREETING + nonce);
      String[] helloFields =
          String.valueOf(controlChannel.readLine(HELLO_LIMIT_BYTES)).split(" ", -1);
      if (helloFields.length != 4
          || !MessageDigest.isEqual(
              helloFields[0].getBytes(UTF_8),
              Handshake.computeProof(token, nonce).getBytes(UTF_8))) {
        controlChannel.writeLine(
            "wrong token; set " + TOKEN_VARIABLE + " to the token that the agent printed");
        return;
      }
      unauthenticatedSockets.remove(socket);
      String response =
          helloFields[1].equals(buildHash)
              ? admitConnection(socket, helloFields[2])
              : "it runs a different version of the jar; copy the same socketbench.jar to both"
                  + " machines";
      controlChannel.writeLine(response);
      if (response.equals(Handshake.ACCEPTED_RESPONSE)) {
        socket.setSoTimeout((int) HEARTBEAT_TIMEOUT.toMillis());
        if (helloFields[3].equals(Handshake.WORKER_ROLE)) {
          Relay.run(workerCommand, controlChannel, socket);
        } else {
          while (controlChannel.readLine() != null) {
            // A reservation connection carries only heartbeats, until the run ends.
          }
        }
      }
    } finally {
      unauthenticatedSockets.remove(socket);
      releaseConnection(socket);
    }
  }

  private synchronized String admitConnection(Socket socket, String runId)
      throws InterruptedException {
    long deadlineNanos = System.nanoTime() + MILLISECONDS.toNanos(HANDOVER_TIMEOUT_MILLIS);
    while (!runSockets.isEmpty() && !activeRunId.equals(runId)) {
      long remainingNanos = deadlineNanos - System.nanoTime();
      if (remainingNanos <= 0) {
        return "it is busy with another run; try again when that has ended";
      }
      NANOSECONDS.timedWait(this, remainingNanos);
    }
    if (runSockets.size() >= MAX_RUN_CONNECTIONS) {
      return "it has too many workers already";
    }
    if (runSockets.isEmpty()) {
      logSink.accept("Serving a run from " + socket.getInetAddress().getHostAddress() + ".");
    }
    activeRunId = runId;
    runSockets.add(socket);
    return Handshake.ACCEPTED_RESPONSE;
  }

  private synchronized void releaseConnection(Socket socket) {
    if (runSockets.remove(socket) && runSockets.isEmpty()) {
      logSink.accept("The run has ended; ready for another.");
      notifyAll();
    }
  }

  @Override
  public synchronized void close() {
    Handshake.closeSocketQuietly(serverSocket);
    unauthenticatedSockets.forEach(Handshake::closeSocketQuietly);
    runSockets.forEach(Handshake::closeSocketQuietly);
  }
}
