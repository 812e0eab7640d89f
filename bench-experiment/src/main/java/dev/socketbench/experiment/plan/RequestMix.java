package dev.socketbench.experiment.plan;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.text.Json;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A value of {@code --mix}: named HTTP requests that are sent together. */
public final class RequestMix {
  public static final RequestMix NONE = new RequestMix(List.of(), "none");

  /**
   * One request of a mix. Exactly one of {@code weight} and {@code connections} is positive.
   *
   * @param weight its relative frequency on the connections that {@code --connections} counts
   * @param connections the number of connections that send only this request
   * @param values its {@code request}, and any {@code header}, {@code body}, {@code expect-status}
   *     and {@code expect-body}
   */
  public record Entry(String name, int weight, int connections, SettingValues values) {
    public boolean isWeighted() {
      return weight > 0;
    }

    private Map<String, Object> toDocument() {
      Map<String, Object> document = values.toNamedDocument(name);
      document.put("request", values.get(Axis.REQUEST));
      document.put(isWeighted() ? "weight" : "connections", weight + connections);
      return document;
    }
  }

  private final List<Entry> entries;
  private final @Nullable String optionText;
  private final List<Map<String, Object>> document;

  /**
   * Creates a mix.
   *
   * @param optionText the name of the file that {@code entries} came from, if there is one
   */
  RequestMix(List<Entry> entries, @Nullable String optionText) {
    this.entries = List.copyOf(entries);
    this.optionText = optionText;
    this.document = entries.stream().map(Entry::toDocument).toList();
  }

  public static RequestMix of(List<Entry> entries) {
    return entries.isEmpty() ? NONE : new RequestMix(entries, null);
  }

  /** Returns the requests, in the order of the file. */
  public List<Entry> getEntries() {
    return entries;
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  public int countWeightedRequests() {
    return (int) entries.stream().filter(Entry::isWeighted).count();
  }

  /** Counts the connections that requests have to themselves. */
  public int countDedicatedConnections() {
    return entries.stream().mapToInt(Entry::connections).sum();
  }

  /** Returns a copy in which no request has more than {@code maxCount} connections of its own. */
  public RequestMix limitDedicatedConnections(int maxCount) {
    return of(
        entries.stream()
            .map(entry ->
                new Entry(
                    entry.name, entry.weight, Math.min(entry.connections, maxCount), entry.values))
            .toList());
  }

  /** Returns the fraction of the weighted requests that the rarest of them makes up, or 1. */
  public double computeMinWeightFraction() {
    IntSummaryStatistics weights =
        entries.stream().filter(Entry::isWeighted).mapToInt(Entry::weight).summaryStatistics();
    return weights.getCount() == 0 ? 1 : (double) weights.getMin() / weights.getSum();
  }

  /** Returns a copy with the values that {@code replacements} has new texts for replaced. */
  RequestMix replaceValues(Map<SettingText, String> replacements) {
    return new RequestMix(
        entries.stream()
            .map(entry ->
                new Entry(
                    entry.name,
                    entry.weight,
                    entry.connections,
                    entry.values.replaceValues(replacements)))
            .toList(),
        optionText);
  }

  /** Returns the requests in the structure of a mix file, or the keyword for no mix. */
  Object toDocument() {
    return isEmpty() ? toString() : document;
  }

  /** Returns the names of the requests, such as "item + order". */
  String formatNames() {
    return isEmpty() ? toString() : entries.stream().map(Entry::name).collect(joining(" + "));
  }

  /** Two mixes are equal if their requests are, whichever files they came from. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RequestMix mix && document.equals(mix.document);
  }

  @Override
  public int hashCode() {
    return document.hashCode();
  }

  /** Returns the option value: the file name, or else the list itself on one line. */
  @Override
  public String toString() {
    return optionText != null ? optionText : Json.MAPPER.writeValueAsString(document);
  }
}
