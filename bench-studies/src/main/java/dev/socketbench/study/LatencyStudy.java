package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.EXCHANGES;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.store.RunInfo;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.Networks;
import dev.socketbench.study.evidence.PassRange;
import dev.socketbench.study.evidence.PublishedDataReader;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Orion Lawlor's lecture experiment: time = latency + size / bandwidth. */
final class LatencyStudy {
  private static final PassRange FIT_ERROR_RANGE = new PassRange(Double.NEGATIVE_INFINITY, 0.2);
  private static final List<JsonNode> LECTURE_ROWS =
      PublishedDataReader.readRows("lecture-tables.csv");
  private static final Map<OptionalLong, String> LECTURE_NETWORKS =
      Map.ofEntries(
          Map.entry(OptionalLong.empty(), "loopback"),
          Map.entry(Networks.GIGABIT, "gigabit"),
          Map.entry(Networks.FAST_ETHERNET, "100mbit"));

  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();
  private final TrialSelection trials;
  private final List<Link> links;
  private final RunInfo runInfo;

  LatencyStudy(Analysis analysis) {
    trials =
        TrialSelection.of(analysis)
            .filterByValue(WORKLOAD, WorkloadKind.CONNECT)
            .filterByValue(CONNECTIONS, 1L)
            .filterByDefault(TRANSPORT, RATE, SERVICE_WAIT, PIPELINE);
    links = trials.listLinks();
    runInfo = analysis.getResults().run();
  }

  StudyResult evaluateStudy() {
    Stream<Link> fastEthernetLinks =
        links.stream().filter(link -> link.bitsPerSecond().equals(Networks.FAST_ETHERNET));
    resultBuilder.addClaim(
        "the-line-fits",
        "A request's time is latency + size / bandwidth.",
        "With one round trip, the formula's typical error is under 20% on every network.",
        Check.allOf(links.stream().map(this::checkFitError)));
    resultBuilder.addClaim(
        "bandwidth-is-the-links",
        "The fitted bandwidth matches the link's rate.",
        "On 100mbit, the fit is within 5% of the link's 11.77 MB/s of payload.",
        Check.allOf(fastEthernetLinks.map(this::checkBandwidth)));
    resultBuilder.addClaim(
        "latency-dominates-small-messages",
        "Latency dominates the time of small messages.",
        "On every network, 100 bytes take at most 25% longer than 1 byte.",
        Check.allOf(links.stream().map(this::checkSmallMessages)));
    addFitSection();
    List<Chart> charts = links.stream().map(this::buildChart).toList();
    String note = "With 0 round trips the client only connects, so we measure that at one size.";
    resultBuilder.addSection("Time for a new connection", new Block.Paragraph(note));
    resultBuilder.addBlocks(charts.stream().map(Chart::toTable).toList());
    resultBuilder.addBlocks(charts);
    String burstNote =
        links.stream().anyMatch(link -> link.bitsPerSecond().isPresent() && !link.requiresWire())
            ? "An emulated link has almost no delay, and lets a short burst through at once, 16 KiB"
                + " at 1gbit. That can put a fitted bandwidth above the link's rate. "
            : "";
    resultBuilder.addAdvice(
        "Send messages at least as large as the break-even size in the table. Below that size, most"
            + " of the time is latency, and a faster link helps little.",
        "Keep connections open, and batch or pipeline small requests: each new connection and each"
            + " round trip pays the latency again.",
        burstNote + "For a real network's figures, run this study with --server-host.");
    return resultBuilder.build(buildSummary());
  }

  private TrialSelection selectTrials(Link link, long roundTripCount) {
    return trials.filterByLink(link).filterByValue(EXCHANGES, roundTripCount);
  }

  private Conclusion buildSummary() {
    List<String> summaryPoints = new ArrayList<>();
    double minBreakEvenBytes = Double.POSITIVE_INFINITY;
    for (Link link : links) {
      LatencyFits fits = LatencyFits.of(selectTrials(link, 1));
      if (!fits.isEmpty()) {
        summaryPoints.add(
            "On %s, latency is %s and bandwidth %s MB/s. Latency dominates below %s."
                .formatted(
                    Networks.describeNetwork(runInfo, link),
                    Units.formatNanos(fits.computeLatencyNanos().value()),
                    formatMegabytes(fits.computeBytesPerSecond().value()),
                    Units.formatApproximateSize(fits.computeBreakEvenBytes())));
        minBreakEvenBytes = Math.min(minBreakEvenBytes, fits.computeBreakEvenBytes());
      }
    }
    if (summaryPoints.isEmpty()) {
      return Conclusion.of("Too few message sizes were measured to fit a line.");
    }
    summaryPoints.addFirst(
        "Each request opens a connection, sends a message and reads a short reply. Latency here is"
            + " its fixed cost, connecting included.");
    return new Conclusion(
        "Batch small messages. Below %s, latency takes most of a request's time on every network tried."
            .formatted(Units.formatApproximateSize(minBreakEvenBytes)),
        summaryPoints);
  }

  private Check checkFitError(Link link) {
    return LatencyFits.checkFits(
        selectTrials(link, 1),
        fits -> {
          String errorText =
              IntervalFormatter.formatWithBounds(fits.computeRmsError(), Units::formatPercent);
          String evidence =
              "On %s, the error is %s."
                  .formatted(Networks.describeNetwork(runInfo, link), errorText);
          return FIT_ERROR_RANGE.checkInterval(fits.computeRmsError(), evidence);
        });
  }

  private Check checkBandwidth(Link link) {
    double linkBytesPerSecond = link.getPayloadBytesPerSecond().orElseThrow();
    return LatencyFits.checkFits(
        selectTrials(link, 1),
        fits -> {
          Interval bandwidth = fits.computeBytesPerSecond();
          String evidence =
              "The fit gives %s MB/s. Orion Lawlor's lecture, which this study repeats, measured 11.5 to 11.6."
                  .formatted(
                      IntervalFormatter.formatWithBounds(bandwidth, LatencyStudy::formatMegabytes));
          return new PassRange(0.95 * linkBytesPerSecond, 1.05 * linkBytesPerSecond)
              .checkInterval(bandwidth, evidence);
        });
  }

  private Check checkSmallMessages(Link link) {
    TrialSelection linkTrials = selectTrials(link, 1);
    String candidateName =
        "in requests a second with 100 bytes on " + Networks.describeNetwork(runInfo, link);
    return new Speedup(
            candidateName,
            linkTrials.filterByValue(BUFFER, 100L),
            "with 1 byte",
            linkTrials.filterByValue(BUFFER, 1L))
        .checkMinRatio(1 / 1.25);
  }

  private static String formatMegabytes(double bytes) {
    return bytes < 1e8
        ? String.format(Locale.ROOT, "%.2f", bytes / 1e6)
        : Units.formatDecimal(bytes / 1e6);
  }

  private List<JsonNode> findLectureRows(Link link, long roundTripCount) {
    String networkName =
        runInfo.hasRemoteHost() ? "gigabit" : LECTURE_NETWORKS.get(link.bitsPerSecond());
    return LECTURE_ROWS.stream()
        .filter(row -> row.path("network").asString().equals(networkName))
        .filter(row -> row.path("round_trips").asLong() == roundTripCount)
        .toList();
  }

  private void addFitSection() {
    record Row(String network, long roundTrips, String source, LatencyFits fits) {
      Optional<LatencyFits> findFits() {
        return fits.isEmpty() ? Optional.empty() : Optional.of(fits);
      }
    }
    List<Row> rows = new ArrayList<>();
    List<Block> notes = new ArrayList<>();
    for (Link link : links) {
      String networkName = runInfo.hasRemoteHost() ? "network" : link.toString();
      for (long roundTripCount :
          trials.filter(trial -> trial.cell().get(EXCHANGES) > 0).listValues(EXCHANGES)) {
        LatencyFits fits = LatencyFits.of(selectTrials(link, roundTripCount));
        rows.add(new Row(networkName, roundTripCount, "ours", fits));
        LatencyFit.of(
                findLectureRows(link, roundTripCount),
                row -> row.path("message_bytes").asDouble() * roundTripCount,
                row -> row.path("total_ms").asDouble() * 1e6)
            .map(fit -> new LatencyFits(List.of(fit), 1))
            .ifPresent(lectureFits ->
                rows.add(new Row(networkName, roundTripCount, "lecture", lectureFits)));
        String prefix =
            "This concerns %s with %s. "
                .formatted(networkName, TextUtils.formatCount(roundTripCount, "round trip"));
        fits.describeExcludedRounds()
            .ifPresent(note -> notes.add(new Block.Paragraph(prefix + note)));
      }
    }
    resultBuilder.addSection(
        "Latency and bandwidth",
        Table.builder(rows)
            .keyColumn("Network", Row::network)
            .keyColumn("Round trips", row -> String.valueOf(row.roundTrips))
            .keyColumn("Source", Row::source)
            .optionalColumn("Latency, us", row -> row.findFits().map(LatencyStudy::formatLatency))
            .optionalColumn(
                "Bandwidth, MB/s", row -> row.findFits().map(LatencyStudy::formatBandwidth))
            .optionalColumn(
                "Break-even",
                row ->
                    row.findFits()
                        .map(LatencyFits::computeBreakEvenBytes)
                        .map(Units::formatApproximateSize))
            .optionalColumn(
                "Error",
                row ->
                    row.findFits().map(fits -> Units.formatPercent(fits.computeRmsError().value())))
            .build(
                "Fitted latency and bandwidth, with 95% confidence intervals. Latency covers the"
                    + " connect and all round trips. At the break-even size, latency and transfer"
                    + " take equal time; with several round trips, it is the size of all their"
                    + " messages together. Error is the formula's typical (RMS) error, and MB is a"
                    + " million bytes. The lecture rows are our fit of Orion Lawlor's tables (CS"
                    + " 441, University of Alaska Fairbanks, 2016)."));
    resultBuilder.addBlocks(notes);
  }

  private static String formatLatency(LatencyFits fits) {
    return IntervalFormatter.formatWithBounds(
        fits.computeLatencyNanos(), nanos -> Units.formatDecimal(nanos / 1e3));
  }

  private static String formatBandwidth(LatencyFits fits) {
    return IntervalFormatter.formatWithBounds(
        fits.computeBytesPerSecond(), LatencyStudy::formatMegabytes);
  }

  private Chart buildChart(Link link) {
    List<Chart.Series> series = new ArrayList<>();
    for (long roundTripCount : trials.listValues(EXCHANGES)) {
      String seriesName = TextUtils.formatCount(roundTripCount, "round trip");
      List<Chart.Point> measuredPoints =
          Chart.createPoints(
              selectTrials(link, roundTripCount).splitByAxis(BUFFER),
              cellTrials -> Units.formatCount(cellTrials.getFirstCell().get(BUFFER)),
              cellTrials -> SelectionMetrics.findExchangeTime(cellTrials, 1e6));
      series.add(
          new Chart.Series("ours, " + seriesName, (int) roundTripCount, false, measuredPoints));
      List<Chart.Point> publishedPoints =
          Chart.createPoints(
              findLectureRows(link, roundTripCount),
              row -> Units.formatCount(row.path("message_bytes").asLong()),
              row -> Optional.of(DisplayValue.ofExact(row.path("total_ms").asDouble())));
      if (!publishedPoints.isEmpty()) {
        series.add(
            new Chart.Series(
                "lecture, " + seriesName, (int) roundTripCount, true, publishedPoints));
      }
    }
    String title = "Time per connection on " + Networks.describeNetwork(runInfo, link);
    List<String> labels = trials.listValues(BUFFER).stream().map(Units::formatCount).toList();
    return new Chart(title, Chart.Kind.LINES, "message size in bytes", "ms", true, labels, series)
        .withXValues(trials.listValues(BUFFER));
  }
}
