package dev.socketbench.experiment.value;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.Units;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Parses a frame loss percentage, with an optional "%", or "none". */
public final class LossSyntax implements Syntax<Double> {
  private static final String NONE = "none";

  /** At higher loss rates, TCP's retransmission backoff exceeds any practical stall timeout. */
  private static final int MAX_PERCENT = 20;

  @Override
  public Double parse(String text) {
    String expected = "a percentage up to " + MAX_PERCENT + "%, such as 0.1%, or none";
    return Units.parsePercent(text.equalsIgnoreCase(NONE) ? "0" : text)
        .map(BigDecimal::doubleValue)
        .filter(percent -> percent <= MAX_PERCENT)
        .orElseThrow(() -> BadInputException.ofValue(text, expected));
  }

  @Override
  public String format(Double percent) {
    return percent == 0
        ? NONE
        : BigDecimal.valueOf(percent).stripTrailingZeros().toPlainString() + "%";
  }

  @Override
  public Object toJson(Double percent) {
    return percent == 0 ? NONE : percent;
  }

  @Override
  public Double fromJson(JsonNode node) {
    return parse(node.isNumber() ? node.decimalValue().toPlainString() : node.asString());
  }

  @Override
  public Optional<Comparator<Double>> findNumericComparator() {
    return Optional.of(Comparator.naturalOrder());
  }
}
