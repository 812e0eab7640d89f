package dev.socketbench.netty;

import dev.socketbench.core.Transport;
import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.uring.IoUring;
import io.netty.channel.uring.IoUringDomainSocketChannel;
import io.netty.channel.uring.IoUringIoHandler;
import io.netty.channel.uring.IoUringServerDomainSocketChannel;
import io.netty.channel.uring.IoUringServerSocketChannel;
import io.netty.channel.uring.IoUringSocketChannel;
import java.util.Optional;

/**
 * Netty on io_uring, where one system call submits the reads and writes of many connections. It has
 * no buffer ring: with back-pressure one saves no CPU, and its multishot receive reads on while a
 * reply is pending.
 */
public final class UringModel extends NativeModel {
  private static final int RING_ENTRIES = 1024;

  @Override
  public String id() {
    return "netty-uring";
  }

  @Override
  public String description() {
    return "Netty on its native io_uring transport";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return NativeLibraries.describeLoadFailure(
        IoUring.unavailabilityCause(),
        "io_uring needs Linux 5.14, kernel.io_uring_disabled=0, and in Docker a seccomp profile"
            + " that allows it");
  }

  @Override
  IoHandlerFactory createIoHandlerFactory() {
    // The ring has room to submit the operations of a thousand ready connections in one call.
    IoHandlerFactory factory = IoUringIoHandler.newFactory(RING_ENTRIES);
    return loop -> new DrainingUringHandler(factory.newHandler(loop));
  }

  @Override
  boolean writesSynchronously() {
    return false;
  }

  @Override
  Class<? extends ServerChannel> getServerChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? IoUringServerDomainSocketChannel.class
        : IoUringServerSocketChannel.class;
  }

  @Override
  Class<? extends Channel> getChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? IoUringDomainSocketChannel.class
        : IoUringSocketChannel.class;
  }
}
