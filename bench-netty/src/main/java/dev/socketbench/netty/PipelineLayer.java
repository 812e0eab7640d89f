package dev.socketbench.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelPipeline;

/** The pipeline handlers between the socket and the benchmark handler: none, or TLS. */
interface PipelineLayer {
  PipelineLayer NONE = new PipelineLayer() {};

  /** Returns the socket read size that can deliver {@code readBytes} to the benchmark handler. */
  default int getSocketReadBytes(int readBytes) {
    return readBytes;
  }

  /**
   * Adds the layer's handlers to a server pipeline that contains only the back-pressure handler.
   */
  default void addServerHandlers(ChannelPipeline pipeline) {}

  /** Opens a connection for the handler. The result is complete after any handshake. */
  default ChannelFuture connectChannel(Bootstrap bootstrap, ChannelHandler handler) {
    return bootstrap.handler(handler).connect();
  }
}
