package dev.socketbench.cli;

import static java.util.stream.Collectors.joining;

import dev.socketbench.api.internal.PlanRun;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.Sweep;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Capacity;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.sections.SummaryTable;
import dev.socketbench.runner.RunPhase;
import dev.socketbench.runner.Runner;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Prints a run's progress. A terminal shows the provisional table, the status and each contender's
 * warm-up throughput, all erased on close. A file or pipe gets the status at a fixed interval.
 */
final class ProgressPrinter implements PlanRun.Observer, AutoCloseable {
  /** With the delay of one update, consecutive lines are less than 30 s apart. */
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(25);

  /** The first and the latest warm-up session of one contender. */
  private record WarmUpProgress(Trial firstSession, Trial latestSession) {}

  private final Plan plan;
  private final Runner.RunEstimate runEstimate;
  private final Supplier<Analysis> analysisSupplier;
  private final PrintWriter err;
  private final boolean logsEachTrial;
  private final Supplier<Duration> elapsedTimeSupplier;
  private final boolean canEndEarly;
  private final RemainingTime remainingTime;
  private final Map<Integer, WarmUpProgress> warmUpsByContender = new TreeMap<>();

  /** Null if the output is a log. */
  private @Nullable LiveDisplay liveDisplay;

  private int lineWidth;
  private List<String> tableLines = List.of();
  private int currentRound;
  private RunPhase currentPhase = RunPhase.STARTING;
  private int completedTrialCount;
  private Duration nextLogTime = LOG_INTERVAL;
  private boolean isClosed;

  ProgressPrinter(
      Plan plan,
      Runner.RunEstimate runEstimate,
      Supplier<Analysis> analysisSupplier,
      PrintWriter err,
      boolean logsEachTrial,
      Supplier<Duration> elapsedTimeSupplier) {
    this.plan = plan;
    this.runEstimate = runEstimate;
    this.analysisSupplier = analysisSupplier;
    this.err = err;
    this.logsEachTrial = logsEachTrial;
    this.elapsedTimeSupplier = elapsedTimeSupplier;
    this.canEndEarly = plan.listSweeps().stream().anyMatch(Sweep::isSequential);
    this.remainingTime = new RemainingTime(runEstimate.rounds(), canEndEarly);
  }

  /** Describes {@code runEstimate}, and names the parts of the run that it excludes. */
  static String formatEstimate(Plan plan, Runner.RunEstimate runEstimate) {
    boolean canEndEarly =
        !runEstimate.rounds().isEmpty() && plan.listSweeps().stream().anyMatch(Sweep::isSequential);
    boolean isSetupKnown =
        runEstimate.rounds().stream().allMatch(round -> round.setupSeconds().isPresent());
    String text =
        (canEndEarly ? "At most " : "")
            + TextUtils.formatCount(runEstimate.trialCount(), "trial")
            + ", estimated time "
            + Units.formatDuration(runEstimate.getDuration())
            + (isSetupKnown
                ? "."
                : " plus the servers' start and warm-up in each round, which can take minutes.");
    if (canEndEarly) {
      text += " The run ends sooner if its verdicts are settled.";
    }
    if (plan.hasAdaptiveRounds()) {
      text +=
          " If needed, rounds are added for up to "
              + formatSeconds(plan.getValues().get(Options.TIME_LIMIT) / 1e9)
              + ".";
    }
    return text;
  }

  private static String formatSeconds(double seconds) {
    return Units.formatDuration(Duration.ofSeconds((long) Math.ceil(seconds)));
  }

  /** Draws on a terminal with {@code columns} columns, instead of writing a log. */
  synchronized void enableLiveDisplay(int columns) {
    lineWidth = columns;
    liveDisplay = new LiveDisplay(err);
  }

  /**
   * Starts a daemon thread that calls {@link #printStatus} once per second. Events only record
   * state, so their rate does not affect the cost of the output.
   */
  void startUpdates() {
    DaemonThreads.startThread("progress", this::runUpdateLoop);
  }

  private synchronized void runUpdateLoop() throws InterruptedException {
    while (!isClosed) {
      printStatus();
      wait(1000 - elapsedTimeSupplier.get().toMillisPart());
    }
  }

  /** Redraws the terminal, or writes a log line if one is due. */
  synchronized void printStatus() {
    if (currentRound == 0) {
      return;
    }
    if (liveDisplay != null) {
      List<String> lines = new ArrayList<>(tableLines);
      lines.addAll(TextUtils.wrapText(formatStatus(), lineWidth));
      listWarmUpLines().forEach(line -> lines.addAll(TextUtils.wrapText("  " + line, lineWidth)));
      liveDisplay.showLines(lines);
    } else if (elapsedTimeSupplier.get().compareTo(nextLogTime) >= 0) {
      printLine(
          Stream.concat(Stream.of(formatStatus()), listWarmUpLines().stream())
              .collect(joining("; ")));
    }
  }

  private void printLine(String line) {
    eraseDisplay();
    err.println(TextUtils.toSingleLine(line));
    nextLogTime = elapsedTimeSupplier.get().plus(LOG_INTERVAL);
  }

  private void eraseDisplay() {
    if (liveDisplay != null) {
      liveDisplay.showLines(List.of());
    }
  }

  private double getElapsedSeconds() {
    return elapsedTimeSupplier.get().toNanos() / 1e9;
  }

  @Override
  public void onPhaseEntered(int round, RunPhase phase) {
    // The lock is held during writes, which can block, so it is not acquired while timing.
    if (phase != RunPhase.TIMING) {
      recordPhase(round, phase);
    }
  }

  private synchronized void recordPhase(int round, RunPhase phase) {
    double elapsedSeconds = getElapsedSeconds();
    boolean hadEstimate = remainingTime.predictSeconds(elapsedSeconds).isPresent();
    remainingTime.enterPhase(phase, elapsedSeconds);
    currentRound = round;
    currentPhase = phase;
    if (phase != RunPhase.STARTING && phase != RunPhase.WARMING_UP) {
      warmUpsByContender.clear();
    }
    if (!hadEstimate && remainingTime.predictSeconds(elapsedSeconds).isPresent()) {
      nextLogTime = Duration.ZERO;
    }
  }

  @Override
  public synchronized void onWarmUpSession(Trial trial) {
    // A model's warm-up cycles through several cells, whose throughputs are not comparable.
    // An application has one request, at first on few connections.
    warmUpsByContender.merge(
        trial.contender(),
        new WarmUpProgress(trial, trial),
        (progress, _) ->
            trial.cell().usesExternalProtocol()
                    || progress.firstSession().cell().equals(trial.cell())
                ? new WarmUpProgress(progress.firstSession(), trial)
                : progress);
  }

  private List<String> listWarmUpLines() {
    return warmUpsByContender.values().stream()
        .map(progress ->
            "%s: %s requests/s (at first %s)"
                .formatted(
                    describeContender(progress.firstSession()),
                    Units.formatDecimal(progress.latestSession().result().getExchangesPerSecond()),
                    Units.formatDecimal(progress.firstSession().result().getExchangesPerSecond())))
        .toList();
  }

  /** Includes the position, because contenders that differ on another axis have the same server. */
  private static String describeContender(Trial trial) {
    return "%d. %s".formatted(trial.contender() + 1, Axis.SERVER.formatCellValue(trial.cell()));
  }

  @Override
  public synchronized void onRoundCompleted(int round) {
    remainingTime.completeRound(getElapsedSeconds());
    if (liveDisplay != null) {
      Conclusion headline = new Conclusion("Provisional results after round " + round, List.of());
      tableLines =
          SummaryTable.of(analysisSupplier.get())
              .map(table -> new Document("", headline, List.of(), List.of(table), List.of(), ""))
              .map(document ->
                  TextRenderer.renderDocument(document, new TextStyle(lineWidth, false)))
              .map(text -> (text + "\n").lines().toList())
              .orElse(List.of());
    }
  }

  private String formatStatus() {
    Duration elapsedTime = elapsedTimeSupplier.get();
    return "[%d:%02d] Round %s: %s (%s done%s)"
        .formatted(
            elapsedTime.toMinutes(),
            elapsedTime.toSecondsPart(),
            currentRound <= runEstimate.lastRound()
                ? currentRound + (canEndEarly ? " of at most " : " of ") + runEstimate.lastRound()
                : currentRound,
            describePhase(currentPhase),
            TextUtils.formatCount(completedTrialCount, "trial"),
            formatRemainingTime());
  }

  private String formatRemainingTime() {
    double seconds = remainingTime.predictSeconds(getElapsedSeconds()).orElse(0);
    if (seconds == 0) {
      return "";
    }
    boolean canAddRounds = plan.hasAdaptiveRounds() || plan.getValues().hasSetting(Options.PROFILE);
    return ", %s %s left%s"
        .formatted(
            remainingTime.isUpperBound() ? "at most" : canEndEarly ? "up to about" : "about",
            formatSeconds(seconds),
            canAddRounds ? " in these rounds" : "");
  }

  private static String describePhase(RunPhase phase) {
    return switch (phase) {
      case STARTING -> "starting";
      case WARMING_UP -> "warming up";
      case MEASURING, TIMING -> "measuring";
      case PROFILING -> "profiling";
      case STOPPING, REPORTING -> "stopping";
    };
  }

  @Override
  public synchronized void onTrialStored(Trial trial) {
    completedTrialCount++;
    if (logsEachTrial) {
      Measurement measurement = trial.result();
      // Searches and added rounds can raise the trial count above the estimate.
      printLine(
          "[%d/%d] round %d, %s: %s"
              .formatted(
                  completedTrialCount,
                  Math.max(runEstimate.trialCount(), completedTrialCount),
                  trial.round(),
                  trial.cell(),
                  measurement.isOk()
                      ? formatThroughput(trial)
                      : measurement.getOutcome() + ": " + measurement.getMessage()));
    }
  }

  private static String formatThroughput(Trial trial) {
    Measurement measurement = trial.result();
    Capacity capacity = measurement.capacity();
    if (capacity != null) {
      Long rate = capacity.perSecond();
      return rate == null
          ? "no rate met the latency limit"
          : "capacity " + Units.formatCount(rate) + "/s";
    }
    return switch (trial.cell().get(Axis.WORKLOAD)) {
      case CONNECT -> Units.formatDecimal(measurement.getExchangesPerSecond()) + " connections/s";
      case RPC, HTTP, RAW ->
          Units.formatDecimal(measurement.getExchangesPerSecond()) + " requests/s";
      default -> Units.formatDecimal(measurement.getMibPerSecond()) + " MiB/s";
    };
  }

  @Override
  public synchronized void close() {
    eraseDisplay();
    isClosed = true;
  }
}
