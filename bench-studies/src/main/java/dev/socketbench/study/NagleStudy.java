package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.NODELAY;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.value.WorkloadKind;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import dev.socketbench.study.evidence.WarmRounds;
import java.util.List;
import java.util.stream.Stream;

/** Reproduces the stall that Chris Gray reported, caused by Nagle's algorithm and delayed ACKs. */
final class NagleStudy {
  private static final double PUBLISHED_SLOWDOWN_FACTOR = 10;
  private static final double STALL_THRESHOLD_NANOS = 10e6;

  /** The patterns of small requests in the post. */
  private enum TrafficPattern {
    SEND_ONLY("send only", WorkloadKind.STREAM, 64),
    REQUEST_REPLY("request, reply", WorkloadKind.ACK, 64),
    TWO_WRITES("write, write, read", WorkloadKind.WRITE_WRITE_READ, 128),
    COALESCED_WRITE("joined write, read", WorkloadKind.ACK, 128);

    private final String label;
    private final WorkloadKind workload;
    private final long messageBytes;

    TrafficPattern(String label, WorkloadKind workload, long messageBytes) {
      this.label = label;
      this.workload = workload;
      this.messageBytes = messageBytes;
    }

    TrialSelection selectTrials(TrialSelection trials, boolean noDelay) {
      return trials
          .filterByValue(WORKLOAD, workload)
          .filterByValue(BUFFER, messageBytes)
          .filterByValue(NODELAY, noDelay);
    }
  }

  private final TrialSelection allTrials;

  /** The trials of the one client model that runs every pattern. */
  private final TrialSelection patternTrials;

  private final TrialSelection nagleTrials;
  private final TrialSelection noDelayTrials;

  NagleStudy(Analysis analysis) {
    allTrials =
        TrialSelection.of(analysis)
            .filterByValue(CONNECTIONS, 1L)
            .filterByDefault(TRANSPORT, RATE, SERVICE_WAIT, PIPELINE);
    patternTrials = allTrials.filter(trial -> trial.sweep().startsWith("pattern"));
    nagleTrials = TrafficPattern.TWO_WRITES.selectTrials(patternTrials, false);
    noDelayTrials = TrafficPattern.TWO_WRITES.selectTrials(patternTrials, true);
  }

  StudyResult evaluateStudy() {
    TrialSelection oneWriteTrials =
        TrafficPattern.COALESCED_WRITE.selectTrials(patternTrials, false);
    StudyResultBuilder resultBuilder = new StudyResultBuilder();
    resultBuilder.addClaim(
        "nodelay-cures-the-stall",
        "Two small writes and then a read stall, and TCP_NODELAY prevents it.",
        "With two writes of 64 bytes, TCP_NODELAY is at least 10 times as fast.",
        new Speedup("with TCP_NODELAY", noDelayTrials, "with Nagle", nagleTrials)
            .checkMinRatio(PUBLISHED_SLOWDOWN_FACTOR));
    resultBuilder.addClaim(
        "one-write-cures-the-stall",
        "Joining the two writes into one also prevents the stall.",
        "With Nagle on, one write is at least 10 times as fast as two.",
        new Speedup("with one write", oneWriteTrials, "with two writes", nagleTrials)
            .checkMinRatio(PUBLISHED_SLOWDOWN_FACTOR));
    resultBuilder.addClaim(
        "other-patterns-do-not-stall",
        "One-way sends do not stall, nor does a single write with a reply.",
        "A stall makes a pattern at least 10 times slower with Nagle on, and neither pattern is.",
        checkNoStall(TrafficPattern.SEND_ONLY).and(checkNoStall(TrafficPattern.REQUEST_REPLY)));
    TrialSelection twoWriteTrials =
        allTrials.filterByValue(WORKLOAD, WorkloadKind.WRITE_WRITE_READ);
    resultBuilder.addClaim(
        "every-client-stalls",
        "Every client model stalls, and TCP_NODELAY prevents it in each.",
        "Every trial's median is over 10 ms with Nagle on, and under 10 ms with it off.",
        WarmRounds.checkWithWarmRounds(
            twoWriteTrials.filterByValues(NODELAY, List.of(false, true)),
            NagleStudy::checkAllClientsStall));
    Chart chart = buildPatternChart();
    resultBuilder.addSection("Patterns of writes and reads", chart.toTable(), chart);
    resultBuilder.addSection(
        "Client models",
        Table.builder(allTrials.splitByAxis(CLIENT))
            .keyColumn("Client", trials -> trials.getFirstCell().get(CLIENT))
            .styledColumn("Nagle", trials -> formatMedianLatency(trials, false))
            .styledColumn("TCP_NODELAY", trials -> formatMedianLatency(trials, true))
            .build("Median time of two writes and then a read, by client model."));
    resultBuilder.addAdvice(
        "Write a whole request at once: buffer it and flush once, or use a gathering write."
            + " Otherwise the second write waits for the first to be acknowledged, and the server"
            + " delays that acknowledgement because it has nothing to send yet.",
        "Or set TCP_NODELAY. The JDK's sockets leave it off, and Netty turns it on.",
        "Leave Nagle on for a one-way stream of small writes: it joins them into fewer packets.");
    return resultBuilder.build(buildSummary());
  }

  private Conclusion buildSummary() {
    Speedup speedup =
        new Speedup("the same request", noDelayTrials, "with Nagle's algorithm", nagleTrials);
    if (speedup.estimateRatio().isEmpty()) {
      return Conclusion.of("Two writes and a read were not measured with and without TCP_NODELAY.");
    }
    String medianText =
        nagleTrials
            .summarizeAllTrials()
            .flatMap(cell -> DisplayValues.findLatency(cell, Latency::p50))
            .flatMap(DisplayValue::interval)
            .map(IntervalFormatter::formatTime)
            .orElse("long");
    String advice = speedup.isDecisivelyFaster() ? " Set TCP_NODELAY to avoid the delay." : "";
    return Conclusion.of(
        "With Nagle's algorithm, two small writes and then a read take "
            + medianText
            + "."
            + advice,
        "With TCP_NODELAY, " + speedup.describeSpeedup() + ".",
        "This repeats a 1998 post to the MUD-Dev mailing list by Chris Gray, whose 20 ms stall made"
            + " a whole program 10 times slower.");
  }

  private Check checkNoStall(TrafficPattern pattern) {
    String candidateName = "for \"" + pattern.label + "\" with Nagle";
    TrialSelection baselineTrials = pattern.selectTrials(patternTrials, true);
    return new Speedup(
            candidateName, pattern.selectTrials(patternTrials, false), "without", baselineTrials)
        .checkMinRatio(1 / PUBLISHED_SLOWDOWN_FACTOR);
  }

  private static Check checkAllClientsStall(TrialSelection trials) {
    if (trials.isIncomplete()) {
      return Check.MISSING;
    }
    long passedCount = trials.filter(NagleStudy::isStalledOnlyWithNagle).countOutcome(Outcome.OK);
    String clientCountText =
        TextUtils.formatCount(trials.listValues(CLIENT).size(), "client model");
    return Check.of(
        passedCount == trials.getTrials().size(),
        passedCount < trials.countOutcome(Outcome.OK),
        "%s of %s passed, across %s."
            .formatted(passedCount, trials.formatTrialCount(), clientCountText));
  }

  private static boolean isStalledOnlyWithNagle(Trial trial) {
    return Latency.of(List.of(trial.result()))
        .filter(latency -> (latency.p50() < STALL_THRESHOLD_NANOS) == trial.cell().get(NODELAY))
        .isPresent();
  }

  private Chart buildPatternChart() {
    List<String> labels = Stream.of(TrafficPattern.values()).map(pattern -> pattern.label).toList();
    List<Chart.Series> series =
        List.of(
            new Chart.Series("Nagle", 3, false, buildTimePoints(false)),
            new Chart.Series("TCP_NODELAY", 1, false, buildTimePoints(true)));
    return new Chart(
        "Time per request", Chart.Kind.BARS, "pattern", "microseconds", true, labels, series);
  }

  private List<Chart.Point> buildTimePoints(boolean noDelay) {
    return Chart.createPoints(
        List.of(TrafficPattern.values()),
        pattern -> pattern.label,
        pattern ->
            SelectionMetrics.findExchangeTime(pattern.selectTrials(patternTrials, noDelay), 1e3));
  }

  private static Table.Value formatMedianLatency(TrialSelection trials, boolean noDelay) {
    return SelectionMetrics.formatLatency(
        TrafficPattern.TWO_WRITES.selectTrials(trials, noDelay), Latency::p50);
  }
}
