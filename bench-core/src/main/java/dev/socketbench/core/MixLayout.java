package dev.socketbench.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Decides which requests of a {@link ProtocolMix} each flow sends, and in what order.
 *
 * <p>The weighted requests follow a cycle in which each occurs as often as its weight, evenly
 * spread, so even a short trial has nearly the exact mix. In a closed loop every shared connection
 * walks that cycle. In an open loop the arrivals do, and each shared connection carries only one
 * request. Latency there counts from the due time, so it would otherwise include the wait for a
 * different request to free the connection.
 */
final class MixLayout {
  /**
   * The requests of one flow.
   *
   * @param cycle the indices of the requests that it sends in turn
   * @param requestIndices the distinct values of {@code cycle}
   * @param rank its index among the {@code groupSize} connections that have the same cycle
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Assignment(
      int[] cycle, int[] requestIndices, int rank, int groupSize, boolean isDedicated) {}

  private final ProtocolMix mix;
  private final int[] weightedCycle;

  /** For each request, its positions in {@code weightedCycle}. */
  private final int[][] cyclePositions;

  private final List<Assignment> assignments = new ArrayList<>();

  MixLayout(ProtocolMix mix) {
    this.mix = mix;
    List<ProtocolMix.Request> requests = mix.requests();
    weightedCycle = createCycle(requests, mix.partition().seed());
    cyclePositions = new int[requests.size()][];
    for (int i = 0; i < requests.size(); i++) {
      int requestIndex = i;
      cyclePositions[i] =
          IntStream.range(0, weightedCycle.length)
              .filter(position -> weightedCycle[position] == requestIndex)
              .toArray();
    }

    int[] weightedIndices = IntStream.of(weightedCycle).distinct().sorted().toArray();
    int connectionIndex = 0;
    if (mix.isOpenLoop()) {
      for (int i = 0; i < weightedIndices.length; i++) {
        // Evenly, since a rare request may be slow, and so need as many as a frequent one.
        int groupSize = Math.ceilDiv(mix.sharedConnections() - i, weightedIndices.length);
        connectionIndex =
            assignGroup(connectionIndex, groupSize, new int[] {weightedIndices[i]}, false);
      }
    } else {
      connectionIndex = assignGroup(0, mix.sharedConnections(), weightedCycle, false);
    }
    for (int i = 0; i < requests.size(); i++) {
      connectionIndex =
          assignGroup(connectionIndex, requests.get(i).connections(), new int[] {i}, true);
    }
  }

  /** The cycle starts at a random position, so that sessions shorter than it miss no request. */
  private static int[] createCycle(List<ProtocolMix.Request> requests, long seed) {
    record Slot(double time, int requestIndex) {}
    List<Slot> slots = new ArrayList<>();
    for (int i = 0; i < requests.size(); i++) {
      int weight = requests.get(i).weight();
      for (int occurrence = 0; occurrence < weight; occurrence++) {
        slots.add(new Slot((occurrence + 0.5) / weight, i));
      }
    }
    slots.sort(Comparator.comparingDouble(Slot::time));
    Collections.rotate(slots, new SplittableRandom(seed).nextInt());
    return slots.stream().mapToInt(Slot::requestIndex).toArray();
  }

  /** Assigns this host's part of a group of connections, and returns the index after the group. */
  private int assignGroup(int firstIndex, int groupSize, int[] cycle, boolean isDedicated) {
    int[] requestIndices = IntStream.of(cycle).distinct().toArray();
    for (int rank = 0; rank < groupSize; rank++) {
      if ((firstIndex + rank) % mix.partition().hostCount() == mix.partition().hostIndex()) {
        assignments.add(new Assignment(cycle, requestIndices, rank, groupSize, isDedicated));
      }
    }
    return firstIndex + groupSize;
  }

  Assignment getAssignment(int flowIndex) {
    return assignments.get(flowIndex);
  }

  /** Whether the flow follows the arrivals of an open loop in {@link #computeArrivalIndex}. */
  boolean hasOwnArrivals(int flowIndex) {
    return mix.isOpenLoop() && !assignments.get(flowIndex).isDedicated;
  }

  /** Returns a generator that depends only on the seed, the connection and the phase. */
  SplittableRandom createRandom(int flowIndex, boolean isLeadIn) {
    ProtocolMix.Partition partition = mix.partition();
    long connectionIndex = partition.hostIndex() + (long) flowIndex * partition.hostCount();
    long seed = new SplittableRandom(partition.seed()).nextLong();
    return new SplittableRandom(seed + 2 * connectionIndex + (isLeadIn ? 1 : 0)).split();
  }

  /** Returns the index among all arrivals of an open loop of a shared flow's request. */
  long computeArrivalIndex(int flowIndex, long sequenceNumber) {
    Assignment assignment = assignments.get(flowIndex);
    int[] positions = cyclePositions[assignment.cycle[0]];
    long occurrence = assignment.rank + sequenceNumber * assignment.groupSize;
    return occurrence / positions.length * weightedCycle.length
        + positions[(int) (occurrence % positions.length)];
  }
}
