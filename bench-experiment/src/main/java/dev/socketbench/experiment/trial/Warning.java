package dev.socketbench.experiment.trial;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import java.util.Collections;
import java.util.Map;
import java.util.TreeMap;

/**
 * A condition that may affect a trial's validity. The runner records the metrics, and the report
 * formats the message.
 *
 * @param code the code of a {@link WarningType}, or one that this release does not know
 * @param metrics the supporting metrics, by name; release 1.0 stored none
 * @param message the formatted text, stored for readers of {@code trials.jsonl}
 */
public record Warning(
    @JsonProperty(required = true) String code,
    @JsonProperty("figures") Map<String, Double> metrics,
    String message) {
  public Warning {
    requireNonNull(code, "warning.code is missing");
    metrics = metrics == null ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(metrics));
    message = requireNonNullElse(message, "");
  }

  /** Creates a warning with an empty message. */
  public static Warning of(WarningType type, Map<String, ? extends Number> metrics) {
    Map<String, Double> metricValues = new TreeMap<>();
    metrics.forEach((metricName, value) -> metricValues.put(metricName, value.doubleValue()));
    return new Warning(type.getCode(), metricValues, "");
  }

  public WarningType getType() {
    return WarningType.of(code);
  }

  public boolean hasType(WarningType type) {
    return getType() == type;
  }

  /** For a crawl warning: whether TCP timers fired for at least half of the slow exchanges. */
  public boolean hasFrequentTcpTimers() {
    return metrics.containsKey("tcpTimers")
        && 2 * getMetric("tcpTimers") >= getMetric("slowExchanges");
  }

  /**
   * For a crawl warning: whether TCP timers are the cause. A slow peer also triggers them, so the
   * server must be a model, and Nagle's algorithm or a small window must have delayed a sender.
   */
  public boolean isCausedByTcpTimers(Cell cell) {
    return hasFrequentTcpTimers()
        && getMetric("otherServer") == 0
        && (!cell.get(Axis.NODELAY) || indicatesSmallWindow(cell));
  }

  /** For a crawl warning: whether a message may have exceeded the TCP window. */
  public boolean indicatesSmallWindow(Cell cell) {
    return getMetric("fullWindows") > 0 || cell.get(Axis.SOCKET_BUFFER).isPresent();
  }

  /** Whether requests were answered only because their slice, or the trial, had ended. */
  public boolean isLatencyTruncated() {
    return hasType(WarningType.UNFAIR) && metrics.containsKey("cutAtNanos");
  }

  /** Returns the metric {@code metricName}, or 0 if it is missing. */
  public double getMetric(String metricName) {
    return requireNonNullElse(metrics.get(metricName), 0.0);
  }
}
