package dev.socketbench.nio;

import java.io.IOException;

/** One channel's logic. Only the thread of the loop that it belongs to calls it. */
abstract class SelectorHandler {
  /** When the loop is to call {@link #onTimer()}, if this handler has asked for that. */
  long dueNanos;

  /** Called when the channel is ready for {@code readyOps}. */
  abstract void onReady(int readyOps) throws IOException;

  /** Called when the delay passed to {@link SelectorLoop#scheduleTimer} has elapsed. */
  abstract void onTimer() throws IOException;

  /** Called when {@code onReady} or {@code onTimer} has thrown {@code cause}. */
  abstract void onFailure(Throwable cause);
}
