package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

import java.util.List;

/** The reply sizes of a service: a single size, or a weighted mix. */
public record ReplySizes(List<Choice> choices) {
  /** The fractional parts of the golden ratio and of sqrt(2), in units of 2^-32. */
  private static final long GOLDEN_RATIO_FRACTION = 0x9E3779B9L;

  private static final long SQRT_2_FRACTION = 0x6A09E667L;

  /** One size of a mix, with probability {@code weight} divided by the total weight. */
  public record Choice(int bytes, int weight) implements WeightedSelector.Weighted {
    public Choice {
      checkMin("bytes", bytes, 1);
      checkMin("weight", weight, 1);
    }
  }

  public ReplySizes {
    choices = WeightedSelector.copyChoices(choices);
  }

  /** Replies of one size. */
  public static ReplySizes of(int bytes) {
    return new ReplySizes(List.of(new Choice(bytes, 1)));
  }

  /** The size of the largest reply. */
  public int largest() {
    int maxBytes = 0;
    for (int i = 0; i < choices.size(); i++) {
      maxBytes = Math.max(maxBytes, choices.get(i).bytes());
    }
    return maxBytes;
  }

  /** The size of a reply, on average. */
  public double mean() {
    return choices.stream().mapToDouble(choice -> (double) choice.bytes() * choice.weight()).sum()
        / WeightedSelector.sumWeights(choices);
  }

  boolean isMixed() {
    return choices.size() > 1;
  }

  /**
   * Returns the size of one reply. The sequence has low discrepancy, so even a short trial has
   * nearly the exact mix, and large replies are staggered across connections.
   *
   * @param sequenceSeed the connection's seed
   * @param index the reply's index on the connection
   */
  int selectSize(int sequenceSeed, long index) {
    long position = sequenceSeed * SQRT_2_FRACTION + index * GOLDEN_RATIO_FRACTION;
    return WeightedSelector.selectChoice(choices, position).bytes();
  }
}
