package dev.socketbench.runner;

import static java.util.stream.Collectors.groupingBy;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.runner.host.ProcessTransport;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.profile.FlameGraphWriter;
import dev.socketbench.runner.schedule.Batch;
import dev.socketbench.runner.schedule.Slicing;
import dev.socketbench.runner.schedule.TrialLength;
import dev.socketbench.runner.schedule.WarmUp;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One round of the cases of a {@link Batch}, with new JVMs for each contender. {@link
 * #measureCases} is the main loop.
 */
final class Round implements AutoCloseable {
  private final RunContext context;

  private final TrialSink trialSink;
  private final List<Contender> contenders;
  private final Random random;
  private final WarmUpRunner warmUpRunner;
  private final ConnectionTuner connectionTuner;
  private final List<Trial> failedTrials = new ArrayList<>();
  private Batch batch;

  Round(RunContext context, Batch batch, TrialSink trialSink) {
    this.context = context;

    this.trialSink = trialSink;
    this.contenders =
        IntStream.range(0, batch.cases().getFirst().cells().size())
            .mapToObj(contenderIndex -> new Contender(context, batch, contenderIndex))
            .toList();
    this.random = new Random(batch.seed());
    this.connectionTuner = new ConnectionTuner(context, batch.round(), random);
    this.batch = connectionTuner.resolveBatch(batch);
    this.warmUpRunner = new WarmUpRunner(context, this.batch, random);
  }

  /**
   * Measures all cases. On interruption, the completed sessions are stored as partial trials.
   *
   * @throws TrialFailure if workers cannot be started, or an external server is unreachable
   */
  void measureAllCases() throws IOException, TrialFailure, InterruptedException {
    try {
      chooseConnections();
      for (List<Case> caseGroup : batch.groupCases()) {
        measureCases(caseGroup);
      }
      for (PendingTrial trial : createTrials(batch.cases().getLast())) {
        trial.contender().detectExits(trial.cell());
      }
    } finally {
      storeUnreportedCrashes();
    }
  }

  /** Resolves {@code --connections auto} for each sweep that has not had a round yet. */
  private void chooseConnections() throws IOException, TrialFailure, InterruptedException {
    Map<String, List<CaseRun>> caseRunsBySweep =
        batch.cases().stream()
            .filter(benchmarkCase -> benchmarkCase.sweep().hasAutoConnections())
            .map(this::createCaseRun)
            .collect(groupingBy(caseRun -> caseRun.getCase().sweep().name()));
    for (List<CaseRun> caseRuns : caseRunsBySweep.values()) {
      connectionTuner.chooseConnections(caseRuns, this::prepareContenders);
      batch = connectionTuner.resolveBatch(batch);
      warmUpRunner.changeLoad(batch);
    }
  }

  private void prepareContenders(CaseRun caseRun) throws TrialFailure, InterruptedException {
    do {
      startContenders(caseRun);
    } while (!warmUpContenders(caseRun));
  }

  /**
   * Measures {@code cases} round-robin, one session at a time. Contenders that are already running
   * and warm skip those steps.
   */
  private void measureCases(List<Case> cases)
      throws IOException, TrialFailure, InterruptedException {
    Deque<CaseRun> caseRunQueue =
        new ArrayDeque<>(cases.stream().map(this::createCaseRun).toList());
    try {
      while (!caseRunQueue.isEmpty()) {
        CaseRun caseRun = caseRunQueue.getFirst();
        prepareContenders(caseRun);
        context.enterPhase(batch.round(), RunPhase.MEASURING);
        caseRun.measureSession();
        List<Trial> trials = caseRun.takeCompletedTrials();
        storeTrials(trials);
        checkServerReachable(trials);

        if (caseRun.isDone()) {
          caseRunQueue.removeFirst();
        } else if (!caseRun.isProbing()) {
          caseRunQueue.addLast(caseRunQueue.removeFirst());
        }
      }
    } finally {
      for (CaseRun caseRun : caseRunQueue) {
        storeTrials(caseRun.listPartialTrials());
      }
    }
  }

  /** Profiles each cell and adds its flame graph to {@code flameGraphWriter}. Stores no trials. */
  void profileAllCases(FlameGraphWriter flameGraphWriter)
      throws IOException, TrialFailure, InterruptedException {
    for (Case benchmarkCase : batch.cases()) {
      CaseRun caseRun = createCaseRun(benchmarkCase);
      prepareContenders(caseRun);
      context.enterPhase(batch.round(), RunPhase.PROFILING);
      for (PendingTrial trial : caseRun.getTrials()) {
        new ProfileRun(context, caseRun, trial).addProfileTo(flameGraphWriter);
      }
    }
  }

  private CaseRun createCaseRun(Case benchmarkCase) {
    TrialLength trialLength =
        TrialLength.of(benchmarkCase.sweep(), benchmarkCase.cells().getFirst());
    return new CaseRun(
        context,
        createTrials(benchmarkCase).stream().map(connectionTuner::applyEarlierFailure).toList(),
        trialLength.withSeed(batch.seed()),
        Slicing.of(benchmarkCase),
        random);
  }

  private List<PendingTrial> createTrials(Case benchmarkCase) {
    return contenders.stream()
        .map(contender ->
            new PendingTrial(
                contender, benchmarkCase, benchmarkCase.cells().get(contender.getIndex())))
        .toList();
  }

  /**
   * Starts the workers and servers that are not running, all concurrently, and fails each trial
   * that cannot be measured.
   *
   * @throws TrialFailure if a worker cannot be started, which also fails that trial
   */
  private void startContenders(CaseRun caseRun) throws TrialFailure, InterruptedException {
    context.enterPhase(batch.round(), RunPhase.STARTING);

    caseRun.listActiveTrials().forEach(warmUpRunner::applyEarlierFailure);
    runStartStep(caseRun, Contender::launchWorkers);
    runStartStep(caseRun, Contender::awaitWorkers);
    List<PendingTrial> trials = listStartableTrials(caseRun);
    trials.forEach(
        trial -> trial.contender().getServer().requestStart(trial.cell(), trials.size()));
    for (PendingTrial trial : trials) {
      trial.contender().awaitServer(trial.cell()).ifPresent(trial.accumulator()::recordFailure);
    }
  }

  private interface StartStep {
    void run(Contender contender, Cell cell) throws TrialFailure, InterruptedException;
  }

  private static void runStartStep(CaseRun caseRun, StartStep step)
      throws TrialFailure, InterruptedException {
    for (PendingTrial trial : listStartableTrials(caseRun)) {
      try {
        step.run(trial.contender(), trial.cell());
      } catch (TrialFailure e) {
        // Ctrl-C also kills a command that is starting a worker. Wait for the interrupt, so that it
        // is not stored as an error.
        Thread.sleep(ProcessTransport.SIGNAL_DELAY_MILLIS);
        trial.accumulator().recordFailure(e.toMessage());
        throw e;
      }
    }
  }

  /** Fails the trials whose contenders cannot start, and returns the other active ones. */
  private static List<PendingTrial> listStartableTrials(CaseRun caseRun) {
    for (PendingTrial trial : caseRun.listActiveTrials()) {
      trial
          .contender()
          .findStartFailure(trial.cell())
          .ifPresent(trial.accumulator()::recordFailure);
    }
    return caseRun.listActiveTrials();
  }

  /** Returns false if a contender failed on another case's warm-up traffic, and must restart. */
  private boolean warmUpContenders(CaseRun caseRun) throws InterruptedException {
    Map<PendingTrial, WarmUp> warmUps =
        context.getWarmAddresses().findWarmUps(caseRun.listActiveTrials());
    if (warmUps.size() < caseRun.listActiveTrials().size()) {
      warmUps = warmUpRunner.runWarmUps(caseRun.getCase(), caseRun.listActiveTrials());
      warmUps.forEach(context.getWarmAddresses()::addWarmUp);
    }
    boolean allWarmUpsComplete = warmUps.keySet().containsAll(caseRun.listActiveTrials());
    if (allWarmUpsComplete) {
      caseRun.recordWarmUps(warmUps);
    }
    return allWarmUpsComplete;
  }

  private void storeTrials(List<Trial> trials) throws IOException {
    for (Trial trial : trials) {
      if (trial.result().getOutcome().isFailure()) {
        failedTrials.add(trial);
      }
      long replyCount = contenders.get(trial.contender()).takeReplyCount();
      trialSink.storeTrial(
          trial.cell().usesExternalProtocol()
              ? trial.withResult(trial.result().withTotalReplies(replyCount))
              : trial);
    }
  }

  /** A managed server is restarted after an error, but a {@code --connect} server cannot be. */
  private void checkServerReachable(List<Trial> trials) throws TrialFailure {
    for (Trial trial : trials) {
      Measurement measurement = trial.result();
      if (context.getPlacement().getHosts().clientsOnly()
          && measurement.getOutcome() == Outcome.ERROR
          && measurement.client() == null) {
        throw new TrialFailure(measurement.getOutcome(), String.valueOf(measurement.getMessage()));
      }
    }
  }

  /**
   * Stores an error trial for each crash that no trial reports: one between sessions, after the
   * last session, or under warm-up traffic that represents no case.
   */
  private void storeUnreportedCrashes() throws IOException {
    for (Contender contender : contenders) {
      for (TrialFailure crash : contender.takeServerCrashes()) {
        storeCrash(contender, crash, trial -> trial.contender() == contender.getIndex());
      }
      for (TrialFailure crash : contender.takeClientCrashes()) {
        storeCrash(contender, crash, _ -> true);
      }
    }
  }

  /** Stores {@code crash} in the batch's last case, unless an affected trial has its message. */
  private void storeCrash(Contender contender, TrialFailure crash, Predicate<Trial> isAffected)
      throws IOException {
    PendingTrial pendingTrial = createTrials(batch.cases().getLast()).get(contender.getIndex());
    pendingTrial.accumulator().recordFailure(crash.toMessage());
    Trial trial = pendingTrial.toTrial();
    String message = String.valueOf(trial.result().getMessage());
    if (failedTrials.stream()
        .filter(isAffected)
        .noneMatch(
            failedTrial -> String.valueOf(failedTrial.result().getMessage()).startsWith(message))) {
      Measurement measurement =
          trial.result().withMessage(message + " (outside a measured session)");
      storeTrials(List.of(trial.withResult(measurement)));
    }
  }

  @Override
  public void close() {
    context.enterPhase(batch.round(), RunPhase.STOPPING);
    try (ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor()) {
      contenders.forEach(contender -> executor.execute(contender::stopWorkers));
    }
  }
}
