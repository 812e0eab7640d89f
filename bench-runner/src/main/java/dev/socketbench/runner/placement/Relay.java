package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.TRANSPORT;

import dev.socketbench.core.Transport;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.runner.host.ProcessTransport;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.util.List;

/** Relays the control channel between an agent's connection and the worker started for it. */
final class Relay {
  private Relay() {}

  /** Returns after either side has disconnected and the worker has been terminated. */
  static void run(List<String> workerCommand, ControlChannel coordinatorChannel, Socket socket)
      throws IOException {
    ProcessBuilder processBuilder = new ProcessBuilder(workerCommand);
    processBuilder.environment().remove(Agent.TOKEN_VARIABLE);
    Process process = processBuilder.start();
    try {
      ControlChannel workerChannel = ControlChannel.openToChild(process);
      ControlChannel stderrChannel =
          new ControlChannel(
              process.getErrorStream(),
              OutputStream.nullOutputStream(),
              ControlChannel.REPLY_LIMIT_BYTES);
      DaemonThreads.startThread(
          "worker-errors", () -> copyLines(stderrChannel, coordinatorChannel));
      DaemonThreads.startThread(
          "worker-replies",
          () -> {
            try (socket) {
              copyLines(workerChannel, coordinatorChannel);
            }
          });
      for (String line = coordinatorChannel.readLine();
          line != null;
          line = coordinatorChannel.readLine()) {
        if (line.isEmpty() || isAllowed(line)) {
          workerChannel.writeLine(line);
        } else {
          String reason =
              "the agent refuses a malformed request, or one that names a file or a program";
          coordinatorChannel.sendMessage(new Message.Failed(Outcome.ERROR, reason));
          return;
        }
      }
    } finally {
      new ProcessTransport(process).terminateWorker(false);
    }
  }

  private static void copyLines(ControlChannel source, ControlChannel destination)
      throws IOException {
    for (String line = source.readLine(); line != null; line = source.readLine()) {
      destination.writeLine(line);
    }
  }

  /** A Unix-domain socket is a file, and no path or command is taken from the network. */
  private static boolean isAllowed(String line) {
    try {
      return switch (ControlChannel.parseMessage(line)) {
        case Message.Listen listenRequest ->
            listenRequest.cell().get(TRANSPORT) == Transport.TCP && listenRequest.fromPort() >= 0;
        case Message.Connect connectRequest ->
            connectRequest.target().port() != Endpoint.UNIX_SOCKET_PORT;
        case Message.Ping pingRequest -> pingRequest.target().port() != Endpoint.UNIX_SOCKET_PORT;
        case Message.LaunchProgram _ -> false;
        default -> true;
      };
    } catch (IOException | RuntimeException e) {
      return false;
    }
  }
}
