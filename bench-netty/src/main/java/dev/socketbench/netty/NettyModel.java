package dev.socketbench.netty;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.HandOffModel;
import dev.socketbench.core.ProtocolModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.support.TemporaryDirectories;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.handler.ssl.OpenSsl;
import io.netty.util.Version;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import io.netty.util.internal.PlatformDependent;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What the Netty models share. They differ only in the I/O handler and its channel classes. */
abstract class NettyModel implements HandOffModel, TlsModel, ProtocolModel {
  /** Netty allocates a buffer for each read, and pools none larger than this. */
  private static final int MAX_READ_BYTES = 1024 * 1024;

  static {
    TemporaryDirectories.setLibraryDirectoryProperty(NativeLibraries.WORKDIR_PROPERTY);
  }

  abstract IoHandlerFactory createIoHandlerFactory();

  abstract Class<? extends ServerChannel> getServerChannelClass(Transport transport);

  abstract Class<? extends Channel> getChannelClass(Transport transport);

  /** Whether a write that fits in the socket buffer is complete when {@code flush} returns. */
  boolean writesSynchronously() {
    return true;
  }

  /** The address in the form that this model's channels take. */
  SocketAddress toNettyAddress(SocketAddress address) {
    return address;
  }

  /** The options of a connection, on the JDK's scale. */
  SocketSettings readSettings(Channel channel) {
    ChannelConfig config = channel.config();
    return new SocketSettings(
        config.getOption(ChannelOption.SO_SNDBUF),
        config.getOption(ChannelOption.SO_RCVBUF),
        config.getOption(ChannelOption.TCP_NODELAY));
  }

  /** The options of every connection, on either side. */
  private static Map<ChannelOption<?>, Object> buildChannelOptions(
      Transport transport, Tuning tuning, PipelineLayer pipelineLayer) {
    Map<ChannelOption<?>, Object> options = new LinkedHashMap<>();

    // By default Netty guesses the size of each read, and reads up to 16 times in a row.
    options.put(
        ChannelOption.RECVBUF_ALLOCATOR,
        new FixedRecvByteBufAllocator(
                Math.min(pipelineLayer.getSocketReadBytes(tuning.readBytes()), MAX_READ_BYTES))
            .maxMessagesPerRead(1));
    if (transport == Transport.TCP) {
      options.put(ChannelOption.TCP_NODELAY, tuning.noDelay());
    }
    if (tuning.socketBufferBytes() > 0) {
      options.put(ChannelOption.SO_SNDBUF, tuning.socketBufferBytes());
      options.put(ChannelOption.SO_RCVBUF, tuning.socketBufferBytes());
    }
    return options;
  }

  /** Hands each of {@link #buildChannelOptions} to a bootstrap. */
  @SuppressWarnings("unchecked") // Each value was put beside its own option.
  final void applyOptions(
      Transport transport,
      Tuning tuning,
      PipelineLayer pipelineLayer,
      BiConsumer<ChannelOption<Object>, Object> optionSetter) {
    buildChannelOptions(transport, tuning, pipelineLayer)
        .forEach((option, value) -> optionSetter.accept((ChannelOption<Object>) option, value));
  }

  final EventLoopGroup createEventLoopGroup(int loopCount) {
    return new MultiThreadIoEventLoopGroup(
        loopCount, new DefaultThreadFactory("socketbench-netty", true), createIoHandlerFactory());
  }

  /** Ends the loops, which close their channels. By default Netty would linger for two seconds. */
  static void shutDownEventLoops(EventLoopGroup loops) {
    loops.shutdownGracefully(0, 10, SECONDS).awaitUninterruptibly();
  }

  /** Waits for a bind or a connect, and throws its failure as the JDK's sockets would. */
  static <T> T awaitResult(Future<T> future) throws IOException {
    if (future.awaitUninterruptibly().isSuccess()) {
      return future.getNow();
    }
    Throwable cause = future.cause();
    throw cause instanceof IOException ioException
        ? ioException
        : new IOException(cause.getMessage(), cause);
  }

  @Override
  public Map<String, String> facts() {
    Version version = Version.identify().get("netty-common");
    return Map.of(
        "netty",
        version == null ? "unknown" : version.artifactVersion(),
        // From Java 25 Netty goes without Unsafe unless a flag allows it, which changes its speed.
        "nettyUsesUnsafe",
        String.valueOf(PlatformDependent.hasUnsafe()));
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException {
    return NettyServer.start(
        this, bindAddress, tuning, service, createLayer(tls), ServerHandler::new);
  }

  @Override
  public Server serve(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      @Nullable Tls tls,
      Executor executor)
      throws IOException {
    return NettyServer.start(
        this,
        bindAddress,
        tuning,
        service,
        createLayer(tls),
        (responder, handlerService, backpressure) ->
            new HandOffHandler(responder, handlerService, backpressure, executor));
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException {
    return NettyClient.openConnections(this, target, tuning, flows, createLayer(tls));
  }

  private static PipelineLayer createLayer(@Nullable Tls tls) throws IOException {
    return tls == null ? PipelineLayer.NONE : new TlsLayer(tls);
  }

  @Override
  public Optional<String> whyNoServerWith(Tls.Provider provider) {
    return provider == Tls.Provider.JDK
        ? Optional.empty()
        : NativeLibraries.describeLoadFailure(
            OpenSsl.unavailabilityCause(),
            "BoringSSL is not bundled for this platform; use --tls jdk");
  }
}
