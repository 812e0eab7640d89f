package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.DoubleStream;

/** Finds the write sizes at which throughput degrades and at which a client deadlocks. */
final class DeadlockStudy {
  private static final int MAX_CHARTS = 6;

  /**
   * A multiple of the buffer bound that exceeds the socket queues of both directions, even if the
   * kernel doubles their sizes.
   */
  private static final int CERTAIN_OVERFLOW_FACTOR = 64;

  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();
  private final List<WriteSizeSearch> allSearches;
  private final List<WriteSizeSearch> blockingSearches;

  DeadlockStudy(Analysis analysis) {
    allSearches =
        WriteSizeSearch.groupTrials(
            TrialSelection.of(analysis).filterByDefault(WORKLOAD, PIPELINE));
    blockingSearches = filterSearches(allSearches, WriteSizeSearch::isBlocking);
  }

  StudyResult evaluateStudy() {
    addClaims();
    resultBuilder.addSection("Where writes slow down and hang", buildSearchTable());
    var chartedSearches =
        filterSearches(blockingSearches, search -> search.cell().getConnectionCount() == 1);
    resultBuilder.addBlocks(
        chartedSearches.stream().limit(MAX_CHARTS).map(DeadlockStudy::buildChart).toList());
    resultBuilder.addAdvice(
        "Read while you write: use a second thread, a selector or Netty. No socket buffer is large"
            + " enough to make writing first safe for every message.",
        "If you must write first, keep the unanswered bytes within SO_SNDBUF + SO_RCVBUF, counting"
            + " every pipelined request. More may fit on one kernel, but can be very slow.",
        "Leave the socket buffers unset unless you have measured a gain. Setting them turns"
            + " autotuning off, and autotuned buffers hold megabytes.",
        "SO_TIMEOUT does not cover writes. To break a deadlock, close the socket from another"
            + " thread.");
    List<WriteLimits> limits =
        Groups.groupByKey(blockingSearches, search -> search.cell().get(SOCKET_BUFFER))
            .values()
            .stream()
            .map(WriteLimits::of)
            .toList();
    if (!limits.isEmpty()) {
      resultBuilder.addSummaryTable(buildLimitTable(limits));
    }
    return resultBuilder.build(buildSummary(limits));
  }

  /**
   * The worst case over the searches with one socket buffer size.
   *
   * @param safeBytes SO_SNDBUF + SO_RCVBUF, if every search wrote that many bytes at full speed
   */
  private record WriteLimits(
      String socketBuffer,
      OptionalLong safeBytes,
      OptionalLong fullSpeedBytes,
      OptionalLong deadlockBytes) {
    static WriteLimits of(List<WriteSizeSearch> searches) {
      long fastBytes = Long.MAX_VALUE;
      for (WriteSizeSearch search : searches) {
        fastBytes = Math.min(fastBytes, search.computeBoundaries().findMaxFastSize().orElse(0));
      }
      OptionalLong bufferBoundBytes = searches.getFirst().findBufferBoundBytes();
      return new WriteLimits(
          bufferBoundBytes.isEmpty()
              ? "autotuned"
              : SOCKET_BUFFER.formatCellValue(searches.getFirst().cell()),
          bufferBoundBytes.orElse(0) <= fastBytes ? bufferBoundBytes : OptionalLong.empty(),
          fastBytes > 0 ? OptionalLong.of(fastBytes) : OptionalLong.empty(),
          searches.stream().flatMapToLong(search -> search.findMinDeadlockBytes().stream()).min());
    }
  }

  private static Conclusion buildSummary(List<WriteLimits> limits) {
    List<String> summaryPoints = new ArrayList<>();
    for (WriteLimits limit : limits) {
      if (limit.deadlockBytes.isPresent()) {
        String sizeText = Units.formatApproximateSize((double) limit.deadlockBytes.getAsLong());
        summaryPoints.add(
            "With %s socket buffers, the smallest write that hung was %s."
                .formatted(limit.socketBuffer, sizeText));
      }
    }
    String headline =
        summaryPoints.isEmpty()
            ? "No blocking client hung at the write sizes that were tried."
            : "A blocking client deadlocks if it writes too much before it reads the reply. To"
                + " avoid that, read while you write.";
    if (limits.stream().anyMatch(limit -> limit.safeBytes.isPresent())) {
      summaryPoints.add(
          "If you must write first, write no more than the send buffer size plus the receive buffer"
              + " size.");
    }
    return new Conclusion(headline, summaryPoints);
  }

  private static List<WriteSizeSearch> filterSearches(
      List<WriteSizeSearch> searches, Predicate<WriteSizeSearch> predicate) {
    return searches.stream().filter(predicate).toList();
  }

  private void addClaims() {
    var fixedBufferSearches =
        filterSearches(blockingSearches, search -> search.findBufferBoundBytes().isPresent());
    var eventDrivenSearches = filterSearches(allSearches, WriteSizeSearch::isEventDriven);
    resultBuilder.addClaim(
        "safe-within-the-bound",
        "A write that fits the send and receive buffers together never hangs.",
        "In every setup with a blocking client and fixed socket buffers, a write at least that"
            + " large finishes, and no write that fits hangs.",
        fixedBufferSearches.isEmpty() ? Check.MISSING : checkSafeWithinBound(fixedBufferSearches));
    resultBuilder.addClaim(
        "hangs-past-the-buffers",
        "A large enough blocking write hangs, whatever the server's model.",
        "Every setup with a blocking client and fixed socket buffers deadlocks. The claim fails if"
            + " one finishes a write of 64 times both buffers together.",
        fixedBufferSearches.isEmpty()
            ? Check.MISSING
            : checkLargeWritesDeadlock(fixedBufferSearches));
    resultBuilder.addClaim(
        "connections-matter",
        "The size that hangs depends on the number of connections, as Viktorov and Dichter's paper"
            + " suspects.",
        "Among setups that differ only in connections, the size differs by over 25% in most pairs."
            + " The claim fails if it does in none.",
        checkConnectionCountEffect(filterSearches(blockingSearches, WriteSizeSearch::hasDeadlock)));
    resultBuilder.addClaim(
        "event-driven-clients-never-hang",
        "A client that reads while it writes does not hang.",
        "No event-driven client deadlocks, and a write of 16 times both buffers finishes.",
        eventDrivenSearches.isEmpty() ? Check.MISSING : checkNoDeadlock(eventDrivenSearches));
  }

  /** Returns the smallest deadlocking write of each search, as a multiple of its buffer bound. */
  private static DoubleStream streamDeadlockFactors(List<WriteSizeSearch> searches) {
    return filterSearches(searches, WriteSizeSearch::hasDeadlock).stream()
        .mapToDouble(search ->
            (double) search.findMinDeadlockBytes().getAsLong()
                / search.findBufferBoundBytes().getAsLong());
  }

  private static Check checkSafeWithinBound(List<WriteSizeSearch> searches) {
    long violationCount = streamDeadlockFactors(searches).filter(factor -> factor <= 1).count();
    int passedCount = filterSearches(searches, search -> search.hasCompletedWrite(1)).size();
    String evidence =
        "Of %s setups, %s finished a write the size of both buffers, and %s hung on a write that fits in them."
            .formatted(searches.size(), passedCount, violationCount);
    return Check.of(passedCount == searches.size(), violationCount > 0, evidence);
  }

  private static Check checkLargeWritesDeadlock(List<WriteSizeSearch> searches) {
    DoubleSummaryStatistics factorStatistics = streamDeadlockFactors(searches).summaryStatistics();
    String evidence =
        "%s of %s setups deadlocked".formatted(factorStatistics.getCount(), searches.size());
    if (factorStatistics.getCount() > 0) {
      evidence +=
          ", at %s to %s times both buffers together"
              .formatted(
                  Units.formatDecimal(factorStatistics.getMin()),
                  Units.formatDecimal(factorStatistics.getMax()));
    }
    // A search without a deadlock refutes the claim only if it reached a large enough write size.
    boolean isRefuted =
        searches.stream()
            .anyMatch(search ->
                !search.hasDeadlock() && search.hasCompletedWrite(CERTAIN_OVERFLOW_FACTOR));
    return Check.of(factorStatistics.getCount() == searches.size(), isRefuted, evidence + ".");
  }

  private static Check checkConnectionCountEffect(List<WriteSizeSearch> deadlockedSearches) {
    List<Double> sizeRatios = new ArrayList<>();
    var groups =
        Groups.groupByKey(deadlockedSearches, search -> search.cell().withDefault(CONNECTIONS));
    for (List<WriteSizeSearch> group : groups.values()) {
      List<Long> deadlockSizes =
          group.stream().map(search -> search.findMinDeadlockBytes().getAsLong()).toList();
      if (deadlockSizes.size() > 1) {
        sizeRatios.add((double) Collections.max(deadlockSizes) / Collections.min(deadlockSizes));
      }
    }
    if (sizeRatios.isEmpty()) {
      return Check.MISSING;
    }
    long differingCount = sizeRatios.stream().filter(sizeRatio -> sizeRatio > 1.25).count();
    String maxDifference = Units.formatPercent(Collections.max(sizeRatios) - 1);
    String evidence =
        "%s of %s differ by over 25%%. The widest gap is %s."
            .formatted(
                differingCount, TextUtils.formatCount(sizeRatios.size(), "pair"), maxDifference);
    return Check.of(2 * differingCount > sizeRatios.size(), differingCount == 0, evidence);
  }

  private static Check checkNoDeadlock(List<WriteSizeSearch> searches) {
    int deadlockCount = filterSearches(searches, WriteSizeSearch::hasDeadlock).size();
    int largeWriteCount = filterSearches(searches, search -> search.hasCompletedWrite(16)).size();
    String evidence =
        "Of %s setups, %s deadlocked, and %s finished a write of 16 times both buffers."
            .formatted(searches.size(), deadlockCount, largeWriteCount);
    return Check.of(largeWriteCount > 0, deadlockCount > 0, evidence);
  }

  private static Table buildLimitTable(List<WriteLimits> limits) {
    var tableBuilder = Table.builder(limits).keyColumn("Socket buffer", WriteLimits::socketBuffer);
    addBytesColumn(tableBuilder, "Safe to write", WriteLimits::safeBytes);
    addBytesColumn(tableBuilder, "Full speed up to", WriteLimits::fullSpeedBytes);
    addBytesColumn(tableBuilder, "Hangs from", WriteLimits::deadlockBytes);
    return tableBuilder.build(
        "How much a blocking client can write to an echo server before it reads, in bytes, in the"
            + " worst case measured. The safe size is the send buffer plus the receive buffer. A"
            + " larger write may run at full speed, crawl or hang, depending on the kernel, and"
            + " autotuning guarantees no size.");
  }

  private Table buildSearchTable() {
    TableBuilder<WriteSizeSearch> tableBuilder =
        Table.builder(allSearches)
            .keyColumn(
                "Client to server",
                search -> search.cell().get(CLIENT) + " to " + search.cell().get(SERVER))
            .keyColumn("Socket buffer", search -> SOCKET_BUFFER.formatCellValue(search.cell()))
            .keyColumn("Connections", search -> CONNECTIONS.formatCellValue(search.cell()));
    addBytesColumn(tableBuilder, "Send + receive", WriteSizeSearch::findBufferBoundBytes);
    addBytesColumn(
        tableBuilder, "Full speed up to", search -> search.computeBoundaries().findMaxFastSize());
    addBytesColumn(
        tableBuilder, "Very slow from", search -> search.computeBoundaries().findMinCrawlSize());
    tableBuilder.column("Hangs from", DeadlockStudy::formatDeadlockThreshold).exportUnit("bytes");
    return tableBuilder.build(
        "Write sizes in bytes, found by bisection to about 5%. More fits than the send and receive"
            + " buffers that were asked for: Linux doubles each, and an echo also fills the"
            + " server's buffers. Near a boundary, a trial can go either way.");
  }

  private static <R> void addBytesColumn(
      TableBuilder<R> tableBuilder, String header, Function<R, OptionalLong> bytesExtractor) {
    tableBuilder
        .column(header, search -> formatBytes(bytesExtractor.apply(search)))
        .exportUnit("bytes");
  }

  private static String formatBytes(OptionalLong bytes) {
    return bytes.isPresent() ? Units.formatCount(bytes.getAsLong()) : Table.MISSING;
  }

  private static String formatDeadlockThreshold(WriteSizeSearch search) {
    return search.hasDeadlock()
        ? formatBytes(search.findMinDeadlockBytes())
        : "no hang up to " + Units.formatSize(search.trials().listValues(BUFFER).getLast());
  }

  private static Chart buildChart(WriteSizeSearch search) {
    List<Chart.Point> points =
        Chart.createPoints(
            search.trials().splitByAxis(BUFFER),
            trials -> Units.formatCount(trials.getFirstCell().get(BUFFER)),
            trials -> trials.summarizeAllTrials().map(DisplayValues::getSpeed));
    Cell cell = search.cell();
    String serverName = cell.get(SERVER);
    String title =
        "Throughput by write size: %s client, %s server, socket buffer %s"
            .formatted(cell.get(CLIENT), serverName, SOCKET_BUFFER.formatCellValue(cell));
    List<Long> sizes = search.trials().listValues(BUFFER);
    List<String> labels = sizes.stream().map(Units::formatCount).toList();
    var series =
        new Chart.Series(
            serverName, Chart.getColourIndex(serverName, List.of(serverName)), false, points);
    return new Chart(
            title, Chart.Kind.LINES, "write size, bytes", "MiB/s", true, labels, List.of(series))
        .withXValues(sizes);
  }
}
