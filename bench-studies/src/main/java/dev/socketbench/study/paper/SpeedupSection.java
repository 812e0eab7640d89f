package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.CORES;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The paper's Figures 4 and 5, with the measured curves on the same axes. */
final class SpeedupSection {
  private SpeedupSection() {}

  static List<Block> buildBlocks(NetworkSetup setup) {
    Chart nioChart = buildChart(setup, "Figure 4", "nio");
    Chart blockingChart = buildChart(setup, "Figure 5", "blocking");
    return List.of(
        nioChart,
        nioChart.toTable(),
        describeCurveDifference(setup, "nio"),
        blockingChart,
        blockingChart.toTable(),
        describeCurveDifference(setup, "blocking"));
  }

  /** Describes the times with 1 and 64 threads, whose ratio is the curve's last point. */
  private static Block describeCurveDifference(NetworkSetup setup, String model) {
    List<Double> measuredMillis =
        Stream.of(1L, 64L)
            .flatMap(threadCount ->
                PerThreadTime.findPooledTime(setup.selectTrials(model), 8192, threadCount).stream())
            .filter(perThreadTime ->
                perThreadTime.cellSummary().isStable() && !perThreadTime.isSingleRound())
            .map(PerThreadTime::getPerThreadMillis)
            .toList();
    if (measuredMillis.size() < 2) {
      return new Block.Paragraph(
          "A point on our curve needs two or more rounds, both with its number of threads and with"
              + " one thread.");
    }
    String explanation = "";
    if (PerThreadTime.isLinkSaturated(setup.link(), measuredMillis.get(1))) {
      explanation =
          " Our curve levels off because the link is full. Their machines never filled theirs at"
              + " this size.";
    } else if (setup.isLoopback()) {
      explanation =
          " On a LAN, threads gain by overlapping their waits for the network. Loopback has almost"
              + " no such wait.";
    }
    return new Block.Paragraph(
        "Speed-up compares the time per thread with that of a single thread. One thread takes us %s ms, and took them %s ms. With 64 threads we take %s ms per thread, and they took %s ms.%s"
            .formatted(
                Units.formatDecimal(measuredMillis.get(0)),
                PublishedTable.formatRange(model, table -> table.getPerThreadMillis(8192, 1)),
                Units.formatDecimal(measuredMillis.get(1)),
                PublishedTable.formatRange(model, table -> table.getPerThreadMillis(8192, 64)),
                explanation));
  }

  /**
   * Returns the throughput with {@code threadCount} threads relative to one thread, or empty for a
   * single round.
   */
  private static Optional<DisplayValue> computeSpeedup(
      TrialSelection modelTrials, long threadCount) {
    TrialSelection bufferTrials = modelTrials.filterByValue(BUFFER, 8192L);
    TrialSelection cellTrials = bufferTrials.filterByValue(CONNECTIONS, threadCount);
    List<Mark> marks =
        cellTrials.summarizeAllTrials().map(DisplayValues::listMarks).orElse(List.of());
    return cellTrials
        .computeRatio(bufferTrials.filterByValue(CONNECTIONS, 1L), Metric.SPEED)
        .filter(Interval::isBounded)
        .map(ratio -> DisplayValue.of(ratio).withMarks(marks));
  }

  private static List<Chart.Point> buildCurve(
      Function<Long, Optional<DisplayValue>> speedupByThreadCount) {
    return Chart.createPoints(NetworkSetup.THREAD_COUNTS, String::valueOf, speedupByThreadCount);
  }

  private static Chart buildChart(NetworkSetup setup, String figureName, String model) {
    List<Chart.Series> series = new ArrayList<>();
    for (Cores cores : setup.selection().listValues(CORES)) {
      TrialSelection trials = setup.selectTrials(model, cores);
      if (trials.getTrials().isEmpty()) {
        continue;
      }
      String coresLabel =
          cores instanceof Cores.Count coreCount
              ? TextUtils.formatCount(coreCount.cpusPerSide(), "core")
              : CORES.formatForDisplay(cores);
      int colorIndex =
          PublishedTable.CORE_COUNTS.indexOf(PublishedTable.findNearestCoreCount(cores));
      List<Chart.Point> points = buildCurve(threadCount -> computeSpeedup(trials, threadCount));
      series.add(new Chart.Series("ours, " + coresLabel, colorIndex, false, points));
    }
    for (PublishedTable table : PublishedTable.listTablesByModel(model)) {
      int colorIndex = PublishedTable.CORE_COUNTS.indexOf(table.cores());
      List<Chart.Point> points =
          buildCurve(threadCount ->
              Optional.of(
                  DisplayValue.ofExact(
                      table.getPerThreadMillis(8192, 1)
                          / table.getPerThreadMillis(8192, threadCount))));
      series.add(
          new Chart.Series(
              "paper, " + TextUtils.formatCount(table.cores(), "core"), colorIndex, true, points));
    }
    return new Chart(
            figureName + ": " + model + " speed-up on " + setup.getName(),
            Chart.Kind.LINES,
            "client threads",
            "throughput relative to 1 thread",
            false,
            NetworkSetup.THREAD_COUNTS.stream().map(String::valueOf).toList(),
            series)
        .withXValues(NetworkSetup.THREAD_COUNTS)
        .withConditions(
            "8,192-byte messages on "
                + setup.getFullName()
                + ", beside Viktorov and Dichter's paper");
  }
}
