package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.util.Optional;

/** The coordinator's handle to one contender's server, reused across sessions. */
sealed interface ContenderServer permits WorkerServer, AddressServer {
  /** Returns the worker that runs or supervises the server, if any. */
  Optional<Worker> findWorker();

  /** Reserves the port of a server that is about to start, and will bind it only later. */
  default void reservePort(Cell cell) throws TrialFailure, InterruptedException {}

  /**
   * Begins to start the server, unless it is already running or starts with each session. Does not
   * block.
   *
   * @param serverCount the number of servers that may be starting on the same CPUs
   */
  default void requestStart(Cell cell, int serverCount) {}

  /** Waits until the server has started. */
  void awaitStart(Cell cell) throws TrialFailure, InterruptedException;

  /** Begins a session, and returns the endpoint that clients connect to. */
  Endpoint openListener(Cell cell) throws TrialFailure, InterruptedException;

  /**
   * Waits until the server has accepted all connections of {@code cell}. A client's connect returns
   * earlier.
   */
  default void awaitConnections(Cell cell) throws TrialFailure, InterruptedException {}

  /** Starts the server's meter synchronously, so that it covers all timed traffic. */
  void beginTiming(Cell cell) throws TrialFailure, InterruptedException;

  /** Passes the slice schedule to a server that has no worker. Does not block. */
  default void runSchedule(Message.RunSchedule request) {}

  /** Whether this is an external server whose CPU time is available to detect warm-up. */
  default boolean isExternallyMetered() {
    return false;
  }

  /** Returns its processes if it may run on this machine without descending from this JVM. */
  default Optional<ServerProcesses> getLocalProcesses() {
    return Optional.empty();
  }

  /** Undoes what {@link #awaitStart} did to a server that outlives the round. */
  default void releaseResources() {}

  /**
   * Throws the exit cause if the server has exited while its worker is still running. If {@code
   * afterDrop}, the exit of any process that held the listening socket at {@link #openListener}
   * counts.
   */
  default void checkLiveness(Cell cell, boolean afterFailure, boolean afterDrop)
      throws TrialFailure, InterruptedException {}

  /** Returns the server-side state of the connection from {@code peerPort}, if it is observable. */
  default Optional<Message.InspectionResult> inspectConnection(Cell cell, int peerPort)
      throws TrialFailure, InterruptedException {
    return Optional.empty();
  }

  /**
   * Returns the session's resource usage, if known, after the server has received {@code
   * streamBytes} one-way bytes.
   */
  Optional<Message.ServerMeasurement> collectUsage(Cell cell, long streamBytes)
      throws TrialFailure, InterruptedException;

  /** Ends the session, if one has begun. */
  void endSession(Cell cell) throws TrialFailure, InterruptedException;
}
