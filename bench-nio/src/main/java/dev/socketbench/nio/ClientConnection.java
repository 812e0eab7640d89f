package dev.socketbench.nio;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;
import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.support.ConnectRetryPolicy;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/**
 * One flow on a non-blocking channel. It listens for replies even while a write is unfinished, so
 * it cannot deadlock. For plain echo it follows the paper: one write of whatever the socket
 * accepts, then exactly that much is read back.
 */
class ClientConnection extends SelectorHandler {
  /** Yields the loop after this many steps, because a one-way stream might never block. */
  private static final int MAX_STEPS_PER_ITERATION = 64;

  private final SelectorLoop loop;
  private final SocketAddress targetAddress;
  private final Tuning tuning;
  private final Flow flow;
  private final ByteBuffer payload;
  private final ConnectRetryPolicy retryPolicy;
  private SocketChannel socket;

  /** What is read and written: the socket itself, or a layer over it. */
  private ByteChannel channel;

  private @Nullable SelectionKey key;
  private boolean isTimerScheduled;
  private boolean isReconnecting;

  ClientConnection(
      SocketChannel socket,
      ByteChannel channel,
      SelectorLoop loop,
      SocketAddress targetAddress,
      Tuning tuning,
      Flow flow) {
    this.socket = socket;
    this.channel = channel;
    this.loop = loop;
    this.targetAddress = targetAddress;
    this.retryPolicy = new ConnectRetryPolicy(targetAddress);
    this.tuning = tuning;
    this.flow = flow;
    flow.readsWhileWaiting();
    this.payload = flow.payload().newDirectView();
  }

  void registerChannel() {
    try {
      key = loop.registerChannel(socket, 0, this);
    } catch (IOException e) {
      onFailure(e);
    }
  }

  void start() {
    try {
      if (flow.isIdle()) {
        readReplies(); // The server may have closed the connection before the start.
      }
      advanceFlow();
    } catch (IOException e) {
      onFailure(e);
    }
  }

  @Override
  void onReady(int readyOps) throws IOException {
    if ((readyOps & OP_READ) != 0 && !isReconnecting) {
      readReplies();
    }
    advanceFlow();
  }

  @Override
  void onTimer() throws IOException {
    isTimerScheduled = false;
    advanceFlow();
  }

  private void readReplies() {
    ByteBuffer buffer = loop.borrowBuffer();
    try {
      if (channel.read(buffer) < 0) {
        flow.peerClosed();
      } else {
        flow.received(buffer.flip());
      }
    } catch (IOException e) {
      flow.readFailed(e);
    }
    loop.returnBuffer(buffer);
  }

  private void advanceFlow() throws IOException {
    int interestOps = runSteps();
    if (requireNonNull(key).isValid()) { // A connect that fails closes its socket.
      key.interestOps(interestOps);
    }
  }

  /** Runs steps until one would block, and returns the interest ops to wait for. */
  private int runSteps() throws IOException {
    for (int stepCount = 0; stepCount < MAX_STEPS_PER_ITERATION; stepCount++) {
      switch (flow.next()) {
        case WRITE -> {
          if (flow.awaitsEcho()) {
            return OP_READ;
          }
          if (writeAndCheckPartial() && !flow.awaitsEcho()) {
            return OP_READ | OP_WRITE;
          }
        }
        case READ -> {
          return OP_READ;
        }
        case WAIT -> {
          scheduleTimer(flow.nanosUntilDue());
          return flow.connectionEnded() ? 0 : OP_READ;
        }
        case RECONNECT -> {
          if (!isReconnecting && !beginReconnect()) {
            scheduleTimer(ConnectRetryPolicy.RETRY_NANOS);
            return 0;
          }
          int interestOps = finishReconnect();
          if (interestOps != 0) {
            return interestOps;
          }
        }
        case DONE -> {
          return 0;
        }
      }
    }
    return OP_READ | OP_WRITE;
  }

  /** Writes once, and returns whether the write was partial. */
  private boolean writeAndCheckPartial() {
    int offset = flow.writeOffset();
    try {
      flow.wrote(channel.write(payload.limit(offset + flow.writeLength()).position(offset)));
      return payload.hasRemaining();
    } catch (IOException e) {
      flow.writeFailed(e);
      return false;
    }
  }

  private void scheduleTimer(long delayNanos) {
    if (!isTimerScheduled) {
      isTimerScheduled = true;
      loop.scheduleTimer(this, delayNanos);
    }
  }

  /** Replaces the socket and starts connecting. Returns false if the server's backlog is full. */
  private boolean beginReconnect() throws IOException {
    channel.close();
    socket = Transport.of(targetAddress).openChannel();
    key = loop.registerChannel(socket, 0, this);
    tuning.applyTo(socket);
    channel = wrapSocket(socket);
    try {
      var _ = socket.connect(targetAddress);
      retryPolicy.reset();
      isReconnecting = true;
    } catch (IOException e) {
      if (!retryPolicy.shouldRetry()) {
        throw e;
      }
    }
    return isReconnecting;
  }

  /** Advances the connect. Returns the interest op to wait for, or 0 if it is complete. */
  private int finishReconnect() throws IOException {
    int interestOps = socket.finishConnect() ? advanceHandshake() : OP_CONNECT;
    if (interestOps == 0) {
      isReconnecting = false;
      flow.reconnected();
    }
    return interestOps;
  }

  /** The channel to use for a new socket. */
  ByteChannel wrapSocket(SocketChannel newSocket) throws IOException {
    return newSocket;
  }

  /** Advances the handshake. Returns the interest op to wait for, or 0 if it is complete. */
  int advanceHandshake() throws IOException {
    return 0;
  }

  /** Whether the connection is established and its key has {@code OP_READ} set. */
  final boolean isReadInterested() {
    return !isReconnecting && requireNonNull(key).isValid() && (key.interestOps() & OP_READ) != 0;
  }

  @Override
  void onFailure(Throwable cause) {
    flow.failed(cause);
    if (key != null && key.isValid()) {
      key.interestOps(0);
    }
  }
}
