package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.File;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An I/O model that runs in a worker JVM. */
final class ModelServer extends WorkerServer {
  /** Longer than the 200 ms TCP timer that can delay a connection that still makes progress. */
  private static final Duration MIN_INSPECTION_WINDOW = Duration.ofMillis(300);

  /** For the constructor of a {@code --work} class, which may start a whole application. */
  private static final Duration WORK_START_TIMEOUT = Duration.ofMinutes(2);

  private final WorkCalibration workCalibration;
  private @Nullable Endpoint listenEndpoint;
  private boolean hasAcceptedConnections;
  private Duration startTimeout = Duration.ZERO;

  ModelServer(RunContext context, int contenderIndex, Worker worker) {
    super(context, contenderIndex, worker);
    this.workCalibration = context.getWorkCalibration();
  }

  @Override
  public void requestStart(Cell cell, int serverCount) {
    if (cell.hasUserWork()) {
      startTimeout = WORK_START_TIMEOUT.multipliedBy(serverCount);
      worker.sendMessage(new Message.StartWork(cell.get(Axis.WORK)));
    }
  }

  @Override
  public void awaitStart(Cell cell) throws TrialFailure, InterruptedException {
    if (cell.hasUserWork()) {
      worker.receiveReply(Message.Done.class, timeouts.getSetupTimeout(cell).plus(startTimeout));
    }
  }

  @Override
  public Endpoint openListener(Cell cell) throws TrialFailure, InterruptedException {
    long workSteps = workCalibration.computeSteps(cell, worker, timeouts.getSetupTimeout(cell));
    Message request = placement.createListenRequest(contenderIndex, cell, workSteps);
    listenEndpoint = sendRequest(request, Message.Listening.class, cell, Duration.ZERO).endpoint();
    return placement.resolveClientTarget(listenEndpoint);
  }

  @Override
  public void awaitConnections(Cell cell) throws TrialFailure, InterruptedException {
    long timeoutNanos = timeouts.getSetupTimeout(cell).heartbeatTimeout().toNanos();
    sendRequest(new Message.AwaitConnections(cell.getSocketCount(), timeoutNanos), cell);
    hasAcceptedConnections = true;
  }

  @Override
  public void beginTiming(Cell cell) throws TrialFailure, InterruptedException {
    if (hasAcceptedConnections) {
      super.beginTiming(cell);
    }
  }

  @Override
  public Optional<Message.InspectionResult> inspectConnection(Cell cell, int peerPort)
      throws TrialFailure, InterruptedException {
    long windowNanos =
        Math.max(MIN_INSPECTION_WINDOW.toNanos(), timeouts.stallTimeout().toNanos() / 4)
            + cell.computeMaxServiceNanos() / cell.get(Axis.PIPELINE);
    Message request = new Message.InspectConnections(peerPort, windowNanos);
    return Optional.of(
        sendRequest(request, Message.InspectionResult.class, cell, Duration.ofNanos(windowNanos)));
  }

  @Override
  public Optional<Message.ServerMeasurement> collectUsage(Cell cell, long streamBytes)
      throws TrialFailure, InterruptedException {
    if (listenEndpoint == null) {
      return Optional.empty();
    }
    long backoffNanos =
        Math.min(cell.getLink().computeMaxBackoffNanos(), timeouts.trialTimeout().toNanos());
    Message request =
        new Message.CollectUsage(streamBytes, timeouts.replyTimeout().toNanos() + backoffNanos);
    return Optional.of(
        sendRequest(request, Message.ServerMeasurement.class, cell, timeouts.trialTimeout()));
  }

  @Override
  public void endSession(Cell cell) throws TrialFailure, InterruptedException {
    try {
      sendRequest(new Message.Close(contenderIndex), cell);
    } catch (TrialFailure e) {
      // A worker that was killed could not remove its socket file.
      if (listenEndpoint != null && listenEndpoint.port() == Endpoint.UNIX_SOCKET_PORT) {
        new File(listenEndpoint.host()).delete();
      }
      throw e;
    } finally {
      listenEndpoint = null;
      hasAcceptedConnections = false;
    }
  }
}
