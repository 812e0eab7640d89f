package dev.socketbench.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Applies back-pressure. Netty's writes never block, so a naive echo handler queues without bound
 * for a client that does not read. While paused, this handler forwards no message and no EOF, and
 * the socket is read at most once more.
 */
final class BackpressureHandler extends ChannelDuplexHandler {
  private final ChannelConfig config;

  /** If every write completes asynchronously, explicit reads cost less than toggling auto-read. */
  private final boolean usesManualRead;

  /** A channel that closes on EOF must not read EOF while a reply is pending. */
  private final boolean closesOnEof;

  private final Queue<Object> pendingMessages = new ArrayDeque<>(1);
  private @Nullable ChannelHandlerContext handlerContext;
  private boolean isPaused;
  private boolean isDraining;

  BackpressureHandler(ChannelConfig config, boolean usesManualRead) {
    this.config = config;
    this.usesManualRead = usesManualRead;
    config.setAutoRead(!usesManualRead);
    // The JDK's Unix-domain channel lacks the option.
    closesOnEof = !config.setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
  }

  /** Pauses forwarding, and disables auto-read immediately. */
  void pauseReading() {
    isPaused = true;
    config.setAutoRead(false);
  }

  /**
   * Pauses forwarding, and disables auto-read only when input arrives. Few clients send while they
   * wait for a reply, and each change of auto-read costs a system call.
   */
  void pauseReadingLazily() {
    isPaused = true;
    if (closesOnEof) {
      config.setAutoRead(false);
    }
  }

  /** Forwards the pending messages until one causes another pause, and then resumes reading. */
  void resumeReading() {
    isPaused = false;
    if (isDraining) {
      return;
    }
    ChannelHandlerContext context = requireNonNull(handlerContext);
    isDraining = true;
    while (!isPaused && !pendingMessages.isEmpty()) {
      Object message = pendingMessages.remove();
      if (message instanceof ChannelInputShutdownEvent) {
        context.fireUserEventTriggered(message);
      } else {
        context.fireChannelRead(message);
      }
    }
    isDraining = false;
    continueReading(context);
  }

  private void continueReading(ChannelHandlerContext context) {
    if (!isPaused && usesManualRead) {
      context.read();
    } else if (!isPaused && !config.isAutoRead()) {
      config.setAutoRead(true);
    }
  }

  @Override
  public void handlerAdded(ChannelHandlerContext context) {
    handlerContext = context;
  }

  @Override
  public void channelActive(ChannelHandlerContext context) {
    context.fireChannelActive();
    continueReading(context);
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (isPaused || !pendingMessages.isEmpty()) {
      pendingMessages.add(message);
      config.setAutoRead(false);
    } else {
      context.fireChannelRead(message);
      continueReading(context);
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent && (isPaused || !pendingMessages.isEmpty())) {
      pendingMessages.add(event);
    } else {
      context.fireUserEventTriggered(event);
    }
  }

  /** Suppresses the read that a decoder requests when it has produced no message. */
  @Override
  public void read(ChannelHandlerContext context) {
    if (!isPaused || config.isAutoRead()) {
      context.read();
    }
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    pendingMessages.forEach(ReferenceCountUtil::release);
    pendingMessages.clear();
  }
}
