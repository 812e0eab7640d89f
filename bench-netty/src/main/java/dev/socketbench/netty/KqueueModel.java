package dev.socketbench.netty;

import dev.socketbench.core.Transport;
import io.netty.channel.Channel;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.kqueue.KQueue;
import io.netty.channel.kqueue.KQueueDomainSocketChannel;
import io.netty.channel.kqueue.KQueueIoHandler;
import io.netty.channel.kqueue.KQueueServerDomainSocketChannel;
import io.netty.channel.kqueue.KQueueServerSocketChannel;
import io.netty.channel.kqueue.KQueueSocketChannel;
import io.netty.util.internal.PlatformDependent;
import java.util.Optional;

/** Netty's own calls to kqueue, on macOS. We have not had a Mac to run it on. */
public final class KqueueModel extends NativeModel {
  @Override
  public String id() {
    return "netty-kqueue";
  }

  @Override
  public String description() {
    return "Netty on its native kqueue transport (untried)";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return PlatformDependent.isOsx()
        ? NativeLibraries.describeLoadFailure(KQueue.unavailabilityCause(), "use the model netty")
        : Optional.of("kqueue needs macOS, where this model is untried");
  }

  @Override
  IoHandlerFactory createIoHandlerFactory() {
    return KQueueIoHandler.newFactory();
  }

  @Override
  Class<? extends ServerChannel> getServerChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? KQueueServerDomainSocketChannel.class
        : KQueueServerSocketChannel.class;
  }

  @Override
  Class<? extends Channel> getChannelClass(Transport transport) {
    return transport == Transport.UNIX
        ? KQueueDomainSocketChannel.class
        : KQueueSocketChannel.class;
  }
}
