package dev.socketbench.worker;

import static dev.socketbench.experiment.plan.Axis.SERVER_LOOPS;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.socketbench.core.Backend;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Tuning;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ResourceUsage;
import dev.socketbench.linux.TcpTable;
import dev.socketbench.support.HandOffVariant;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.TcpEvents;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** One contender's server in a server worker, from listen to close. */
final class ServerSession {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(2);

  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
  private final int contender;
  private final Cell cell;
  private final IoModel model;
  private final @Nullable UserWork work;
  private final Backend backend;
  private final Service service;
  private final Optional<Long> initialResidentBytes;
  private final Server server;
  private final Map<String, Long> initialTcpCounters;
  private final int ioThreadCount;

  /** The number of event loops that call {@code work} directly. */
  private final int workLoopCount;

  private @Nullable JvmUsageMeter meter;
  private Optional<OffSliceUsage> offSliceUsage = Optional.empty();

  ServerSession(
      Message.Listen request,
      IoModel model,
      @Nullable UserWork work,
      AddressAllocator addressAllocator)
      throws IOException {
    this.contender = request.contender();
    this.cell = request.cell();
    this.model = model;
    this.work = work;
    Tuning tuning =
        cell.createTuning(
            SERVER_LOOPS, cell.getServerBufferBytes(), Runtime.getRuntime().availableProcessors());
    backend =
        new Backend(
            cell.get(Axis.SERVICE_WAIT),
            (int) cell.get(Axis.SERVICE_POOL).orElse(Backend.NO_POOL),
            createRequestTask(request.workSteps()));
    service =
        new Service(
            cell.getWorkload(), tuning, backend, cause -> firstFailure.compareAndSet(null, cause));
    Credentials.Identity identity = request.identity();
    Tls tls = identity == null ? null : identity.toTls(cell.get(TLS).findProvider().orElseThrow());
    initialResidentBytes = JvmUsageMeter.readResidentBytes();
    server =
        addressAllocator.bindServer(
            request,
            address ->
                tls == null
                    ? model.serve(address, tuning, service)
                    : ((TlsModel) model).serve(address, tuning, service, tls));
    initialTcpCounters = ProcFs.forCurrentSystem().readTcpCounters();
    boolean usesEventLoops = !model.blocks() && !(model instanceof HandOffVariant);
    ioThreadCount =
        usesEventLoops
            ? Math.min(cell.getConnectionCount(), tuning.loops())
            : cell.getConnectionCount();
    workLoopCount = usesEventLoops && work != null ? ioThreadCount : 0;
  }

  private @Nullable Runnable createRequestTask(long stepCount) {
    Runnable cpuTask = stepCount == 0 ? null : new SyntheticCpuWork(stepCount);
    Runnable userTask = work == null ? null : work.createTask(firstFailure);
    if (cpuTask == null || userTask == null) {
      return cpuTask == null ? userTask : cpuTask;
    }
    return () -> {
      cpuTask.run();
      userTask.run();
    };
  }

  Endpoint getEndpoint() {
    return Endpoint.of(server.address());
  }

  Message awaitConnections(Message.AwaitConnections request) throws InterruptedException {
    Optional<Message> failureResponse =
        awaitCount(
            service::acceptedCount, request.connections(), request.timeoutNanos(), "connections");
    Message meterResponse = startMeter();
    return failureResponse.orElse(meterResponse);
  }

  /** Discards earlier statistics, such as those of the lead-in, and starts a new meter. */
  Message startMeter() {
    var _ = getAndResetQueueStats();
    meter = JvmUsageMeter.createStartedMeter();
    return new Message.Done();
  }

  /** Measures the CPU time used during the other contenders' slices. */
  Message runSchedule(Message.RunSchedule request) throws InterruptedException {
    offSliceUsage =
        OffSliceUsage.measureSchedule(
            request,
            contender,
            () -> JvmUsageMeter.readOtherThreadsCpuNanos(ResourceUsage.readCurrentUsage()));
    return new Message.Done();
  }

  /**
   * Waits until {@code countSupplier} reaches {@code expectedCount}. Returns a failure if the
   * server fails or {@code countSupplier} is unchanged for {@code stallTimeoutNanos}.
   */
  private Optional<Message> awaitCount(
      LongSupplier countSupplier, long expectedCount, long stallTimeoutNanos, String unitName)
      throws InterruptedException {
    long previousCount = -1;
    long stalledNanos = 0;
    while (true) {
      Throwable cause = firstFailure.get();
      long currentCount = countSupplier.getAsLong();
      if (cause != null) {
        return Optional.of(FailureClassifier.classifyFailure(cause).markServerCrashIf(true));
      } else if (currentCount >= expectedCount) {
        return Optional.empty();
      }
      stalledNanos = currentCount == previousCount ? stalledNanos + POLL_INTERVAL.toNanos() : 0;
      previousCount = currentCount;
      if (stalledNanos > stallTimeoutNanos) {
        return Optional.of(
            new Message.Failed(
                Outcome.STALLED,
                "the server received only %s of %s %s"
                    .formatted(currentCount, expectedCount, unitName)));
      }
      Thread.sleep(POLL_INTERVAL);
    }
  }

  Message inspectConnections(Message.InspectConnections request) throws InterruptedException {
    Set<Service.ConnectionState> initialStates = Set.copyOf(service.connections());
    NANOSECONDS.sleep(request.windowNanos());
    List<Service.ConnectionState> currentStates = service.connections();
    // Unix-domain sockets have no ports, and NAT changes them. In those cases any connection
    // matches.
    boolean isPeerKnown =
        currentStates.stream()
            .anyMatch(connectionState -> connectionState.peerPort() == request.peerPort());
    Optional<Deadlock.EndpointState> blockedConnection =
        currentStates.stream()
            .filter(
                connectionState -> !isPeerKnown || connectionState.peerPort() == request.peerPort())
            .filter(connectionState ->
                connectionState.owedBytes() > 0 && initialStates.contains(connectionState))
            .findFirst()
            .map(this::describeConnection);
    Optional<String> stalledCall =
        Optional.ofNullable(work)
            .flatMap(userWork -> userWork.describeStalledCall(request.windowNanos()));
    return new Message.InspectionResult(
        blockedConnection.orElse(null),
        !initialStates.containsAll(currentStates),
        stalledCall.orElse(null));
  }

  private Deadlock.EndpointState describeConnection(Service.ConnectionState connectionState) {
    Optional<TcpTable.Row> socketRow =
        ProcFs.forCurrentSystem().findConnection(getEndpoint().port(), connectionState.peerPort());
    return new Deadlock.EndpointState(
        "waiting to write a reply, not reading",
        connectionState.writtenBytes(),
        connectionState.readBytes(),
        connectionState.owedBytes(),
        socketRow.map(TcpTable.Row::sendQueueBytes).orElse(null),
        socketRow.map(TcpTable.Row::receiveQueueBytes).orElse(null));
  }

  Message collectUsage(Message.CollectUsage request) throws InterruptedException {
    LongSupplier receivedBytesSupplier =
        () ->
            request.streamBytes() == 0
                ? 0
                : service.connections().stream()
                    .mapToLong(Service.ConnectionState::readBytes)
                    .sum();
    Optional<Message> failureResponse =
        awaitCount(
            receivedBytesSupplier, request.streamBytes(), request.stallTimeoutNanos(), "bytes");
    if (failureResponse.isPresent() || meter == null) {
      return failureResponse.orElse(new Message.Failed(Outcome.SKIPPED, "the trial never started"));
    }
    Usage usage =
        meter.readUsage(
            ioThreadCount, 0, initialResidentBytes, offSliceUsage, service.settings().orElse(null));
    LongSummaryStatistics readTimes =
        service.connections().stream()
            .filter(connectionState -> connectionState.readBytes() > 0)
            .flatMapToLong(connectionState ->
                LongStream.of(connectionState.firstReadNanos(), connectionState.lastReadNanos()))
            .summaryStatistics();
    return new Message.ServerMeasurement(
        usage,
        readTimes.getCount() == 0 ? 0 : readTimes.getMax() - readTimes.getMin(),
        TcpEvents.computeDelta(initialTcpCounters, ProcFs.forCurrentSystem().readTcpCounters()),
        getAndResetQueueStats());
  }

  /** Returns the pool, hand-off and {@code --work} statistics since the previous call. */
  private @Nullable QueueStats getAndResetQueueStats() {
    boolean hasPool = cell.get(Axis.SERVICE_POOL).isPresent();
    boolean hasHandOff = cell.findHandOff().isPresent();
    return hasPool || hasHandOff || work != null
        ? new QueueStats(
            hasPool ? backend.takePoolUse() : null,
            hasHandOff ? backend.takeHandOffUse() : null,
            work == null ? 0 : work.getAndResetNanos(),
            workLoopCount)
        : null;
  }

  void close() throws IOException {
    if (work != null && work.isRunning()) {
      // Closing could block indefinitely on that call, so the coordinator terminates this JVM.
      throw new IOException("--work is still running");
    }
    boolean hasPendingReplies =
        service.connections().stream().anyMatch(connectionState -> connectionState.owedBytes() > 0);
    server.close();
    if (hasPendingReplies && model instanceof HandOffVariant handOffVariant) {
      handOffVariant.close(); // Or the next session would queue behind this one's requests.
    }
    if (server.address() instanceof UnixDomainSocketAddress unixAddress) {
      Files.deleteIfExists(unixAddress.getPath());
    }
  }
}
