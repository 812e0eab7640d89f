package dev.socketbench.experiment.value;

import dev.socketbench.core.Arrivals;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import java.util.Locale;

/** even, poisson or burst:N. */
public final class ArrivalsSyntax implements Syntax<Arrivals> {
  private static final Syntax<Long> BURST_SIZE_SYNTAX =
      NumberSyntax.of(Units.Scale.COUNT, 1, 1_000_000);

  @Override
  public Arrivals parse(String text) {
    String[] parts = text.toLowerCase(Locale.ROOT).split(":", 2);
    return switch (TextUtils.stripWhitespace(parts[0]) + (parts.length > 1 ? ":" : "")) {
      case "even" -> Arrivals.EVEN;
      case "poisson" -> Arrivals.POISSON;
      case "burst:" ->
          Arrivals.bursts(BURST_SIZE_SYNTAX.parse(TextUtils.stripWhitespace(parts[1])).intValue());
      default ->
          throw BadInputException.ofValue(text, "even, poisson, or a burst such as burst:50");
    };
  }

  @Override
  public String format(Arrivals arrivals) {
    return arrivals.poisson()
        ? "poisson"
        : arrivals.burst() > 1 ? "burst:" + arrivals.burst() : "even";
  }
}
