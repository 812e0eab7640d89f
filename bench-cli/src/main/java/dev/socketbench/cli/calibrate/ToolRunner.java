package dev.socketbench.cli.calibrate;

import dev.socketbench.experiment.value.Cores;
import dev.socketbench.linux.ProcFs;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.runner.host.CpuPlan;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Runs external benchmark tools, with servers pinned to one CPU and clients to another. */
final class ToolRunner implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(3);

  private final CpuPlan.Split cpuSplit = CpuPlan.createForLocalHost().splitCpus(new Cores.Count(1));
  private final List<Process> serverProcesses = new ArrayList<>();

  record Listener(long pid, int port) {}

  /** Runs a client against a server, and returns its output. Both commands contain {port}. */
  static String runServerAndClient(List<String> serverCommand, List<String> clientCommand)
      throws IOException, InterruptedException {
    try (ToolRunner runner = new ToolRunner()) {
      return runner.runClient(withPort(clientCommand, runner.startServer(serverCommand).port()));
    }
  }

  /**
   * Starts {@code command} with a free port in place of {port}, and waits until it is listening.
   */
  Listener startServer(List<String> command) throws IOException, InterruptedException {
    int port;
    try (ServerSocket probeSocket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = probeSocket.getLocalPort();
    }
    Process process =
        new ProcessBuilder(withCpuAffinity(cpuSplit.server(), withPort(command, port)))
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .start();
    serverProcesses.add(process);
    long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
    // Do not poll by connecting: iperf3 serves one client at a time, and would count the connection
    // as one.
    while (!ProcFs.forCurrentSystem().isPortListening(port)) {
      if (!process.isAlive() || System.nanoTime() - deadlineNanos > 0) {
        throw new IOException(command.getFirst() + " did not start to listen");
      }
      Thread.sleep(20);
    }
    return new Listener(process.pid(), port);
  }

  /** Runs {@code command} to completion, and returns its output. */
  String runClient(List<String> command) throws IOException {
    return SystemCommands.runCommand(
        withCpuAffinity(cpuSplit.client(), command), Optional.empty(), TIMEOUT);
  }

  private static List<String> withPort(List<String> command, int port) {
    return command.stream()
        .map(argument -> argument.equals("{port}") ? "" + port : argument)
        .toList();
  }

  private static List<String> withCpuAffinity(List<Integer> cpus, List<String> command) {
    return Stream.concat(CpuPlan.buildTasksetPrefix(cpus).stream(), command.stream()).toList();
  }

  @Override
  public void close() {
    serverProcesses.forEach(serverProcess -> serverProcess.destroyForcibly().onExit().join());
  }
}
