package dev.socketbench.study.threads;

import static dev.socketbench.experiment.plan.Axis.SERVICE_WAIT;
import static dev.socketbench.experiment.plan.Axis.WORK;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.LOOP;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.POOL;
import static dev.socketbench.study.threads.JdkTrials.ThreadingModel.VIRTUAL;

import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.report.analysis.Metric;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.study.evidence.PassRange;
import dev.socketbench.study.evidence.SelectionMetrics;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Checks the study's claims on one JDK. */
record ThreadClaims(JdkTrials jdk) {
  static final String DATABASE_SWEEP = "database pool";
  static final String SLOW_SERVICE_SWEEP = "slow service";

  /** The first release in which {@code synchronized} does not pin a virtual thread (JEP 491). */
  static final int UNPINNED_RELEASE = 24;

  private static final PassRange TOLERANCE_RANGE = new PassRange(0.9, 1.1);
  private static final double DEGRADATION_THRESHOLD = 0.8;
  private static final double SLEEP_SECONDS = SynchronizedSleep.WAIT_MILLIS / 1e3;

  Check checkDatabaseLimit() {
    return checkCapacityMatchesPool(VIRTUAL).and(checkCapacityMatchesPool(LOOP));
  }

  private Check checkCapacityMatchesPool(JdkTrials.ThreadingModel model) {
    String evidenceFormat =
        "With " + model.getDescription() + ", capacity is %s times the thread pool's.";
    return TOLERANCE_RANGE.checkRatio(
        jdk.selectTrials(DATABASE_SWEEP, model),
        jdk.selectTrials(DATABASE_SWEEP, POOL),
        Metric.SPEED,
        evidenceFormat);
  }

  Check checkPoolLimit() {
    TrialSelection poolTrials = jdk.selectTrials(SLOW_SERVICE_SWEEP, POOL);
    TrialSelection virtualThreadTrials = jdk.selectTrials(SLOW_SERVICE_SWEEP, VIRTUAL);
    ToDoubleFunction<Trial> predictedRate =
        trial ->
            trial.cell().findThreadPoolSize().orElseThrow()
                * 1e9
                / trial.cell().get(SERVICE_WAIT).meanNanos();
    return checkPrediction(TOLERANCE_RANGE, poolTrials, "The pool", "N / wait", predictedRate)
        .and(
            new Speedup("with virtual threads", virtualThreadTrials, "with the pool", poolTrials)
                .checkMinRatio(2));
  }

  Check checkBlockedEventLoop() {
    ToDoubleFunction<Trial> predictedRate =
        trial ->
            Optional.ofNullable(trial.result().queueStats()).map(QueueStats::workLoops).orElse(0)
                / SLEEP_SECONDS;
    TrialSelection trials = jdk.selectSleepTrials(LOOP);
    return checkPrediction(
        TOLERANCE_RANGE, trials, "The event loop", "loops / wait", predictedRate);
  }

  /** Assumes the JDK default of one carrier thread per CPU. */
  Check checkPinning() {
    if (jdk.release() == 0) {
      return Check.MISSING;
    }
    ToDoubleFunction<Trial> predictedRate =
        trial ->
            Optional.ofNullable(trial.result().server()).map(Usage::cpus).orElse(0) / SLEEP_SECONDS;
    PassRange passRange =
        jdk.release() < UNPINNED_RELEASE ? TOLERANCE_RANGE : PassRange.ofMinimum(2);
    TrialSelection trials = jdk.selectSleepTrials(VIRTUAL);
    return checkPrediction(
        passRange, trials, "The virtual threads", "carriers / wait", predictedRate);
  }

  Check checkThreadLocal() {
    return checkRetainedThroughput(VIRTUAL, new PassRange(0, DEGRADATION_THRESHOLD))
        .and(checkRetainedThroughput(POOL, PassRange.ofMinimum(DEGRADATION_THRESHOLD)));
  }

  private Check checkRetainedThroughput(JdkTrials.ThreadingModel model, PassRange passRange) {
    TrialSelection trials = jdk.selectTrials("ThreadLocal", model);
    TrialSelection bufferTrials = trials.filterByValue(WORK, ThreadLocalBuffer.class.getName());
    String evidenceFormat =
        "With "
            + model.getDescription()
            + ", throughput is %s times what it is without the buffer.";
    return passRange.checkRatio(
        bufferTrials, trials.filterByDefault(WORK), Metric.SPEED, evidenceFormat);
  }

  Check checkCpuBoundWork() {
    String evidenceFormat = "Virtual threads have %s times the pool's throughput.";
    return new PassRange(0, Verdict.MARGIN)
        .checkRatio(
            jdk.selectTrials("computing", VIRTUAL),
            jdk.selectTrials("computing", POOL),
            Metric.SPEED,
            evidenceFormat);
  }

  /**
   * Checks that the measured throughput divided by {@code predictedRate} is in {@code passRange}.
   */
  private static Check checkPrediction(
      PassRange passRange,
      TrialSelection trials,
      String subject,
      String formula,
      ToDoubleFunction<Trial> predictedRate) {
    String rateText = SelectionMetrics.formatExchangesPerSecond(trials).text();
    return passRange.checkMean(
        trials,
        trial -> trial.result().getExchangesPerSecond() / predictedRate.applyAsDouble(trial),
        ratio ->
            "%s carried %s requests a second, which is %s times %s."
                .formatted(
                    subject, rateText, IntervalFormatter.formatRatioWithBounds(ratio), formula));
  }
}
