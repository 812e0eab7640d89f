package dev.socketbench.netty;

import dev.socketbench.core.Tls;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPromise;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.PromiseNotifier;
import java.nio.ByteOrder;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Netty's {@link SslHandler}, on the JDK's engine or on BoringSSL's. */
@SuppressWarnings("FutureReturnValueIgnored") // A failure to close changes nothing.
final class TlsLayer implements PipelineLayer {
  private final Tls tls;
  private final @Nullable SslContext boringSslContext;

  TlsLayer(Tls tls) throws SSLException {
    this.tls = tls;
    this.boringSslContext =
        tls.provider() == Tls.Provider.OPENSSL ? createBoringSslContext(tls.identity()) : null;
  }

  /** BoringSSL's ciphers for TLS 1.3 cannot be chosen, but our clients offer only one. */
  private static SslContext createBoringSslContext(KeyStore.PrivateKeyEntry identity)
      throws SSLException {
    return SslContextBuilder.forServer(
            identity.getPrivateKey(),
            Stream.of(identity.getCertificateChain()).map(X509Certificate.class::cast).toList())
        .sslProvider(SslProvider.OPENSSL)
        .protocols(Tls.PROTOCOL)
        .build();
  }

  @Override
  public int getSocketReadBytes(int readBytes) {
    return Tls.recordsBytes(readBytes);
  }

  /**
   * Frames records ahead of the back-pressure handler, which forwards them one at a time. Otherwise
   * a close_notify could be processed before the pending replies, and BoringSSL writes nothing
   * after it.
   */
  @Override
  public void addServerHandlers(ChannelPipeline pipeline) {
    pipeline.addFirst(new RecordDecoder());
    SslHandler handler = createSslHandler(pipeline.channel());
    pipeline.addLast(handler);
    handler.sslCloseFuture().addListener(_ -> pipeline.close());
  }

  @Override
  public ChannelFuture connectChannel(Bootstrap bootstrap, ChannelHandler handler) {
    Promise<Channel> handshakePromise = bootstrap.config().group().next().newPromise();
    ChannelFuture connectFuture =
        bootstrap
            .handler(
                new ChannelInitializer<>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    SslHandler sslHandler = createSslHandler(channel);
                    sslHandler
                        .handshakeFuture()
                        .addListener(handshakeResult -> {
                          if (handshakeResult.isSuccess()) {
                            tls.established(sslHandler.engine().getSession());
                          }
                        });
                    PromiseNotifier.cascade(sslHandler.handshakeFuture(), handshakePromise);
                    channel.pipeline().addLast(sslHandler, handler);
                    sslHandler.sslCloseFuture().addListener(_ -> channel.close());
                  }
                })
            .connect();
    ChannelPromise readyPromise =
        new DefaultChannelPromise(connectFuture.channel(), bootstrap.config().group().next());
    connectFuture.addListener(_ ->
        (connectFuture.isSuccess() ? handshakePromise : connectFuture)
            .addListener(finalFuture -> {
              if (finalFuture.isSuccess()) {
                readyPromise.setSuccess();
              } else {
                readyPromise.setFailure(finalFuture.cause());
              }
            }));
    return readyPromise;
  }

  private SslHandler createSslHandler(Channel channel) {
    SslHandler handler =
        boringSslContext == null
            ? new SslHandler(tls.newEngine())
            : boringSslContext.newHandler(channel.alloc());
    handler.setHandshakeTimeoutMillis(0); // Timeouts are the watchdog's.
    return handler;
  }

  /** Splits the stream at the length in each record header, and rejects non-TLS input. */
  private static final class RecordDecoder extends LengthFieldBasedFrameDecoder {
    RecordDecoder() {
      super(Tls.RECORD_BYTES, 3, 2);
    }

    @Override
    protected long getUnadjustedFrameLength(
        ByteBuf inputBuffer, int offset, int length, ByteOrder order) {
      return SslHandler.isEncrypted(inputBuffer, false)
          ? super.getUnadjustedFrameLength(inputBuffer, offset, length, order)
          : -1;
    }
  }
}
