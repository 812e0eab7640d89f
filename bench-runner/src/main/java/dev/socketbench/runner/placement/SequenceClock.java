package dev.socketbench.runner.placement;

import dev.socketbench.core.ProtocolMix;
import java.time.Duration;
import java.time.Instant;

/**
 * Chooses the values of {@code {{sequence}}}. A server may outlive a session, a client worker and
 * the run itself, so each session starts at the time on a clock that advances faster than requests
 * are sent: by ten million a second. The values stay below 2^53, which JSON parsers hold exactly,
 * until 2053.
 */
public final class SequenceClock {
  private static final long NANOS_PER_VALUE = 100;

  /** The wall clock is read only once, so that setting it back during a run repeats nothing. */
  @SuppressWarnings("TimeInStaticInitializer") // Only the offset between two clocks is kept.
  private static final long ORIGIN_NANO_TIME =
      System.nanoTime()
          - Duration.between(Instant.parse("2025-01-01T00:00:00Z"), Instant.now()).toNanos();

  private SequenceClock() {}

  /**
   * Returns the values of client {@code clientIndex}, of {@code clientCount} that may overlap in
   * time.
   */
  public static ProtocolMix.Sequence createSequence(int clientIndex, int clientCount) {
    long clockValue = (System.nanoTime() - ORIGIN_NANO_TIME) / NANOS_PER_VALUE;
    return new ProtocolMix.Sequence(
        Math.ceilDiv(clockValue, clientCount) * clientCount + clientIndex, clientCount);
  }
}
