package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BACKLOG;
import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import dev.socketbench.study.evidence.WarmRounds;
import java.util.List;
import java.util.Optional;

/** Repeats the Tcler's Wiki socket tests: one-way transfer, connect rate and listen backlog. */
final class StreamStudy {
  private static final long PUBLISHED_WRITE_BYTES = 81_921;
  private static final long IDLE_CONNECTION_COUNT = 10_000;
  private static final double SYN_RETRY_THRESHOLD_NANOS = 0.9e9;

  private StreamStudy() {}

  static StudyResult evaluateStudy(Analysis analysis) {
    TrialSelection trials =
        TrialSelection.of(analysis).filterByDefault(TRANSPORT, RATE, SERVICE_WAIT);
    TrialSelection streamTrials = trials.filterByValue(WORKLOAD, WorkloadKind.STREAM);
    TrialSelection largeWriteTrials = streamTrials.filterByValue(BUFFER, PUBLISHED_WRITE_BYTES);
    TrialSelection smallWriteTrials = streamTrials.filterByValue(BUFFER, 100L);
    TrialSelection connectTrials = trials.filterByValue(WORKLOAD, WorkloadKind.CONNECT);
    StudyResultBuilder resultBuilder = new StudyResultBuilder();
    resultBuilder.addClaim(
        "buffer-size-decides",
        "The size of each write decides a stream's throughput.",
        "Over all servers, 81,921-byte writes are at least 3 times as fast as 100-byte ones.",
        new Speedup(
                "with 81,921-byte writes",
                largeWriteTrials,
                "with 100-byte writes",
                smallWriteTrials)
            .checkMinRatio(3));
    resultBuilder.addClaim(
        "thousands-can-be-held",
        "A server can hold far more than a few hundred connections.",
        "Each server holds 10,000 idle connections while it serves a busy one.",
        checkIdleConnections(trials.filterByValue(IDLE, IDLE_CONNECTION_COUNT)));
    resultBuilder.addClaim(
        "a-full-backlog-stalls",
        "A full listen backlog delays connects by a second, and refuses none.",
        "32 clients connect at once. With a backlog of 5, one takes over 0.9 s and none fails. With"
            + " a backlog of 4,096, none takes that long.",
        WarmRounds.checkWithWarmRounds(
            connectTrials.filterBySweep("backlog"), StreamStudy::checkBacklogStall));
    addTransferSection(resultBuilder, streamTrials);
    resultBuilder.addSection(
        "Connections",
        buildConnectTable(connectTrials.filter(trial -> !trial.sweep().equals("backlog"))),
        buildBacklogTable(connectTrials.filterBySweep("backlog")));
    resultBuilder.addAdvice(
        "Write and read in blocks of tens of kilobytes. Each call has a fixed cost, however little"
            + " it carries.",
        "Reuse connections. Each closed one holds a port for a minute, so many short connections to"
            + " one address can use up the ports.",
        "Give ServerSocket a backlog: its default is 50. When it is full, Linux drops the handshake"
            + " and the client tries again a second later.");
    return resultBuilder.build(buildSummary(largeWriteTrials, smallWriteTrials));
  }

  private static Conclusion buildSummary(
      TrialSelection largeWriteTrials, TrialSelection smallWriteTrials) {
    Speedup speedup =
        new Speedup(
            "Sending 81,921 bytes at a time",
            largeWriteTrials,
            "sending 100 bytes at a time",
            smallWriteTrials);
    if (speedup.estimateRatio().isEmpty()) {
      return Conclusion.of("The one-way transfer was not measured at both write sizes.");
    }
    Interval throughputInterval = largeWriteTrials.computeMean(Metric.SPEED).orElseThrow();
    String serverNamesText = TextUtils.formatList(largeWriteTrials.listValues(SERVER));
    boolean isFaster = speedup.checkCandidateFaster().result() == Check.Result.HOLDS;
    return Conclusion.of(
        (isFaster ? "Write in large blocks. " : "") + speedup.describeSpeedup() + ".",
        "With the large writes, one connection carries %s MiB/s, averaged over the servers %s."
            .formatted(
                IntervalFormatter.formatNumber(throughputInterval, throughputInterval.value()),
                serverNamesText),
        "The test and its odd write size come from the Tcl community's wiki (2003), which reported"
            + " 4 to 39 MB/s in Tcl.");
  }

  private static Check checkIdleConnections(TrialSelection trials) {
    if (trials.isIncomplete()) {
      return Check.MISSING;
    }
    return Check.of(
        trials.hasOnlyOutcome(Outcome.OK),
        trials.hasOutcome(Outcome.EXHAUSTED),
        "The server held 10,000 idle connections, the most tried, in %s of %s."
            .formatted(trials.countOutcome(Outcome.OK), trials.formatTrialCount()));
  }

  private static Check checkBacklogStall(TrialSelection trials) {
    TrialSelection smallBacklogTrials = trials.filterByValue(BACKLOG, 5L);
    TrialSelection largeBacklogTrials = trials.filterByDefault(BACKLOG);
    if (smallBacklogTrials.isIncomplete() || largeBacklogTrials.isIncomplete()) {
      return Check.MISSING;
    }
    double smallMaxNanos = getMaxLatencyNanos(smallBacklogTrials);
    double largeMaxNanos = getMaxLatencyNanos(largeBacklogTrials);
    long errorCount = smallBacklogTrials.countOutcome(Outcome.ERROR);
    String errorCountText = errorCount == 0 ? "None" : TextUtils.formatCount(errorCount, "trial");
    return Check.of(
        smallMaxNanos > SYN_RETRY_THRESHOLD_NANOS
            && largeBacklogTrials.hasOutcome(Outcome.OK)
            && largeMaxNanos < SYN_RETRY_THRESHOLD_NANOS,
        errorCount > 0,
        "The slowest connect took %s with a listen backlog of 5, and %s with 4,096. %s failed."
            .formatted(
                Units.formatNanos(smallMaxNanos),
                Units.formatNanos(largeMaxNanos),
                errorCountText));
  }

  private static double getMaxLatencyNanos(TrialSelection trials) {
    return trials
        .summarizeAllTrials()
        .flatMap(CellSummary::getLatency)
        .map(Latency::max)
        .orElse(0L)
        .doubleValue();
  }

  private static void addTransferSection(StudyResultBuilder resultBuilder, TrialSelection trials) {
    String title = "One-way transfer of 81,921,000 bytes, timed at the receiver";
    List<String> labels = trials.listLabels(BUFFER);
    List<Chart.Series> series =
        SelectionMetrics.buildSeriesByServer(
            trials, BUFFER, cell -> Optional.of(DisplayValues.getSpeed(cell)));
    Chart chart =
        new Chart(title, Chart.Kind.LINES, "write size", "MiB/s", true, labels, series)
            .withXValues(trials.listValues(BUFFER));
    String publishedResultsText =
        "Theo Verelst's page on the Tcler's Wiki (Socket Performance Analysis, 2003) used writes of"
            + " 81,921 bytes. He and its commenters measured about 4 MB/s on Windows XP, 16 under"
            + " Cygwin, and 24 and 39 on Linux. For its comparison of text encodings, run"
            + " TextBenchmark in bench-jmh.";
    resultBuilder.addSection(
        "One-way transfer", chart.toTable(), chart, new Block.Paragraph(publishedResultsText));
  }

  private static Table buildConnectTable(TrialSelection trials) {
    return Table.builder(trials.splitByAxis(SERVER, CONNECTIONS))
        .keyColumn("Server", row -> row.getFirstCell().get(SERVER))
        .keyColumn("Clients", row -> Units.formatCount(row.getFirstCell().get(CONNECTIONS)))
        .styledColumn("Connections/s", SelectionMetrics::formatExchangesPerSecond)
        .styledColumn("p99", row -> SelectionMetrics.formatLatency(row, Latency::p99))
        .build("New connections a second, each with one small round trip.");
  }

  private static Table buildBacklogTable(TrialSelection trials) {
    List<CellSummary> cells =
        trials.splitByAxis(BACKLOG).stream()
            .flatMap(group -> group.summarizeAllTrials().stream())
            .filter(cell -> cell.getThroughput().isPresent())
            .toList();
    return Table.builder(cells)
        .keyColumn("Backlog", cell -> Units.formatCount(cell.getCell().get(BACKLOG)))
        .styledColumn(
            "Connections/s",
            cell ->
                SelectionMetrics.getExchangesPerSecond(cell)
                    .toTableValue(DisplayValue::formatValue))
        .styledColumn("Median", cell -> GridTables.formatLatency(cell, Latency::p50))
        .styledColumn("Longest", cell -> GridTables.formatLatency(cell, Latency::max))
        .build(
            "Connect rate and time when many clients connect at once, by listen backlog. Verelst's"
                + " page names 5 as a likely backlog.");
  }
}
