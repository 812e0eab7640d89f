package dev.socketbench.uring;

import java.io.IOException;

/** Callbacks that a loop invokes on its own thread. Override those of the operations in use. */
abstract class RingHandler {
  /** When the timer is due. It belongs to the loop. */
  long dueNanos;

  /**
   * Called with {@code byteCount} received bytes. The handler must release {@code buffer} to the
   * pool.
   */
  void onReceived(Buffer buffer, int byteCount) {}

  void onPeerClosed() {}

  /**
   * Called after {@code byteCount} bytes were sent. {@link Channel#isSending()} is true if more
   * remain.
   */
  void onSent(int byteCount) {}

  void onAccepted(Socket socket) {}

  void onConnected() {}

  void onTimer() {}

  void onSendFailed(IOException cause) {
    onFailure(cause);
  }

  /** A receive, an accept or a connect has failed. */
  abstract void onFailure(IOException cause);

  /** The channel is closed, and the kernel no longer uses any memory that it was given. */
  void onClosed() {}
}
