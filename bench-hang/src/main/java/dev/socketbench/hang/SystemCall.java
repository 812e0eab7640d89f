package dev.socketbench.hang;

import java.util.stream.Stream;

/** The kinds of system call in which a thread can wait, with their x86-64 and arm64 numbers. */
enum SystemCall {
  /** read, readv, recvfrom and recvmsg. */
  READ("0 19 45 47", "63 65 207 212"),
  /** write, writev, sendfile, sendto, sendmsg and sendmmsg. */
  WRITE("1 20 40 44 46 307", "64 66 71 206 211 269"),
  POLL("7", ""),
  PPOLL("271", "73"),
  /** select and pselect6. */
  SELECT("23 270", "72"),
  /** epoll_wait and epoll_pwait. */
  EPOLL("232 281", "22"),
  FUTEX("202", "98"),
  NANOSLEEP("35", "101"),
  CLOCK_NANOSLEEP("230", "115"),
  /** wait4, waitid, pause, rt_sigtimedwait and rt_sigsuspend. */
  CHILD_OR_SIGNAL("61 247 34 128 130", "260 95 137 133"),
  /**
   * splice, io_uring_enter, epoll_pwait2, and restart_syscall, which hides the call that it
   * resumes.
   */
  OPAQUE("275 426 441 219", "76 426 441 128"),
  OTHER("", "");

  private static final String ARCHITECTURE = System.getProperty("os.arch");

  private final String x86Numbers;
  private final String armNumbers;

  SystemCall(String x86Numbers, String armNumbers) {
    this.x86Numbers = x86Numbers;
    this.armNumbers = armNumbers;
  }

  static SystemCall ofNumber(String syscallNumber) {
    boolean isX86 = ARCHITECTURE.equals("amd64");
    if (!isX86 && !ARCHITECTURE.equals("aarch64")) {
      return OPAQUE;
    }
    return Stream.of(values())
        .filter(systemCall ->
            (" " + (isX86 ? systemCall.x86Numbers : systemCall.armNumbers) + " ")
                .contains(" " + syscallNumber + " "))
        .findFirst()
        .orElse(OTHER);
  }
}
