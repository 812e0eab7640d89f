package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.Optional;

/** A server that a worker runs or supervises, and meters. */
abstract sealed class WorkerServer implements ContenderServer permits ModelServer, ProgramServer {
  final Placement placement;
  final Timeouts timeouts;
  final int contenderIndex;
  final Worker worker;

  WorkerServer(RunContext context, int contenderIndex, Worker worker) {
    this.placement = context.getPlacement();
    this.timeouts = context.getTimeouts();
    this.contenderIndex = contenderIndex;
    this.worker = worker;
  }

  @Override
  public Optional<Worker> findWorker() {
    return Optional.of(worker);
  }

  @Override
  public void beginTiming(Cell cell) throws TrialFailure, InterruptedException {
    sendRequest(new Message.StartMeter(contenderIndex), cell);
  }

  /** Sends {@code request}, and waits for {@code Done} with the setup timeout of {@code cell}. */
  final void sendRequest(Message request, Cell cell) throws TrialFailure, InterruptedException {
    sendRequest(request, Message.Done.class, cell, Duration.ZERO);
  }

  final <T extends Message> T sendRequest(
      Message request, Class<T> replyType, Cell cell, Duration extraTimeout)
      throws TrialFailure, InterruptedException {
    return worker.sendRequest(
        request, replyType, timeouts.getSetupTimeout(cell).plus(extraTimeout));
  }
}
