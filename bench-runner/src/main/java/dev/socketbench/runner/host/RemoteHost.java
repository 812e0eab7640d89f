package dev.socketbench.runner.host;

import dev.socketbench.experiment.plan.Cell;
import java.util.Optional;

/** Another machine that can run workers. */
public interface RemoteHost extends AutoCloseable {
  /** Starts a worker. On failure, the message names the host and the remedy. */
  Worker startWorker(String side, Cell cell) throws TrialFailure, InterruptedException;

  /** The address at which others can probably reach this host, once a worker has started. */
  Optional<String> getAddress();

  /** The address at which this host sees the coordinator, once a worker has started. */
  Optional<String> getCoordinatorAddress();

  @Override
  default void close() {}
}
