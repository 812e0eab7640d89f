package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.SocketSettings;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.linux.DaemonThreads;
import java.io.EOFException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Contract tests, on real sockets, for every model on the class path. */
class ContractTest extends ModelTest {
  static Stream<Arguments> workloads() {
    Map<String, Workload> workloads =
        new TreeMap<>(
            Map.of(
                "echo", Workload.echo(3001),
                "pipelined echo",
                    new Workload(100, false, Workload.Reply.ECHO, 16, Workload.KEEP_ALIVE, 0),
                "echo with a wait",
                    new Workload(3001, false, Workload.Reply.ECHO, 2, Workload.KEEP_ALIVE, 200_000),
                "ack", new Workload(70_000, false, Workload.Reply.ACK, 1, Workload.KEEP_ALIVE, 0),
                "pipelined ack",
                    new Workload(3, false, Workload.Reply.ACK, 16, Workload.KEEP_ALIVE, 0),
                "write-write-read",
                    new Workload(101, true, Workload.Reply.ACK, 1, Workload.KEEP_ALIVE, 0),
                "stream",
                    new Workload(70_000, false, Workload.Reply.NONE, 1, Workload.KEEP_ALIVE, 0),
                "connect 0", new Workload(1, false, Workload.Reply.ACK, 1, 0, 0),
                "connect 2", new Workload(100, false, Workload.Reply.ACK, 1, 2, 0)));
    workloads.put("rpc", createRpcWorkload(1, 0));
    workloads.put("pipelined rpc with a wait", createRpcWorkload(4, 200_000));
    return models()
        .flatMap(modelId ->
            Stream.of(Transport.values())
                .flatMap(transport ->
                    workloads.entrySet().stream()
                        .map(workload ->
                            Arguments.of(
                                modelId,
                                transport,
                                Named.of(workload.getKey(), workload.getValue())))));
  }

  @ParameterizedTest(name = "{0} server, {1} client")
  @MethodSource("pairings")
  void echoesEveryByte(String serverModel, String clientModel) throws Exception {
    Workload workload = Workload.echo(20_011);
    Tuning tuning = new Tuning(7000, 0, true, 2, Tuning.DEFAULT_BACKLOG);
    assertLoadFinishes(
        startClient(
            clientModel,
            startServer(serverModel, Transport.TCP, workload, tuning),
            new Load(workload, Limit.ofExchanges(30), 5),
            tuning),
        30);
    assertThat(getBytesRead()).isEqualTo(20_011 * 30 * 5);
  }

  @ParameterizedTest(name = "{0} server, {1} client")
  @MethodSource("pairings")
  void mixedSizeRepliesSurvivePartialWrites(String serverModel, String clientModel)
      throws Exception {
    Workload workload = createRpcWorkload(3, 0);
    assertLoadFinishes(
        startClient(
            clientModel,
            startServer(serverModel, Transport.TCP, workload, SMALL_SOCKET_BUFFERS),
            new Load(workload, Limit.ofExchanges(6), 2),
            Tuning.of(1)),
        6);
  }

  @ParameterizedTest(name = "{0} server, {1} client")
  @MethodSource("pairings")
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the size that deadlocks is Linux's")
  void largeWriteDeadlocksOnlyBlockingClients(String serverModel, String clientModel)
      throws Exception {
    Workload workload = Workload.echo(98_304);
    Load load =
        startClient(
            clientModel,
            startServer(serverModel, Transport.TCP, workload, SMALL_SOCKET_BUFFERS),
            new Load(workload, Limit.ofExchanges(1), 1),
            SMALL_SOCKET_BUFFERS);
    if (requireModel(clientModel, Transport.TCP).blocks()) {
      awaitDeadlock(load);
    } else {
      assertLoadFinishes(load, 1);
    }
    assertThat(List.of(client.settings(), service.settings().orElseThrow()))
        .containsOnly(new SocketSettings(8192, 8192, true));
  }

  @ParameterizedTest(name = "{0} over {1}: {2}")
  @MethodSource("workloads")
  void runsEveryWorkload(String modelId, Transport transport, Workload workload) throws Exception {
    Tuning tuning = Tuning.of(8192);
    assertLoadFinishes(
        startClient(
            modelId,
            startServer(modelId, transport, workload, tuning),
            new Load(workload, Limit.ofExchanges(40), 3),
            tuning),
        40);
    if (workload.reconnects()) {
      waitUntil(() -> service.acceptedCount() == 3 + 3 * 40);
    } else {
      waitUntil(() -> getBytesRead() == 3L * 40 * workload.requestBytes());
    }
  }

  @ParameterizedTest
  @MethodSource("models")
  void pacedClientSendsAllRequestsOnSchedule(String modelId) throws Exception {
    Workload workload = Workload.echo(10);
    Load load =
        startClient(
            modelId,
            startServer(modelId, Transport.TCP, workload, Tuning.of(10)),
            new Load(workload, new Limit(21, Limit.NONE, MILLISECONDS.toNanos(5)), 2),
            Tuning.of(10));
    assertLoadFinishes(load, 21);
    assertThat(load.state(0).finishedNanos()).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(100));
  }

  @ParameterizedTest
  @MethodSource("models")
  void clientPausesAfterLeadInAndBetweenWindows(String modelId) throws Exception {
    Workload workload = Workload.echo(10);
    Load load =
        startClient(
            modelId,
            startServer(modelId, Transport.TCP, workload, Tuning.of(10)),
            Load.withLeadIn(workload, Limit.ofExchanges(3), 2),
            Tuning.of(10));
    assertLoadFinishes(load, 3);
    long firstStartNanos = load.elapsedNanos() + MILLISECONDS.toNanos(20);
    long secondStartNanos = firstStartNanos + MILLISECONDS.toNanos(50);

    load.proceed(
        new Limit(Limit.NONE, MILLISECONDS.toNanos(10), 0), firstStartNanos, secondStartNanos);

    assertThat(load.awaitEnd(TIMEOUT)).isTrue();
    List<Load.Window> windows = load.windows();
    assertThat(windows.get(0).beganNanos()).isGreaterThanOrEqualTo(firstStartNanos);
    assertThat(windows.get(1).beganNanos()).isGreaterThanOrEqualTo(secondStartNanos);
    assertThat(getBytesRead())
        .isGreaterThan(60)
        .isEqualTo(10 * (6 + windows.get(0).exchanges() + windows.get(1).exchanges()));
  }

  @ParameterizedTest
  @MethodSource("models")
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the 40 ms timer is Linux's")
  void nagleDelaysClientWithSplitWrites(String modelId) throws Exception {
    Workload workload = new Workload(128, true, Workload.Reply.ACK, 1, Workload.KEEP_ALIVE, 0);
    Tuning nagleTuning = new Tuning(128, 0, false, 1, Tuning.DEFAULT_BACKLOG);
    Load load =
        startClient(
            modelId,
            startServer("nio", Transport.TCP, workload, nagleTuning),
            new Load(workload, Limit.ofExchanges(8), 1),
            nagleTuning);
    assertLoadFinishes(load, 8);
    // A reply that is late for another reason makes the next ACK immediate, so up to half are fast.
    assertThat(load.latencies().getValueAtPercentile(75)).isGreaterThan(MILLISECONDS.toNanos(30));
  }

  @ParameterizedTest
  @MethodSource("models")
  void clientInteroperatesWithSocat(String modelId) throws Exception {
    Process socatProcess =
        new ProcessBuilder(
                Prerequisites.requireProgram("socat"),
                "-d",
                "-d",
                "TCP4-LISTEN:0,bind=127.0.0.1,fork",
                "PIPE")
            .start();
    resources.add(socatProcess::destroy);
    String listeningLine =
        socatProcess
            .errorReader(UTF_8)
            .lines()
            .filter(line -> line.contains("listening on"))
            .findFirst()
            .orElseThrow();
    int port = Integer.parseInt(listeningLine.substring(listeningLine.lastIndexOf(':') + 1));
    assertLoadFinishes(
        startClient(
            modelId,
            new InetSocketAddress(InetAddress.getLoopbackAddress(), port),
            new Load(Workload.echo(5000), Limit.ofExchanges(20), 2),
            Tuning.of(5000)),
        20);
  }

  /** The service wait keeps replies pending when EOF arrives. */
  @ParameterizedTest
  @MethodSource("models")
  void halfClosedUnixClientReceivesPendingReplies(String modelId) throws Exception {
    Workload slowWorkload =
        new Workload(
            1000, false, Workload.Reply.ECHO, 1, Workload.KEEP_ALIVE, MILLISECONDS.toNanos(20));
    byte[] payload = new byte[3000];
    new Random(1).nextBytes(payload);
    try (SocketChannel channel =
        SocketChannel.open(startServer(modelId, Transport.UNIX, slowWorkload, Tuning.of(1000)))) {
      channel.write(ByteBuffer.wrap(payload));
      channel.shutdownOutput();

      assertThat(Channels.newInputStream(channel).readAllBytes()).isEqualTo(payload);
    }
  }

  @ParameterizedTest
  @MethodSource("models")
  void backpressureAppliesOnlyToNonReadingClient(String modelId) throws Exception {
    SocketAddress address =
        startServer(modelId, Transport.TCP, Workload.echo(1000), SMALL_SOCKET_BUFFERS);
    SocketChannel nonReadingClient = SocketChannel.open();
    resources.add(nonReadingClient);
    SMALL_SOCKET_BUFFERS.applyTo(nonReadingClient);
    nonReadingClient.connect(address);
    DaemonThreads.startThread(
        "greedy", () -> nonReadingClient.write(ByteBuffer.allocate(16 << 20)));
    awaitNoProgress(this::getBytesRead, this::isServerBlockedInWrite);
    assertThat(getBytesRead()).isLessThan(1 << 20);
    assertLoadFinishes(
        startClient(
            "nio",
            address,
            new Load(Workload.echo(1000), Limit.ofExchanges(10), 2),
            SMALL_SOCKET_BUFFERS),
        10);
  }

  @ParameterizedTest
  @MethodSource("models")
  void serverFlushesOnHalfCloseAndRemovesResetConnection(String modelId) throws Exception {
    SocketAddress address =
        startServer(modelId, Transport.TCP, Workload.echo(1000), Tuning.of(4096));
    byte[] payload = new byte[3 << 20];
    new Random(1).nextBytes(payload);
    try (Socket halfClosingClient = new Socket();
        Socket resettingClient = new Socket()) {
      halfClosingClient.connect(address);
      DaemonThreads.startThread(
          "polite",
          () -> {
            halfClosingClient.getOutputStream().write(payload);
            halfClosingClient.shutdownOutput();
          });
      assertThat(Arrays.mismatch(halfClosingClient.getInputStream().readAllBytes(), payload))
          .isEqualTo(-1);
      resettingClient.connect(address);
      resettingClient.getOutputStream().write(payload, 0, 20_000);
      assertThat(resettingClient.getInputStream().read()).isEqualTo(payload[0] & 0xff);
      resettingClient.setSoLinger(true, 0);
    }
    waitUntil(() -> service.connections().isEmpty());
  }

  /** Without {@code DrainingUringHandler}, this tends to end in a crash of the JVM. */
  @ParameterizedTest
  @MethodSource("models")
  void serverClosesRepeatedlyWithOpenConnections(String modelId) throws Exception {
    // Only io_uring has operations in flight at close, and its race needs many attempts.
    int repetitionCount = modelId.contains("uring") ? 300 : 20;
    for (int i = 0; i < repetitionCount; i++) {
      SocketAddress address = startServer(modelId, Transport.TCP, Workload.echo(1), Tuning.of(1));
      try (Socket openSocket = new Socket()) {
        try (Socket closedSocket = new Socket()) {
          for (Socket socket : List.of(openSocket, closedSocket)) {
            socket.connect(address);
            socket.getOutputStream().write(7);
            assertThat(socket.getInputStream().read()).isEqualTo(7);
          }
        }
        resources.remove(resources.size() - 1).close();
        assertThat(openSocket.getInputStream().read()).isEqualTo(-1);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("models")
  void clientReportsCorruptByteAndEarlyClose(String modelId) throws Exception {
    try (MockServer corruptingServer = MockServer.withCorruptByte(150);
        MockServer closingServer =
            new MockServer((connectionIndex, offset, bytes, byteCount) -> {
              throw new EOFException();
            })) {
      for (MockServer server : List.of(corruptingServer, closingServer)) {
        Load load =
            startClient(
                modelId,
                server.getAddress(),
                new Load(Workload.echo(100), Limit.ofExchanges(5), 1),
                Tuning.of(100));
        assertThat(load.awaitEnd(TIMEOUT)).isTrue();
        assertThat(load.failure().orElseThrow())
            .hasMessageContaining(
                server.equals(corruptingServer) ? "offset 150" : "closed the connection");
      }
    }
  }
}
