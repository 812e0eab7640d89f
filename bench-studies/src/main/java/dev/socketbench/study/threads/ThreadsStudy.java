package dev.socketbench.study.threads;

import static dev.socketbench.experiment.plan.Axis.SERVICE_POOL;
import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.LOOP;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.POOL;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.VIRTUAL;
import static dev.socketbench.study.threads.ThreadClaims.DATABASE_SWEEP;
import static dev.socketbench.study.threads.ThreadClaims.SLOW_SERVICE_SWEEP;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.analysis.Latency;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Chart;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.DisplayValue;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.report.sections.GridTables;
import dev.socketbench.report.sections.StudyResult;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.StudyResultBuilder;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Compares a thread pool, virtual threads and an event loop for blocking code. */
public final class ThreadsStudy {
  private final StudyResultBuilder resultBuilder = new StudyResultBuilder();
  private final Analysis analysis;
  private final List<JdkTrials> jdkTrialGroups;

  /** The summary's points: one for each claim that holds, with the newest JDK's values. */
  private final List<String> summaryPoints = new ArrayList<>();

  public ThreadsStudy(Analysis analysis) {
    this.analysis = analysis;
    this.jdkTrialGroups = JdkTrials.groupByJdk(analysis);
  }

  public StudyResult evaluateStudy() {
    resultBuilder.addIntroduction(
        "Each server reads requests on an event loop. A thread pool and virtual threads then take"
            + " each request, and may block. The plain event loop sets a timer instead, which needs"
            + " an asynchronous driver. The waits are simulated. To measure your own code, use"
            + " socketbench run --work.");
    resultBuilder.addSummaryTable(buildTable());
    addDatabaseClaim();
    Check poolCheck = checkEveryJdk(ThreadClaims::checkPoolLimit);
    addPoolClaim(poolCheck);
    addEventLoopClaim();
    addPinningClaim();
    addWorkClaims();
    addLoadSection();
    for (Grid grid : analysis.listMeasuredGrids()) {
      Optional<Table> table =
          grid.getSweep().findSlo().map(new GridTables(grid)::buildCapacityTable);
      table.ifPresent(capacityTable ->
          resultBuilder.addSection("Capacity behind a database pool", capacityTable));
    }
    resultBuilder.addAdvice(
        "Find your real limit first. Behind a connection pool it is usually connections / query"
            + " time, whatever runs the request.",
        "Give a thread pool at least (requests a second) x (seconds per request) threads.",
        "Before you move to virtual threads, look for synchronized around I/O (before JDK 24) and"
            + " for large ThreadLocal caches, in your libraries too.");
    return resultBuilder.build(new Conclusion(buildHeadline(poolCheck.result()), summaryPoints));
  }

  private String buildHeadline(Check.Result poolVerdict) {
    if (jdkTrialGroups.isEmpty()) {
      return "Nothing was measured.";
    }
    return switch (poolVerdict) {
      case HOLDS ->
          "For code that blocks, use virtual threads, or a pool with a thread for each request in"
              + " flight.";
      case INCONCLUSIVE ->
          "This run is too uncertain to prove that virtual threads go on where a pool stops. See"
              + " the findings.";
      case FAILS, UNTESTABLE ->
          "This run does not show virtual threads going on where a pool stops. See the findings.";
    };
  }

  /** A claim must hold on every JDK that can test it. */
  private Check checkEveryJdk(Function<ThreadClaims, Check> claimChecker) {
    List<Check> checks = new ArrayList<>();
    for (JdkTrials jdkTrials : jdkTrialGroups) {
      Check check = claimChecker.apply(new ThreadClaims(jdkTrials));
      if (check.result() != Check.Result.UNTESTABLE) {
        checks.add(
            new Check(check.result(), "On " + jdkTrials.getName() + ": " + check.evidence()));
      }
    }
    return Check.allOf(checks.stream());
  }

  private void addDatabaseClaim() {
    if (resultBuilder.addClaim(
        "database-pool-levels-them",
        "When the database pool is the limit, the choice makes no difference.",
        "The capacity of virtual threads, and of an event loop, is within 10% of a thread pool's.",
        checkEveryJdk(ThreadClaims::checkDatabaseLimit))) {
      JdkTrials jdkTrials = jdkTrialGroups.getLast();
      Cell cell = jdkTrials.selectTrials(DATABASE_SWEEP, POOL).getFirstCell();
      long poolSize = cell.get(SERVICE_POOL).orElse(cell.getConnectionCount());
      summaryPoints.add(
          "When a database pool is the limit, the choice makes no difference. With %s connections and %s queries, the database allows %s requests a second. A thread pool measured %s, virtual threads %s and an event loop %s (a short test can pass a few percent over the limit)."
              .formatted(
                  poolSize,
                  SERVICE_WAIT.formatCellValue(cell),
                  Units.formatDecimal(1e9 * poolSize / cell.get(SERVICE_WAIT).meanNanos()),
                  formatThroughput(jdkTrials.selectTrials(DATABASE_SWEEP, POOL)),
                  formatThroughput(jdkTrials.selectTrials(DATABASE_SWEEP, VIRTUAL)),
                  formatThroughput(jdkTrials.selectTrials(DATABASE_SWEEP, LOOP))));
    }
  }

  private void addPoolClaim(Check check) {
    if (!resultBuilder.addClaim(
        "pool-stops-at-threads-over-wait",
        "A pool of N threads stops at N / wait, and virtual threads go on.",
        "At the most connections, the pool is within 10% of N / wait, and virtual threads are twice"
            + " as fast or more.",
        check)) {
      return;
    }
    TrialSelection poolTrials = jdkTrialGroups.getLast().selectTrials(SLOW_SERVICE_SWEEP, POOL);
    summaryPoints.add(
        "With no such limit and a wait of %s, a pool of %s threads stops at %s requests a second. Virtual threads reach %s, and an event loop with an asynchronous driver %s."
            .formatted(
                poolTrials.getLabel(SERVICE_WAIT),
                poolTrials.getFirstCell().findThreadPoolSize().orElseThrow(),
                formatThroughput(poolTrials),
                formatThroughput(
                    jdkTrialGroups.getLast().selectTrials(SLOW_SERVICE_SWEEP, VIRTUAL)),
                formatThroughput(jdkTrialGroups.getLast().selectTrials(SLOW_SERVICE_SWEEP, LOOP))));
  }

  private void addEventLoopClaim() {
    if (resultBuilder.addClaim(
        "blocked-loop-stops-at-loops-over-wait",
        "A blocking call on an event loop stops it at loops / wait.",
        "With a sleep of 5 ms, throughput is within 10% of loops / wait.",
        checkEveryJdk(ThreadClaims::checkBlockedEventLoop))) {
      summaryPoints.add(
          "Never block an event loop: a sleep of 5 ms stops it at %s requests a second."
              .formatted(formatThroughput(jdkTrialGroups.getLast().selectSleepTrials(LOOP))));
    }
  }

  private void addPinningClaim() {
    String claimId = "synchronized-pins-until-24";
    Check check = checkEveryJdk(ThreadClaims::checkPinning);
    List<JdkTrials> testedJdks =
        jdkTrialGroups.stream()
            .filter(jdkTrials ->
                jdkTrials.release() > 0 && !jdkTrials.selectSleepTrials(VIRTUAL).isIncomplete())
            .toList();
    List<JdkTrials> pinningJdks =
        testedJdks.stream()
            .filter(jdkTrials -> jdkTrials.release() < ThreadClaims.UNPINNED_RELEASE)
            .toList();
    if (pinningJdks.isEmpty()) {
      String claim =
          "Waiting inside synchronized does not stop virtual threads at carriers / wait.";
      resultBuilder.addClaim(
          claimId, claim, "Throughput is at least twice carriers / wait.", check);
      return;
    }
    // Only a stored result of an earlier release can have a JDK that pins.
    if (pinningJdks.equals(testedJdks)) {
      check =
          check.appendEvidence(
              "The other half of the claim was not tested: it needs JDK 24 or later.");
    }
    if (resultBuilder.addClaim(
        claimId,
        "Waiting inside synchronized stops virtual threads at carriers / wait on JDK 21, and not on"
            + " 25.",
        "Before JDK 24, throughput is within 10% of carriers / wait. From 24, it is at least twice"
            + " that.",
        check)) {
      for (JdkTrials jdkTrials : pinningJdks) {
        summaryPoints.add(
            "On %s, a sleep of 5 ms inside synchronized limits virtual threads to %s requests a second."
                .formatted(
                    jdkTrials.getName(), formatThroughput(jdkTrials.selectSleepTrials(VIRTUAL))));
      }
    }
  }

  private void addWorkClaims() {
    if (resultBuilder.addClaim(
        "thread-local-hurts-virtual-threads",
        "A large ThreadLocal buffer hurts a virtual thread per request, and not a pool.",
        "With a 256 KiB buffer, virtual threads lose over 20% of their throughput, and the pool"
            + " loses less than that.",
        checkEveryJdk(ThreadClaims::checkThreadLocal))) {
      summaryPoints.add("A large ThreadLocal buffer slows virtual threads down, and not a pool.");
    }
    resultBuilder.addClaim(
        "virtual-threads-add-no-cpu",
        "For CPU-bound work, virtual threads gain nothing.",
        "When each request only computes, virtual threads are at most 5% faster than a pool.",
        checkEveryJdk(ThreadClaims::checkCpuBoundWork));
  }

  private static String formatThroughput(TrialSelection trials) {
    return getThroughputValue(trials).text();
  }

  private static Table.Value getThroughputValue(TrialSelection trials) {
    return SelectionMetrics.formatMetric(
        trials, cell -> DisplayValues.getSpeed(cell).toTableValue(DisplayValue::formatValue));
  }

  private Table buildTable() {
    record Row(
        JdkTrials jdk, String name, Function<JdkTrials.ThreadingModel, TrialSelection> trials) {}
    List<Row> rows = new ArrayList<>();
    for (JdkTrials jdkTrials : jdkTrialGroups) {
      rows.add(
          new Row(
              jdkTrials,
              "Database pool (capacity)",
              model -> jdkTrials.selectTrials(DATABASE_SWEEP, model)));
      rows.add(
          new Row(
              jdkTrials,
              "Slow service, no pool",
              model -> jdkTrials.selectTrials(SLOW_SERVICE_SWEEP, model)));
      rows.add(new Row(jdkTrials, "Sleep in synchronized", jdkTrials::selectSleepTrials));
    }
    return Table.builder(rows)
        .keyColumn("JDK", row -> String.valueOf(row.jdk.release()))
        .keyColumn("Each request waits for", Row::name)
        .styledColumn("Thread pool", row -> getThroughputValue(row.trials.apply(POOL)))
        .styledColumn("Virtual threads", row -> getThroughputValue(row.trials.apply(VIRTUAL)))
        .styledColumn("Event loop", row -> getThroughputValue(row.trials.apply(LOOP)))
        .build(
            "Requests a second. The summary quotes the newest JDK's figures, unless it names"
                + " another.");
  }

  private void addLoadSection() {
    List<Block> blocks = new ArrayList<>();
    for (JdkTrials jdkTrials : jdkTrialGroups) {
      TrialSelection trials = jdkTrials.trials().filterBySweep(SLOW_SERVICE_SWEEP);
      String waitDurationsText = TextUtils.formatList(trials.listLabels(SERVICE_WAIT), "or");
      String conditions = "one request in flight per connection, service wait " + waitDurationsText;
      Chart throughputChart =
          SelectionMetrics.buildThroughputChart("Throughput on " + jdkTrials.getName(), trials);
      Chart latencyChart =
          SelectionMetrics.buildConnectionsChart(
              "p99 latency on " + jdkTrials.getName(),
              "milliseconds",
              trials,
              cell ->
                  DisplayValues.findLatency(cell, Latency::p99).map(p99 -> p99.scaleValue(1e-6)));
      for (Chart chart : List.of(throughputChart, latencyChart)) {
        if (!chart.isEmpty()) {
          blocks.addAll(List.of(chart.withConditions(conditions), chart.toTable()));
        }
      }
    }
    if (!blocks.isEmpty()) {
      resultBuilder.addSection("Throughput and p99 against load", blocks.toArray(Block[]::new));
    }
  }
}
