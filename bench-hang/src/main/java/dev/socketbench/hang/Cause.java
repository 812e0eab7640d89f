package dev.socketbench.hang;

/** Why a connection is blocked, or which evidence of a deadlock is missing. */
enum Cause {
  DEADLOCK(
      Verdict.DEADLOCK,
      "Deadlock",
      "%s and %s are each waiting for the other to read. The socket buffers are full in both"
          + " directions, so neither can finish its write."),
  REMOTE_PEER("%s has unsent and unread bytes, and the other end cannot be seen from here."),
  ACCESS_DENIED(
      "Both directions are blocked, but this user may not see what %s is doing. Run the command as"
          + " root, outside any container."),
  NOT_WRITING(
      "Both directions are blocked, but %s is not waiting to write, so it may only be slow to read."
          + " If it stays like this for a longer --stall-timeout, look at its stack."),
  UNKNOWN_WAIT(
      "Both directions are blocked, but %s does not show whether it is waiting to write, so it may"
          + " only be slow to read. Its own stack trace will tell."),
  NO_BYTE_COUNTERS(
      "Both directions seem blocked, but only the queue sizes could be compared, and a slow"
          + " connection can keep those level. Install ss (iproute2), and run the command as"
          + " root."),
  POSSIBLY_BLOCKED_BY_OTHER_CONNECTION(
      "Both directions are blocked, but %s is also held up on the connection from %s to %s. That"
          + " may be the cause, if the two connections depend on each other."),
  BLOCKED_BY_OTHER_CONNECTION(
      Verdict.OTHER,
      "Held up by a third party",
      "%s seems to be a proxy, and cannot write to the connection from %s to %s, which is not"
          + " deadlocked."),
  STOPPED(
      Verdict.OTHER,
      "Stopped process",
      "%s is stopped by a signal, a debugger or a paused container. The connection cannot move"
          + " until it continues."),
  PEER_UNREACHABLE(
      Verdict.OTHER,
      "Peer not answering",
      "%s keeps retransmitting and gets no answer. The peer has vanished, or the network is"
          + " dropping its packets."),
  SLOW_READER(
      Verdict.OTHER,
      "Slow reader",
      "%s writes faster than its peer reads, but bytes are still moving."),
  BUFFERING(
      Verdict.OTHER,
      "Replies piling up",
      "%s cannot deliver its replies, but it keeps reading. A server that buffers replies in"
          + " memory, as Redis does, grows instead of deadlocking."),
  NOT_READING(
      Verdict.OTHER,
      "Peer not reading",
      "%s cannot send, because its peer is not reading. Only this direction is blocked, so the two"
          + " are not waiting for each other."),
  AWAITING_REPLY(
      Verdict.OTHER,
      "Waiting for a reply",
      "%s has sent everything and is waiting to read. The connection is idle, or the server has not"
          + " answered yet.");

  final Verdict verdict;
  final String headline;

  /** A format string with one {@code %s} for each process name or address. */
  final String messageTemplate;

  Cause(Verdict verdict, String headline, String messageTemplate) {
    this.verdict = verdict;
    this.headline = headline;
    this.messageTemplate = messageTemplate;
  }

  Cause(String messageTemplate) {
    this(Verdict.SUSPECTED, "Suspected deadlock", messageTemplate);
  }
}
