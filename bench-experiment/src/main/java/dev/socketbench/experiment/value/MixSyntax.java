package dev.socketbench.experiment.value;

import static java.util.stream.Collectors.toMap;

import dev.socketbench.core.ReplySizes;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * The syntax of a size or a time, or of a weighted mix of them, such as 512:9+64k:1.
 *
 * @param fromWeights creates a mix from the weight of each value, in ascending order of value
 * @param toWeights the inverse of {@code fromWeights}
 */
public record MixSyntax<T>(
    NumberSyntax<Long> valueSyntax,
    Function<Map<Long, Integer>, T> fromWeights,
    Function<T, Map<Long, Integer>> toWeights)
    implements Syntax<T> {
  private static final Syntax<Long> WEIGHT_SYNTAX =
      NumberSyntax.of(Units.Scale.COUNT, 1, 1_000_000);
  private static final int MAX_PARTS = 16;

  public static Syntax<ReplySizes> ofSizes(NumberSyntax<Long> sizeSyntax) {
    return new MixSyntax<>(
        sizeSyntax,
        weights ->
            new ReplySizes(
                toChoices(
                    weights, (size, weight) -> new ReplySizes.Choice(size.intValue(), weight))),
        sizes ->
            sizes.choices().stream()
                .collect(toMap(choice -> (long) choice.bytes(), ReplySizes.Choice::weight)));
  }

  public static Syntax<ServiceWaits> ofTimes(NumberSyntax<Long> timeSyntax) {
    return new MixSyntax<>(
        timeSyntax,
        weights -> new ServiceWaits(toChoices(weights, ServiceWaits.Choice::new)),
        waits ->
            waits.choices().stream()
                .collect(toMap(ServiceWaits.Choice::nanos, ServiceWaits.Choice::weight)));
  }

  private static <C> List<C> toChoices(
      Map<Long, Integer> weights, BiFunction<Long, Integer, C> choiceFactory) {
    return weights.entrySet().stream()
        .map(entry -> choiceFactory.apply(entry.getKey(), entry.getValue()))
        .toList();
  }

  private boolean isTime() {
    return valueSyntax.scale() == Units.Scale.NANOS;
  }

  /** Divides the weights by their GCD, so that equivalent mixes are equal. */
  @Override
  public T parse(String text) {
    String valueName = isTime() ? "time" : "size";
    String[] parts = text.split("\\+", -1);
    if (parts.length > MAX_PARTS) {
      throw new BadInputException("a mix may have " + MAX_PARTS + " " + valueName + "s at most");
    }
    Map<Long, Integer> weights = new TreeMap<>();
    for (String part : parts) {
      String[] valueAndWeight = part.split(":", 2);
      if (parts.length > 1 && valueAndWeight.length == 1) {
        String example = isTime() ? "5ms:99+200ms:1" : "512:9+64k:1";
        throw new BadInputException(
            "%s is not accepted; give each %s of a mix a weight, as in %s"
                .formatted(TextUtils.quoteValue(text), valueName, example));
      }
      long value = valueSyntax.parse(TextUtils.stripWhitespace(valueAndWeight[0]));
      weights.merge(
          value, valueAndWeight.length == 1 ? 1 : parseWeight(valueAndWeight[1]), Integer::sum);
    }
    BigInteger divisor =
        weights.values().stream().map(BigInteger::valueOf).reduce(BigInteger.ZERO, BigInteger::gcd);
    weights.replaceAll((_, weight) -> weight / divisor.intValue());
    return fromWeights.apply(weights);
  }

  private static int parseWeight(String text) {
    try {
      return WEIGHT_SYNTAX.parse(TextUtils.stripWhitespace(text)).intValue();
    } catch (BadInputException entry) {
      throw new BadInputException("the weight " + entry.getMessage());
    }
  }

  private Optional<Long> findSingleValue(T mix) {
    Set<Long> values = toWeights.apply(mix).keySet();
    return values.size() == 1 ? values.stream().findFirst() : Optional.empty();
  }

  @Override
  public String format(T mix) {
    StringJoiner parts = new StringJoiner("+");
    new TreeMap<>(toWeights.apply(mix))
        .forEach((value, weight) -> parts.add(valueSyntax.format(value) + ":" + weight));
    return findSingleValue(mix).map(valueSyntax::format).orElseGet(parts::toString);
  }

  @Override
  public String formatForDisplay(T mix) {
    return findSingleValue(mix).map(valueSyntax::formatForDisplay).orElse(format(mix));
  }

  /** A single time is stored as a number, and a size always as text. */
  @Override
  public Object toJson(T mix) {
    return findSingleValue(mix).filter(_ -> isTime()).map(valueSyntax::toJson).orElse(format(mix));
  }

  @Override
  public T fromJson(JsonNode node) {
    return node.isNumber()
        ? fromWeights.apply(Map.of(valueSyntax.fromJson(node), 1))
        : parse(node.asString());
  }

  @Override
  public Optional<Comparator<T>> findNumericComparator() {
    return Optional.of(Comparator.comparingDouble(this::computeMean).thenComparing(this::format));
  }

  private double computeMean(T mix) {
    Map<Long, Integer> weights = toWeights.apply(mix);
    return weights.entrySet().stream()
            .mapToDouble(entry -> (double) entry.getKey() * entry.getValue())
            .sum()
        / weights.values().stream().mapToLong(Integer::longValue).sum();
  }
}
