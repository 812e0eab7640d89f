package dev.socketbench.async;

import java.nio.channels.AsynchronousByteChannel;
import java.util.concurrent.CompletableFuture;

/** Wraps an asynchronous socket in TLS, or leaves it unchanged. */
interface AsyncChannelLayer {
  AsyncChannelLayer NONE = CompletableFuture::completedFuture;

  /** Wraps the connected {@code socket}. The future completes after any handshake. */
  CompletableFuture<AsynchronousByteChannel> wrapChannel(AsynchronousByteChannel socket);
}
