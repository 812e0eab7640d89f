package dev.socketbench.study;

import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.IDLE;
import static dev.socketbench.experiment.plan.Axis.PIPELINE;
import static dev.socketbench.experiment.plan.Axis.RATE;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.sections.RatioFormatter;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.study.evidence.PassRange;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Compares thread-per-connection with the other models, up to thousands of connections. */
final class ScaleStudy {
  private static final long PUBLISHED_CROSSOVER_CONNECTIONS = 4000;
  private static final long MAX_IDLE_CONNECTIONS = 16_000;

  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();
  private final TrialSelection activeTrials;
  private final TrialSelection waitTrials;
  private final TrialSelection idleTrials;
  private final TrialSelection fixedRateTrials;

  ScaleStudy(Analysis analysis) {
    // Use one sweep per repeated cell, so that its value matches that sweep's tables.
    TrialSelection trials =
        TrialSelection.of(analysis)
            .selectMostRepeatedSweeps()
            .filterByDefault(WORKLOAD, TRANSPORT, PIPELINE);
    activeTrials = trials.filterByDefault(IDLE, RATE, SERVICE_WAIT);
    waitTrials = trials.filterByDefault(IDLE, RATE).filter(trial -> trial.cell().hasServiceWait());
    idleTrials = trials.filterByDefault(RATE, SERVICE_WAIT).filterByNonDefault(IDLE);
    fixedRateTrials = trials.filterByDefault(IDLE, SERVICE_WAIT).filterByNonDefault(RATE);
  }

  StudyResult evaluateStudy() {
    resultBuilder.addIntroduction(
        "Each server echoes small messages. blocking has a platform thread per connection, virtual"
            + " has a virtual thread per connection, and nio uses a Selector. Viktorov and"
            + " Dichter's paper on Java sockets expects non-blocking I/O to overtake near 4,000"
            + " connections.");
    resultBuilder.addSummaryTable(buildRatioTable());
    addClaims();
    String note = "Where the client is the bottleneck, compare the servers by CPU per request.";
    addThroughputSection("Every connection busy", note, activeTrials);
    String waitDurationsText = TextUtils.formatList(waitTrials.listLabels(SERVICE_WAIT));
    String waitNote = "The server waits " + waitDurationsText + " per request.";
    addThroughputSection("With a wait before each reply", waitNote, waitTrials);
    resultBuilder.addSection("Mostly idle connections", buildIdleTable());
    resultBuilder.addSection("Tail latency at a fixed rate", buildTailLatencyTable());
    resultBuilder.addAdvice(
        "For a few busy connections, choose the model whose code you like best. Check it on your"
            + " own traffic with socketbench run.",
        "For thousands of connections, check memory and threads before throughput. With a platform"
            + " thread per connection, they run out first.",
        "Virtual threads keep the blocking style without a platform thread per connection.");
    return resultBuilder.build(buildSummary());
  }

  private Conclusion buildSummary() {
    Crossover noWaitCrossover = Crossover.of(activeTrials);
    Crossover waitCrossover = Crossover.of(waitTrials);
    String waitDurationsText = TextUtils.formatList(waitTrials.listLabels(SERVICE_WAIT), "or");
    String waitCondition = " and a server that waits " + waitDurationsText + " before each reply";
    List<String> summaryPoints = new ArrayList<>();
    noWaitCrossover.describeStep(noWaitCrossover.index - 1, "").ifPresent(summaryPoints::add);
    if (noWaitCrossover.index < noWaitCrossover.steps.size() - 1) {
      noWaitCrossover
          .describeStep(noWaitCrossover.steps.size() - 1, "")
          .ifPresent(summaryPoints::add);
    }
    waitCrossover
        .describeStep(waitCrossover.index - 1, waitCondition)
        .ifPresent(summaryPoints::add);
    waitCrossover.describeStep(waitCrossover.index, waitCondition).ifPresent(summaryPoints::add);
    String headline =
        noWaitCrossover
            .describeStep(noWaitCrossover.index, " and immediate replies")
            .map(ratioText -> ratioText + " At this load and above, prefer nio to blocking.")
            .orElse(
                noWaitCrossover.steps.isEmpty()
                    ? "Too few rounds compare nio with blocking to name a winner. Use --rounds 6."
                    : "nio does not clearly overtake blocking (a gap under 5% is ignored).");
    return new Conclusion(headline, summaryPoints);
  }

  /**
   * The connection count at which nio becomes faster than blocking.
   *
   * @param steps the trials per connection count, ascending, for counts with enough rounds
   * @param index the step from which nio is always decisively faster, or {@code steps.size()}
   */
  private record Crossover(List<TrialSelection> steps, int index) {
    static Crossover of(TrialSelection trials) {
      List<TrialSelection> steps = new ArrayList<>(trials.splitByAxis(CONNECTIONS));
      steps.removeIf(stepTrials -> !compareWithBlocking(stepTrials, "nio").hasEnoughRounds());
      int index = steps.size();
      while (index > 0 && compareWithBlocking(steps.get(index - 1), "nio").isDecisivelyFaster()) {
        index--;
      }
      return new Crossover(steps, index);
    }

    /**
     * Describes nio relative to blocking, or returns empty if {@code stepIndex} is out of range.
     */
    Optional<String> describeStep(int stepIndex, String condition) {
      if (stepIndex < 0 || stepIndex >= steps.size()) {
        return Optional.empty();
      }
      TrialSelection stepTrials = steps.get(stepIndex);
      String loadText =
          TextUtils.formatCount(stepTrials.getFirstCell().get(CONNECTIONS), "active connection");
      String speedupText = compareWithBlocking(stepTrials, "nio").describeSpeedup();
      return Optional.of("With %s%s, %s.".formatted(loadText, condition, speedupText));
    }
  }

  private static Speedup compareWithBlocking(TrialSelection trials, String serverName) {
    return new Speedup(
        serverName,
        trials.filterByValue(SERVER, serverName),
        "blocking",
        trials.filterByValue(SERVER, "blocking"));
  }

  private void addClaims() {
    TrialSelection blockingTrials =
        activeTrials.filterByValue(CONNECTIONS, 64L).filterByValue(SERVER, "blocking");
    TrialSelection nioTrials =
        activeTrials.filterByValue(CONNECTIONS, 64L).filterByValue(SERVER, "nio");
    resultBuilder.addClaim(
        "blocking-keeps-up-at-64",
        "A thread per connection keeps up with nio at 64 connections.",
        "With 64 busy connections, blocking is at most 5% slower than nio.",
        new Speedup("with blocking", blockingTrials, "with nio", nioTrials)
            .checkMinRatio(1 / Verdict.MARGIN));
    resultBuilder.addClaim(
        "nio-ahead-at-4000",
        "nio is faster than blocking at 4,000 connections.",
        "With 4,000 busy connections, nio is over 5% faster.",
        checkFasterAtCrossover(activeTrials, "nio"));
    resultBuilder.addClaim(
        "nio-ahead-at-4000-with-a-wait",
        "nio is also faster at 4,000 connections when the server waits before each reply.",
        "With 4,000 connections and a wait, nio is over 5% faster.",
        checkFasterAtCrossover(waitTrials, "nio"));
    resultBuilder.addClaim(
        "virtual-ahead-at-4000-with-a-wait",
        "Virtual threads beat platform threads at 4,000 connections with a wait.",
        "With 4,000 connections and a wait, virtual is over 5% faster.",
        checkFasterAtCrossover(waitTrials, "virtual"));
    resultBuilder.addClaim(
        "threads-cost-memory",
        "A thread per connection costs far more memory than nio.",
        "With 16,000 idle connections, blocking's memory grows at least 4 times as much.",
        checkMemoryGrowth());
    resultBuilder.addClaim(
        "nio-has-the-shorter-tail",
        "At a fixed request rate, nio has lower tail latency than blocking.",
        "With 1,000 connections, blocking's p99 is over 5% higher than nio's.",
        checkTailLatency());
  }

  private static Check checkFasterAtCrossover(TrialSelection trials, String serverName) {
    TrialSelection selectedTrials =
        trials.filterByValue(CONNECTIONS, PUBLISHED_CROSSOVER_CONNECTIONS);
    TrialSelection blockingTrials = selectedTrials.filterByValue(SERVER, "blocking");
    return new Speedup(
            "with " + serverName,
            selectedTrials.filterByValue(SERVER, serverName),
            "with blocking",
            blockingTrials)
        .checkCandidateFaster();
  }

  private static double computeRssGrowth(Trial trial) {
    Usage serverUsage = trial.result().server();
    Long growthBytes = serverUsage == null ? null : serverUsage.memory().residentGrowthBytes();
    return growthBytes == null ? Double.NaN : (double) growthBytes / trial.cell().getSocketCount();
  }

  private Check checkMemoryGrowth() {
    TrialSelection blockingTrials =
        idleTrials.filterByValue(IDLE, MAX_IDLE_CONNECTIONS).filterByValue(SERVER, "blocking");
    TrialSelection nioTrials =
        idleTrials.filterByValue(IDLE, MAX_IDLE_CONNECTIONS).filterByValue(SERVER, "nio");
    String evidenceFormat = "Blocking's memory grows %s times as much as nio's.";
    return PassRange.ofMinimum(4)
        .checkRatio(blockingTrials, nioTrials, ScaleStudy::computeRssGrowth, evidenceFormat);
  }

  private Check checkTailLatency() {
    TrialSelection selectedTrials =
        fixedRateTrials
            .filterByValue(CONNECTIONS, 1000L)
            .filterByValues(SERVER, List.of("blocking", "nio"));
    if (!selectedTrials.isIncomplete()
        && selectedTrials.summarizeCells().stream().anyMatch(CellSummary::isLatencyLowerBound)) {
      return Check.of(false, false, "A p99 is only a lower bound, so the two cannot be compared.");
    }
    String evidenceFormat = "Blocking's p99 is %s times nio's.";
    return PassRange.ofMinimum(Verdict.MARGIN)
        .checkRatio(
            selectedTrials.filterByValue(SERVER, "blocking"),
            selectedTrials.filterByValue(SERVER, "nio"),
            Metric.P99,
            evidenceFormat);
  }

  private Table buildRatioTable() {
    List<TrialSelection> rows = new ArrayList<>(activeTrials.splitByAxis(CONNECTIONS));
    rows.addAll(waitTrials.splitByAxis(SERVICE_WAIT, CONNECTIONS));
    TableBuilder<TrialSelection> tableBuilder =
        Table.builder(rows)
            .keyColumn("Wait per request", row -> row.getLabel(SERVICE_WAIT))
            .keyColumn("Connections", row -> row.getLabel(CONNECTIONS));
    for (String serverName : List.of("nio", "virtual")) {
      tableBuilder.optionalColumn(
          serverName,
          row ->
              compareWithBlocking(row, serverName)
                  .estimateRatio()
                  .map(RatioFormatter::formatVerdict));
    }
    return tableBuilder.build(
        "Throughput relative to blocking, with 95% confidence intervals. A figure that says"
            + " \"about\" has too few rounds for an interval.");
  }

  private void addThroughputSection(String heading, String note, TrialSelection trials) {
    Chart throughputChart = SelectionMetrics.buildThroughputChart(heading + ": throughput", trials);
    Chart cpuChart =
        SelectionMetrics.buildConnectionsChart(
            heading + ": server CPU per request",
            "microseconds",
            trials,
            cell -> DisplayValues.findServerCpu(cell).map(nanos -> nanos.scaleValue(1e-3)));
    resultBuilder.addSection(
        heading,
        new Block.Paragraph(note),
        throughputChart,
        cpuChart,
        throughputChart.toTable(),
        cpuChart.toTable());
  }

  private Table buildIdleTable() {
    return createCellTable(idleTrials, IDLE)
        .styledColumn("Requests/s", SelectionMetrics::formatExchangesPerSecond)
        .optionalColumn("Memory per connection", ScaleStudy::formatRssGrowth)
        .styledColumn(
            "Threads",
            row -> formatThreads(row, threadCount -> Units.formatCount(Math.round(threadCount))))
        .styledColumn("Threads per connection", ScaleStudy::formatThreadsPerConnection)
        .build(
            "A few busy connections beside many idle ones, in fresh JVMs. Memory is the growth of"
                + " the server's resident set, and leaves out the kernel's memory.");
  }

  private static Optional<String> formatRssGrowth(TrialSelection trials) {
    return trials
        .computeMean(ScaleStudy::computeRssGrowth)
        .map(bytes -> Units.formatApproximateSize(bytes.value()));
  }

  private static Table.Value formatThreadsPerConnection(TrialSelection trials) {
    long socketCount = trials.getFirstCell().getSocketCount();
    return formatThreads(trials, threadCount -> Units.formatDecimal(threadCount / socketCount));
  }

  private static Table.Value formatThreads(
      TrialSelection trials, Function<Double, String> formatter) {
    return SelectionMetrics.formatMetric(
        trials,
        cell ->
            cell.getServerUsage()
                .getThreadCount()
                .map(formatter)
                .map(Table.Value::of)
                .orElse(Table.MISSING_VALUE));
  }

  private Table buildTailLatencyTable() {
    String connectionCountsText = TextUtils.formatList(fixedRateTrials.listLabels(CONNECTIONS));
    return createCellTable(fixedRateTrials, RATE)
        .styledColumn("p50", cellTrials -> SelectionMetrics.formatLatency(cellTrials, Latency::p50))
        .styledColumn("p99", cellTrials -> SelectionMetrics.formatLatency(cellTrials, Latency::p99))
        .styledColumn(
            "p99.9", cellTrials -> SelectionMetrics.formatLatency(cellTrials, Latency::p999))
        .styledColumn("Max", cellTrials -> SelectionMetrics.formatLatency(cellTrials, Latency::max))
        .build(
            "Latency with "
                + connectionCountsText
                + " connections, timed from when each request was due.");
  }

  /** Creates a table builder with one row per value of {@code axis} and server. */
  private static TableBuilder<TrialSelection> createCellTable(TrialSelection trials, Axis<?> axis) {
    return Table.builder(trials.splitByAxis(axis, SERVER))
        .keyColumn("Server", cellTrials -> cellTrials.getLabel(SERVER))
        .keyColumn(GridTables.formatHeader(axis), cellTrials -> cellTrials.getLabel(axis));
  }
}
