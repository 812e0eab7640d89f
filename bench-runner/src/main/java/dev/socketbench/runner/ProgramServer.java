package dev.socketbench.runner;

import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An external server program that a worker starts and meters. It listens for a whole round, or
 * until a session fails.
 */
final class ProgramServer extends WorkerServer {
  private final Program program;
  private @Nullable Endpoint endpoint;
  private Optional<ServerProcesses> localProcesses = Optional.empty();
  private boolean isMetering;
  private boolean hasFailed;
  private Duration startTimeout = Duration.ZERO;

  ProgramServer(RunContext context, int contenderIndex, Worker worker, Program program) {
    super(context, contenderIndex, worker);
    this.program = program;
  }

  @Override
  public boolean isExternallyMetered() {
    return true;
  }

  @Override
  public void reservePort(Cell cell) throws TrialFailure, InterruptedException {
    if (endpoint == null) {
      Message.Listen listenRequest = placement.createListenRequest(0, cell, 0);
      sendRequest(
          new Message.ReservePort(
              listenRequest.host(), listenRequest.fromPort(), listenRequest.toPort()),
          cell);
    }
  }

  @Override
  public void requestStart(Cell cell, int serverCount) {
    if (endpoint == null) {
      startTimeout = timeouts.getListenTimeout().multipliedBy(serverCount);
      worker.sendMessage(
          new Message.LaunchProgram(
              program,
              startTimeout.toNanos(),
              placement.getRequestSpecFactory().createReadinessSpec(cell).orElse(null),
              placement.findTrustSettings(cell).orElse(null)));
    }
  }

  @Override
  public void awaitStart(Cell cell) throws TrialFailure, InterruptedException {
    if (endpoint == null) {
      Message.Listening reply =
          worker.receiveReply(
              Message.Listening.class, timeouts.getSetupTimeout(cell).plus(startTimeout));
      endpoint = placement.resolveClientTarget(reply.endpoint());
      if (placement.getHosts().server().equals(HostSpec.LOCAL)
          && cell.getLink().equals(Link.LOOPBACK)) {
        localProcesses =
            Optional.of(new ServerProcesses(endpoint.host(), endpoint.port(), List::of));
      }
    }
  }

  @Override
  public Optional<ServerProcesses> getLocalProcesses() {
    return localProcesses;
  }

  @Override
  public Endpoint openListener(Cell cell) throws TrialFailure, InterruptedException {
    sendRequest(new Message.RecordSocketHolders(), cell);
    return requireNonNull(endpoint);
  }

  @Override
  public void beginTiming(Cell cell) throws TrialFailure, InterruptedException {
    super.beginTiming(cell);
    isMetering = true;
  }

  @Override
  public void checkLiveness(Cell cell, boolean afterFailure, boolean afterDrop)
      throws TrialFailure, InterruptedException {
    hasFailed |= afterFailure;
    checkProgram(cell, afterFailure, afterDrop);
  }

  /** Closes the worker if the program has exited since its last session. */
  void detectExit(Cell cell) throws InterruptedException {
    try {
      if (endpoint != null) {
        checkProgram(cell, false, false);
      }
    } catch (TrialFailure _) {
      // Worker.takeCrash() returns the cause.
    }
  }

  private void checkProgram(Cell cell, boolean afterFailure, boolean afterDrop)
      throws TrialFailure, InterruptedException {
    try {
      sendRequest(new Message.CheckProgram(afterFailure, afterDrop), cell);
    } catch (TrialFailure e) {
      if (worker.isDisconnected()) {
        worker.close();
      } else {
        worker.closeAfterCrash(e);
      }
      throw e;
    }
  }

  @Override
  public Optional<Message.ServerMeasurement> collectUsage(Cell cell, long streamBytes)
      throws TrialFailure, InterruptedException {
    if (!isMetering) {
      return Optional.empty();
    }
    Message reply = sendRequest(new Message.CollectUsage(0, 0), Message.class, cell, Duration.ZERO);
    return reply instanceof Message.ServerMeasurement usage ? Optional.of(usage) : Optional.empty();
  }

  @Override
  public void endSession(Cell cell) {
    isMetering = false;
    if (hasFailed) {
      // Its connections were reset in mid-reply, which may still crash or hang it.
      worker.close();
    }
  }
}
