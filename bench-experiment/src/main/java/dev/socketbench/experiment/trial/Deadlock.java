package dev.socketbench.experiment.trial;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The evidence for a deadlock: the number of blocked connections, and both endpoints of one.
 *
 * @param inFlightBytes request bytes that the client has begun to write and has no reply to
 * @param server null for an external server, whose state is not observable
 */
public record Deadlock(
    int connections, long inFlightBytes, EndpointState client, @Nullable EndpointState server) {
  public Deadlock {
    requireNonNull(client, "deadlock.client is missing");
  }

  /**
   * One endpoint of a deadlocked connection. Counters include only completed calls, so all bytes of
   * a blocked write are pending.
   *
   * @param state a description of the application's current operation
   * @param pendingBytes the bytes that it must write before it reads again
   * @param sendQueueBytes the size of the kernel's send queue, or null if unavailable
   * @param receiveQueueBytes the size of the kernel's receive queue, or null if unavailable
   */
  public record EndpointState(
      String state,
      long writtenBytes,
      long readBytes,
      long pendingBytes,
      @Nullable Long sendQueueBytes,
      @Nullable Long receiveQueueBytes) {}
}
