package dev.socketbench.netty;

import dev.socketbench.core.Transport;
import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerDomainSocketChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.util.Optional;

/** Netty on the JDK's selectors, which runs everywhere. */
public final class NettyNioModel extends NettyModel {
  @Override
  public String id() {
    return "netty";
  }

  @Override
  public String description() {
    return "Netty on the JDK's selectors, with back-pressure";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return Optional.empty();
  }

  @Override
  IoHandlerFactory createIoHandlerFactory() {
    IoHandlerFactory factory = NioIoHandler.newFactory();
    return loop -> new PreciseTimerNioHandler(factory.newHandler(loop));
  }

  @Override
  Class<? extends ServerChannel> getServerChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? NioServerDomainSocketChannel.class
        : NioServerSocketChannel.class;
  }

  @Override
  Class<? extends Channel> getChannelClass(Transport transport) {
    return transport == Transport.UNIX ? NioDomainSocketChannel.class : NioSocketChannel.class;
  }
}
