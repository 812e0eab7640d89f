package dev.socketbench.runner;

import dev.socketbench.experiment.trial.Trial;

/** The current activity of a run, for the progress display and the recorded phase times. */
public enum RunPhase {
  STARTING,
  WARMING_UP,
  /** The untimed parts of a measured session: connect, lead-in and close. */
  MEASURING,
  /** The timed traffic of a measured session. A listener must return at once. */
  TIMING,
  PROFILING,
  STOPPING,
  REPORTING;

  /** Receives a run's progress. Calls never overlap, but may come from different threads. */
  public interface Listener {
    void onPhaseEntered(int round, RunPhase phase);

    /** Receives one warm-up session of one contender as a redacted trial, which is not stored. */
    default void onWarmUpSession(Trial trial) {}

    /** Is called between {@code round} and the next round, while no server is running. */
    default void onRoundCompleted(int round) {}
  }
}
