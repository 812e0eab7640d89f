package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.socketbench.core.Tls;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.ServerTarget;
import dev.socketbench.runner.diagnose.TrialConditions;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.schedule.Batch;
import dev.socketbench.runner.schedule.BatchJvms;
import dev.socketbench.worker.protocol.Message;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One contender's JVMs for one round. No other contender's server runs in them, so no JIT profile
 * is shared. They start lazily, and restart after a session that may have corrupted their state.
 */
final class Contender {
  private final int contenderIndex;
  private final int roundNumber;
  private final BatchJvms batchJvms;
  private final RunContext context;
  private final WorkerGroup serverWorker;
  private final WorkerGroup clientWorkers;
  private @Nullable ContenderServer server;

  /** The number of http and raw replies not yet counted in a stored trial. */
  private long replyCount;

  /** A program that failed to start is not retried in this round, because that can be slow. */
  private Optional<Message.Failed> startFailure = Optional.empty();

  Contender(RunContext context, Batch batch, int contenderIndex) {
    this.context = context;
    this.roundNumber = batch.round();
    this.batchJvms = batch.getJvms();
    this.contenderIndex = contenderIndex;
    this.serverWorker = new WorkerGroup(context);
    this.clientWorkers =
        batchJvms.sharedClient() ? context.getSharedClients(batchJvms) : new WorkerGroup(context);
  }

  int getIndex() {
    return contenderIndex;
  }

  int getRound() {
    return roundNumber;
  }

  ContenderServer getServer() {
    return requireNonNull(server);
  }

  List<Worker> getClients() {
    return clientWorkers.getWorkers();
  }

  List<Worker> listWorkers() {
    return Stream.concat(serverWorker.getWorkers().stream(), getClients().stream()).toList();
  }

  TrialConditions getTrialConditions(Cell cell) {
    Placement placement = context.getPlacement();
    return new TrialConditions(
        placement.findSkipReason(cell).isEmpty() && placement.sharesCpus(cell),
        placement.mayUseRealNetwork() || server instanceof AddressServer,
        server instanceof ModelServer,
        serverWorker.getTimerResolutionNanos(),
        clientWorkers.getTimerResolutionNanos(),
        serverWorker.getBacklogLimit());
  }

  /**
   * Returns why {@code cell} cannot run: a skip reason, or an earlier failure to start the server.
   */
  Optional<Message.Failed> findStartFailure(Cell cell) {
    return context
        .getPlacement()
        .findSkipReason(cell)
        .map(skipReason -> new Message.Failed(Outcome.SKIPPED, skipReason))
        .or(() -> startFailure);
  }

  /**
   * Launches the workers that are not running, without waiting for them.
   *
   * @throws TrialFailure if a worker cannot start, which would also fail every later trial
   */
  void launchWorkers(Cell cell) throws TrialFailure, InterruptedException {
    detectExits(cell);
    Placement placement = context.getPlacement();
    ServerTarget serverTarget = placement.getServerTargets().resolveServer(cell);
    // An AddressServer has no worker, so it is never replaced.
    if (server == null || (server instanceof WorkerServer && !serverWorker.isRunning())) {
      serverWorker.clearWorkers();
      server =
          switch (serverTarget) {
            case ServerTarget.Model _ ->
                new ModelServer(context, contenderIndex, launchServerWorker(cell));
            case Program program ->
                new ProgramServer(context, contenderIndex, launchServerWorker(cell), program);
            case ServerAddress serverAddress ->
                new AddressServer(
                    serverAddress.address(), contenderIndex, batchJvms.contenders(), placement);
          };
    }
    if (!clientWorkers.isRunning()) {
      clientWorkers.clearWorkers();
      placement.startClients(cell, clientWorkers::addWorker);
    }
  }

  private Worker launchServerWorker(Cell cell) throws TrialFailure, InterruptedException {
    Worker worker = context.getPlacement().startServer(cell);
    serverWorker.addWorker(worker);
    return worker;
  }

  /**
   * Waits for the launched workers, and reserves the server's port.
   *
   * @throws TrialFailure if a worker cannot start
   */
  void awaitWorkers(Cell cell) throws TrialFailure, InterruptedException {
    serverWorker.awaitStart(
        server instanceof ModelServer ? List.of(cell.get(SERVER)) : List.of(),
        describeJvmSettings(SERVER, axis -> !axis.equals(CLIENT)),
        "server-" + (contenderIndex + 1) + "-" + cell.get(SERVER),
        roundNumber);
    clientWorkers.awaitStart(
        List.of(cell.get(CLIENT)),
        describeJvmSettings(CLIENT, axis -> !axis.hasTrait(Axis.Trait.SERVER_ONLY)),
        "client-" + cell.get(CLIENT),
        roundNumber);
    try {
      getServer().reservePort(cell);
    } catch (TrialFailure e) {
      recordStartFailure(e);
    }
  }

  /**
   * Waits for the server to start. Returns a failure if it or the workers cannot run {@code cell}.
   */
  Optional<Message.Failed> awaitServer(Cell cell) throws InterruptedException {
    try {
      getServer().awaitStart(cell);
    } catch (TrialFailure e) {
      recordStartFailure(e);
      return startFailure;
    }
    try {
      checkRequirements(cell);
      return Optional.empty();
    } catch (TrialFailure e) {
      return Optional.of(e.toMessage());
    }
  }

  private void recordStartFailure(TrialFailure cause) {
    serverWorker.stopWorkers();
    startFailure = Optional.of(cause.toMessage());
  }

  /** Detects the program and the workers that have exited since their last session. */
  void detectExits(Cell cell) throws InterruptedException {
    serverWorker.detectExits();
    clientWorkers.detectExits();
    if (server instanceof ProgramServer programServer && serverWorker.isRunning()) {
      programServer.detectExit(cell);
    }
  }

  List<TrialFailure> takeServerCrashes() {
    return serverWorker.takeCrashes();
  }

  /** The clients may be shared. Each crash is returned to the first contender that asks. */
  List<TrialFailure> takeClientCrashes() {
    return clientWorkers.takeCrashes();
  }

  void addReplies(long additionalReplyCount) {
    replyCount += additionalReplyCount;
  }

  long takeReplyCount() {
    long takenReplyCount = replyCount;
    replyCount = 0;
    return takenReplyCount;
  }

  /** Describes a side's model, and its JVM-selecting axes that have non-default values. */
  private String describeJvmSettings(Axis<String> modelAxis, Predicate<Axis<?>> axisFilter) {
    Cell cell = batchJvms.contenders().get(contenderIndex);
    return Axis.ALL.stream()
        .filter(axisFilter)
        .filter(axis -> axis.equals(modelAxis) || !cell.get(axis).equals(Cell.DEFAULT.get(axis)))
        .map(axis -> TextUtils.toSingleLine(axis.describeCellValue(cell)))
        .collect(joining(", "));
  }

  private void checkRequirements(Cell cell) throws TrialFailure, InterruptedException {
    serverWorker.checkRequirements(cell.get(SERVER), cell);
    clientWorkers.checkRequirements(cell.get(CLIENT), cell);
    if (cell.usesTls()) {
      if (server instanceof ModelServer) {
        serverWorker.checkTls(cell.get(SERVER), cell.get(TLS).findProvider().orElseThrow(), cell);
      }
      clientWorkers.checkTls(cell.get(CLIENT), Tls.Provider.JDK, cell);
    }
  }

  boolean hasResourcesFor(List<Cell> cells) {
    return serverWorker.hasResourcesFor(cells) && clientWorkers.hasResourcesFor(cells);
  }

  /** Stops the JVMs that this contender owns. Shared clients keep running. */
  void stopWorkers() {
    if (server != null) {
      server.releaseResources();
    }
    serverWorker.stopWorkers();
    if (!batchJvms.sharedClient()) {
      clientWorkers.stopWorkers();
    }
  }
}
