package dev.socketbench.hang;

/** The certainty that a blocked connection is in a send/receive deadlock, in descending order. */
enum Verdict {
  DEADLOCK,
  SUSPECTED,
  OTHER
}
