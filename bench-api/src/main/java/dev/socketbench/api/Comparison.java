package dev.socketbench.api;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.ReasonFormatter;
import dev.socketbench.report.stats.RatioEstimate;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The ratio of one metric between two contenders in one case, or the reason why there is none. */
public final class Comparison {
  /** What is compared. Capacity replaces throughput under {@code slo}, and CPU is per request. */
  public enum Metric {
    THROUGHPUT,
    CAPACITY,
    SERVER_CPU,
    P99_LATENCY,
    /** Compared only for the requests of a mix. */
    P50_LATENCY
  }

  /**
   * The statistical conclusion about the contender's metric. Equivalent means within 5% of the
   * other's.
   */
  public enum Verdict {
    HIGHER,
    LOWER,
    EQUIVALENT,
    UNPROVEN
  }

  /** A ratio with its confidence interval, which is 0 to infinity where nothing bounds it. */
  public record Ratio(double value, double low, double high, int rounds) {}

  private final dev.socketbench.report.analysis.Comparison analysisComparison;

  Comparison(dev.socketbench.report.analysis.Comparison analysisComparison) {
    this.analysisComparison = analysisComparison;
  }

  /** The sweep's name, which is empty in a plan without sweeps. */
  public String sweep() {
    return analysisComparison.getCell().getSweep().name();
  }

  /** The case: each axis but the one compared, with its value as a plan would give it. */
  public Map<String, String> settings() {
    Map<String, String> settings = new LinkedHashMap<>();
    Axis.ALL.forEach(axis -> settings.put(axis.getName(), formatAxisValue(axis)));
    settings.remove(analysisComparison.getCell().getSweep().getComparedAxis().getName());
    return Collections.unmodifiableMap(settings);
  }

  private <T> String formatAxisValue(Axis<T> axis) {
    return axis.format(analysisComparison.getCell().getCell().get(axis));
  }

  /** The name of the request of a mix that is compared, or empty for all of the case's traffic. */
  public Optional<String> request() {
    return analysisComparison.getCell().findRequestName();
  }

  public String contender() {
    return analysisComparison.pair().name();
  }

  /** The baseline if it is one of the two, and otherwise the earlier contender. */
  public String against() {
    return analysisComparison.pair().referenceName();
  }

  public Metric metric() {
    return switch (analysisComparison.metric()) {
      case SPEED ->
          analysisComparison.getCell().getSweep().findSlo().isPresent()
              ? Metric.CAPACITY
              : Metric.THROUGHPUT;
      case SERVER_CPU -> Metric.SERVER_CPU;
      case P99 -> Metric.P99_LATENCY;
      case P50 -> Metric.P50_LATENCY;
      case TOTAL_CPU -> throw new IllegalStateException("total CPU is not listed");
    };
  }

  /** The unit of the metric, such as {@code MiB/s}, {@code requests/s} or {@code ns}. */
  public String unit() {
    return analysisComparison.getUnit().toString();
  }

  /** The contender's value divided by the other's. If it is empty, {@link #reason} says why. */
  public Optional<Ratio> ratio() {
    return analysisComparison
        .estimate()
        .map(RatioEstimate::getRatio)
        .map(ratio ->
            new Ratio(
                ratio.value(), ratio.low(), ratio.high(), analysisComparison.getRoundCount()));
  }

  public Verdict verdict() {
    return Verdict.valueOf(analysisComparison.getVerdict().name());
  }

  /** Why there is no ratio, or why it cannot be judged. The verdict is then unproven. */
  public Optional<String> reason() {
    return ReasonFormatter.describeNoVerdict(analysisComparison);
  }

  @Override
  public String toString() {
    String description =
        reason()
            .orElseGet(() ->
                IntervalFormatter.formatRatioWithBounds(
                    analysisComparison.estimate().orElseThrow().getRatio()));
    return "%s%s relative to %s (%s): %s, %s"
        .formatted(
            metric(),
            request().map(" of "::concat).orElse(""),
            against(),
            analysisComparison.getCell().getCell(),
            description,
            verdict());
  }
}
