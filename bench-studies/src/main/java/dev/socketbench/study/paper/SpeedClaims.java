package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CONNECTIONS;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.SERVER_BUFFER;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.document.IntervalFormatter;
import dev.socketbench.report.sections.Check;
import dev.socketbench.report.stats.Interval;
import dev.socketbench.report.stats.Verdict;
import dev.socketbench.study.evidence.PassRange;
import dev.socketbench.study.evidence.Speedup;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import java.util.function.DoubleFunction;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The paper's throughput claims and two additional claims. */
record SpeedClaims(NetworkSetup setup) {
  private static final double MIN_EQUIVALENT_RATIO = 1 / Verdict.MARGIN;

  /** Evaluates the paper's claims. The main claim is first. */
  List<Claim> evaluatePublishedClaims() {
    TrialSelection blockingTrials = selectLowThreadCountTrials("blocking", 8192);
    TrialSelection equalBufferTrials = selectLowThreadCountTrials("blocking", 32_768);
    Speedup nioSpeedupAt64Threads =
        new Speedup(
            "with nio",
            select64ThreadTrials("nio"),
            "with blocking",
            select64ThreadTrials("blocking"));
    return List.of(
        createSpeedupClaim(
            "blocking-faster-at-few-threads",
            "blocking is faster with few threads",
            "At 8,192 bytes with 1 and 4 threads, blocking must be over 5% faster than nio.",
            new Speedup(
                "with blocking",
                blockingTrials,
                "with nio",
                selectLowThreadCountTrials("nio", 8192))),
        new Claim(
            "gap-closes-by-64-threads",
            "nio keeps up with blocking at 64 threads",
            "At 8,192 bytes with 64 threads, nio must be at most 5% slower. The paper shows this"
                + " only on four cores.",
            nioSpeedupAt64Threads.checkMinRatio(MIN_EQUIVALENT_RATIO),
            findFailureCause(nioSpeedupAt64Threads, MIN_EQUIVALENT_RATIO)),
        createSpeedupClaim(
            "time-per-thread-falls",
            "more threads raise throughput",
            "At 8,192 bytes, 64 threads together must be over 5% faster than one, for both models."
                + " The paper calls this a falling time per thread.",
            compareThreadCounts("blocking"),
            compareThreadCounts("nio")),
        evaluateCoreScaling(),
        createSpeedupClaim(
            "small-buffers-are-slower",
            "buffers under 8,192 bytes are slower",
            "With 1 and 4 blocking threads, 8,192 bytes (the paper's socket buffer size) must be"
                + " over 5% faster than 2,048.",
            compareBuffers(8192, 2048)),
        createSpeedupClaim(
            "unequal-buffers-are-slower",
            "unequal client and server buffers are slower",
            "With 1 and 4 blocking threads and a 32,768-byte client buffer, an equal server buffer"
                + " must be over 5% faster than one of 8,192 bytes.",
            new Speedup(
                "with equal buffers",
                equalBufferTrials,
                "with unequal buffers",
                selectUnequalBufferTrials())));
  }

  /** Evaluates the claims that the paper does not make. */
  List<Claim> evaluateAdditionalClaims() {
    return List.of(evaluateBufferScaling(), evaluateLinkSaturation());
  }

  /** Creates a claim that each of {@code speedups} is over 5%. */
  private static Claim createSpeedupClaim(
      String id, String statement, String criterion, Speedup... speedups) {
    Check check = Check.allOf(Stream.of(speedups).map(Speedup::checkCandidateFaster));
    Optional<String> cause =
        Stream.of(speedups)
            .flatMap(speedup -> findFailureCause(speedup, Verdict.MARGIN).stream())
            .findFirst();
    return new Claim(id, statement, criterion, check, cause);
  }

  private static Optional<String> findFailureCause(Speedup speedup, double minRatio) {
    return speedup.checkMinRatio(minRatio).result() == Check.Result.FAILS
        ? BottleneckAnalyzer.explainMissingSpeedup(speedup)
        : Optional.empty();
  }

  private TrialSelection selectLowThreadCountTrials(String model, long bufferBytes) {
    return setup.selectTrials(model, bufferBytes, NetworkSetup.LOW_THREAD_COUNTS);
  }

  private TrialSelection select64ThreadTrials(String model) {
    return setup.selectTrials(model, 8192, List.of(64L));
  }

  private TrialSelection selectUnequalBufferTrials() {
    return setup
        .selectMaxCoreTrials()
        .filterByValue(SERVER, "blocking")
        .filterByValue(CLIENT, "blocking")
        .filterByValue(BUFFER, 32_768L)
        .filterByValue(SERVER_BUFFER, OptionalLong.of(8192))
        .filterByValues(CONNECTIONS, NetworkSetup.LOW_THREAD_COUNTS);
  }

  private Speedup compareBuffers(long candidateBytes, long baselineBytes) {
    return new Speedup(
        "at " + Units.formatCount(candidateBytes) + " bytes",
        selectLowThreadCountTrials("blocking", candidateBytes),
        "at " + Units.formatCount(baselineBytes) + " bytes",
        selectLowThreadCountTrials("blocking", baselineBytes));
  }

  private Speedup compareThreadCounts(String model) {
    TrialSelection singleThreadTrials = setup.selectTrials(model, 8192, List.of(1L));
    String candidateName = "of " + model + " with 64 threads";
    return new Speedup(
        candidateName, select64ThreadTrials(model), "with one thread", singleThreadTrials);
  }

  private Claim evaluateCoreScaling() {
    String id = "more-cores-help";
    String statement = "more cores help with many threads";
    String criterion =
        "At 8,192 bytes with 64 threads, the most cores measured must be over 5% faster than one"
            + " core, for both models.";
    long maxCoreCount = setup.getMaxCores().findCount().orElse(1);
    if (maxCoreCount > 1) {
      Speedup blockingSpeedup = compareCoreCounts("blocking", maxCoreCount);
      return createSpeedupClaim(
          id, statement, criterion, blockingSpeedup, compareCoreCounts("nio", maxCoreCount));
    }
    String reason = "This needs 2 dedicated cores per side (4 CPUs), and no trial had them.";
    return new Claim(id, statement, criterion, new Check(Check.Result.UNTESTABLE, reason));
  }

  private Speedup compareCoreCounts(String model, long maxCoreCount) {
    TrialSelection singleCoreTrials =
        setup
            .selectTrials(model, new Cores.Count(1))
            .filterByValue(BUFFER, 8192L)
            .filterByValue(CONNECTIONS, 64L);
    String candidateName = "of " + model + " on " + maxCoreCount + " cores";
    return new Speedup(candidateName, select64ThreadTrials(model), "on one core", singleCoreTrials);
  }

  private Claim evaluateBufferScaling() {
    Speedup bufferSpeedup = compareBuffers(32_768, 8192);
    Speedup plateauSpeedup = compareBuffers(32_768, 131_072);
    Check plateauCheck =
        !plateauSpeedup.baseline().isIncomplete()
                && plateauSpeedup.baseline().hasOutcome(Outcome.DEADLOCK)
            ? Check.of(true, false, "At 131,072 bytes, blocking deadlocks.")
            : plateauSpeedup.checkMinRatio(MIN_EQUIVALENT_RATIO);
    List<String> failingTableNames =
        PublishedTable.listTablesByModel("blocking").stream()
            .filter(SpeedClaims::hasSpeedupAtLargestBuffer)
            .map(PublishedTable::name)
            .toList();
    return new Claim(
        "larger-buffers-help-up-to-a-point",
        "our own claim: larger buffers help, up to a point",
        "With 1 and 4 blocking threads, 32,768 bytes must be over 5%% faster than 8,192, and 131,072 must deadlock or gain at most 5%% more. The paper's own Tables %s fail this test."
            .formatted(TextUtils.formatList(failingTableNames)),
        bufferSpeedup.checkCandidateFaster().and(plateauCheck),
        findFailureCause(bufferSpeedup, Verdict.MARGIN)
            .or(() -> findFailureCause(plateauSpeedup, MIN_EQUIVALENT_RATIO)));
  }

  /** Returns whether 131,072 bytes is over 5% faster than 32,768, with 1 and 4 threads. */
  private static boolean hasSpeedupAtLargestBuffer(PublishedTable table) {
    DoubleStream speedups =
        NetworkSetup.LOW_THREAD_COUNTS.stream()
            .mapToDouble(threadCount ->
                table.getPerThreadMillis(32_768, threadCount)
                    / table.getPerThreadMillis(131_072, threadCount));
    return Interval.of(speedups).value() > Verdict.MARGIN;
  }

  private Claim evaluateLinkSaturation() {
    TrialSelection trials =
        setup
            .selectTrials("blocking")
            .filterByValues(BUFFER, List.of(16_384L, 32_768L))
            .filterByValues(CONNECTIONS, List.of(16L, 32L));
    OptionalDouble linkBytesPerSecond = setup.link().getPayloadBytesPerSecond();
    return new Claim(
        "plateau-is-the-link",
        "our own claim: with many threads, the link is the bottleneck",
        "At 16,384 and 32,768 bytes with 16 and 32 blocking threads, an emulated link must carry at"
            + " least 90% of its capacity.",
        trials.isIncomplete() || linkBytesPerSecond.isEmpty()
            ? Check.MISSING
            : checkLinkSaturated(trials, linkBytesPerSecond.getAsDouble()),
        BottleneckAnalyzer.explainLowLinkUtilization(trials));
  }

  private static Check checkLinkSaturated(TrialSelection trials, double bytesPerSecond) {
    DoubleFunction<String> formatter = fraction -> Units.formatDecimal(100 * fraction) + "%";
    Check check =
        PassRange.ofMinimum(Usage.SATURATION_THRESHOLD)
            .checkMean(
                trials,
                trial -> trial.result().getBytesPerSecond() / bytesPerSecond,
                mean ->
                    "The link carried "
                        + IntervalFormatter.formatWithBounds(mean, formatter)
                        + " of its capacity.");
    return check.equals(Check.MISSING)
        ? Check.of(false, false, "No round finished all four configurations.")
        : check;
  }
}
