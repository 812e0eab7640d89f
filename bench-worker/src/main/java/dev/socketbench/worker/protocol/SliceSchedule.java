package dev.socketbench.worker.protocol;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * The slice times of each contender in a session. Every worker derives the same slots from this
 * record, so no message is needed when a slice starts.
 *
 * @param contenders the contender indexes, in the order of the first cycle
 * @param gapNanos the time after each slice for its last replies to arrive
 * @param reshuffled whether each cycle has a new random order, derived from {@code seed}
 */
public record SliceSchedule(
    List<Integer> contenders,
    int cycleCount,
    long sliceNanos,
    long gapNanos,
    boolean reshuffled,
    long seed) {

  /** A slice with its gap, in nanoseconds since the start of the schedule. */
  public record Slot(int contender, long startNanos, long endNanos) {}

  /** Returns a schedule with a single slice for {@code contender}. */
  public static SliceSchedule ofSingleContender(int contender, long durationNanos) {
    return new SliceSchedule(List.of(contender), 1, durationNanos, 0, false, 0);
  }

  public boolean isAlternating() {
    return contenders.size() > 1;
  }

  public long getTotalNanos() {
    return (sliceNanos + gapNanos) * cycleCount * contenders.size();
  }

  public List<Slot> listSlots() {
    Random random = new Random(seed);
    List<Integer> contenderOrder = new ArrayList<>(contenders);
    List<Slot> slots = new ArrayList<>();
    for (int cycle = 0; cycle < cycleCount; cycle++) {
      for (int contender : contenderOrder) {
        long startNanos = slots.size() * (sliceNanos + gapNanos);
        slots.add(new Slot(contender, startNanos, startNanos + sliceNanos + gapNanos));
      }
      if (reshuffled) {
        Collections.shuffle(contenderOrder, random);
      }
    }
    return slots;
  }

  public List<Slot> listContenderSlots(int contender) {
    return listSlots().stream().filter(slot -> slot.contender() == contender).toList();
  }
}
