package dev.socketbench.report.document;

import java.util.List;

/** An annotation that qualifies the reliability of a displayed value. */
public enum Mark {
  NO_INTERVAL("~", "too few rounds for an interval"),
  CLIENT_BOUND(
      "*", "that the client was the bottleneck, so the true gap between servers may be larger"),
  LOWER_BOUND(
      ">=", "a lower bound, because starved connections were answered when the traffic stopped"),
  DELAYED("crawl", "slow, with most of the time spent waiting"),
  UNPREDICTABLE(
      "UP",
      "unpredictable: the trials ended in different ways, or their throughput varied more than"
          + " threefold"),
  DEADLOCK("DL", "that every trial deadlocked");

  private final String symbol;
  private final String description;

  Mark(String symbol, String description) {
    this.symbol = symbol;
    this.description = description;
  }

  public String getSymbol() {
    return symbol;
  }

  /** Returns the sentence that explains this mark, where it is shown as {@code shownSymbol}. */
  public String formatLegend(String shownSymbol) {
    return shownSymbol + " means " + description + ".";
  }

  /**
   * Returns whether {@code block} is a table with a value that has this mark. Charts draw their own
   * key.
   */
  public boolean isUsedInBlock(Block block) {
    return block instanceof Table table
        && table.rows().stream()
            .flatMap(List::stream)
            .anyMatch(value -> value.marks().contains(this));
  }

  String annotateValue(String valueText) {
    return switch (this) {
      case NO_INTERVAL, LOWER_BOUND -> symbol + valueText;
      case CLIENT_BOUND -> valueText + symbol;
      case DELAYED, UNPREDICTABLE, DEADLOCK -> valueText + " " + symbol;
    };
  }
}
