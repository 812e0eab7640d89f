package dev.socketbench.uring;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;

/**
 * One flow on a ring. It has one send under way at most, and goes on receiving meanwhile, so it
 * cannot deadlock.
 */
final class ClientConnection extends RingHandler {
  /** Where to connect to, also as the struct that the kernel reads. */
  record Target(SocketAddress address, Buffer sockaddr, Tuning tuning) {}

  private final RingLoop loop;
  private final Target target;
  private final Flow flow;
  private final Buffer payload;
  private Channel channel;
  private boolean isTimerScheduled;
  private boolean isConnecting;
  private boolean isStarted;

  ClientConnection(Socket socket, RingLoop loop, Target target, Flow flow) {
    this.loop = loop;
    this.target = target;
    this.flow = flow;
    flow.readsWhileWaiting();
    this.payload = Buffer.of(flow.payload().newDirectView());
    this.channel = loop.registerSocket(socket, this);
    channel.submitMultishotReceive(); // The server may close the connection before the start.
  }

  void start() {
    isStarted = true;
    advanceFlow();
  }

  /** Takes the flow's next step, unless the last one is still under way. */
  private void advanceFlow() {
    if (isConnecting || !isStarted) {
      return;
    }
    if (flow.connectionEnded()) {
      channel.close(); // Its server may never take the rest of a send.
    } else if (channel.isSending()) {
      return;
    }
    switch (flow.next()) {
      case WRITE -> {
        int length = flow.writeLength();
        channel.submitSend(payload, flow.writeOffset(), length);
        // Reported immediately, because a reply's completion can precede that of its send.
        flow.beginWrite(length);
      }
      case WAIT -> {
        if (!isTimerScheduled) {
          isTimerScheduled = true;
          loop.scheduleTimer(this, flow.nanosUntilDue());
        }
      }
      case RECONNECT -> reopenConnection();
      case READ, DONE -> {}
    }
  }

  private void reopenConnection() {
    isConnecting = true;
    channel.close();
    try {
      channel = loop.registerSocket(Socket.open(target.address(), target.tuning()), this);
      channel.submitConnect(target.sockaddr());
    } catch (IOException e) {
      flow.failed(e);
    }
  }

  @Override
  void onConnected() {
    isConnecting = false;
    flow.reconnected();
    channel.submitMultishotReceive();
    advanceFlow();
  }

  @Override
  void onSent(int byteCount) {
    if (!channel.isSending()) {
      flow.endWrite();
    }
    advanceFlow();
  }

  @Override
  void onReceived(Buffer buffer, int byteCount) {
    flow.received(buffer.bytes().clear().limit(byteCount));
    loop.getBufferPool().releaseBuffer(buffer);
    advanceFlow();
  }

  @Override
  void onPeerClosed() {
    flow.peerClosed();
    advanceFlow();
  }

  @Override
  void onTimer() {
    isTimerScheduled = false;
    advanceFlow();
  }

  @Override
  void onSendFailed(IOException cause) {
    flow.writeFailed(cause);
    advanceFlow();
  }

  @Override
  void onFailure(IOException cause) {
    flow.readFailed(cause); // During a connect, that ends the flow.
    advanceFlow();
  }
}
