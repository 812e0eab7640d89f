package dev.socketbench.worker;

import static java.util.Objects.requireNonNull;

import dev.socketbench.core.IoModel;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.linux.CompilerThreads;
import dev.socketbench.linux.WallClock;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import org.jspecify.annotations.Nullable;

/** Handles the coordinator's requests sequentially on one thread. */
public final class RequestDispatcher {
  /** Limits the GC rate: a full GC takes as long as the rest of a short session's setup. */
  private static final long GC_INTERVAL_NANOS = Duration.ofSeconds(2).toNanos();

  private final AddressAllocator addressAllocator = new AddressAllocator();
  private final ClientController clientController = new ClientController();

  /** Cached across sessions, to reuse the threads of hand-off variants. */
  private final Map<String, IoModel> serverModels = new HashMap<>();

  private @Nullable ServerSession serverSession;
  private @Nullable UserWork userWork;
  private @Nullable Profiler profiler;
  private @Nullable ServerSocket reservedSocket;
  private @Nullable ProgramController programController;
  private long nextGcNanos = System.nanoTime();

  /**
   * Returns the response to the JSON request {@code requestLine}. Exceptions become {@code Failed}
   * responses.
   */
  public Message handleRequest(String requestLine) throws InterruptedException {
    try {
      return dispatchRequest(ControlChannel.parseMessage(requestLine, Message.WorkerRequest.class));
    } catch (IOException
        | RuntimeException
        | LinkageError
        | OutOfMemoryError
        | ServiceConfigurationError e) {
      return FailureClassifier.classifyFailure(e);
    }
  }

  private Message dispatchRequest(Message.WorkerRequest request)
      throws IOException, InterruptedException {
    return switch (request) {
      case Message.GetHostInfo(var modelIds) -> HostInfoCollector.collectHostInfo(modelIds);
      case Message.CheckTls checkRequest -> HostInfoCollector.checkTls(checkRequest);
      case Message.CalibrateWork _ ->
          new Message.WorkSpeed(SyntheticCpuWork.measureStepsPerMicrosecond());
      case Message.GetTime _ ->
          new Message.CurrentTime(WallClock.getEpochNanos(InstantSource.system()));
      case Message.Ping(var target) -> target.openConnection(NetworkProbe::measureRoundTrip);
      case Message.StartProfile(var kind) -> {
        profiler =
            programController == null
                ? Profiler.ofThisJvm()
                : new Profiler(new AttachedProfiler(programController::listMembers));
        yield profiler.startProfiling(kind);
      }
      case Message.StopProfile _ -> requireNonNull(profiler).stopProfiling();
      case Message.AwaitJit(long timeoutNanos) -> {
        (programController == null
                ? CompilerThreads.CURRENT
                : programController.findCompilerThreads())
            .awaitIdle(timeoutNanos);
        yield new Message.Done();
      }

      case Message.PinCompilers(boolean pinned) -> {
        CompilerAffinity.setPinned(
            programController == null
                ? List.of(ProcessHandle.current())
                : programController.listAllProcesses(),
            pinned);
        yield new Message.Done();
      }
      case Message.ReservePort(String host, int fromPort, int toPort) -> {
        reservedSocket = NetworkProbe.bindFreePort(host, fromPort, toPort);
        yield new Message.Done();
      }
      case Message.LaunchProgram launchRequest -> {
        programController = new ProgramController(launchRequest, requireNonNull(reservedSocket));
        yield programController.awaitReadiness(launchRequest);
      }
      case Message.RecordSocketHolders _ -> requireNonNull(programController).recordSocketHolders();
      case Message.CheckProgram checkRequest ->
          requireNonNull(programController).checkStatus(checkRequest);
      case Message.StartMeter(int contender) when programController != null ->
          programController.startMeter(contender);
      case Message.RunSchedule scheduleRequest when programController != null ->
          programController.runSchedule(scheduleRequest);
      case Message.CollectUsage _ when programController != null ->
          programController.collectUsage();

      case Message.StartWork(String className) -> {
        userWork = userWork != null ? userWork : new UserWork(className);
        yield new Message.Done();
      }
      case Message.Listen listenRequest -> startServer(listenRequest);
      case Message.AwaitConnections awaitRequest ->
          getServerSession().awaitConnections(awaitRequest);
      case Message.StartMeter _ -> getServerSession().startMeter();
      case Message.RunSchedule scheduleRequest when serverSession != null ->
          getServerSession().runSchedule(scheduleRequest);
      case Message.InspectConnections inspectRequest ->
          getServerSession().inspectConnections(inspectRequest);
      case Message.CollectUsage collectRequest -> getServerSession().collectUsage(collectRequest);

      case Message.Connect connectRequest -> clientController.openConnections(connectRequest);
      case Message.MonitorTraffic(int contender) -> clientController.monitorTraffic(contender);
      case Message.RunSchedule scheduleRequest -> clientController.runSchedule(scheduleRequest);
      case Message.DrainReplies(int contender) -> clientController.drainReplies(contender);
      case Message.AbortTraffic(int contender) -> clientController.createResult(contender, null);

      case Message.Close(int contender) -> {
        closeServer();
        clientController.closeSession(contender);
        if (!clientController.hasOpenSessions()) {
          collectGarbage();
        }
        yield new Message.Done();
      }
    };
  }

  private Message startServer(Message.Listen request) throws IOException {
    closeServer();
    IoModel model =
        serverModels.computeIfAbsent(
            request.cell().get(Axis.SERVER),
            modelName -> ModelRegistry.findModel(modelName).orElseThrow());
    serverSession = new ServerSession(request, model, userWork, addressAllocator);
    return new Message.Listening(serverSession.getEndpoint());
  }

  private ServerSession getServerSession() {
    return requireNonNull(serverSession, "no server is listening");
  }

  private void closeServer() throws IOException {
    ServerSession openSession = serverSession;
    serverSession = null;
    if (openSession != null) {
      openSession.close();
    }
  }

  /** Runs between sessions, so that none inherits much garbage or many direct buffers. */
  private void collectGarbage() {
    if (System.nanoTime() - nextGcNanos >= 0) {
      System.gc();
      nextGcNanos = System.nanoTime() + GC_INTERVAL_NANOS;
    }
  }
}
