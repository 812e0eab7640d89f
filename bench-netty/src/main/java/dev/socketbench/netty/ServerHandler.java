package dev.socketbench.netty;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Service;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.DecoderException;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Replies to one client. It pauses reading while a reply is pending, so at most one is pending. */
@SuppressWarnings("FutureReturnValueIgnored") // Failures reach onWriteComplete or exceptionCaught.
class ServerHandler extends ChannelInboundHandlerAdapter {
  final Responder responder;
  private final Service service;
  private final BackpressureHandler backpressureHandler;

  /** What replies come from, without a copy, unless they are echoes. */
  private final @Nullable ByteBuf payload;

  /** The reply that is held back during a service wait. */
  private @Nullable ByteBuf pendingReply;

  ServerHandler(Responder responder, Service service, BackpressureHandler backpressureHandler) {
    this.responder = responder;
    this.service = service;
    this.backpressureHandler = backpressureHandler;
    this.payload =
        responder.echoes() ? null : Unpooled.wrappedBuffer(responder.payload().newDirectView());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    ByteBuf request = (ByteBuf) message;
    int replyLength = responder.received(request.readableBytes());
    if (replyLength == 0) {
      request.release();
      return;
    }
    ByteBuf reply = createReply(request, replyLength);
    if (beginWait(context)) {
      pendingReply = reply;
      backpressureHandler.pauseReadingLazily();
    } else {
      writeReply(context, reply);
    }
  }

  /** Returns false if there is no service wait. Otherwise the loop calls {@link #endWait} later. */
  boolean beginWait(ChannelHandlerContext context) {
    if (responder.waitNanos() > 0) {
      context.executor().schedule(() -> endWait(context), responder.waitNanos(), NANOSECONDS);
    }
    return responder.waitNanos() > 0;
  }

  final void endWait(ChannelHandlerContext context) {
    ByteBuf reply = pendingReply;
    pendingReply = null;
    if (reply != null) { // Otherwise the connection was closed during the wait.
      writeReply(context, reply);
    }
  }

  private ByteBuf createReply(ByteBuf request, int replyLength) {
    if (payload == null) {
      return request;
    }
    request.release();
    return payload
        .retain()
        .setIndex(responder.replyOffset(), responder.replyOffset() + replyLength);
  }

  private void writeReply(ChannelHandlerContext context, ByteBuf reply) {
    int replyLength = reply.readableBytes();
    ChannelFuture writeFuture = context.writeAndFlush(reply);
    // Nearly every write is complete by now. Pausing only for the others is much cheaper than low
    // water marks, which would change the channel's interest twice for each reply.
    if (writeFuture.isDone()) {
      onWriteComplete(context, writeFuture, replyLength);
    } else {
      backpressureHandler.pauseReading();
      writeFuture.addListener(_ -> onWriteComplete(context, writeFuture, replyLength));
    }
  }

  private void onWriteComplete(
      ChannelHandlerContext context, ChannelFuture writeFuture, int replyLength) {
    if (writeFuture.isSuccess()) {
      responder.wrote(replyLength);
      backpressureHandler.resumeReading();
    } else {
      exceptionCaught(context, writeFuture.cause());
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      context.close();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    // These mean that the client disconnected or sent invalid TLS data.
    if (!(cause instanceof IOException || cause instanceof DecoderException)) {
      service.failed(cause);
    }
    context.close();
  }

  @Override
  public void handlerRemoved(ChannelHandlerContext context) {
    ReferenceCountUtil.release(pendingReply);
    pendingReply = null;
    responder.closed();
  }
}
