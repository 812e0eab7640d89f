package dev.socketbench.netty;

import dev.socketbench.core.Responder;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;

/** One group of loops both accepts and serves, so Netty has as many threads as the other models. */
record NettyServer(SocketAddress address, Channel listener, EventLoopGroup loops)
    implements Server {

  /** Makes the last handler of a connection's pipeline. */
  interface HandlerFactory {
    ServerHandler createHandler(
        Responder responder, Service service, BackpressureHandler backpressureHandler);
  }

  static Server start(
      NettyModel model,
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      PipelineLayer pipelineLayer,
      HandlerFactory handlerFactory)
      throws IOException {
    Transport transport = Transport.of(bindAddress);
    EventLoopGroup loops = model.createEventLoopGroup(tuning.loops());
    ServerBootstrap bootstrap =
        new ServerBootstrap()
            .group(loops)
            .channel(model.getServerChannelClass(transport))
            .option(ChannelOption.SO_BACKLOG, tuning.backlog())
            .handler(new AcceptFailureHandler(service))
            .childHandler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) throws IOException {
                    Responder responder =
                        service.accepted(
                            channel.remoteAddress(), () -> model.readSettings(channel));
                    BackpressureHandler backpressureHandler =
                        new BackpressureHandler(channel.config(), !model.writesSynchronously());
                    pipelineLayer.addServerHandlers(
                        channel.pipeline().addLast(backpressureHandler));
                    channel
                        .pipeline()
                        .addLast(
                            handlerFactory.createHandler(responder, service, backpressureHandler));
                  }
                });
    model.applyOptions(transport, tuning, pipelineLayer, bootstrap::childOption);
    if (tuning.socketBufferBytes() > 0) {
      // On the listener too, because the window is agreed in the handshake.
      bootstrap.option(ChannelOption.SO_RCVBUF, tuning.socketBufferBytes());
    }
    try {
      ChannelFuture bindFuture = bootstrap.bind(model.toNettyAddress(bindAddress));
      NettyModel.awaitResult(bindFuture);
      Channel listener = bindFuture.channel();
      return new NettyServer(
          transport == Transport.UNIX ? bindAddress : listener.localAddress(), listener, loops);
    } catch (IOException e) {
      NettyModel.shutDownEventLoops(loops);
      throw e;
    }
  }

  @Override
  public void close() {
    // Closes the listener first, or a connection could be accepted for a loop that is stopping.
    listener.close().awaitUninterruptibly(1, TimeUnit.SECONDS);
    NettyModel.shutDownEventLoops(loops);
  }

  private static final class AcceptFailureHandler extends ChannelInboundHandlerAdapter {
    private static final long RETRY_MILLIS = 100;

    private final Service service;

    AcceptFailureHandler(Service service) {
      this.service = service;
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
      service.failed(cause);
      // Netty's own acceptor would pause too, but then log, and its logger needs a descriptor.
      ChannelConfig listenerConfig = context.channel().config().setAutoRead(false);
      var _ =
          context
              .executor()
              .schedule(
                  () -> listenerConfig.setAutoRead(true), RETRY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }
}
