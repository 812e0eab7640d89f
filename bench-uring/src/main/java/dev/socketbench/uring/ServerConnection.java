package dev.socketbench.uring;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * One client of the server. It has exactly one thing under way at a time:
 *
 * <pre>
 *   open --> receive ---------------------------> send --+
 *             | ^  |                               ^     |
 *         EOF | |  +--> a timer, for the wait -----+     |
 *             v +----------------------------------------+
 *           close         the whole reply is sent
 * </pre>
 *
 * <p>Not receiving while a reply is pending is the back-pressure: a client that never reads costs
 * one buffer. That is why this server does not use io_uring's multishot receive.
 */
final class ServerConnection extends RingHandler {
  private final RingLoop loop;

  private final Responder responder;
  private final Channel channel;

  /** What replies are sent from: the service's data, or for an echo the buffer that was filled. */
  private @Nullable Buffer reply;

  private int replyLength;

  ServerConnection(Socket socket, RingLoop loop, Service service) throws IOException {
    this.loop = loop;

    this.responder = service.accepted(socket.findPort(true), socket::readSettings);
    this.reply = responder.echoes() ? null : Buffer.of(responder.payload().newDirectView());
    this.channel = loop.registerSocket(socket, this);
    channel.submitReceive();
  }

  @Override
  void onReceived(Buffer buffer, int byteCount) {
    if (responder.echoes()) {
      reply = buffer;
    } else {
      loop.getBufferPool().releaseBuffer(buffer);
    }
    replyLength = responder.received(byteCount);
    if (replyLength == 0) {
      channel.submitReceive();
    } else if (responder.waitNanos() > 0) {
      loop.scheduleTimer(this, responder.waitNanos());
    } else {
      onTimer();
    }
  }

  @Override
  void onTimer() {
    channel.submitSend(requireNonNull(reply), responder.replyOffset(), replyLength);
  }

  @Override
  void onSent(int byteCount) {
    responder.wrote(byteCount);
    if (!channel.isSending()) {
      releaseEchoBuffer();
      channel.submitReceive();
    }
  }

  private void releaseEchoBuffer() {
    if (responder.echoes() && reply != null) {
      loop.getBufferPool().releaseBuffer(reply);
      reply = null;
    }
  }

  @Override
  void onPeerClosed() {
    channel.close();
  }

  @Override
  void onFailure(IOException cause) {
    channel.close(); // The client has disconnected.
  }

  @Override
  void onClosed() {
    releaseEchoBuffer();
    responder.closed();
  }
}
