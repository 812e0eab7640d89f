package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.RTT;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.document.Block;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Reports the two fitted parameters that emulate the paper's hardware and Windows XP. */
final class FittedParametersSection {
  /**
   * The buffer sizes in Table III whose single-thread times are linear. Larger sizes are limited by
   * the TCP window.
   */
  private static final List<Long> LINEAR_RANGE_BUFFER_SIZES =
      List.of(8192L, 16_384L, 24_576L, 32_768L, 49_152L);

  private FittedParametersSection() {}

  static List<Block> buildBlocks(NetworkSetup setup) {
    PublishedTable table = PublishedTable.findTable("blocking", 2).orElseThrow();
    String publishedFitText =
        describeLinearFit(bufferBytes ->
                table.findCell(bufferBytes, 1).map(entry -> (double) entry.perThreadMillis()))
            .orElseThrow();
    Optional<String> measuredFitText =
        describeLinearFit(bufferBytes ->
            PerThreadTime.findTimePreferringFullSize(setup.selectTrials("blocking"), bufferBytes, 1)
                .flatMap(PerThreadTime::findStableMillis));
    return List.of(
        new Block.Heading("What we fitted"),
        new Block.Paragraph(
            "The paper gives neither its network's delay nor the real size of its socket buffers."
                + " We chose both to match Table III, whose 2-core machines were their first to"
                + " fill the link. Nothing else is fitted."),
        new Block.BulletList(
            List.of(
                "The round trip is 200 us. In Table III, with one thread and 8,192 to 49,152 bytes, a request takes %s. We allow 100 us of the fixed part for the two hosts, which leaves about 200 us for the network. This run used --rtt %s%s."
                    .formatted(
                        publishedFitText,
                        RTT.formatForDisplay(setup.link().rttNanos()),
                        measuredFitText
                            .map(fitText -> ", and a request took " + fitText)
                            .orElse("")),
                "The socket buffers are 32 KiB. The paper's were nominally 8 KiB, but it notes that Windows XP let them grow. In Table III a write of 131,072 bytes finished and one of 262,144 deadlocked, and Linux does the same with 32 KiB. This run used %s. (The paper's text puts the deadlock at 131,072 bytes; we follow its tables.)"
                    .formatted(Units.formatSize(setup.socketBufferBytes())))));
  }

  /**
   * Describes the least-squares fit of exchange time to size, or returns empty if a size has no
   * time.
   */
  private static Optional<String> describeLinearFit(
      Function<Long, Optional<Double>> millisFor100Mib) {
    double meanSize =
        LINEAR_RANGE_BUFFER_SIZES.stream()
            .mapToLong(sizeBytes -> sizeBytes)
            .average()
            .orElseThrow();
    double meanNanos = 0;
    double crossProductSum = 0;
    double squaredDeviationSum = 0;
    for (long sizeBytes : LINEAR_RANGE_BUFFER_SIZES) {
      Optional<Double> perThreadMillis = millisFor100Mib.apply(sizeBytes);
      if (perThreadMillis.isEmpty()) {
        return Optional.empty();
      }
      double requestNanos =
          1e6 * perThreadMillis.get() * sizeBytes / PerThreadTime.BYTES_PER_THREAD;
      meanNanos += requestNanos / LINEAR_RANGE_BUFFER_SIZES.size();
      crossProductSum += (sizeBytes - meanSize) * requestNanos;
      squaredDeviationSum += (sizeBytes - meanSize) * (sizeBytes - meanSize);
    }
    double slope = crossProductSum / squaredDeviationSum;
    return Optional.of(
        "%s plus %s per byte"
            .formatted(Units.formatNanos(meanNanos - slope * meanSize), Units.formatNanos(slope)));
  }
}
