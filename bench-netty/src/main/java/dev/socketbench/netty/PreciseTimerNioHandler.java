package dev.socketbench.netty;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.support.WakeupTimer;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;

/**
 * Netty's NIO handler with the wake-up timer of the nio model. Netty rounds each timer up to a
 * millisecond, and that error would dominate a short service wait.
 */
final class PreciseTimerNioHandler extends ForwardingIoHandler {
  /** Netty gives this delay when no task is scheduled. */
  private static final long IDLE_NANOS = SECONDS.toNanos(1);

  private final WakeupTimer wakeupTimer = new WakeupTimer(this::wakeup);

  PreciseTimerNioHandler(IoHandler delegate) {
    super(delegate);
  }

  @Override
  public int run(IoHandlerContext context) {
    long nowNanos = System.nanoTime();
    long delayNanos = context.delayNanos(nowNanos);
    if (delayNanos > 0 && delayNanos < IDLE_NANOS) {
      wakeupTimer.scheduleWakeup(nowNanos + delayNanos);
    }
    return super.run(context);
  }

  @Override
  public void destroy() {
    wakeupTimer.close();
    super.destroy();
  }
}
