package dev.socketbench.blocking;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Flow;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.SocketChannel;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A client connection over a blocking {@link SocketChannel}. */
final class ChannelConnection implements BlockingClient.Connection {
  private final SocketAddress targetAddress;
  private final Tuning tuning;
  private final Flow flow;
  private final SocketLayer<ByteChannel> socketLayer;
  private final ByteBuffer payload;
  private final ByteBuffer readBuffer;
  private final ReplaceableSocket<SocketChannel> channel = new ReplaceableSocket<>();
  private @Nullable ByteChannel stream;

  ChannelConnection(
      SocketAddress targetAddress, Tuning tuning, Flow flow, SocketLayer<ByteChannel> socketLayer) {
    this.targetAddress = targetAddress;
    this.tuning = tuning;
    this.flow = flow;
    this.socketLayer = socketLayer;
    this.payload = flow.payload().newDirectView();
    this.readBuffer = ByteBuffer.allocateDirect(tuning.readBytes());
  }

  @Override
  public void openSocket() throws IOException {
    if (stream != null) {
      stream.close();
    }
    tuning.applyTo(channel.replaceSocket(Transport.of(targetAddress).openChannel()));
    channel.getSocket().connect(targetAddress);
    stream = socketLayer.wrapSocket(channel.getSocket());
  }

  @Override
  public void writeRequest() throws IOException {
    int offset = flow.writeOffset();
    payload
        .limit(offset + Math.min(flow.writeLength(), BlockingClient.WRITE_SLICE_BYTES))
        .position(offset);
    flow.wrote(requireNonNull(stream).write(payload));
  }

  @Override
  public void readReplies() throws IOException {
    if (requireNonNull(stream).read(readBuffer.clear()) < 0) {
      flow.peerClosed();
    } else {
      flow.received(readBuffer.flip());
    }
  }

  @Override
  public void pollIdleSocket() throws IOException {
    channel.getSocket().configureBlocking(false);
    try {
      do {
        readReplies();
      } while (flow.isIdle() && readBuffer.limit() > 0);
    } finally {
      channel.getSocket().configureBlocking(true);
    }
  }

  @Override
  public @Nullable SocketAddress getLocalAddress() throws IOException {
    return channel.getSocket().getLocalAddress();
  }

  @Override
  public SocketSettings getSettings() throws IOException {
    return SocketSettings.of(channel.getSocket());
  }

  /** Only the socket adaptor has {@code available()}, and a Unix-domain channel has no adaptor. */
  @Override
  public OptionalInt getUnreadBytes() throws IOException {
    return Transport.of(targetAddress) == Transport.UNIX
        ? OptionalInt.empty()
        : OptionalInt.of(channel.getSocket().socket().getInputStream().available());
  }

  @Override
  public void discardInput() throws IOException {
    ByteBuffer discardBuffer = ByteBuffer.allocate(BlockingClient.WRITE_SLICE_BYTES);
    while (channel.getSocket().read(discardBuffer) >= 0) {
      discardBuffer.clear();
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
