package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.LOSS;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SOCKET_BUFFER;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;
import static java.util.Comparator.comparingDouble;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.RatioEstimate;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.study.evidence.PassRange;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Measures the effect of round-trip time and packet loss on one TCP stream, and recommends a socket
 * buffer size.
 */
final class WanStudy {
  private static final OptionalLong AUTOTUNED_BUFFER = OptionalLong.empty();

  /** A buffer size is sufficient if it reaches this fraction of the highest throughput. */
  private static final double SUFFICIENT_THROUGHPUT_FRACTION = 0.9;

  /** The trials on one link with one socket buffer size. */
  private record Setup(Link link, OptionalLong buffer, TrialSelection trials) {
    /** Returns the size that the kernel granted, which is less than the fixed size if capped. */
    long getGrantedBytes() {
      return trials.getTrials().stream()
          .flatMap(trial -> trial.result().warnings().stream())
          .filter(warning -> warning.hasType(WarningType.BUFFER_CAPPED))
          .mapToLong(warning -> (long) warning.getMetric("grantedBytes"))
          .min()
          .orElse(buffer.getAsLong());
    }

    /** Returns the throughput of one buffer per round trip, in bytes per second. */
    double computeWindowLimit() {
      return getGrantedBytes() * 1e9 / link.rttNanos();
    }

    double computeMibPerSecond() {
      return trials
          .computeMean(trial -> trial.result().getMibPerSecond())
          .map(Interval::value)
          .orElse(0.0);
    }

    String getName() {
      return SOCKET_BUFFER.formatForDisplay(buffer)
          + " at "
          + RTT.formatForDisplay(link.rttNanos());
    }
  }

  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();
  private final TrialSelection trials;
  private final List<Link> losslessLinks = new ArrayList<>();
  private final List<Link> lossyLinks = new ArrayList<>();
  private final String congestionNote;

  WanStudy(Analysis analysis) {
    trials =
        TrialSelection.of(analysis)
            .filterByValue(WORKLOAD, WorkloadKind.STREAM)
            .filterByValue(CONNECTIONS, 1L);
    for (Link link : trials.filterByNonDefault(RTT).listLinks()) {
      (link.lossPercent() == 0 ? losslessLinks : lossyLinks).add(link);
    }
    congestionNote = describeCongestionControl(analysis.getResults().run());
  }

  StudyResult evaluateStudy() {
    resultBuilder.addClaim(
        "a-small-buffer-sets-the-speed",
        "A small socket buffer limits throughput to about one buffer per round trip.",
        "Buffers up to a quarter of the bandwidth-delay product carry 0.5 to 2 buffers per round"
            + " trip. Linux allocates twice the size asked for, and uses part of that for"
            + " bookkeeping.",
        Check.allOf(
            losslessLinks.stream().flatMap(this::checkWindowLimit).filter(WanStudy::isTested)));
    resultBuilder.addClaim(
        "the-product-fills-the-link",
        "A buffer as large as bandwidth x round trip fills the link.",
        "The smallest buffer tried that is at least that large reaches 80% of the link's rate, slow"
            + " start included.",
        Check.allOf(
            losslessLinks.stream().map(this::checkLinkSaturated).filter(WanStudy::isTested)));
    resultBuilder.addClaim(
        "loss-halves-the-speed",
        "1% packet loss halves the throughput of autotuned buffers.",
        "The stream is at least twice as fast without loss.",
        Check.allOf(
                lossyLinks.stream().filter(link -> link.lossPercent() == 1).map(this::checkLoss))
            .appendEvidence(congestionNote));
    if (!losslessLinks.isEmpty()) {
      resultBuilder.addSection("Throughput by socket buffer", buildBufferTable(), buildChart());
    }
    losslessLinks.forEach(this::addBandwidthDelayAdvice);
    if (lossyLinks.isEmpty()) {
      return resultBuilder.build(buildSummary());
    }
    resultBuilder.addSection("With packet loss", buildLossTable());
    return resultBuilder.build(buildSummary().withFindings(describeHighestLoss()));
  }

  private Setup selectSetup(Link link, OptionalLong buffer) {
    return new Setup(link, buffer, trials.filterByLink(link).filterByValue(SOCKET_BUFFER, buffer));
  }

  /** Returns the measured setups of {@code link}, in ascending order of buffer size. */
  private List<Setup> listSetups(Link link) {
    List<OptionalLong> bufferSizes = trials.filterByLink(link).listValues(SOCKET_BUFFER);
    return bufferSizes.stream().map(buffer -> selectSetup(link, buffer)).toList();
  }

  private List<Setup> listFixedSetups(Link link) {
    return listSetups(link).stream().filter(setup -> setup.buffer.isPresent()).toList();
  }

  /** Returns the smallest fixed buffer size that reaches 90% of the fastest one's throughput. */
  private Optional<Setup> findSufficientSetup(Link link) {
    List<Setup> setups = listFixedSetups(link);
    double maxMibPerSecond =
        setups.stream().mapToDouble(Setup::computeMibPerSecond).max().orElse(0);
    double minMibPerSecond = SUFFICIENT_THROUGHPUT_FRACTION * maxMibPerSecond;
    return setups.stream()
        .filter(setup -> maxMibPerSecond > 0 && setup.computeMibPerSecond() >= minMibPerSecond)
        .findFirst();
  }

  private static Link removeLoss(Link link) {
    return new Link(link.bitsPerSecond(), link.rttNanos(), 0);
  }

  private Speedup compareWithLossless(Setup setup, String candidateName) {
    TrialSelection baselineTrials = selectSetup(removeLoss(setup.link), setup.buffer).trials;
    return new Speedup(candidateName, setup.trials, "without loss", baselineTrials);
  }

  /** Returns the number of bytes in flight on a saturated link. */
  private static double computeBandwidthDelayProduct(Link link) {
    return link.getPayloadBytesPerSecond().orElse(Double.POSITIVE_INFINITY) * link.rttNanos() / 1e9;
  }

  private static String describeCongestionControl(RunInfo runInfo) {
    for (Environment environment : runInfo.environments()) {
      String algorithmName = environment.facts().get("net.ipv4.tcp_congestion_control");
      if (algorithmName != null && environment.side().equals(Environment.CLIENT_SIDE)) {
        String bbrNote = ", which tolerates loss far better than cubic, Linux's usual default";
        return "The congestion control was "
            + algorithmName
            + (algorithmName.equals("bbr") ? bbrNote : "")
            + ".";
      }
    }
    return "The congestion control is not known.";
  }

  private static boolean isTested(Check check) {
    return check.result() != Check.Result.UNTESTABLE;
  }

  private Stream<Check> checkWindowLimit(Link link) {
    return listFixedSetups(link).stream()
        .filter(setup -> setup.getGrantedBytes() <= computeBandwidthDelayProduct(link) / 4)
        .map(setup ->
            new PassRange(0.5, 2)
                .checkMean(
                    setup.trials,
                    trial -> trial.result().getBytesPerSecond() / setup.computeWindowLimit(),
                    buffersPerRoundTrip ->
                        "%s: %s buffers per round trip."
                            .formatted(
                                setup.getName(),
                                IntervalFormatter.formatRatioWithBounds(buffersPerRoundTrip))));
  }

  private Check checkLinkSaturated(Link link) {
    for (Setup setup : listFixedSetups(link)) {
      if (setup.getGrantedBytes() >= computeBandwidthDelayProduct(link)) {
        double linkBytesPerSecond = link.getPayloadBytesPerSecond().orElseThrow();
        return PassRange.ofMinimum(0.8)
            .checkMean(
                setup.trials,
                trial -> trial.result().getBytesPerSecond() / linkBytesPerSecond,
                mean ->
                    setup.getName()
                        + ": "
                        + IntervalFormatter.formatWithBounds(mean, Units::formatPercent)
                        + ".");
      }
    }
    return Check.MISSING;
  }

  private Check checkLoss(Link link) {
    TrialSelection losslessTrials = selectSetup(removeLoss(link), AUTOTUNED_BUFFER).trials;
    TrialSelection lossyTrials = selectSetup(link, AUTOTUNED_BUFFER).trials;
    String baselineName = "with loss, at " + RTT.formatForDisplay(link.rttNanos());
    return new Speedup("without loss", losslessTrials, baselineName, lossyTrials).checkMinRatio(2);
  }

  private Conclusion buildSummary() {
    List<Setup> setups =
        losslessLinks.stream().flatMap(link -> findSufficientSetup(link).stream()).toList();
    if (setups.isEmpty()) {
      return Conclusion.of("No stream with a fixed socket buffer finished on an emulated link.");
    }
    String sizesText = TextUtils.formatList(setups.stream().map(Setup::getName).toList());
    return Conclusion.of(
            "If you set socket buffers, a longer round trip needs larger ones: " + sizesText + ".",
            "Each is the smallest size that gave one TCP stream 90% of its best throughput. Linux's"
                + " autotuning may get there by itself:")
        .withFindings(setups.stream().map(this::recommendBuffer).toList());
  }

  /** Recommends autotuning unless it is significantly slower, because it adapts to the path. */
  private String recommendBuffer(Setup setup) {
    String sizeText = Units.formatSize(setup.getGrantedBytes());
    TrialSelection autotunedTrials = selectSetup(setup.link, AUTOTUNED_BUFFER).trials;
    Speedup speedup =
        new Speedup("autotuning", autotunedTrials, "a fixed " + sizeText, setup.trials);
    String advice = "set " + sizeText;
    RatioEstimate estimate = speedup.estimateRatio().orElse(null);
    if (estimate != null) {
      boolean isSlower = estimate.getRatio().high() < 1 / Verdict.MARGIN;
      advice = (isSlower ? advice : "leave the buffers unset") + ": " + speedup.describeSpeedup();
    }
    String caveat =
        listFixedSetups(setup.link).getLast().buffer.equals(setup.buffer)
            ? " "
                + sizeText
                + " is merely the largest size tried, so a larger buffer might be faster."
            : "";
    return "On %s, %s.%s".formatted(setup.link, advice, caveat);
  }

  /** Describes the throughput at the highest loss rate, and the conditions of that measurement. */
  private List<String> describeHighestLoss() {
    Link link = Collections.max(lossyLinks, comparingDouble(Link::lossPercent));
    List<String> summaryPoints = new ArrayList<>();
    for (Setup setup : listSetups(link)) {
      String sizeText = setup.buffer.isEmpty() ? "autotuned" : setup.trials.getLabel(SOCKET_BUFFER);
      Speedup speedup = compareWithLossless(setup, "a stream");
      if (speedup.estimateRatio().isPresent()) {
        String lossText = setup.trials.getLabel(LOSS);
        summaryPoints.add(
            "With %s loss and %s buffers, %s."
                .formatted(lossText, sizeText, speedup.describeSpeedup()));
      }
    }
    summaryPoints.add(
        "Those losses were random packet drops on an emulated link (%s). %s"
            .formatted(removeLoss(link), congestionNote));
    return summaryPoints;
  }

  private void addBandwidthDelayAdvice(Link link) {
    if (link.bitsPerSecond().isEmpty()) {
      return;
    }
    boolean isCapped =
        findSufficientSetup(link)
            .filter(setup -> setup.getGrantedBytes() < setup.buffer.getAsLong())
            .isPresent();
    resultBuilder.addAdvice(
        "On %s, the bandwidth-delay product is %s: a full link has that much in flight.%s"
            .formatted(
                link,
                Units.formatApproximateSize(computeBandwidthDelayProduct(link)),
                isCapped
                    ? " For larger buffers, raise net.core.wmem_max and net.core.rmem_max."
                    : ""));
  }

  private Table buildBufferTable() {
    return createThroughputTable(losslessLinks)
        .column(
            "One buffer per round trip",
            setup ->
                setup.buffer.isEmpty()
                    ? Table.MISSING
                    : Units.formatDecimal(setup.computeWindowLimit() / (1 << 20)))
        .exportUnit("MiB/s")
        .build(
            "Throughput of one stream in MiB/s, slow start included, with 95% confidence"
                + " intervals.");
  }

  private Table buildLossTable() {
    return createThroughputTable(lossyLinks)
        .optionalColumn(
            "Relative to no loss",
            setup ->
                compareWithLossless(setup, "with loss")
                    .estimateRatio()
                    .map(ratio -> IntervalFormatter.formatRatioWithBounds(ratio.getRatio())))
        .build(
            "Throughput with random packet loss, with 95% confidence intervals. " + congestionNote);
  }

  private TableBuilder<Setup> createThroughputTable(List<Link> links) {
    Function<CellSummary, Table.Value> formatter =
        cell -> getThroughput(cell).toTableValue(DisplayValue::formatWithBounds);
    return Table.builder(links.stream().flatMap(link -> listSetups(link).stream()).toList())
        .keyColumn("Link", setup -> setup.link.toString())
        .keyColumn("Socket buffer", setup -> SOCKET_BUFFER.formatForDisplay(setup.buffer))
        .styledColumn("MiB/s", setup -> SelectionMetrics.formatMetric(setup.trials, formatter));
  }

  private static DisplayValue getThroughput(CellSummary cell) {
    return DisplayValues.getMeanOrStatus(cell, cell.getMibPerSecond());
  }

  private Chart buildChart() {
    List<Chart.Series> series = new ArrayList<>();
    for (Link link : losslessLinks) {
      List<Chart.Point> points =
          SelectionMetrics.buildPoints(
              trials.filterByLink(link), SOCKET_BUFFER, cell -> Optional.of(getThroughput(cell)));
      series.add(new Chart.Series(link.toString(), series.size(), false, points));
    }
    List<String> labels =
        trials.filterByNonDefault(RTT).filterByDefault(LOSS).listLabels(SOCKET_BUFFER);
    String title = "Throughput of one TCP stream";
    return new Chart(title, Chart.Kind.BARS, "socket buffer", "MiB/s", false, labels, series);
  }
}
