package dev.socketbench.report.sections;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.stats.Interval;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MetricDifferenceTest {
  @ParameterizedTest
  @CsvSource({
    "SPEED, false, 1.45, 1.1, is also 10% to 45% faster than nio",
    "SPEED, false, 0.8, 0.8, is also 20% slower than nio",
    "SPEED, false, 1.5, 2.3, is also 1.5 to 2.3 times as fast as nio",
    "SPEED, true, 1.2, 1.2, also has 20% more capacity than nio",
    "SPEED, true, 2.3, 2.3, also has 2.3 times the capacity of nio",
    "SERVER_CPU, false, 0.68, 0.85, also uses 15% to 32% less server CPU per request than nio",
    "P99, false, 2.5, 2.5, also has 150% higher p99 latency than nio"
  })
  void verbAndQuantityMatchMetric(
      Metric metric,
      boolean isCapacity,
      double firstRatio,
      double secondRatio,
      String expectedText) {
    List<Interval> ratios =
        List.of(
            new Interval(firstRatio, firstRatio, firstRatio),
            new Interval(secondRatio, secondRatio, secondRatio));
    MetricDifference difference = new MetricDifference(metric, isCapacity, ratios);

    assertThat(difference.formatAdditionalPredicate("nio")).isEqualTo(expectedText);
    assertThat(difference.formatPredicate("nio")).isEqualTo(expectedText.replace("also ", ""));
  }
}
