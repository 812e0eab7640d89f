package dev.socketbench.runner.placement;

import static java.util.Objects.requireNonNullElse;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.runner.host.RemoteHost;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.ControlChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.UnknownHostException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The coordinator's side of a host that runs an {@link Agent}. */
final class AgentHost implements RemoteHost {
  private static final int TIMEOUT_MILLIS = 10_000;

  /** One ID per coordinator JVM, because a run may use the same agent for both sides. */
  private static final String RUN_ID = Handshake.generateRandomHex();

  private final HostSpec.Agent hostSpec;
  private final String token;
  private @Nullable AgentConnection reservationConnection;

  private record AgentConnection(Socket socket, ControlChannel controlChannel)
      implements Worker.WorkerTransport {
    @Override
    public String describeExit() {
      return "the worker or its agent has gone";
    }

    @Override
    public void terminateWorker(boolean isResponsive) {
      Handshake.closeSocketQuietly(socket);
    }
  }

  /** Nothing is contacted before a worker is started. */
  AgentHost(HostSpec.Agent hostSpec) {
    this.hostSpec = hostSpec;
    String errorMessage =
        "%s needs its token; set %s to the token that the agent printed"
            .formatted(hostSpec, Agent.TOKEN_VARIABLE);
    this.token =
        Agent.findEnvironmentToken().orElseThrow(() -> new BadInputException(errorMessage));
  }

  @Override
  public Worker startWorker(String side, Cell cell) throws TrialFailure {
    if (reservationConnection == null) {
      reservationConnection = openConnection(Handshake.RESERVATION_ROLE);
      reservationConnection.controlChannel().startHeartbeat(() -> {});
    }
    AgentConnection connection = openConnection(Handshake.WORKER_ROLE);
    return new Worker(side, hostSpec.toString(), connection.controlChannel(), connection);
  }

  private AgentConnection openConnection(String role) throws TrialFailure {
    Socket socket = new Socket(Proxy.NO_PROXY);
    String errorMessage;
    try {
      // Hash before connecting: on a busy machine, it can exceed the agent's authentication
      // timeout.
      String buildHash = Jars.computeBuildHash();
      socket.connect(
          new InetSocketAddress(hostSpec.address().host(), hostSpec.address().port()),
          TIMEOUT_MILLIS);
      socket.setSoTimeout(TIMEOUT_MILLIS);
      socket.setTcpNoDelay(true);
      ControlChannel controlChannel =
          new ControlChannel(
              socket.getInputStream(), socket.getOutputStream(), ControlChannel.REPLY_LIMIT_BYTES);
      String greeting = String.valueOf(controlChannel.readLine());
      errorMessage = "is not a socketbench agent; check the port";
      if (greeting.startsWith(Handshake.GREETING)) {
        String proof =
            Handshake.computeProof(token, greeting.substring(Handshake.GREETING.length()));
        controlChannel.writeLine(String.join(" ", proof, buildHash, RUN_ID, role));
        String response = requireNonNullElse(controlChannel.readLine(), "it closed the connection");
        if (response.equals(Handshake.ACCEPTED_RESPONSE)) {
          socket.setSoTimeout(0);
          return new AgentConnection(socket, controlChannel);
        }
        errorMessage = "refuses: " + response;
      }
    } catch (IOException e) {
      errorMessage =
          "is unreachable ("
              + (e instanceof UnknownHostException ? "unknown host" : e.getMessage())
              + "); start socketbench agent there with --bind, and open its port in the firewall";
    }
    Handshake.closeSocketQuietly(socket);
    throw new TrialFailure(Outcome.ERROR, hostSpec + " " + errorMessage);
  }

  @Override
  public Optional<String> getAddress() {
    return Optional.of(hostSpec.address().host());
  }

  @Override
  public Optional<String> getCoordinatorAddress() {
    return Optional.ofNullable(reservationConnection)
        .map(connection -> connection.socket().getLocalAddress().getHostAddress());
  }

  @Override
  public void close() {
    if (reservationConnection != null) {
      reservationConnection.terminateWorker(true);
    }
  }
}
