package dev.socketbench.experiment.trial;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** How a trial ended. Only {@link #OK} trials enter averages. */
public enum Outcome {
  /** All bytes were received and verified. */
  OK,
  /** Each side waits in a write for the other to read. */
  DEADLOCK,
  /** No progress and no circular wait: the peer is unresponsive. */
  STALLED,
  /** Still making progress at the trial timeout. */
  TIMEOUT,
  /** An incorrect or unexpected byte was received. */
  CORRUPT,
  /** Refused, reset, closed early, or a worker died. */
  ERROR,
  /** A model ran out of threads, memory or descriptors. */
  EXHAUSTED,
  /** The cell cannot run here. */
  SKIPPED;

  /** Whether this outcome indicates a fault. The other outcomes are valid benchmark results. */
  public boolean isFailure() {
    return this == STALLED || this == CORRUPT || this == ERROR;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
