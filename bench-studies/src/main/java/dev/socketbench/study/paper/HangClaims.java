package dev.socketbench.study.paper;

import static dev.socketbench.experiment.plan.Axis.BUFFER;
import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.sections.Check;
import dev.socketbench.study.evidence.TrialSelection;
import java.util.List;
import java.util.Optional;

/** The paper's claims about completion and deadlock. */
record HangClaims(NetworkSetup setup) {
  private static final int MIN_TRIALS = 5;

  List<Claim> evaluateClaims() {
    TrialSelection nioTrials = setup.selectTrials("nio");
    return List.of(
        new Claim(
            "blocking-deadlocks",
            "large blocking writes deadlock",
            "Every blocking trial at 262,144 bytes must deadlock.",
            checkBlockingDeadlocks()),
        new Claim(
            "nio-always-works-at-8192",
            "nio always works at 8,192 bytes",
            "At least 5 trials must run. All must finish, with steady throughput.",
            checkTrialsStable(nioTrials.filterByValue(BUFFER, 8192L), MIN_TRIALS)),
        new Claim(
            "nio-unpredictable-above-8704",
            "nio is unpredictable above 8,704 bytes",
            "At both 8,768 and 65,536 bytes, nio must deadlock or be unpredictable with 1 or 4"
                + " threads. The claim fails if either size is steady over 5 trials with each.",
            checkNioUnpredictable(8768)
                .and(checkNioUnpredictable(65_536))
                .appendEvidence(
                    "Over all sizes, %s of %s deadlocked."
                        .formatted(
                            nioTrials.countOutcome(Outcome.DEADLOCK),
                            nioTrials.formatTrialCount())),
            explainNioCompletion()),
        new Claim(
            "the-two-kinds-interoperate",
            "blocking and nio interoperate",
            "At 8,192 bytes, a blocking server must echo every byte to a nio client, and a nio"
                + " server to a blocking client.",
            checkInteroperability()));
  }

  /** The paper only hypothesized a lost selection key, which these trials cannot verify. */
  private Optional<String> explainNioCompletion() {
    TrialSelection nioTrials =
        setup.selectTrials("nio").filterByValues(BUFFER, listDeadlockSizes());
    return nioTrials.getTrials().isEmpty() || nioTrials.hasOutcome(Outcome.DEADLOCK)
        ? Optional.empty()
        : Optional.of(
            "our nio client reads while it writes, and never deadlocked in %s at sizes where blocking did"
                .formatted(nioTrials.formatTrialCount()));
  }

  private List<Long> listDeadlockSizes() {
    return setup.selectTrials("blocking").filterByOutcome(Outcome.DEADLOCK).listValues(BUFFER);
  }

  private Check checkBlockingDeadlocks() {
    TrialSelection trials = setup.selectTrials("blocking").filterByValue(BUFFER, 262_144L);
    if (trials.isIncomplete()) {
      return Check.MISSING;
    }
    long deadlockCount = trials.countOutcome(Outcome.DEADLOCK);
    String evidence = "%s of %s deadlocked.".formatted(deadlockCount, trials.formatTrialCount());
    if (!listDeadlockSizes().isEmpty()) {
      String minSizeText = Units.formatCount(listDeadlockSizes().getFirst());
      evidence += " The smallest write that deadlocked was " + minSizeText + " bytes.";
    }
    return Check.of(
        trials.hasOnlyOutcome(Outcome.DEADLOCK), trials.hasOutcome(Outcome.OK), evidence);
  }

  private Check checkNioUnpredictable(long bufferBytes) {
    TrialSelection trials = setup.selectTrials("nio", bufferBytes, NetworkSetup.LOW_THREAD_COUNTS);
    if (trials.isIncomplete()) {
      return Check.MISSING;
    }
    List<CellSummary> summaries = trials.summarizeCells();
    long unpredictableCount =
        summaries.stream()
            .map(CellSummary::getStatus)
            .filter(List.of(CellSummary.DEADLOCK, CellSummary.UNPREDICTABLE)::contains)
            .count();
    long delayedTrialCount = trials.countWarnings(WarningType.CRAWL);
    return Check.of(
        unpredictableCount > 0,
        summaries.stream()
            .allMatch(cell -> cell.isStable() && cell.getTrials().size() >= MIN_TRIALS),
        "At %s bytes, %s of %s deadlocked or were unpredictable (%s%s)."
            .formatted(
                Units.formatCount(bufferBytes),
                unpredictableCount,
                TextUtils.formatCount(summaries.size(), "configuration"),
                trials.formatTrialCount(),
                delayedTrialCount > 0
                    ? ", of which " + delayedTrialCount + " spent most of their time waiting"
                    : ""));
  }

  private Check checkInteroperability() {
    List<String> models = List.of("blocking", "nio");
    TrialSelection allPairTrials =
        setup
            .selectMaxCoreTrials()
            .filterByValues(SERVER, models)
            .filterByValues(CLIENT, models)
            .filterByValue(BUFFER, 8192L);
    TrialSelection mixedPairTrials =
        allPairTrials.filter(trial -> !trial.cell().get(SERVER).equals(trial.cell().get(CLIENT)));
    return allPairTrials.isIncomplete() ? Check.MISSING : checkTrialsStable(mixedPairTrials, 2);
  }

  /** Checks that every cell is stable, and that there are at least {@code minTrialCount} trials. */
  private static Check checkTrialsStable(TrialSelection trials, int minTrialCount) {
    List<CellSummary> cells = trials.summarizeCells();
    if (cells.isEmpty()) {
      return Check.MISSING;
    }
    long stableCount = cells.stream().filter(CellSummary::isStable).count();
    String evidence =
        "%s of %s finished, and %s of %s ran steadily."
            .formatted(
                Units.formatCount(trials.countOutcome(Outcome.OK)),
                trials.formatTrialCount(),
                Units.formatCount(stableCount),
                TextUtils.formatCount(cells.size(), "configuration"));
    return Check.of(
        trials.getTrials().size() >= minTrialCount, stableCount < cells.size(), evidence);
  }
}
