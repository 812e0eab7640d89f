package dev.socketbench.netty;

import dev.socketbench.core.SocketSettings;
import io.netty.channel.Channel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.internal.PlatformDependent;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;

/** What Netty's native transports share. */
abstract class NativeModel extends NettyModel {

  @Override
  final SocketAddress toNettyAddress(SocketAddress address) {
    return address instanceof UnixDomainSocketAddress unixAddress
        ? new DomainSocketAddress(unixAddress.getPath().toString())
        : address;
  }

  /** Native transports report the kernel's value, which on Linux is twice the configured size. */
  @Override
  final SocketSettings readSettings(Channel channel) {
    SocketSettings reportedSettings = super.readSettings(channel);
    return PlatformDependent.isOsx()
        ? reportedSettings
        : new SocketSettings(
            reportedSettings.sendBufferBytes() / 2,
            reportedSettings.receiveBufferBytes() / 2,
            reportedSettings.noDelay());
  }
}
