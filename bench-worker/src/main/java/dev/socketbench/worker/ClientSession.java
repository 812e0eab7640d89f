package dev.socketbench.worker;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.CLIENT_LOOPS;
import static dev.socketbench.experiment.plan.Axis.TLS_RESUMPTION;

import dev.socketbench.core.Client;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.ProtocolMix;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.HistogramCodec;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.RequestTraffic;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.support.TlsChannel;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import dev.socketbench.worker.protocol.TcpEvents;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One contender's connections in a client worker, from connect to close. */
final class ClientSession implements Watchdog.TrafficSource {
  /** Idle connections carry no traffic, so they bypass the client model. */
  private final List<SocketChannel> idleChannels = new ArrayList<>();

  private final Optional<Long> initialResidentBytes = JvmUsageMeter.readResidentBytes();
  private final Map<String, Long> initialTcpCounters = ProcFs.forCurrentSystem().readTcpCounters();
  private final Message.Connect request;

  private final Load load;
  private final Client client;
  private final @Nullable Tls tls;
  private final Watchdog watchdog;
  private final @Nullable Boolean declaredBlockingMode;
  private final int ioThreadCount;
  private final int threadCount;
  private JvmUsageMeter meter = new JvmUsageMeter();
  private long leadInReplyBytes;
  private long untimedResumptionCount;
  private boolean hasStarted;

  /** The scheduled start of the first window, relative to {@code load.elapsedNanos()}. */
  private long originNanos;

  ClientSession(Message.Connect request) throws IOException {
    this.request = request;
    Cell cell = request.cell();
    IoModel model = ModelRegistry.findModel(cell.get(CLIENT)).orElseThrow();
    declaredBlockingMode = findDeclaredBlocking(model);
    load = createLoad(request);
    Tuning tuning =
        cell.createTuning(
            CLIENT_LOOPS,
            request.requestSpec() == null ? load.readBytes() : cell.getBufferBytes(),
            Runtime.getRuntime().availableProcessors());
    Credentials.Trust trust = request.trust();
    tls = trust == null ? null : trust.toTls(cell.get(TLS_RESUMPTION));
    int initialThreadCount = JvmUsageMeter.getThreadCount();
    client =
        request
            .target()
            .openConnection(targetAddress ->
                openConnections(model, targetAddress, tuning, request.idleConnections()));
    threadCount = JvmUsageMeter.getThreadCount() - initialThreadCount;
    ioThreadCount =
        model.blocks() ? request.connections() : Math.min(request.connections(), tuning.loops());
    watchdog = new Watchdog(this, model.blocks(), request);
  }

  private static Load createLoad(Message.Connect request) {
    Workload workload = request.cell().getWorkload();
    if (request.requestSpec() != null) {
      ProtocolMix mix = request.requestSpec().toMix(request.target().port(), request.connections());
      return Load.following(
          request.countsErrors() ? mix.countingErrors() : mix,
          workload.pipeline(),
          request.limit(),
          request.hasLeadIn());
    }
    return request.hasLeadIn()
        ? Load.withLeadIn(workload, request.limit(), request.connections())
        : new Load(workload, request.limit(), request.connections());
  }

  /** Returns {@code model.blocks()}, or null if the model does not override that method. */
  static @Nullable Boolean findDeclaredBlocking(IoModel model) {
    try {
      return model.getClass().getMethod("blocks").getDeclaringClass() == IoModel.class
          ? null
          : model.blocks();
    } catch (NoSuchMethodException e) {
      throw new LinkageError("IoModel has no blocks()", e);
    }
  }

  private Client openConnections(
      IoModel model, SocketAddress targetAddress, Tuning tuning, int idleConnectionCount)
      throws IOException {
    try {
      while (idleChannels.size() < idleConnectionCount) {
        SocketChannel channel = Transport.of(targetAddress).openChannel();
        idleChannels.add(channel);
        tuning.applyTo(channel);
        channel.connect(targetAddress);
        if (tls != null) {
          var _ = TlsChannel.openAndHandshake(channel, tls, 1);
        }
      }
      return tls == null
          ? model.connect(targetAddress, tuning, load.flows())
          : ((TlsModel) model).connect(targetAddress, tuning, load.flows(), tls);
    } catch (IOException e) {
      closeIdleChannels();
      throw e;
    }
  }

  /** Returns the number of threads started while connecting. */
  int getThreadCount() {
    return threadCount;
  }

  JvmUsageMeter getMeter() {
    return meter;
  }

  /**
   * Starts the traffic on the first call. Returns {@code Done}, {@code Failed} or {@code
   * StallReport}.
   */
  Message monitorTraffic() throws InterruptedException {
    if (!hasStarted) {
      hasStarted = true;
      untimedResumptionCount = countResumptions();
      meter.start();
      load.start(client::start);
    }
    return watchdog.monitorTraffic();
  }

  void pollProgress() {
    watchdog.pollProgress();
  }

  Message drainReplies() throws InterruptedException {
    return watchdog.drainReplies(client::discardReplies);
  }

  /** Ends the lead-in and schedules {@code slots}. The caller must start the new meter. */
  void startSchedule(Limit limit, long originNanoTime, List<SliceSchedule.Slot> slots) {
    leadInReplyBytes = sumReplyBytes();
    untimedResumptionCount = countResumptions();
    meter = new JvmUsageMeter();
    originNanos = originNanoTime - System.nanoTime() + load.elapsedNanos();
    load.proceed(
        limit, slots.stream().mapToLong(slot -> originNanos + slot.startNanos()).toArray());
  }

  /**
   * Returns the measurement. RSS growth is reported only if {@code isOnlyContender}, because
   * contenders share the JVM's memory.
   */
  Message.ClientMeasurement createResult(
      Message.@Nullable Failed failure, boolean isOnlyContender, int otherContenderThreadCount) {
    long nowNanos = getElapsedNanos();
    Usage usage =
        meter.readUsage(
            ioThreadCount,
            otherContenderThreadCount,
            initialResidentBytes.filter(_ -> isOnlyContender),
            Optional.empty(),
            client.settings());
    List<Load.FlowState> flowStates =
        IntStream.range(0, getConnectionCount()).mapToObj(load::state).toList();
    return new Message.ClientMeasurement(
        failure != null ? addTlsDiagnosis(failure) : watchdog.findExtraBytesFailure().orElse(null),
        flowStates.stream().mapToLong(Load.FlowState::exchanges).toArray(),
        flowStates.stream()
            .mapToLong(flowState ->
                flowState.finishedNanos() > 0 ? flowState.finishedNanos() - originNanos : nowNanos)
            .toArray(),
        load.windows().stream()
            .map(window ->
                new Load.Window(
                    window.beganNanos() - originNanos, window.elapsedNanos(), window.exchanges()))
            .toList(),
        flowStates.stream().mapToLong(Load.FlowState::lateExchanges).sum(),
        watchdog.getStarvedCount(),
        createTraffic(flowStates.stream().mapToLong(Load.FlowState::exchanges).sum()),
        usage,
        tls == null ? null : tls.negotiated().orElse(null),
        declaredBlockingMode,
        countResumptions() - untimedResumptionCount,
        watchdog.addReplyWaits(
            TcpEvents.computeDelta(
                initialTcpCounters, ProcFs.forCurrentSystem().readTcpCounters())),
        load.firstReplyError().orElse(null));
  }

  private Measurement.Traffic createTraffic(long exchangeCount) {
    long requestBytes =
        request.requestSpec() == null ? exchangeCount * request.cell().getExchangeBytes() : 0;
    Map<String, RequestTraffic> requests = new LinkedHashMap<>();
    for (Load.RequestResult result : load.requestResults()) {
      requestBytes += result.requestBytes();
      if (!result.name().isEmpty()) {
        requests.put(
            result.name(),
            new RequestTraffic(
                result.exchanges(),
                result.exchangesPerSecond(),
                HistogramCodec.encodeIfNotEmpty(result.latencies()),
                result.requestBytes(),
                result.receivedBytes(),
                result.replies()));
      }
    }
    return new Measurement.Traffic(
        requestBytes,
        exchangeCount,
        0,
        HistogramCodec.encodeIfNotEmpty(load.latencies()),
        sumReplyBytes() - leadInReplyBytes,
        request.requestSpec() == null ? null : load.replyCounts(),
        requests);
  }

  private long countResumptions() {
    return tls == null ? 0 : tls.resumedHandshakes();
  }

  /** Skips the TLS probe after a valid reply, which rules out a TLS mismatch. */
  private Message.Failed addTlsDiagnosis(Message.Failed failure) {

    boolean hasReply =
        request.requestSpec() == null ? sumReplyBytes() > 0 : load.replyCounts().total() > 0;
    return hasReply ? failure : TlsProbe.addDiagnosis(failure, request);
  }

  private long sumReplyBytes() {
    return IntStream.range(0, getConnectionCount())
        .mapToLong(i -> load.state(i).receivedBytes())
        .sum();
  }

  int getConnectionCount() {
    return load.flows().size();
  }

  @Override
  public Load.FlowState getFlowState(int index) {
    return load.state(index);
  }

  @Override
  public OptionalInt getUnreadBytes(int index) {
    return client.unreadBytes(index);
  }

  @Override
  public long getElapsedNanos() {
    return load.elapsedNanos() - originNanos;
  }

  @Override
  public boolean awaitEnd(Duration timeout) throws InterruptedException {
    return load.awaitEnd(timeout);
  }

  @Override
  public Optional<Throwable> findFailure() {
    return load.failure();
  }

  void close() throws IOException {
    // After a lead-in the flows wait indefinitely, and a model need not detect close() while
    // waiting.
    load.finishAfterLeadIn();
    client.close();
    closeIdleChannels();
  }

  private void closeIdleChannels() throws IOException {
    for (SocketChannel channel : idleChannels) {
      channel.close();
    }
    idleChannels.clear();
  }
}
