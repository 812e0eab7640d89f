package dev.socketbench.runner;

import dev.socketbench.experiment.store.PhaseTimes;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** Sums the time that a run spends in each {@link RunPhase}. Not thread-safe. */
final class PhaseTimer {
  private final LongSupplier nanoClock;
  private final Map<RunPhase, Long> nanosByPhase = new EnumMap<>(RunPhase.class);
  private RunPhase currentPhase = RunPhase.STARTING;
  private long phaseStartNanos;

  PhaseTimer(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
    this.phaseStartNanos = nanoClock.getAsLong();
  }

  RunPhase getPhase() {
    return currentPhase;
  }

  void enterPhase(RunPhase phase) {
    long nowNanos = nanoClock.getAsLong();
    nanosByPhase.merge(currentPhase, nowNanos - phaseStartNanos, Long::sum);
    currentPhase = phase;
    phaseStartNanos = nowNanos;
  }

  /** Returns the times since the previous call. */
  PhaseTimes takeTimes() {
    enterPhase(currentPhase);
    PhaseTimes times =
        new PhaseTimes(
            getNanos(RunPhase.STARTING) + getNanos(RunPhase.STOPPING),
            getNanos(RunPhase.WARMING_UP),
            getNanos(RunPhase.MEASURING),
            getNanos(RunPhase.TIMING),
            getNanos(RunPhase.PROFILING),
            getNanos(RunPhase.REPORTING));
    nanosByPhase.clear();
    return times;
  }

  private long getNanos(RunPhase phase) {
    return nanosByPhase.getOrDefault(phase, 0L);
  }
}
