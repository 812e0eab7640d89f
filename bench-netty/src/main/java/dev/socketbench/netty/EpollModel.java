package dev.socketbench.netty;

import dev.socketbench.core.Transport;
import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import java.util.Optional;

/** Netty's native epoll transport, which bypasses the JDK's selectors and channels. */
public final class EpollModel extends NativeModel {
  @Override
  public String id() {
    return "netty-epoll";
  }

  @Override
  public String description() {
    return "Netty on its native epoll transport";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return NativeLibraries.describeLoadFailure(
        Epoll.unavailabilityCause(), "epoll needs Linux with glibc, on x86-64 or AArch64");
  }

  @Override
  IoHandlerFactory createIoHandlerFactory() {
    return EpollIoHandler.newFactory();
  }

  @Override
  Class<? extends ServerChannel> getServerChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? EpollServerDomainSocketChannel.class
        : EpollServerSocketChannel.class;
  }

  @Override
  Class<? extends Channel> getChannelClass(Transport transport) {
    return transport == Transport.UNIX ? EpollDomainSocketChannel.class : EpollSocketChannel.class;
  }
}
