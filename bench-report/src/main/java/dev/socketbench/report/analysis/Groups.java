package dev.socketbench.report.analysis;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Groups items in an order that is the same every time, as a report needs. */
public final class Groups {
  private Groups() {}

  /** The items with each key, in the order in which the keys first appear. */
  public static <T, K> Map<K, List<T>> groupByKey(
      Collection<T> items, Function<T, K> keyExtractor) {
    return items.stream().collect(groupingBy(keyExtractor, LinkedHashMap::new, toList()));
  }

  /** How many items have each key, in the keys' natural order. */
  public static <T, K extends Comparable<K>> Map<K, Long> countByKey(
      Collection<T> items, Function<T, K> keyExtractor) {
    return items.stream().collect(groupingBy(keyExtractor, TreeMap::new, counting()));
  }
}
