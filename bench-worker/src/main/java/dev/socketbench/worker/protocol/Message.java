package dev.socketbench.worker.protocol;

import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Tls;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.QueueStats;
import dev.socketbench.experiment.trial.Usage;
import dev.socketbench.experiment.value.ProfileKind;
import dev.socketbench.experiment.value.Program;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A control protocol message. The coordinator sends a request, and the worker sends one response:
 * the type named in the request's Javadoc, or {@link Failed}. A session's sequence is Listen,
 * Connect, AwaitConnections, MonitorTraffic (lead-in), RunSchedule, MonitorTraffic, CollectUsage,
 * Close. A client worker may have sessions with several contenders at once.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "type")
public sealed interface Message {
  /** A request to a server or client worker. */
  sealed interface WorkerRequest extends Message {}

  /** A request to the network emulator. Response: {@link EmulatorStatus}. */
  sealed interface EmulatorRequest extends Message {}

  /** Creates the TUN devices, and starts to forward packets between them. */
  record StartEmulator(Link link, long seed, String serverDevice, String clientDevice)
      implements EmulatorRequest {}

  /** Disables or re-enables delay and packet loss. */
  record BypassEmulator(boolean bypassed) implements EmulatorRequest {}

  record GetEmulatorStatus() implements EmulatorRequest {}

  record EmulatorStatus(WireCounters counters) implements Message {}

  /**
   * Makes a process supervisor run the shell {@code command}. Responses: {@link CommandStarted},
   * then {@link CommandExited}.
   */
  record RunCommand(String command, String outputFile) implements Message {}

  record CommandStarted(long guardPid) implements Message {}

  record CommandExited(int exitCode) implements Message {}

  /** Requests the worker's {@link HostInfo}, including the properties of {@code models}. */
  record GetHostInfo(List<String> models) implements WorkerRequest {}

  /**
   * Starts the server. Response: {@link Listening}.
   *
   * @param fromPort the start of the port range that ends at {@code toPort}; both 0 for an
   *     ephemeral port
   * @param identity the TLS identity, or null for plaintext
   * @param workSteps the number of CPU work steps per request
   */
  record Listen(
      int contender,
      Cell cell,
      String host,
      int fromPort,
      int toPort,
      Credentials.@Nullable Identity identity,
      long workSteps)
      implements WorkerRequest {}

  /**
   * Checks that {@code model} supports TLS as a server with {@code provider}. Response: {@link
   * Done}.
   */
  record CheckTls(String model, Tls.Provider provider) implements WorkerRequest {}

  /**
   * Binds a free port until {@link LaunchProgram}, so that programs that start concurrently get
   * different ports. Response: {@link Done}.
   */
  record ReservePort(String host, int fromPort, int toPort) implements WorkerRequest {}

  /** Starts an external server program on the reserved port. Response: {@link Listening}. */
  record LaunchProgram(
      Program program,
      long startupTimeoutNanos,
      @Nullable RequestSpec readinessRequest,
      Credentials.@Nullable Trust trust)
      implements WorkerRequest {}

  /** Waits until the JIT of the worker, or of its program, is idle. Response: {@link Done}. */
  record AwaitJit(long timeoutNanos) implements WorkerRequest {}

  /**
   * Lets the compiler threads of the worker, or of its program, use all the CPUs of the worker's
   * parent process, or confines them to those of their own JVM again. Response: {@link Done}.
   */
  record PinCompilers(boolean pinned) implements WorkerRequest {}

  /** Resets and starts the server's meter. Response: {@link Done}. */
  record StartMeter(int contender) implements WorkerRequest {}

  /** Records the processes that hold the program's listening socket. Response: {@link Done}. */
  record RecordSocketHolders() implements WorkerRequest {}

  /**
   * Checks the program's status. Response: {@link Done} if it is still running.
   *
   * @param afterDrop whether the session dropped a request, in which case every process of the last
   *     {@link RecordSocketHolders} must also be running
   */
  record CheckProgram(boolean afterFailure, boolean afterDrop) implements WorkerRequest {}

  /** Starts the profiler. Response: {@link Done}. */
  record StartProfile(ProfileKind kind) implements WorkerRequest {}

  /** Stops the profiler. Response: {@link ProfileStacks}. */
  record StopProfile() implements WorkerRequest {}

  /** The samples of {@code event} in collapsed format: one stack and its count per line. */
  record ProfileStacks(String event, String collapsedStacks) implements Message {}

  /**
   * Instantiates the {@code --work} class {@code className} in the server. Response: {@link Done}.
   */
  record StartWork(String className) implements WorkerRequest {}

  /** Measures the server's CPU work rate. Response: {@link WorkSpeed}. */
  record CalibrateWork() implements WorkerRequest {}

  /** Measures the round-trip time to an idle echo server. Response: {@link PingResult}. */
  record Ping(Endpoint target) implements WorkerRequest {}

  /** The round-trip time and the MTU, as properties of the client's environment. */
  record PingResult(Map<String, String> properties) implements Message {}

  /** Requests the worker's wall-clock time. Response: {@link CurrentTime}. */
  record GetTime() implements WorkerRequest {}

  /**
   * Opens this client worker's connections. Response: {@link Done}.
   *
   * @param limit the limit of the first phase: the lead-in if there is one, and otherwise the whole
   *     trial
   * @param replyTimeoutNanos how long all connections may be inactive before a stall is reported
   * @param trust the TLS trust configuration, or null for plaintext
   * @param requestSpec null unless the workload is http or raw
   * @param countsErrors whether traffic continues after a reply fails validation
   */
  record Connect(
      int contender,
      Cell cell,
      Endpoint target,
      int connections,
      int idleConnections,
      Limit limit,
      boolean hasLeadIn,
      long stallTimeoutNanos,
      long replyTimeoutNanos,
      long timeoutNanos,
      Credentials.@Nullable Trust trust,
      @Nullable RequestSpec requestSpec,
      boolean countsErrors)
      implements WorkerRequest {}

  /**
   * Waits until the server has accepted {@code connections} connections, then starts its meter.
   * Response: {@link Done}.
   */
  record AwaitConnections(int connections, long timeoutNanos) implements WorkerRequest {}

  /**
   * Starts the client's traffic if necessary, and waits until it completes or stalls. Response:
   * {@link ClientMeasurement} or {@link StallReport}.
   */
  record MonitorTraffic(int contender) implements WorkerRequest {}

  /**
   * Ends the lead-in and starts the measurement with new meters, on a server or a client. Response:
   * {@link Done}, at the end of an alternating schedule and otherwise at its start.
   *
   * @param limit the limit of each window
   * @param startEpochNanos the schedule's start time on the worker's wall clock
   */
  record RunSchedule(SliceSchedule schedule, Limit limit, long startEpochNanos)
      implements WorkerRequest {}

  /**
   * Observes the server's connections for {@code windowNanos}. Response: {@link InspectionResult}.
   */
  record InspectConnections(int peerPort, long windowNanos) implements WorkerRequest {}

  /**
   * Discards the pending replies on the client's blocked connection. Response: {@link DrainResult}.
   */
  record DrainReplies(int contender) implements WorkerRequest {}

  /**
   * Whether the client could discard the replies, and whether its blocked write then progressed.
   */
  record DrainResult(boolean attempted, boolean writeProgressed) implements Message {
    public static final DrainResult NOT_ATTEMPTED = new DrainResult(false, false);
  }

  /** Aborts the measurement of stalled traffic. Response: {@link ClientMeasurement}. */
  record AbortTraffic(int contender) implements WorkerRequest {}

  /**
   * Stops the server's meter. Response: {@link ServerMeasurement}.
   *
   * @param streamBytes the number of one-way stream bytes that the server must receive first
   */
  record CollectUsage(long streamBytes, long stallTimeoutNanos) implements WorkerRequest {}

  /** Closes the contender's sockets. Response: {@link Done}. */
  record Close(int contender) implements WorkerRequest {}

  /** A part of a large array that later messages refer to; see {@link LargeArrays}. No response. */
  @SuppressWarnings("ArrayRecordComponent")
  record ArrayChunk(int id, int totalBytes, int offset, byte[] bytes) implements Message {}

  record Done() implements Message {}

  record WorkSpeed(long stepsPerMicrosecond) implements Message {}

  record CurrentTime(long epochNanos) implements Message {}

  /**
   * A request or a trial has failed.
   *
   * @param serverCrashed whether the server under test exited or threw an exception by itself
   */
  record Failed(Outcome outcome, String message, boolean serverCrashed) implements Message {
    public Failed(Outcome outcome, String message) {
      this(outcome, message, false);
    }

    public Failed withMessage(String newMessage) {
      return new Failed(outcome, newMessage, serverCrashed);
    }

    /** Returns a copy that is marked as a server crash, if {@code isCrash} and this is an error. */
    public Failed markServerCrashIf(boolean isCrash) {
      return new Failed(outcome, message, isCrash && outcome == Outcome.ERROR);
    }

    public static Failed ofExhaustedResource(String resource) {
      return new Failed(Outcome.EXHAUSTED, "ran out of " + resource);
    }

    public static Failed ofExhaustedThreads(String limitDescription) {
      return ofExhaustedResource(
          "threads; " + limitDescription + "; raise it, or use fewer --connections");
    }

    public static Failed ofExhaustedMemory(String memoryKind) {
      return ofExhaustedResource(
          "memory ("
              + memoryKind
              + "); try --jvm-option=-Xmx..., a smaller --buffer or fewer --connections");
    }
  }

  /**
   * The properties and resource limits of a worker's host. An unknown limit is {@code
   * Long.MAX_VALUE}.
   *
   * @param fileLimit the maximum number of open file descriptors
   * @param threadLimit the maximum number of threads for the worker's user
   * @param backlogLimit the maximum listen backlog
   * @param unavailableReasons the reason why each unavailable model cannot run, keyed by {@link
   *     #formatKey}
   */
  record HostInfo(
      Map<String, String> environment,
      long fileLimit,
      long threadLimit,
      long memoryBytes,
      long heapBytes,
      long timerResolutionNanos,
      long backlogLimit,
      Map<String, String> unavailableReasons)
      implements Message {
    public static String formatKey(String model, Transport transport) {
      return model + "/" + transport;
    }
  }

  record Listening(Endpoint endpoint) implements Message {}

  /**
   * A suspected stall, reported by the client's watchdog. The connections remain open.
   *
   * @param deadlock the client's side of a circular wait, or null if none was detected
   * @param port the local port of the connection that {@code deadlock} describes
   * @param allStalled whether no connection is making progress
   * @param servedCount the number of connections that have received reply bytes
   * @param unservedCount the number of connections that are waiting for their first reply byte
   */
  record StallReport(
      @Nullable Deadlock deadlock, int port, boolean allStalled, int servedCount, int unservedCount)
      implements Message {}

  /**
   * The state of the server's connections during the inspection window.
   *
   * @param blockedConnection a connection with a pending reply and no progress: that of {@code
   *     peerPort}, if it was found
   * @param hasProgress whether any connection made progress
   * @param stalledWorkCall a description of a {@code --work} call that ran for the entire window
   */
  record InspectionResult(
      Deadlock.@Nullable EndpointState blockedConnection,
      boolean hasProgress,
      @Nullable String stalledWorkCall)
      implements Message {}

  /**
   * A client's measurement. The arrays have one element per connection.
   *
   * @param failure the failure that ended the trial early, or null
   * @param finishedNanos relative to the scheduled start of the first window, like the times in
   *     {@code windows}
   * @param starvedCount the number of connections that exceeded the stall timeout while others made
   *     progress
   * @param traffic the totals, without an elapsed time, which depends on the windows of all hosts
   * @param tls the negotiated TLS parameters
   * @param declaredBlocking the value of {@code IoModel.blocks()}, or null if the model does not
   *     override it
   */
  @SuppressWarnings("ArrayRecordComponent")
  record ClientMeasurement(
      @Nullable Failed failure,
      long[] exchanges,
      long[] finishedNanos,
      List<Load.Window> windows,
      long lateExchanges,
      int starvedCount,
      Measurement.Traffic traffic,
      Usage usage,
      @Nullable String tls,
      @Nullable Boolean declaredBlocking,
      long resumedHandshakes,
      @Nullable TcpEvents tcpEvents,
      @Nullable String firstReplyError)
      implements Message {}

  /**
   * The server's measurement.
   *
   * @param streamNanos from the first byte of a one-way stream to its last, on the server's clock
   */
  record ServerMeasurement(
      Usage usage, long streamNanos, @Nullable TcpEvents tcpEvents, @Nullable QueueStats queueStats)
      implements Message {}
}
