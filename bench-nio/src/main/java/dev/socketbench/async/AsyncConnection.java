package dev.socketbench.async;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousByteChannel;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.ShutdownChannelGroupException;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * One flow on an asynchronous channel. A read is pending while a write is, so it cannot deadlock.
 * Their handlers may run on two threads at once, hence the lock. They may also run inside the call
 * that starts the operation, so each flag is set before that call.
 */
final class AsyncConnection {
  private final ChannelGroupPool pool;
  private final SocketAddress targetAddress;
  private final Tuning tuning;
  private final Flow flow;
  private final AsyncChannelLayer channelLayer;
  private final ByteBuffer payload;
  private final ByteBuffer readBuffer;
  private final CallbackCompletionHandler<Integer, Flow> readHandler =
      new CallbackCompletionHandler<>(
          (byteCount, _) -> onReadComplete(byteCount), this::onReadFailed);
  private final CallbackCompletionHandler<Integer, Flow> writeHandler =
      new CallbackCompletionHandler<>((byteCount, _) -> onWriteComplete(), this::onWriteFailed);
  private final CallbackCompletionHandler<Void, Flow> connectHandler =
      new CallbackCompletionHandler<>((ignoredResult, _) -> onConnected(), this::onConnectFailed);
  private final Runnable timerTask = this::onTimer;

  private AsynchronousSocketChannel socket;
  private AsynchronousByteChannel channel;
  private boolean isReadPending;
  private boolean isTimerScheduled;
  private boolean isStarted;

  /** A write or a connect is under way, and will call {@link #resumeFlow()}. */
  private boolean isOperationPending;

  /** Connects, and waits for that: the first connect is not timed. */
  AsyncConnection(
      ChannelGroupPool pool,
      SocketAddress targetAddress,
      Tuning tuning,
      Flow flow,
      AsyncChannelLayer channelLayer)
      throws IOException {
    this.pool = pool;
    this.targetAddress = targetAddress;
    this.tuning = tuning;
    this.flow = flow;
    this.channelLayer = channelLayer;
    flow.readsWhileWaiting();
    payload = flow.payload().newDirectView();
    readBuffer = ByteBuffer.allocateDirect(tuning.readBytes());
    socket = AsynchronousSocketChannel.open(pool.getGroup());
    tuning.applyTo(socket);
    try {
      socket.connect(targetAddress).get();
      channel = channelLayer.wrapChannel(socket).get();
    } catch (ExecutionException e) {
      throw new IOException(String.valueOf(requireNonNull(e.getCause()).getMessage()), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
    flow.connected(socket.getLocalAddress());
  }

  synchronized SocketSettings readSettings() throws IOException {
    return SocketSettings.of(socket);
  }

  /** Reads an idle connection from now on, because the server may close it before the start. */
  synchronized void watchForClose() {
    if (flow.isIdle()) {
      readReplies();
    }
  }

  synchronized void start() {
    isStarted = true;
    advanceFlow();
  }

  /** Starts the next step, unless one is under way. */
  private synchronized void advanceFlow() {
    if (isOperationPending || !isStarted) {
      if (flow.awaitsReply() || flow.isIdle()) {
        readReplies();
      }
      return;
    }
    switch (flow.next()) {
      case WRITE -> writeRequest();
      case READ -> readReplies();
      case WAIT -> {
        if (!isTimerScheduled) {
          isTimerScheduled = true;
          pool.scheduleTask(timerTask, flow.nanosUntilDue());
        }
        if (flow.awaitsReply() || flow.isIdle()) {
          readReplies();
        }
      }
      case RECONNECT -> reopenConnection();
      case DONE -> {}
    }
  }

  private void writeRequest() {
    isOperationPending = true;
    payload.limit(flow.writeOffset() + flow.writeLength()).position(flow.writeOffset());
    // Reported before the write, because the echo of a large write can arrive before it completes.
    flow.beginWrite(payload.remaining());
    channel.write(payload, flow, writeHandler);
    if (isOperationPending) {
      advanceFlow();
    }
  }

  private synchronized void onWriteComplete() {
    if (payload.hasRemaining()) {
      channel.write(payload, flow, writeHandler);
    } else {
      flow.endWrite();
      resumeFlow();
    }
  }

  private void readReplies() {
    if (!isReadPending) {
      isReadPending = true;
      channel.read(readBuffer.clear(), flow, readHandler);
    }
  }

  private synchronized void onReadComplete(int byteCount) {
    isReadPending = false;
    if (byteCount < 0) {
      flow.peerClosed();
    } else {
      flow.received(readBuffer.flip());
    }
    if (isOperationPending && flow.connectionEnded()) {
      try {
        socket.close(); // Fails the pending write, whose rest the server may never read.
      } catch (IOException e) {
        flow.failed(e);
      }
    }
    advanceFlow();
  }

  private void reopenConnection() {
    isOperationPending = true;
    try {
      channel.close();
      socket = AsynchronousSocketChannel.open(pool.getGroup());
      tuning.applyTo(socket);
      socket.connect(targetAddress, flow, connectHandler);
    } catch (IOException | ShutdownChannelGroupException e) {
      flow.failed(e);
    }
  }

  private synchronized void onConnected() {
    var _ = channelLayer.wrapChannel(socket).whenComplete(this::onHandshakeComplete);
  }

  private synchronized void onHandshakeComplete(
      AsynchronousByteChannel newChannel, @Nullable Throwable handshakeFailure) {
    if (handshakeFailure == null) {
      channel = newChannel;
      flow.reconnected();
      resumeFlow();
    } else {
      flow.failed(handshakeFailure);
    }
  }

  private synchronized void resumeFlow() {
    isOperationPending = false;
    advanceFlow();
  }

  private synchronized void onTimer() {
    isTimerScheduled = false;
    advanceFlow();
  }

  private synchronized void onReadFailed(Throwable cause, Flow attachedFlow) {
    isReadPending = false;
    attachedFlow.readFailed(cause);
    advanceFlow();
  }

  private synchronized void onWriteFailed(Throwable cause, Flow attachedFlow) {
    attachedFlow.writeFailed(cause);
    resumeFlow();
  }

  private synchronized void onConnectFailed(Throwable cause, Flow attachedFlow) {
    attachedFlow.failed(cause);
  }
}
