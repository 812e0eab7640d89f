package dev.socketbench.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;

/**
 * Retries a non-blocking connect to a Unix-domain socket, which fails immediately if the backlog is
 * full, whereas TCP waits. The JDK and Netty distinguish that failure from a refused connection
 * only by the C library's message, so the client retries up to {@code MAX_RETRIES} times. Not
 * thread-safe.
 */
public final class ConnectRetryPolicy {
  public static final long RETRY_NANOS = MILLISECONDS.toNanos(1);

  private static final int MAX_RETRIES = 10_000;

  private final SocketAddress target;
  private int retryCount;

  public ConnectRetryPolicy(SocketAddress target) {
    this.target = target;
  }

  /** Whether a connect that has just failed is to be tried again. */
  public boolean shouldRetry() {
    return target instanceof UnixDomainSocketAddress unixAddress
        && retryCount++ < MAX_RETRIES
        && Files.exists(unixAddress.getPath());
  }

  public void reset() {
    retryCount = 0;
  }
}
