package dev.socketbench.core;

import java.util.List;

/** Maps a position in a sequence to one of several weighted choices, without allocating. */
final class WeightedSelector {
  /** A choice whose probability is its weight divided by the total weight. */
  interface Weighted {
    int weight();
  }

  private WeightedSelector() {}

  /** Returns an immutable copy of {@code choices}, after checking the sum of their weights. */
  static <T extends Weighted> List<T> copyChoices(List<T> choices) {
    Preconditions.checkRange(
        "the total weight",
        choices.stream().mapToLong(Weighted::weight).sum(),
        1,
        Integer.MAX_VALUE);
    return List.copyOf(choices);
  }

  /** Returns the choice at {@code fixedPointFraction}, whose low 32 bits are in units of 2^-32. */
  static <T extends Weighted> T selectChoice(List<T> choices, long fixedPointFraction) {
    int index = 0;
    if (choices.size() > 1) {
      long offset = ((fixedPointFraction & 0xFFFF_FFFFL) * sumWeights(choices)) >>> 32;
      while (offset >= choices.get(index).weight()) {
        offset -= choices.get(index++).weight();
      }
    }
    return choices.get(index);
  }

  static int sumWeights(List<? extends Weighted> choices) {
    int totalWeight = 0;
    for (int i = 0; i < choices.size(); i++) {
      totalWeight += choices.get(i).weight();
    }
    return totalWeight;
  }
}
