package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Mark;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Bruce Simpson's comparison of Unix-domain sockets with TCP for small requests. */
final class UnixStudy {
  private static final String PUBLISHED_NAME = "Simpson (2009), pipelined";
  private static final DisplayValue PUBLISHED_SPEEDUP =
      DisplayValue.ofRatio(new Interval(1.219, 1.211, 1.226));

  private UnixStudy() {}

  static StudyResult evaluateStudy(Analysis analysis) {
    TrialSelection trials = TrialSelection.of(analysis).filterByDefault(LINK, RATE, SERVICE_WAIT);
    TrialSelection pipelinedTrials = trials.filterByNonDefault(PIPELINE);
    StudyResultBuilder resultBuilder = new StudyResultBuilder();
    resultBuilder.addClaim(
        "unix-faster-pipelined",
        "Unix-domain sockets are faster than TCP for pipelined requests.",
        "The gain is over 5%, averaged over runs with and without each process bound to a CPU.",
        checkUnixFaster(pipelinedTrials));
    resultBuilder.addClaim(
        "unix-faster-one-at-a-time",
        "Unix-domain sockets are faster for one request at a time.",
        "The gain is over 5%, averaged over runs with and without each process bound to a CPU.",
        checkUnixFaster(trials.filterByValue(PIPELINE, 1L)));
    resultBuilder.addClaim(
        "unix-faster-when-pinned",
        "The gain remains when the client and the server are each pinned to their own CPUs.",
        "The gain is over 5% in the pinned runs, pipelined and not together.",
        checkUnixFaster(
            trials.filter(trial -> !trial.cell().get(CORES).equals(Cores.Keyword.SHARED))));
    addComparisonSection(resultBuilder, trials);
    resultBuilder.addAdvice(
        "Between processes on one machine, try a Unix-domain socket: it skips the TCP stack, and"
            + " file permissions guard it. In Java it needs SocketChannel or Netty, and you must"
            + " delete its file.",
        "Before you change transport, try pipelining. It can matter more, and so can which CPUs the"
            + " two ends run on.",
        "Pin both ends when you measure. Unpinned, they sometimes share a CPU, which changes a"
            + " round trip more than the transport does.");
    return resultBuilder.build(buildSummary(pipelinedTrials));
  }

  private static Speedup compareTransports(TrialSelection trials, String unixName, String tcpName) {
    TrialSelection unixTrials = trials.filterByValue(TRANSPORT, Transport.UNIX);
    return new Speedup(
        unixName, unixTrials, tcpName, trials.filterByValue(TRANSPORT, Transport.TCP));
  }

  private static Check checkUnixFaster(TrialSelection trials) {
    return compareTransports(trials, "over Unix-domain sockets", "over TCP").checkCandidateFaster();
  }

  private static Conclusion buildSummary(TrialSelection pipelinedTrials) {
    Speedup speedup = compareTransports(pipelinedTrials, "a Unix-domain socket", "TCP");
    if (speedup.estimateRatio().isEmpty()) {
      return Conclusion.of("Pipelined requests were not measured on both transports.");
    }
    String advice =
        speedup.isDecisivelyFaster() ? " Try one between processes on the same machine." : "";
    return Conclusion.of(
        "With %s small requests in flight (pipelining), %s.%s"
            .formatted(pipelinedTrials.getLabel(PIPELINE), speedup.describeSpeedup(), advice),
        "Bruce Simpson (xorp-hackers, 2009) measured a gain of 21.9% in a similar test.");
  }

  private static String describePinning(Cores cores) {
    if (cores.equals(Cores.Keyword.SHARED)) {
      return "unpinned";
    }
    return cores.equals(Cores.Keyword.AUTO) ? "pinned" : "pinned to " + CORES.format(cores);
  }

  private static void addComparisonSection(
      StudyResultBuilder resultBuilder, TrialSelection trials) {
    List<List<Table.Value>> rows = new ArrayList<>();
    List<Chart.Point> points = new ArrayList<>();
    for (Cores cores : trials.listValues(CORES)) {
      for (long pipelineDepth : trials.listValues(PIPELINE)) {
        TrialSelection selectedTrials =
            trials.filterByValue(CORES, cores).filterByValue(PIPELINE, pipelineDepth);
        String settingLabel = describePinning(cores) + ", pipeline " + pipelineDepth;
        List<Mark> marks = new ArrayList<>();
        selectedTrials
            .summarizeCells()
            .forEach(cell -> marks.addAll(DisplayValues.listMarks(cell)));
        Speedup speedup = compareTransports(selectedTrials, "Unix", "TCP");
        Optional<DisplayValue> ratio =
            speedup
                .estimateRatio()
                .map(value -> DisplayValue.ofRatio(value.getRatio()).withMarks(marks));
        rows.add(
            List.of(
                Table.Value.of(settingLabel),
                SelectionMetrics.formatExchangesPerSecond(speedup.baseline()),
                SelectionMetrics.formatExchangesPerSecond(speedup.candidate()),
                ratio
                    .map(value -> value.toTableValue(DisplayValue::formatWithBounds))
                    .orElse(Table.MISSING_VALUE)));
        ratio.ifPresent(value -> points.add(new Chart.Point(settingLabel, value)));
      }
    }
    rows.add(
        Stream.of(PUBLISHED_NAME, "108,415", "132,134", PUBLISHED_SPEEDUP.formatWithBounds())
            .map(Table.Value::of)
            .toList());
    points.add(new Chart.Point(PUBLISHED_NAME, PUBLISHED_SPEEDUP));
    resultBuilder.addSection(
        "Unix-domain sockets against TCP",
        Table.ofValues(
            "Requests a second, and their ratio with its 95% confidence interval. The pipeline is"
                + " the number of requests in flight.",
            List.of("Setting", "TCP", "Unix", "Unix relative to TCP"), rows),
        new Chart(
            "Throughput of Unix-domain sockets relative to TCP",
            Chart.Kind.RATIOS,
            "setting",
            "ratio, with 95% confidence intervals",
            true,
            points.stream().map(Chart.Point::position).toList(),
            List.of(new Chart.Series("Unix relative to TCP", 1, false, points))));
  }
}
