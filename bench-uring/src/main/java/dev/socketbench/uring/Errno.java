package dev.socketbench.uring;

/** The values of errno that this package handles, on x86-64 and ARM64. */
final class Errno {
  static final int EINTR = 4;
  static final int EAGAIN = 11;
  static final int ENOMEM = 12;
  static final int EBUSY = 16;
  static final int ETIME = 62;
  static final int ECONNABORTED = 103;
  static final int ENOBUFS = 105;

  private Errno() {}
}
