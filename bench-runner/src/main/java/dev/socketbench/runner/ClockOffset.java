package dev.socketbench.runner;

import static java.util.Comparator.comparingLong;

import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Message;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * A worker's wall clock minus the coordinator's, accurate to half a round trip. It is used only to
 * align slices: no metric is computed from two clocks.
 */
record ClockOffset(long offsetNanos, long roundTripNanos) {
  private static final int PROBE_COUNT = 5;

  static ClockOffset of(Worker worker, LongSupplier clock, Timeouts.RpcTimeout timeout)
      throws TrialFailure, InterruptedException {
    if (worker.getHost().equals(Environment.LOCAL)) {
      return new ClockOffset(0, 0);
    }
    List<ClockOffset> probes = new ArrayList<>();
    while (probes.size() < PROBE_COUNT) {
      long sendTimeNanos = clock.getAsLong();
      long workerTimeNanos =
          worker
              .sendRequest(new Message.GetTime(), Message.CurrentTime.class, timeout)
              .epochNanos();
      long rttNanos = clock.getAsLong() - sendTimeNanos;
      probes.add(new ClockOffset(workerTimeNanos - sendTimeNanos - rttNanos / 2, rttNanos));
    }
    return Collections.min(probes, comparingLong(ClockOffset::roundTripNanos));
  }
}
