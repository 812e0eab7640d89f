package dev.socketbench.hang;

/** How a process waits on a socket. If several processes share it, the first constant applies. */
enum WaitState {
  STOPPED("stopped"),
  READING_AND_WRITING("waiting to read and write"),
  WRITING("waiting to write, not reading"),
  READING("waiting to read"),
  /** As with io_uring, or an edge-triggered epoll set that always asks for both directions. */
  UNKNOWN("cannot tell"),
  ACCESS_DENIED("not allowed to see"),
  NOT_WAITING("not waiting on this socket");

  final String description;

  WaitState(String description) {
    this.description = description;
  }

  static WaitState of(boolean isReading, boolean isWriting) {
    return isReading
        ? (isWriting ? READING_AND_WRITING : READING)
        : (isWriting ? WRITING : NOT_WAITING);
  }

  /** Combines the states of two threads of one process. */
  WaitState mergeState(WaitState other) {
    return of(isReading() || other.isReading(), isWriting() || other.isWriting());
  }

  boolean isReading() {
    return this == READING || this == READING_AND_WRITING;
  }

  boolean isWriting() {
    return this == WRITING || this == READING_AND_WRITING;
  }

  boolean mayBeWriting() {
    return isWriting() || isUnknown();
  }

  boolean isUnknown() {
    return this == UNKNOWN || this == ACCESS_DENIED;
  }
}
