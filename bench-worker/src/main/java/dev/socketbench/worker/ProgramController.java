package dev.socketbench.worker;

import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.CompilerThreads;
import dev.socketbench.linux.CpuPinning;
import dev.socketbench.linux.ExitCodes;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.support.TemporaryDirectories;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Runs and measures an external server program. The program inherits the worker's host, CPU
 * affinity and network namespace, and terminates with the worker.
 */
final class ProgramController {
  private static final long POLL_MILLIS = 20;
  private static final long READY_POLL_MILLIS = 100;

  /** How often to look for a starting JVM, whose compilers may then use the idle CPUs. */
  private static final int POLLS_PER_UNPINNING = 25;

  /** Clients observe a program's exit shortly before its parent process does. */
  private static final long EXIT_TIMEOUT_MILLIS = 500;

  private final String programName;
  private final InetSocketAddress address;
  private final ProgramOutput output;
  private final ProcessSupervisor supervisor;
  private final ServerProcesses serverProcesses;
  private final CpuPinning cpuPinning = new CpuPinning();
  private boolean hasListened;
  private List<ProcessHandle> socketHolders = List.of();
  private Optional<ProcessMeter> meter = Optional.empty();

  /** Releases {@code reservedSocket}, and starts the program on its address. */
  ProgramController(Message.LaunchProgram request, ServerSocket reservedSocket) throws IOException {
    programName = request.program().name();
    address = (InetSocketAddress) reservedSocket.getLocalSocketAddress();
    reservedSocket.close();
    Path outputFile = TemporaryDirectories.createFile();
    outputFile.toFile().deleteOnExit();
    output = new ProgramOutput(outputFile);
    supervisor =
        new ProcessSupervisor(
            request
                .program()
                .buildCommand(address.getAddress().getHostAddress(), address.getPort()),
            outputFile);
    serverProcesses =
        new ServerProcesses(
            address.getAddress().getHostAddress(), address.getPort(), supervisor::listMembers);
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
  }

  private void stop() {
    try {
      cpuPinning.close();
      supervisor.stop();
      logOutput();
    } catch (IOException | InterruptedException e) {
      // The supervisor also terminates the program after this JVM exits.
    }
  }

  private void logOutput() throws IOException {
    System.err.print(output.readNewOutput());
  }

  Message awaitReadiness(Message.LaunchProgram request) throws IOException, InterruptedException {
    long timeoutNanos = request.startupTimeoutNanos();
    long deadlineNanos = System.nanoTime() + timeoutNanos;
    for (int pollCount = 1; !NetworkProbe.acceptsConnection(address); pollCount++) {
      if (pollCount % POLLS_PER_UNPINNING == 0) {
        CompilerAffinity.setPinned(supervisor.listMembers(), false);
      }
      if (supervisor.awaitExitCode(POLL_MILLIS).isPresent()) {
        return createExitFailure();
      }
      if (System.nanoTime() - deadlineNanos > 0) {
        return createFailure(
            ProcFs.forCurrentSystem().isPortListening(address.getPort())
                ? "listens on an address other than "
                    + address.getAddress().getHostAddress()
                    + "; pass it {host}"
                : "did not listen on {port} within "
                    + Units.formatNanos((double) timeoutNanos)
                    + "; raise --stall-timeout to wait longer");
      }
    }
    hasListened = true;
    while (request.readinessRequest() != null || !serverProcesses.identifyProcesses()) {
      Optional<String> probeError =
          request.readinessRequest() != null
              ? ReadinessProbe.probeRequest(address, request.readinessRequest(), request.trust())
              : ReadinessProbe.probeConnection(address);
      if (probeError.isEmpty()) {
        break;
      } else if (supervisor.awaitExitCode(READY_POLL_MILLIS).isPresent()) {
        return createExitFailure();
      } else if (System.nanoTime() - deadlineNanos > 0) {
        return createFailure(
            "was not ready within %s: %s. Check --ready, or raise --stall-timeout to wait longer"
                .formatted(Units.formatNanos((double) timeoutNanos), probeError.get()));
      }
    }
    pinServer();
    logOutput();
    return new Message.Listening(Endpoint.of(address));
  }

  /** A server that a daemon has started does not inherit this worker's CPUs. */
  private void pinServer() throws IOException {
    if (serverProcesses.identifyProcesses()) {
      List<ProcessHandle> externalProcesses = new ArrayList<>(serverProcesses.listMembers());
      externalProcesses.removeAll(supervisor.listMembers());
      cpuPinning.pinProcesses(
          externalProcesses, CpuPinning.readMask(List.of(ProcessHandle.current())));
    }
  }

  /** Must precede a session's connections, to exclude the processes that are forked for them. */
  Message recordSocketHolders() {
    socketHolders = serverProcesses.listSocketHolders();
    return new Message.Done();
  }

  Message checkStatus(Message.CheckProgram request) throws IOException, InterruptedException {
    boolean isDown = request.afterFailure() || serverProcesses.hasExited();
    Optional<Integer> exitCode = supervisor.awaitExitCode(isDown ? EXIT_TIMEOUT_MILLIS : 0);
    if (exitCode.filter(code -> isDown || code != 0 || !hasProcesses()).isPresent()) {
      return createExitFailure();
    }
    if (serverProcesses.hasExited()) {
      return createFailure("is still running, but the process that listened on its port has exited")
          .markServerCrashIf(true);
    }
    if (request.afterDrop() && !socketHolders.stream().allMatch(serverProcesses::isRunning)) {
      return createFailure(
              "dropped requests, and a process that held its listening socket exited during the"
                  + " same session")
          .markServerCrashIf(true);
    }
    return new Message.Done();
  }

  /** A zombie has no command. */
  private boolean hasProcesses() {
    return supervisor.listMembers().stream()
        .anyMatch(process -> process.info().command().isPresent());
  }

  private Message createExitFailure() throws IOException, InterruptedException {
    int exitCode = supervisor.awaitExitCode(0).orElseThrow();
    String advice = "";
    if (exitCode == 0) {
      advice =
          hasProcesses()
              ? " and left processes in the background; make it stay in the foreground"
              : "; it must stay in the foreground and keep accepting connections"
                  + (hasListened ? " (the first one is only our probe of its port)" : "");
    }
    return createFailure("exited with code " + ExitCodes.formatExitCode(exitCode) + advice)
        .markServerCrashIf(!ExitCodes.isExternalTermination(exitCode));
  }

  private Message.Failed createFailure(String description) throws IOException {
    logOutput();
    return new Message.Failed(
        Outcome.ERROR,
        programName
            + " "
            + description
            + (output.getTail().isEmpty()
                ? ". No output was seen, though it may have been buffered"
                : ". Its last output: " + output.getTail()));
  }

  List<ProcessHandle> listMembers() {
    return serverProcesses.listMembers();
  }

  /**
   * Returns the server's processes and the command's, which differ if a daemon has started the
   * server.
   */
  List<ProcessHandle> listAllProcesses() {
    return Stream.concat(listMembers().stream(), supervisor.listMembers().stream())
        .distinct()
        .toList();
  }

  CompilerThreads findCompilerThreads() {
    return CompilerThreads.findInProcesses(
        ProcFs.forCurrentSystem(), listMembers().stream().map(ProcessHandle::pid).toList());
  }

  Message startMeter(int contender) throws IOException {
    // An exit must stay visible to checkStatus(), even if a wrapper script has started a new
    // server.
    if (!serverProcesses.hasExited()) {
      pinServer();
      meter = ProcessMeter.startIfIdentified(contender, serverProcesses);
    }
    return new Message.Done();
  }

  Message runSchedule(Message.RunSchedule request) throws InterruptedException {
    if (meter.isPresent()) {
      meter.get().measureOffSliceUsage(request);
    }
    return new Message.Done();
  }

  /** Returns {@code ServerMeasurement}, or {@code Done} if the server's usage is unknown. */
  Message collectUsage() throws IOException {
    Message response = meter.<Message>flatMap(ProcessMeter::readUsage).orElseGet(Message.Done::new);
    meter = Optional.empty();
    logOutput();
    return response;
  }
}
