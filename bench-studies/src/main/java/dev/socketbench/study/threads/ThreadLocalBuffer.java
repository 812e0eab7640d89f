package dev.socketbench.study.threads;

/** A {@code --work} class that caches a 256 KiB buffer per thread and writes one byte per call. */
public final class ThreadLocalBuffer implements Runnable {
  private static final ThreadLocal<byte[]> BUFFER =
      ThreadLocal.withInitial(() -> new byte[256 * 1024]);

  @Override
  public void run() {
    BUFFER.get()[0]++;
  }
}
