package dev.socketbench.core;

import static dev.socketbench.core.Preconditions.checkMin;

import java.util.List;

/** The service wait per request: a single duration, or a weighted mix. */
public record ServiceWaits(List<Choice> choices) {
  public static final ServiceWaits NONE = of(0);

  /** The fractional parts of sqrt(3) and sqrt(7), in units of 2^-32. */
  private static final long SQRT_3_FRACTION = 0xBB67AE85L;

  private static final long SQRT_7_FRACTION = 0xA54FF53AL;

  /** One duration of a mix, with probability {@code weight} divided by the total weight. */
  public record Choice(long nanos, int weight) implements WeightedSelector.Weighted {
    public Choice {
      checkMin("nanos", nanos, 0);
      checkMin("weight", weight, 1);
    }
  }

  public ServiceWaits {
    choices = WeightedSelector.copyChoices(choices);
  }

  /** The same wait for every request. */
  public static ServiceWaits of(long nanos) {
    return new ServiceWaits(List.of(new Choice(nanos, 1)));
  }

  public boolean isMixed() {
    return choices.size() > 1;
  }

  public long shortestNanos() {
    return choices.stream().mapToLong(Choice::nanos).min().orElseThrow();
  }

  public long longestNanos() {
    return choices.stream().mapToLong(Choice::nanos).max().orElseThrow();
  }

  public long meanNanos() {
    return Math.round(
        choices.stream().mapToDouble(choice -> (double) choice.nanos() * choice.weight()).sum()
            / WeightedSelector.sumWeights(choices));
  }

  /**
   * Returns the wait of one request. It uses the method of {@link ReplySizes} with other constants,
   * so that waits are uncorrelated with reply sizes.
   */
  long selectWaitNanos(int connectionIndex, long requestIndex) {
    long position = connectionIndex * SQRT_7_FRACTION + requestIndex * SQRT_3_FRACTION;
    return WeightedSelector.selectChoice(choices, position).nanos();
  }
}
