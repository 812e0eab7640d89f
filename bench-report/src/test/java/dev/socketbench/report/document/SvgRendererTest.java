package dev.socketbench.report.document;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.socketbench.experiment.store.Results;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.report.Report;
import dev.socketbench.report.fixture.SyntheticRuns;
import dev.socketbench.report.stats.Interval;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SvgRendererTest {
  private static final DisplayValue SAMPLE_VALUE = DisplayValue.of(new Interval(10, 9, 11));

  private static Chart.Series createSeries(String name, DisplayValue displayValue) {
    return new Chart.Series(name, 0, false, List.of(new Chart.Point("8", displayValue)));
  }

  private static String renderChart(Chart.Kind kind, Chart.Series... series) {
    return SvgRenderer.renderChart(
        new Chart("T", kind, "x", "y", false, List.of("8"), List.of(series)), "");
  }

  private static List<String> findMatches(String pattern, String svg) {
    return Pattern.compile(pattern).matcher(svg).results().map(match -> match.group(1)).toList();
  }

  private static String extractText(String svg) {
    return String.join(" ", findMatches("([^>]*)</text>", svg));
  }

  @Test
  void linePointsAlignWithLabelAndBarsAreOffset() {
    String whiskerXPattern = "class=\"whisker\" d=\"M([\\d.]+)";
    String lineChartSvg =
        renderChart(
            Chart.Kind.LINES, createSeries("a", SAMPLE_VALUE), createSeries("b", SAMPLE_VALUE));
    String labelX =
        findMatches("<text x=\"([\\d.]+)\"[^>]*>8</text><text[^>]*>x<", lineChartSvg).get(0);
    assertThat(findMatches(whiskerXPattern, lineChartSvg)).containsExactly(labelX, labelX);
    assertThat(
            findMatches(
                whiskerXPattern,
                renderChart(
                    Chart.Kind.BARS,
                    createSeries("a", SAMPLE_VALUE),
                    createSeries("b", SAMPLE_VALUE))))
        .hasSize(2)
        .doesNotHaveDuplicates();
  }

  private static String renderLineChart(Integer... xValues) {
    List<String> labels = Stream.of(xValues).map(String::valueOf).toList();
    List<Chart.Point> points =
        labels.stream().map(label -> new Chart.Point(label, SAMPLE_VALUE)).toList();
    Chart.Series series = new Chart.Series("a", 0, false, points);
    return SvgRenderer.renderChart(
        new Chart("T", Chart.Kind.LINES, "x", "y", false, labels, List.of(series))
            .withXValues(List.of(xValues)),
        "");
  }

  /** Returns the distance of the second point from the first, as a fraction of the last's. */
  private static double computeSecondPointFraction(String svg) {
    List<Double> xs =
        findMatches("class=\"whisker\" d=\"M([\\d.]+)", svg).stream().map(Double::valueOf).toList();
    return (xs.get(1) - xs.getFirst()) / (xs.getLast() - xs.getFirst());
  }

  @Test
  void numericAxisIsLinearUnlessPointsWouldOverlap() {
    String linearSvg = renderLineChart(25, 50, 100, 400);
    String logarithmicSvg = renderLineChart(1, 10, 1000, 10_000);

    assertThat(computeSecondPointFraction(linearSvg)).isCloseTo(25.0 / 375, within(0.001));
    assertThat(linearSvg).doesNotContain("log scale");
    assertThat(computeSecondPointFraction(logarithmicSvg)).isCloseTo(0.25, within(0.001));
    assertThat(logarithmicSvg).contains("x, on a log scale");
  }

  @Test
  void legendAndKeyOmitUnusedSeriesAndMarks() {
    Chart.Series delayedSeries =
        createSeries("slow", DisplayValue.ofScalar(3).withMarks(List.of(Mark.DELAYED)));
    Chart.Series emptySeries = new Chart.Series("unmeasured", 1, false, List.of());
    assertThat(extractText(renderChart(Chart.Kind.LINES, delayedSeries, emptySeries)))
        .contains("c means slow")
        .doesNotContain("unmeasured", "Whiskers", "hollow", "* means");
    assertThat(extractText(renderChart(Chart.Kind.RATIOS, delayedSeries)))
        .contains("crawl means slow");
  }

  @Test
  void exportedChartIncludesConditionsAndAttributionButNoHostname(@TempDir Path outputDirectory)
      throws IOException {
    Results results =
        SyntheticRuns.of(
            "{server: 'tcp://lab1:7', versus: client, client: [blocking, nio], connections: 8,"
                + " buffer: 1k}",
            (round, contender, cell) -> SyntheticRuns.createOkResult(cell, 1e4 + round));
    Environment clientEnvironment =
        new Environment(
            "client", "ssh://lab2", Map.of("java", "21.0.1 Acme", "cpu", "Z80", "usableCpus", "4"));
    RunInfo runInfo =
        new RunInfo(
            "1.2.3",
            "2026-01-02T03:04:05Z",
            null,
            "",
            1,
            results.run().plan(),
            List.of(),
            List.of(clientEnvironment),
            List.of());
    new Report(new Results(runInfo, results.trials(), Optional.empty()))
        .writeCharts(outputDirectory);

    String svg =
        Files.readString(
            outputDirectory.resolve("chart-throughput-relative-to-client-blocking.svg"));
    assertThat(extractText(svg))
        .contains(
            "Throughput relative to client blocking",
            "8 connections, 1 KiB messages",
            "Source: socketbench 1.2.3, 2026-01-02; Java 21.0.1 Acme; Z80; client on 4 CPUs.");
    assertThat(svg).doesNotContain("lab1", "lab2");
  }
}
