package dev.socketbench.runner;

import dev.socketbench.experiment.trial.Trial;
import java.io.IOException;

/** Receives each trial on the measuring thread, between measurements. */
public interface TrialSink {
  /** Appends {@code trial} to the result directory. Its warnings have metrics, but no messages. */
  void storeTrial(Trial trial) throws IOException;
}
