package dev.socketbench.study.paper;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.DoubleFunction;
import java.util.stream.Stream;

/** Reports the paper's main result as the additional time per request with nio, on one thread. */
final class NioOverheadSection {
  private static final long BUFFER_BYTES = 8192;

  private NioOverheadSection() {}

  static List<Block> buildBlocks(List<NetworkSetup> setups) {
    List<List<Table.Value>> rows = new ArrayList<>();
    for (long coreCount : PublishedTable.CORE_COUNTS) {
      double blockingMicros = computePublishedMicros("blocking", coreCount);
      double nioMicros = computePublishedMicros("nio", coreCount);
      rows.add(
          Stream.of(
                  "paper, " + TextUtils.formatCount(coreCount, "core"),
                  Units.formatDecimal(blockingMicros),
                  Units.formatDecimal(nioMicros),
                  formatSignedMicros(nioMicros - blockingMicros))
              .map(Table.Value::of)
              .toList());
    }
    for (NetworkSetup setup : setups) {
      Interval ratio = computeSpeedRatio(setup).orElse(null);
      if (ratio != null) {
        String blockingMicrosText = Units.formatDecimal(computeRequestMicros(setup, "blocking"));
        String nioMicrosText = Units.formatDecimal(computeRequestMicros(setup, "nio"));
        rows.add(
            List.of(
                Table.Value.of(setup.getFullName()),
                Table.Value.of(blockingMicrosText),
                Table.Value.of(nioMicrosText),
                formatOverhead(setup, ratio)));
      }
    }
    return List.of(
        new Block.Heading("What nio costs per request"),
        Table.ofValues(
            "Microseconds per 8,192-byte request with one thread. Brackets hold 95% confidence"
                + " intervals.",
            List.of("Measured on", "blocking", "nio", "Extra time with nio"), rows),
        new Block.Paragraph(
            "The paper's main result, that blocking wins with few threads, rests on this extra"
                + " time. The paper did not measure CPU time, so it cannot show where the time"
                + " went. Our Java version, operating system and CPUs all differ from theirs, and"
                + " this study cannot tell their effects apart."));
  }

  static Optional<String> describeOverhead(NetworkSetup setup) {
    String publishedRangeText =
        PublishedTable.formatRange(
            "nio",
            table ->
                computePublishedMicros("nio", table.cores())
                    - computePublishedMicros("blocking", table.cores()));
    Interval ratio = computeSpeedRatio(setup).orElse(null);
    if (ratio == null) {
      return Optional.empty();
    }
    boolean isSignificant = ratio.low() > 1 || ratio.high() < 1;
    String prefix = isSignificant ? "For us its extra time is" : "We found no clear difference:";
    return Optional.of(
        "With one thread, nio cost them an extra %s us per request. %s %s."
            .formatted(publishedRangeText, prefix, formatOverhead(setup, ratio).text()));
  }

  /** Returns blocking's throughput over nio's, paired by round to cancel drift in machine speed. */
  private static Optional<Interval> computeSpeedRatio(NetworkSetup setup) {
    return selectSingleThreadTrials(setup, "blocking")
        .computeRatio(selectSingleThreadTrials(setup, "nio"), Metric.SPEED);
  }

  private static Table.Value formatOverhead(NetworkSetup setup, Interval ratio) {
    double blockingMicros = computeRequestMicros(setup, "blocking");
    DoubleFunction<String> formatter = factor -> formatSignedMicros(blockingMicros * (factor - 1));
    return ratio.isInformative()
        ? Table.Value.of(IntervalFormatter.formatWithBounds(ratio, formatter))
        : Table.Value.of(
            Mark.NO_INTERVAL.getSymbol() + formatter.apply(ratio.value()),
            List.of(Mark.NO_INTERVAL));
  }

  private static TrialSelection selectSingleThreadTrials(NetworkSetup setup, String model) {
    return setup.selectTrials(model, BUFFER_BYTES, List.of(1L));
  }

  private static double computeRequestMicros(NetworkSetup setup, String model) {
    return selectSingleThreadTrials(setup, model)
            .computeMean(BottleneckAnalyzer::computeRequestNanos)
            .orElseThrow()
            .value()
        / 1000;
  }

  private static double computePublishedMicros(String model, long coreCount) {
    return 1000
        * PublishedTable.findTable(model, coreCount)
            .orElseThrow()
            .getPerThreadMillis(BUFFER_BYTES, 1)
        * BUFFER_BYTES
        / PerThreadTime.BYTES_PER_THREAD;
  }

  private static String formatSignedMicros(double micros) {
    return (Math.round(micros) > 0 ? "+" : "") + Units.formatCount(Math.round(micros)) + " us";
  }
}
