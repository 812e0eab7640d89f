package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.TRANSPORT;
import static java.util.Objects.requireNonNull;

import dev.socketbench.core.Tls;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Message;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

/** The workers of one side, one per host, and their reported capabilities. */
final class WorkerGroup {
  /** File descriptors that a JVM needs in addition to its sockets: jars, selectors and pipes. */
  private static final int RESERVED_DESCRIPTORS = 64;

  private final RunContext context;
  private final List<Worker> workers = new ArrayList<>();
  private final Map<Worker, Message.HostInfo> capabilitiesByWorker = new LinkedHashMap<>();
  private final List<TrialFailure> crashes = new ArrayList<>();

  WorkerGroup(RunContext context) {
    this.context = context;
  }

  List<Worker> getWorkers() {
    return List.copyOf(workers);
  }

  boolean isRunning() {
    return !workers.isEmpty() && workers.stream().noneMatch(Worker::isDisconnected);
  }

  /** Stops and removes all workers. */
  void clearWorkers() {
    stopWorkers();
    collectCrashes();
    workers.clear();
    capabilitiesByWorker.clear();
  }

  /** Detects the workers that have exited since their last reply. */
  void detectExits() throws InterruptedException {
    for (Worker worker : workers) {
      worker.detectExit();
    }
  }

  /** Returns the crashes of the current and of the replaced workers, each only once. */
  List<TrialFailure> takeCrashes() {
    collectCrashes();
    List<TrialFailure> takenCrashes = List.copyOf(crashes);
    crashes.clear();
    return takenCrashes;
  }

  private void collectCrashes() {
    workers.forEach(worker -> worker.takeCrash().ifPresent(crashes::add));
  }

  void addWorker(Worker worker) {
    workers.add(worker);
  }

  /**
   * Waits for new workers to start, sends their output to the log {@code logName}, and stores their
   * environments with {@code cellDescription}.
   */
  void awaitStart(List<String> modelIds, String cellDescription, String logName, int roundNumber)
      throws TrialFailure, InterruptedException {
    for (Worker worker : workers) {
      if (!capabilitiesByWorker.containsKey(worker)) {
        // The heading precedes the first line, so a worker without output creates no log.
        var logHeading =
            new AtomicReference<>(
                "# Started in round " + roundNumber + ", " + cellDescription + "\n");
        worker.setLogSink(line -> context.appendLog(logName, logHeading.getAndSet("") + line));
        Message.HostInfo capabilities = worker.queryCapabilities(modelIds);
        capabilitiesByWorker.put(worker, capabilities);
        context.storeEnvironment(
            new Environment(
                worker.getSide(),
                worker.getHost(),
                capabilities.environment(),
                List.of(cellDescription)));
      }
    }
  }

  /** Throws if a worker cannot run {@code modelId} with {@code provider}. */
  void checkTls(String modelId, Tls.Provider provider, Cell cell)
      throws TrialFailure, InterruptedException {
    Timeouts.RpcTimeout timeout = context.getTimeouts().getSetupTimeout(cell);
    for (Worker worker : workers) {
      worker.sendRequest(new Message.CheckTls(modelId, provider), Message.Done.class, timeout);
    }
  }

  /** Throws if a worker lacks {@code modelId}, or the file descriptors for {@code cell}. */
  void checkRequirements(String modelId, Cell cell) throws TrialFailure {
    String modelKey = Message.HostInfo.formatKey(modelId, cell.get(TRANSPORT));
    for (Worker worker : workers) {
      Message.HostInfo hostInfo = requireNonNull(capabilitiesByWorker.get(worker));
      String unavailableReason = hostInfo.unavailableReasons().get(modelKey);
      if (unavailableReason != null) {
        throw new TrialFailure(
            Outcome.SKIPPED, modelId + " cannot run as " + worker + ": " + unavailableReason);
      }
      int socketCount = cell.getSocketCount() / workers.size();
      if (socketCount + RESERVED_DESCRIPTORS > hostInfo.fileLimit()) {
        throw new TrialFailure(
            Outcome.EXHAUSTED,
            "%s: %s need more file descriptors than the limit of %s; raise it (ulimit -n %s) or use fewer --connections"
                .formatted(
                    worker,
                    TextUtils.formatCount(socketCount, "connection"),
                    hostInfo.fileLimit(),
                    socketCount + 1024));
      }
    }
  }

  long getTimerResolutionNanos() {
    return capabilitiesByWorker.values().stream()
        .mapToLong(Message.HostInfo::timerResolutionNanos)
        .max()
        .orElse(0);
  }

  long getBacklogLimit() {
    return capabilitiesByWorker.values().stream()
        .mapToLong(Message.HostInfo::backlogLimit)
        .min()
        .orElse(Long.MAX_VALUE);
  }

  /**
   * Whether each host has enough descriptors, threads and heap to run {@code cells} concurrently.
   */
  boolean hasResourcesFor(List<Cell> cells) {
    long socketCount = cells.stream().mapToLong(Cell::getSocketCount).sum();
    long bufferBytes = cells.stream().mapToLong(WorkerGroup::estimateBufferBytes).sum();
    // Both ends of a connection may use a thread, and other processes count towards the limit.
    return capabilitiesByWorker.values().stream()
        .allMatch(hostInfo ->
            socketCount + (long) RESERVED_DESCRIPTORS * cells.size() <= hostInfo.fileLimit()
                && 4 * socketCount <= hostInfo.threadLimit()
                && bufferBytes <= hostInfo.heapBytes() / 4);
  }

  private static long estimateBufferBytes(Cell cell) {
    long bufferBytes = Math.max(cell.getMaxMessageBytes(), cell.getServerBufferBytes());
    long tlsBytes = cell.usesTls() ? 3L * Tls.RECORD_BYTES * cell.getSocketCount() : 0;
    return (cell.getSocketCount() + 2L) * bufferBytes + tlsBytes;
  }

  /** Stops the workers. Later requests to them fail. */
  void stopWorkers() {
    workers.forEach(Worker::close);
  }
}
