package dev.socketbench.core;

import java.util.List;

/**
 * The requests of a load, and the part of their connections that one client host opens. The
 * connections of all hosts are numbered with the shared ones first, and dealt to the hosts in turn.
 *
 * @param sharedConnections the connections of all hosts that carry the weighted requests
 * @param isOpenLoop whether the weighted requests are sent at a fixed rate. Requests with
 *     connections of their own are always sent in a closed loop.
 */
public record ProtocolMix(
    List<Request> requests, int sharedConnections, boolean isOpenLoop, Partition partition) {

  /**
   * One request of a mix. Exactly one of {@code weight} and {@code connections} is positive.
   *
   * @param name empty for the only request of a load that is not reported as a mix
   * @param connections the connections of all hosts that send only this request
   */
  public record Request(String name, Protocol protocol, int weight, int connections) {}

  /** Distinguishes a load from the others that run at the same time. */
  public record Partition(int hostIndex, int hostCount, long seed, Sequence sequence) {
    public static final Partition SINGLE_HOST = new Partition(0, 1, 0, new Sequence(0, 1));
  }

  /** The values of {@link Placeholder.SequenceNumber}. */
  public record Sequence(long first, int step) {}

  public ProtocolMix {
    requests = List.copyOf(requests);
    int weightedCount = (int) requests.stream().filter(request -> request.weight > 0).count();
    Preconditions.checkRange(
        "sharedConnections",
        sharedConnections,
        isOpenLoop ? weightedCount : Math.min(1, weightedCount),
        weightedCount == 0 ? 0 : Integer.MAX_VALUE);
  }

  /** Returns the mix of one unnamed request on {@code connections} connections of one host. */
  public static ProtocolMix of(Protocol protocol, int connections) {
    return new ProtocolMix(
        List.of(new Request("", protocol, 1, 0)), connections, false, Partition.SINGLE_HOST);
  }

  /** Returns a copy with {@link Protocol#countingErrors} applied to every request. */
  public ProtocolMix countingErrors() {
    return new ProtocolMix(
        requests.stream()
            .map(request ->
                new Request(
                    request.name,
                    request.protocol.countingErrors(),
                    request.weight,
                    request.connections))
            .toList(),
        sharedConnections,
        isOpenLoop,
        partition);
  }

  /** Returns a copy whose sequence starts {@code stepCount} steps earlier. */
  public ProtocolMix rewindSequence(long stepCount) {
    Sequence sequence = partition.sequence;
    Sequence newSequence = new Sequence(sequence.first - stepCount * sequence.step, sequence.step);
    return new ProtocolMix(
        requests,
        sharedConnections,
        isOpenLoop,
        new Partition(
            partition.hostIndex, partition.hostCount, partition.seed + stepCount, newSequence));
  }

  /** Counts the connections of this host. */
  int countLocalConnections() {
    int totalCount = sharedConnections + requests.stream().mapToInt(Request::connections).sum();
    return Math.ceilDiv(totalCount - partition.hostIndex, partition.hostCount);
  }
}
