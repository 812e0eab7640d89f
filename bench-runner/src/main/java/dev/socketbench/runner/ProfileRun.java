package dev.socketbench.runner;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.experiment.plan.Case;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.profile.FlameGraphWriter;
import dev.socketbench.runner.schedule.TrialLength;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.util.Optional;

/** Runs one cell's traffic under the profiler, in JVMs that are not used for measurement. */
record ProfileRun(RunContext context, CaseRun caseRun, PendingTrial trial) {
  /** The kernel timer may limit sampling to 100 Hz. */
  private static final long MIN_DURATION_NANOS = SECONDS.toNanos(3);

  void addProfileTo(FlameGraphWriter flameGraphWriter) throws IOException, InterruptedException {
    Optional<Message.ProfileStacks> stacks = Optional.empty();
    try {
      stacks = trial.hasFailed() ? Optional.empty() : sampleStacks();
    } catch (TrialFailure e) {
      trial.accumulator().recordFailure(e.toMessage());
    }
    Case benchmarkCase = trial.benchmarkCase();
    if (trial.hasFailed()) {
      flameGraphWriter.addFailure(
          benchmarkCase, trial.cell(), String.valueOf(trial.toMeasurement().getMessage()));
    } else if (stacks.isPresent()) {
      flameGraphWriter.addProfile(
          benchmarkCase, trial.cell(), stacks.get(), trial.toMeasurement().getExchangeCount());
    } else {
      flameGraphWriter.addFailure(
          benchmarkCase, trial.cell(), "a server that is already running cannot be profiled");
    }
  }

  private Optional<Message.ProfileStacks> sampleStacks() throws TrialFailure, InterruptedException {
    Worker worker = trial.contender().getServer().findWorker().orElse(null);
    if (worker == null) {
      return Optional.empty();
    }
    Timeouts.RpcTimeout timeout = context.getTimeouts().getSetupTimeout(trial.cell());
    SettingValues settingValues = trial.benchmarkCase().sweep().values();
    worker.sendRequest(
        new Message.StartProfile(settingValues.get(Options.PROFILE)), Message.Done.class, timeout);
    long durationNanos =
        Math.max(
            settingValues.get(Options.DURATION),
            Math.min(MIN_DURATION_NANOS, settingValues.get(Options.TRIAL_TIMEOUT) / 2));
    caseRun.measureSingleTrial(trial, TrialLength.ofNanos(durationNanos));
    return worker.isDisconnected()
        ? Optional.empty()
        : Optional.of(
            worker.sendRequest(new Message.StopProfile(), Message.ProfileStacks.class, timeout));
  }
}
