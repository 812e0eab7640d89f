package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

import java.util.Optional;

/**
 * The traffic on one connection, as data. Neither side parses the payload, so this is all that they
 * need to agree on.
 *
 * @param requestBytes the size of each request
 * @param splitRequest whether a request is sent as two writes
 * @param pipeline how many requests may await their replies
 * @param requestsPerConnection how many requests each new connection carries, or {@link
 *     #KEEP_ALIVE}
 * @param serviceWaitNanos how long the server waits before it replies to each request
 * @param replySizes for {@link Reply#ACK}, the replies to send in place of four bytes
 */
public record Workload(
    int requestBytes,
    boolean splitRequest,
    Reply reply,
    int pipeline,
    int requestsPerConnection,
    long serviceWaitNanos,
    Optional<ReplySizes> replySizes) {

  /** One connection carries all the requests. */
  public static final int KEEP_ALIVE = -1;

  /** What the server sends back. */
  public enum Reply {
    /** Every byte, as soon as it is read (RFC 862). */
    ECHO,
    /**
     * Four bytes, or one of the {@link Workload#replySizes()}, once the whole request has arrived.
     */
    ACK,
    /** Nothing. */
    NONE
  }

  public Workload {
    checkMin("requestBytes", requestBytes, splitRequest ? 2 : 1);
    checkMin("pipeline", pipeline, 1);
    checkMin("requestsPerConnection", requestsPerConnection, KEEP_ALIVE);
    checkMin("serviceWaitNanos", serviceWaitNanos, 0);
    if (replySizes.isPresent() && (reply != Reply.ACK || requestsPerConnection != KEEP_ALIVE)) {
      throw new IllegalArgumentException(
          "replySizes requires reply ACK and requestsPerConnection KEEP_ALIVE");
    }
  }

  /** Creates a workload with the default reply size of {@code reply}. */
  public Workload(
      int requestBytes,
      boolean splitRequest,
      Reply reply,
      int pipeline,
      int requestsPerConnection,
      long serviceWaitNanos) {
    this(
        requestBytes,
        splitRequest,
        reply,
        pipeline,
        requestsPerConnection,
        serviceWaitNanos,
        Optional.empty());
  }

  /** Plain echo, one request at a time. */
  public static Workload echo(int requestBytes) {
    return new Workload(requestBytes, false, Reply.ECHO, 1, KEEP_ALIVE, 0);
  }

  /** The size of the reply to one request, or of the largest in a mix. */
  public int replyBytes() {
    return switch (reply) {
      case ECHO -> requestBytes;
      case ACK -> replySizes.isPresent() ? replySizes.get().largest() : Payload.ACK_BYTES;
      case NONE -> 0;
    };
  }

  /** Returns {@code replySizes}, or else the single size that {@code reply} implies, at least 1. */
  ReplySizes getEffectiveReplySizes() {
    return replySizes.orElseGet(() -> ReplySizes.of(Math.max(1, replyBytes())));
  }

  /** Whether an exchange is the whole life of a connection. */
  public boolean reconnects() {
    return requestsPerConnection != KEEP_ALIVE;
  }
}
