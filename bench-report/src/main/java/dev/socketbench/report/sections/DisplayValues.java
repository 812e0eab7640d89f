package dev.socketbench.report.sections;

import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Comparison;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.stats.Interval;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.ListIterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** Creates the display values that tables and charts share, with the marks of their cells. */
public final class DisplayValues {
  private DisplayValues() {}

  public static DisplayValue getSpeed(CellSummary cell) {
    return getMeanOrStatus(cell, cell.getThroughput());
  }

  /** Returns {@code mean} with its marks, or a status placeholder if {@code cell} is not steady. */
  public static DisplayValue getMeanOrStatus(CellSummary cell, Optional<Interval> mean) {
    return cell.isStable()
        ? mean.map(interval -> DisplayValue.of(interval).withMarks(listMarks(cell)))
            .orElse(DisplayValue.ofPlaceholder(Table.MISSING))
        : DisplayValue.ofPlaceholder(MetricFormatter.formatThroughput(cell))
            .withMarks(cell.missesSlo() ? List.of() : listStatusMarks(cell.getStatus()));
  }

  /** Returns the table value of a {@linkplain CellSummary#getStatus status}. */
  public static Table.Value getStatusValue(String status) {
    return Table.Value.of(status, listStatusMarks(status));
  }

  private static List<Mark> listStatusMarks(String status) {
    return switch (status) {
      case CellSummary.UNPREDICTABLE -> List.of(Mark.UNPREDICTABLE);
      case CellSummary.DEADLOCK -> List.of(Mark.DEADLOCK);
      default -> List.of();
    };
  }

  /**
   * Returns server CPU nanoseconds per exchange. A saturated client does not affect this metric, so
   * it has no client-bound mark.
   */
  public static Optional<DisplayValue> findServerCpu(CellSummary cell) {
    return cell.getServerCpuNanos()
        .map(nanos -> DisplayValue.of(nanos).withMarks(listReliabilityMarks(cell)));
  }

  /** Returns the latency at {@code percentileExtractor}, in nanoseconds. */
  public static Optional<DisplayValue> findLatency(
      CellSummary cell, ToDoubleFunction<Latency> percentileExtractor) {
    return cell.getLatency().map(latency -> toLatency(cell, latency, percentileExtractor));
  }

  private static DisplayValue toLatency(
      CellSummary cell, Latency latency, ToDoubleFunction<Latency> percentileExtractor) {
    return DisplayValue.ofScalar(Math.max(1, percentileExtractor.applyAsDouble(latency)))
        .withMarks(listMarks(cell))
        .withMarks(cell.isLatencyLowerBound() ? List.of(Mark.LOWER_BOUND) : List.of());
  }

  /** The p99 of each round, in nanoseconds. */
  static Map<Integer, DisplayValue> computeP99ByRound(CellSummary cell) {
    Map<Integer, DisplayValue> valuesByRound = new TreeMap<>();
    List<Trial> okTrials =
        cell.getTrials().stream().filter(trial -> trial.result().isOk()).toList();
    Groups.groupByKey(okTrials, Trial::round)
        .forEach((round, trials) -> {
          Optional<Latency> latency = Latency.of(trials.stream().map(Trial::result).toList());
          latency.ifPresent(
              value -> valuesByRound.put(round, toLatency(cell, value, Latency::p99)));
        });
    return valuesByRound;
  }

  /** Returns the ratio of {@code comparison}. A throughput ratio has the marks of both cells. */
  static DisplayValue getRatio(Comparison comparison) {
    if (comparison.estimate().isEmpty()) {
      return DisplayValue.ofPlaceholder(Table.MISSING);
    }
    Interval ratio = comparison.estimate().get().getRatio();
    DisplayValue value =
        comparison.noVerdictReason().isPresent()
            ? DisplayValue.ofUnmarkedRatio(ratio)
            : DisplayValue.ofRatio(ratio);
    return comparison.metric() == Metric.SPEED
        ? value
            .withMarks(listMarks(comparison.getCell()))
            .withMarks(listMarks(comparison.getReference()))
        : value;
  }

  /** Inserts each mark's description into {@code blocks} after the first table that uses it. */
  public static void insertMarkLegends(List<Block> blocks) {
    Set<Mark> pendingMarks = EnumSet.allOf(Mark.class);
    for (ListIterator<Block> iterator = blocks.listIterator(); iterator.hasNext(); ) {
      Block block = iterator.next();
      List<Mark> marks = pendingMarks.stream().filter(mark -> mark.isUsedInBlock(block)).toList();
      if (!marks.isEmpty()) {
        marks.forEach(pendingMarks::remove);
        iterator.add(
            new Block.Paragraph(
                marks.stream()
                    .map(mark -> mark.formatLegend(mark.getSymbol()))
                    .collect(joining(" ", "In the tables, ", ""))));
      }
    }
  }

  public static List<Mark> listMarks(CellSummary cell) {
    List<Mark> marks = listReliabilityMarks(cell);
    if (cell.isClientBound()) {
      marks.add(Mark.CLIENT_BOUND);
    }
    if (cell.hasWarning(WarningType.CRAWL)) {
      marks.add(Mark.DELAYED);
    }
    return marks;
  }

  private static List<Mark> listReliabilityMarks(CellSummary cell) {
    List<Mark> marks = new ArrayList<>();
    if (cell.countOkRounds() == 1) {
      marks.add(Mark.NO_INTERVAL);
    }
    marks.addAll(listStatusMarks(cell.getStatus()));
    return marks;
  }
}
