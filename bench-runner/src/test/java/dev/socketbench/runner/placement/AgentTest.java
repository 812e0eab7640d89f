package dev.socketbench.runner.placement;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.experiment.value.Program;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.runner.host.WorkerCommand;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class AgentTest {
  private static final String TOKEN = "secret";

  private final List<Socket> sockets = new ArrayList<>();
  private Agent agent;

  @BeforeEach
  void startAgent() throws IOException {
    agent =
        new Agent(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
            TOKEN,
            // These workers measure nothing, and start faster without C2.
            WorkerCommand.buildLocalCommand("default", List.of("-XX:TieredStopAtLevel=1")),
            line -> {});
    DaemonThreads.startThread("test-agent", agent::serveConnections);
  }

  @AfterEach
  void stopAgent() {
    sockets.forEach(Handshake::closeSocketQuietly);
    agent.close();
  }

  private ControlChannel openControlChannel() throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), agent.getPort());
    socket.setSoTimeout(60_000);
    sockets.add(socket);
    return new ControlChannel(
        socket.getInputStream(), socket.getOutputStream(), ControlChannel.REPLY_LIMIT_BYTES);
  }

  private static String performHandshake(
      ControlChannel controlChannel, String token, String buildHash, String runId, String role)
      throws IOException {
    String nonce = controlChannel.readLine().substring(Handshake.GREETING.length());
    controlChannel.writeLine(
        String.join(" ", Handshake.computeProof(token, nonce), buildHash, runId, role));
    return controlChannel.readLine();
  }

  private ControlChannel startWorker() throws IOException {
    ControlChannel controlChannel = openControlChannel();
    assertThat(
            performHandshake(
                controlChannel, TOKEN, Jars.computeBuildHash(), "run", Handshake.WORKER_ROLE))
        .isEqualTo("ok");
    controlChannel.startHeartbeat(() -> {});
    return controlChannel;
  }

  /** Returns the next message, or empty if the agent closes the connection. */
  private static Optional<Message> readReply(ControlChannel controlChannel) throws IOException {
    try {
      for (String line = controlChannel.readLine();
          line != null;
          line = controlChannel.readLine()) {
        if (ControlChannel.isMessage(line)) {
          return Optional.of(ControlChannel.parseMessage(line));
        }
      }
    } catch (SocketException e) {
      // A connection reset also counts as a close.
    }
    return Optional.empty();
  }

  private void assertAgentAvailable() throws IOException {
    ControlChannel controlChannel = startWorker();
    controlChannel.sendMessage(new Message.GetHostInfo(List.of()));
    assertThat(readReply(controlChannel)).containsInstanceOf(Message.HostInfo.class);
  }

  @Test
  void wrongTokenOrJarIsRejectedWithReason() throws IOException {
    assertThat(
            performHandshake(
                openControlChannel(),
                "guess",
                Jars.computeBuildHash(),
                "run",
                Handshake.RESERVATION_ROLE))
        .contains("wrong token");
    assertThat(
            performHandshake(
                openControlChannel(), TOKEN, "other", "run", Handshake.RESERVATION_ROLE))
        .contains("different version");
    assertAgentAvailable();
  }

  @Test
  void secondRunIsRejectedUntilFirstTimesOut() throws IOException {
    ControlChannel unresponsiveChannel = openControlChannel();
    assertThat(
            performHandshake(
                unresponsiveChannel,
                TOKEN,
                Jars.computeBuildHash(),
                "first",
                Handshake.RESERVATION_ROLE))
        .isEqualTo("ok");
    assertThat(
            performHandshake(
                openControlChannel(),
                TOKEN,
                Jars.computeBuildHash(),
                "second",
                Handshake.RESERVATION_ROLE))
        .contains("busy");
    assertThat(unresponsiveChannel.readLine())
        .as("the agent hangs up on a run that sends no heartbeat")
        .isNull();
    assertAgentAvailable();
  }

  @Test
  void idleConnectionsAreClosedAndDoNotBlockRun() throws IOException {
    List<ControlChannel> idleChannels = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      idleChannels.add(openControlChannel());
    }
    assertAgentAvailable();
    for (ControlChannel controlChannel : idleChannels) {
      assertThat(readReply(controlChannel)).isEmpty();
    }
  }

  @Test
  void malformedHandshakeClosesConnection() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 100; i++) {
      byte[] randomBytes = new byte[1 + random.nextInt(i % 10 == 0 ? 40_000 : 100)];
      random.nextBytes(randomBytes);
      ControlChannel controlChannel = openControlChannel();
      try {
        controlChannel.writeLine(
            i % 20 == 0 ? "x".repeat(100_000) : new String(randomBytes, ISO_8859_1));
      } catch (SocketException e) {
        // The agent closed the connection before the write completed.
      }
      assertThat(readReply(controlChannel)).isEmpty();
    }
    assertAgentAvailable();
  }

  @Test
  void malformedRequestGetsReplyOrDisconnect() throws IOException {
    List<String> seedRequests =
        List.of(
            "{\"type\":\"GetHostInfo\",\"models\":[\"nio\"]}",
            "{\"type\":\"AwaitConnections\",\"connections\":1,\"timeoutNanos\":1}",
            "{\"type\":\"MonitorTraffic\"}",
            "{\"type\":\"CollectUsage\",\"streamBytes\":0,\"stallTimeoutNanos\":1}",
            "{\"type\":\"Listen\",\"cell\":{},\"fromPort\":0}",
            "{\"type\":\"Connect\"}",
            "{\"type\":\"Done\"}",
            "[".repeat(3000),
            "null");
    Random random = new Random(2);
    ControlChannel controlChannel = startWorker();
    for (int i = 0; i < 30; i++) {
      StringBuilder line = new StringBuilder(seedRequests.get(i % seedRequests.size()));
      for (int remainingMutationCount = i / seedRequests.size();
          remainingMutationCount > 0;
          remainingMutationCount--) {
        line.setCharAt(random.nextInt(line.length()), "{}[]\":,-9a".charAt(random.nextInt(10)));
      }
      controlChannel.writeLine(line.toString());
      Optional<Message> reply = readReply(controlChannel);
      reply.ifPresent(message ->
          assertThat(message).isInstanceOfAny(Message.Failed.class, Message.HostInfo.class));
      // A worker takes a second to start, so one that has answered gets the next line too.
      if (reply.isEmpty() || reply.get().toString().contains("the agent refuses")) {
        sockets.forEach(Handshake::closeSocketQuietly);
        controlChannel = startWorker();
      }
    }
    controlChannel.sendMessage(new Message.GetHostInfo(List.of()));
    assertThat(readReply(controlChannel)).containsInstanceOf(Message.HostInfo.class);
  }

  @Test
  void launchRequestIsRejected() throws IOException {
    ControlChannel controlChannel = startWorker();
    controlChannel.sendMessage(
        new Message.LaunchProgram(new Program("p", "echo {port}"), 1, null, null));

    assertThat(readReply(controlChannel).orElseThrow().toString()).contains("the agent refuses");
  }

  @Test
  void requestWithFilePathIsRejected() throws IOException {
    ControlChannel controlChannel = startWorker();
    controlChannel.sendMessage(
        new Message.Ping(new Endpoint("some.sock", Endpoint.UNIX_SOCKET_PORT)));
    assertThat(((Message.Failed) readReply(controlChannel).orElseThrow()).message())
        .contains("names a file");
  }
}
