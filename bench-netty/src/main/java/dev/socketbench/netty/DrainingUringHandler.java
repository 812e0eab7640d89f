package dev.socketbench.netty;

import io.netty.channel.IoHandler;
import java.util.concurrent.CompletableFuture;

/**
 * Wraps Netty's io_uring handler to prevent a use-after-free at shutdown.
 *
 * <p>A loop always has a pending read of its wake-up eventfd. Netty 4.2.21 cancels that read and
 * frees its buffer without waiting for the completion. Occasionally the read completes instead,
 * which corrupts the C heap. That matters here, because a worker shuts down its loops after every
 * trial and not only at exit.
 */
final class DrainingUringHandler extends ForwardingIoHandler {
  DrainingUringHandler(IoHandler delegate) {
    super(delegate);
  }

  @Override
  public void destroy() {
    // With a wake-up from another thread outstanding, Netty waits for the read to complete.
    CompletableFuture.runAsync(this::wakeup, task -> new Thread(task).start()).join();
    super.destroy();
  }
}
