package dev.socketbench.runner;

import static dev.socketbench.experiment.plan.Axis.IDLE;

import dev.socketbench.core.Limit;
import dev.socketbench.core.ProtocolMix;
import dev.socketbench.core.Replies;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.WireUsage;
import dev.socketbench.runner.diagnose.SessionDiagnosis;
import dev.socketbench.runner.diagnose.SessionResult;
import dev.socketbench.runner.host.NetworkEmulator;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.runner.placement.SequenceClock;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.RequestSpec;
import dev.socketbench.worker.protocol.WireCounters;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** One contender's connected server and clients in a session. Failures are recorded, not thrown. */
final class ContenderSession {
  private final PendingTrial trial;
  private final int contenderIndex;
  private final Cell cell;
  private final ContenderServer server;
  private final List<Worker> clients;
  private final Timeouts timeouts;
  private final Placement placement;
  private final long seed;
  private final SessionDiagnosis diagnosis = new SessionDiagnosis();
  private Optional<WireCounters> initialEmulatorCounts = Optional.empty();
  private List<Message.ClientMeasurement> clientReports = List.of();
  private boolean hasDroppedRequests;
  private long leadInNanos;
  private long serverContinuationCount;

  ContenderSession(RunContext context, PendingTrial trial) {
    this.trial = trial;
    this.contenderIndex = trial.contender().getIndex();
    this.cell = trial.cell();
    this.server = trial.contender().getServer();
    // With more hosts than connections, the surplus hosts are unused.
    this.clients =
        trial.contender().getClients().stream().limit(cell.getConnectionCount()).toList();
    this.timeouts = context.getTimeouts();
    this.placement = context.getPlacement();
    this.seed = trial.sessionSeeds().nextLong();
    this.serverContinuationCount = getServerContinuationCount();
  }

  PendingTrial getTrial() {
    return trial;
  }

  Stream<Worker> streamWorkers() {
    return Stream.concat(server.findWorker().stream(), clients.stream());
  }

  boolean hasFailed() {
    return diagnosis.getFailure().isPresent();
  }

  void recordFailure(TrialFailure cause) {
    diagnosis.addFailure(cause.toMessage());
  }

  /** Opens the connections, for traffic bounded by {@code limit}. */
  void openConnections(Limit limit, boolean hasLeadIn) throws InterruptedException {
    try {
      Endpoint serverEndpoint = server.openListener(cell);
      clients.forEach(client ->
          client.sendMessage(createConnectRequest(client, serverEndpoint, limit, hasLeadIn)));
      awaitClientReplies();
      if (!hasFailed()) {
        server.awaitConnections(cell);
      }
    } catch (TrialFailure e) {
      recordFailure(e);
    }
  }

  private Message createConnectRequest(
      Worker client, Endpoint serverEndpoint, Limit limit, boolean hasLeadIn) {
    return new Message.Connect(
        contenderIndex,
        cell,
        serverEndpoint,
        computeHostPartition(cell.getConnectionCount(), clients.indexOf(client)),
        computeHostPartition(cell.get(IDLE).intValue(), clients.indexOf(client)),
        getClientLimit(client, limit),
        hasLeadIn,
        timeouts.stallTimeout().toNanos(),
        timeouts.replyTimeout().toNanos(),
        timeouts.trialTimeout().toNanos(),
        placement.findTrustSettings(cell).orElse(null),
        createRequestSpec(clients.indexOf(client)).orElse(null),
        trial.benchmarkCase().sweep().findSlo().isPresent());
  }

  private Optional<RequestSpec> createRequestSpec(int hostIndex) {
    // The contenders may share a server or its database, so each has its own values too.
    int maxHostCount = trial.contender().getClients().size();
    ProtocolMix.Sequence sequence =
        SequenceClock.createSequence(
            contenderIndex * maxHostCount + hostIndex,
            trial.benchmarkCase().cells().size() * maxHostCount);
    return placement
        .getRequestSpecFactory()
        .createSpec(cell, new ProtocolMix.Partition(hostIndex, clients.size(), seed, sequence));
  }

  /**
   * Returns {@code limit} with the offset of {@code client} in the arrival sequence of all hosts.
   */
  Limit getClientLimit(Worker client, Limit limit) {
    int firstConnectionIndex =
        IntStream.range(0, clients.indexOf(client))
            .map(hostIndex -> computeHostPartition(cell.getConnectionCount(), hostIndex))
            .sum();
    return limit.withArrivals(
        limit.arrivals().forConnections(firstConnectionIndex, cell.getConnectionCount()));
  }

  private int computeHostPartition(int totalCount, int hostIndex) {
    return totalCount / clients.size() + (hostIndex < totalCount % clients.size() ? 1 : 0);
  }

  /**
   * Reads one response from each client worker, even after a failure, to keep the control channel
   * synchronized.
   */
  private void awaitClientReplies() throws InterruptedException {
    for (Worker client : clients) {
      try {
        client.receiveReply(Message.Done.class, timeouts.getSetupTimeout(cell));
      } catch (TrialFailure e) {
        recordFailure(e);
      }
    }
  }

  /**
   * Runs the lead-in, and returns its slowest request's latencies, or empty if the session has
   * failed.
   */
  Optional<Histogram> runLeadIn() throws InterruptedException {
    if (hasFailed()) {
      return Optional.empty();
    }
    awaitTraffic();
    leadInNanos =
        clientReports.stream()
            .flatMapToLong(report -> Arrays.stream(report.finishedNanos()))
            .max()
            .orElse(0);
    Measurement.Traffic traffic =
        Measurement.Traffic.sum(
            clientReports.stream().map(Message.ClientMeasurement::traffic).toList(), 1);
    return hasFailed() ? Optional.empty() : Optional.of(traffic.decodeSlowestLatencies());
  }

  /** Marks the start of the traffic that is timed. */
  void beginTiming() throws InterruptedException {
    try {
      server.beginTiming(cell);
    } catch (TrialFailure e) {
      recordFailure(e);
    }
    initialEmulatorCounts = readEmulatorCounts();
  }

  private Optional<WireCounters> readEmulatorCounts() throws InterruptedException {
    Optional<NetworkEmulator> emulator = placement.getLocalHost().findEmulator(cell);
    try {
      return emulator.isEmpty() ? Optional.empty() : Optional.of(emulator.get().readCounters());
    } catch (IOException e) {
      diagnosis.addEmulatorFailure(String.valueOf(e.getMessage()));
      return Optional.empty();
    }
  }

  /** Starts the traffic if necessary, and waits until it ends. */
  void awaitTraffic() throws InterruptedException {
    clientReports = new ArrayList<>();
    clients.forEach(client -> client.sendMessage(new Message.MonitorTraffic(contenderIndex)));
    for (Worker client : clients) {
      try {
        Message.ClientMeasurement report = awaitReport(client);
        clientReports.add(report);
        Replies replies = report.traffic().replies();
        hasDroppedRequests |= replies != null && replies.dropped() > 0;
        if (report.failure() != null) {
          recordFailure(client.toTrialFailure(report.failure()));
        }
      } catch (TrialFailure e) {
        recordFailure(e); // The other hosts' measurements are kept.
      }
    }
  }

  /** Waits for a client's report, verifying each stall report against the server's state. */
  private Message.ClientMeasurement awaitReport(Worker client)
      throws TrialFailure, InterruptedException {
    Message reply = client.receiveReply(Message.class, timeouts.getTrafficTimeout(cell));
    while (reply instanceof Message.StallReport stallReport) {
      Message request =
          isHung(client, stallReport)
              ? new Message.AbortTraffic(contenderIndex)
              : new Message.MonitorTraffic(contenderIndex);
      reply = client.sendRequest(request, Message.class, timeouts.getTrafficTimeout(cell));
    }
    return (Message.ClientMeasurement) reply;
  }

  private boolean isHung(Worker client, Message.StallReport stallReport)
      throws InterruptedException {
    try {
      Optional<Message.InspectionResult> serverInspection =
          server.inspectConnection(cell, stallReport.port());
      long previousCount = serverContinuationCount;
      serverContinuationCount = getServerContinuationCount();
      if (serverContinuationCount != previousCount) {
        return false; // The worker was stopped and continued, so this session will be repeated.
      }
      Message.DrainResult drainResult =
          serverInspection.isEmpty() && stallReport.deadlock() != null
              ? client.sendRequest(
                  new Message.DrainReplies(contenderIndex),
                  Message.DrainResult.class,
                  timeouts.getSetupTimeout(cell))
              : Message.DrainResult.NOT_ATTEMPTED;
      return diagnosis.confirmHang(
          stallReport,
          serverInspection,
          drainResult,
          stallReport.allStalled() ? timeouts.replyTimeout() : timeouts.stallTimeout());
    } catch (TrialFailure e) {
      recordFailure(
          e); // The client cannot distinguish a server frozen in mid-reply from a deadlock.
      return true;
    }
  }

  private long getServerContinuationCount() {
    return server.findWorker().map(Worker::getContinuationCount).orElse(0L);
  }

  /** Returns the latest client reports, with the server's resource usage. */
  SessionResult collectResult(long startNanos) throws InterruptedException {
    boolean isOneWay = !hasFailed() && cell.getWorkload().replyBytes() == 0;
    long exchangeCount =
        clientReports.stream().flatMapToLong(report -> Arrays.stream(report.exchanges())).sum();
    Optional<Message.ServerMeasurement> serverReport = Optional.empty();
    try {
      if (hasFailed() || hasDroppedRequests) {
        server.checkLiveness(cell, hasFailed(), hasDroppedRequests);
      }
      serverReport =
          server.collectUsage(cell, isOneWay ? exchangeCount * cell.getExchangeBytes() : 0);
    } catch (TrialFailure e) {
      diagnosis.addServerFailure(
          e.toMessage(), server.findWorker().filter(Worker::isDisconnected).isPresent());
    }
    Optional<WireUsage> emulatorUsage =
        readEmulatorCounts()
            .flatMap(finalCounters ->
                initialEmulatorCounts.map(initialCounters ->
                    finalCounters.computeUsageSince(initialCounters, cell.getLink())));
    return new SessionResult(
        clientReports, serverReport, emulatorUsage, diagnosis, startNanos, leadInNanos);
  }

  /** Closes the sockets, and stops the workers that cannot be reused. */
  void close() throws InterruptedException {
    for (Message.ClientMeasurement report : clientReports) {
      if (report.traffic().replies() != null) {
        trial.contender().addReplies(report.traffic().replies().total());
      }
    }
    boolean workersReusable = !diagnosis.requiresWorkerRestart();
    try {
      // The server closes first, so that TIME_WAIT holds its one port and not the clients' many.
      server.endSession(cell);
    } catch (TrialFailure _) {
      workersReusable = false;
    }
    for (Worker client : clients) {
      try {
        client.sendRequest(
            new Message.Close(contenderIndex), Message.Done.class, timeouts.getSetupTimeout(cell));
      } catch (TrialFailure _) {
        client.close();
      }
    }
    if (!workersReusable) {
      trial.contender().stopWorkers();
    }
  }
}
