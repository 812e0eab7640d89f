package dev.socketbench.worker.protocol;

import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * TCP event counts of a worker's network namespace, including other processes' traffic. Linux only.
 *
 * @param timerExpirations the number of timer-triggered delayed ACKs, probes and retransmissions
 * @param zeroWindows the number of zero-window advertisements
 * @param replyWaits how often a periodic sample found one of a client's own connections waiting for
 *     a reply
 * @param partialReplyWaits those of {@code replyWaits} in which a part of the reply had arrived
 */
public record TcpEvents(
    long timerExpirations,
    long zeroWindows,
    long backlogOverflows,
    long replyWaits,
    long partialReplyWaits) {
  /**
   * Returns {@code finalCounters} minus {@code initialCounters}, or null if either snapshot is
   * empty.
   */
  public static @Nullable TcpEvents computeDelta(
      Map<String, Long> initialCounters, Map<String, Long> finalCounters) {
    ToLongFunction<String> counterDelta =
        counterName ->
            finalCounters.getOrDefault(counterName, 0L)
                - initialCounters.getOrDefault(counterName, 0L);
    return initialCounters.isEmpty() || finalCounters.isEmpty()
        ? null
        : new TcpEvents(
            Stream.of("DelayedACKs", "TCPLossProbes", "TCPWinProbe", "TCPTimeouts")
                .mapToLong(counterDelta)
                .sum(),
            counterDelta.applyAsLong("TCPToZeroWindowAdv"),
            counterDelta.applyAsLong("ListenOverflows"),
            0,
            0);
  }

  /** Adds the counts of a later session. */
  public TcpEvents plus(TcpEvents other) {
    return new TcpEvents(
        timerExpirations + other.timerExpirations,
        zeroWindows + other.zeroWindows,
        backlogOverflows + other.backlogOverflows,
        replyWaits + other.replyWaits,
        partialReplyWaits + other.partialReplyWaits);
  }

  /**
   * Merges another worker's counts. The kernel's are merged by maximum, because both workers may
   * have counted the same events.
   */
  public TcpEvents max(TcpEvents other) {
    return new TcpEvents(
        Math.max(timerExpirations, other.timerExpirations),
        Math.max(zeroWindows, other.zeroWindows),
        Math.max(backlogOverflows, other.backlogOverflows),
        replyWaits + other.replyWaits,
        partialReplyWaits + other.partialReplyWaits);
  }
}
