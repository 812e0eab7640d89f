package dev.socketbench.experiment.value;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;

import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import java.util.Locale;
import java.util.Map;

/**
 * A bound on latency, such as p99=10ms.
 *
 * @param name p50, p90, p99 or p999
 */
public record Slo(String name, long nanos) {
  private static final Map<String, Double> PERCENTILES =
      Map.of("p50", 50.0, "p90", 90.0, "p99", 99.0, "p999", 99.9);
  private static final Syntax<Long> LATENCY_SYNTAX =
      NumberSyntax.of(Units.Scale.NANOS, 1000, MINUTES.toNanos(1));

  public static Slo parse(String text) {
    String[] parts = text.split("=", 2);
    String name =
        TextUtils.stripWhitespace(parts[0]).toLowerCase(Locale.ROOT).replace("p99.9", "p999");
    if (parts.length == 1 || !PERCENTILES.containsKey(name)) {
      throw BadInputException.ofValue(text, "p50, p90, p99 or p999 and a time, as in p99=10ms");
    }
    return new Slo(name, LATENCY_SYNTAX.parse(TextUtils.stripWhitespace(parts[1])));
  }

  /** Returns the percentile, from 0 to 100. */
  public double getPercentile() {
    return requireNonNull(PERCENTILES.get(name));
  }

  /** Returns a description such as "p99 within 10ms". */
  public String describeBound() {
    return name + " within " + LATENCY_SYNTAX.format(nanos);
  }

  @Override
  public String toString() {
    return name + "=" + LATENCY_SYNTAX.format(nanos);
  }
}
