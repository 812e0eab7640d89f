package dev.socketbench.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What every model that has TLS must do. */
class TlsContractTest extends ModelTest {
  private static final SelfSignedCertificate CERTIFICATE =
      SelfSignedCertificate.generateCertificate();

  static Stream<String> tlsModels() {
    return models().filter(modelId -> IoModel.named(modelId).orElseThrow() instanceof TlsModel);
  }

  static Stream<Arguments> workloads() {
    return ContractTest.workloads()
        .filter(arguments -> tlsModels().anyMatch(arguments.get()[0]::equals));
  }

  /** Each model with the JDK's provider, and those that can with BoringSSL too. */
  static Stream<String> servers() {
    return tlsModels()
        .flatMap(modelId ->
            modelId.startsWith("netty")
                ? Stream.of(modelId, modelId + " openssl")
                : Stream.of(modelId));
  }

  /** Every pairing in CI. Otherwise each server with its own client and with the blocking one. */
  static Stream<Arguments> tlsPairings() {
    return servers()
        .flatMap(serverModel ->
            tlsModels()
                .filter(clientModel ->
                    Prerequisites.IS_CI
                        || clientModel.equals("blocking")
                        || clientModel.equals(serverModel.replace(" openssl", "")))
                .map(clientModel -> Arguments.of(serverModel, clientModel)));
  }

  private SocketAddress startTlsServer(
      String serverModel, Transport transport, Workload workload, Tuning tuning)
      throws IOException {
    String modelId = serverModel.replace(" openssl", "");
    Tls.Provider provider = modelId.equals(serverModel) ? Tls.Provider.JDK : Tls.Provider.OPENSSL;
    TlsModel.whyNot(requireModel(modelId, transport), provider)
        .ifPresent(reason -> Prerequisites.skipOrFailTest(reason, true));
    serverTls = CERTIFICATE.identity().toTls(provider);
    clientTls = CERTIFICATE.trust().toTls(false);
    return startServer(modelId, transport, workload, tuning);
  }

  private SSLSocket openTlsConnection(SocketAddress address, Socket socket) throws IOException {
    resources.add(socket);
    socket.connect(address);
    return clientTls.layer(socket);
  }

  @ParameterizedTest(name = "{0} server, {1} client")
  @MethodSource("tlsPairings")
  void repliesSurvivePartialWritesAndSplitRecords(String serverModel, String clientModel)
      throws Exception {
    Workload workload = createRpcWorkload(3, 0);
    FragmentingRelay relay =
        new FragmentingRelay(
            startTlsServer(serverModel, Transport.TCP, workload, SMALL_SOCKET_BUFFERS));
    resources.add(relay);

    assertLoadFinishes(
        startClient(
            clientModel,
            relay.getAddress(),
            new Load(workload, Limit.ofExchanges(8), 1),
            Tuning.of(1)),
        8);
    assertThat(clientTls.negotiated()).hasValue("TLSv1.3 TLS_AES_128_GCM_SHA256");
  }

  @ParameterizedTest(name = "{0} over {1}: {2}")
  @MethodSource("workloads")
  void runsEveryWorkload(String modelId, Transport transport, Workload workload) throws Exception {
    Tuning tuning = Tuning.of(8192);
    int exchangeCount = workload.reconnects() ? 2 : 10;
    assertLoadFinishes(
        startClient(
            modelId,
            startTlsServer(modelId, transport, workload, tuning),
            new Load(workload, Limit.ofExchanges(exchangeCount), 1),
            tuning),
        exchangeCount);
    if (workload.reconnects()) {
      waitUntil(() -> service.acceptedCount() == 1 + exchangeCount);
    } else {
      waitUntil(() -> getBytesRead() == (long) exchangeCount * workload.requestBytes());
    }
  }

  @ParameterizedTest
  @MethodSource("tlsModels")
  @EnabledOnOs(value = OS.LINUX, disabledReason = "the size that deadlocks is Linux's")
  void largeWriteDeadlocksOnlyBlockingClients(String modelId) throws Exception {
    Workload workload = Workload.echo(600_000);
    Tuning tuning = new Tuning(16_384, 32_768, true, 1, 1);
    Load load =
        startClient(
            modelId,
            startTlsServer(modelId, Transport.TCP, workload, tuning),
            new Load(workload, Limit.ofExchanges(1), 1),
            tuning);
    if (requireModel(modelId, Transport.TCP).blocks()) {
      awaitDeadlock(load);
    } else {
      assertLoadFinishes(load, 1);
    }
  }

  @ParameterizedTest
  @MethodSource("servers")
  void backpressureAppliesToNonReadingClient(String serverModel) throws Exception {
    Socket socket = new Socket();
    SMALL_SOCKET_BUFFERS.applyTo(socket);
    SSLSocket nonReadingClient =
        openTlsConnection(
            startTlsServer(serverModel, Transport.TCP, Workload.echo(1000), SMALL_SOCKET_BUFFERS),
            socket);
    AtomicLong writtenBytes = new AtomicLong();
    DaemonThreads.startThread(
        "greedy",
        () -> {
          while (writtenBytes.addAndGet(10_000) < 16 << 20) {
            nonReadingClient.getOutputStream().write(new byte[10_000]);
          }
        });
    awaitNoProgress(writtenBytes::get, this::isServerBlockedInWrite);

    assertThat(writtenBytes.get()).isLessThan(1 << 20);
  }

  /** The wait keeps replies pending when the close_notify arrives. */
  @ParameterizedTest
  @MethodSource("servers")
  void halfClosedClientReceivesPendingReplies(String serverModel) throws Exception {
    Workload slowWorkload =
        new Workload(20_000, false, Workload.Reply.ECHO, 1, Workload.KEEP_ALIVE, 10_000_000);
    SSLSocket halfClosingClient =
        openTlsConnection(
            startTlsServer(serverModel, Transport.TCP, slowWorkload, Tuning.of(65_536)),
            new Socket());
    byte[] payload = new byte[45_000];
    new Random(1).nextBytes(payload);
    halfClosingClient.getOutputStream().write(payload);
    halfClosingClient.shutdownOutput();

    assertThat(Arrays.mismatch(halfClosingClient.getInputStream().readAllBytes(), payload))
        .isEqualTo(-1);
    waitUntil(() -> service.connections().isEmpty());
  }

  @ParameterizedTest
  @MethodSource("servers")
  void plaintextClientIsDisconnectedWithoutEcho(String serverModel) throws Exception {
    try (Socket plaintextSocket = new Socket()) {
      plaintextSocket.connect(
          startTlsServer(serverModel, Transport.TCP, Workload.echo(1), Tuning.of(100)));
      plaintextSocket.getOutputStream().write("GET / HTTP/1.1\r\n\r\n".getBytes(UTF_8));
      plaintextSocket.setSoTimeout((int) TIMEOUT.toMillis());
      ByteArrayOutputStream receivedBytes = new ByteArrayOutputStream();
      try {
        plaintextSocket.getInputStream().transferTo(receivedBytes);
      } catch (SocketException e) {
        // A server that closes with input unread resets the connection, which drops it too.
      }
      assertThat(HexFormat.of().formatHex(receivedBytes.toByteArray()))
          .as("nothing, or TLS alerts: type 21, a version, a length of 2, a level and a cause")
          .matches("(15030.0002....)*");
      waitUntil(() -> service.acceptedCount() == 1 && service.connections().isEmpty());
    }
  }

  @ParameterizedTest
  @MethodSource("tlsModels")
  void clientRejectsUntrustedCertificateAndWrongHostName(String modelId) throws Exception {
    Workload workload = Workload.echo(1);
    SocketAddress address = startTlsServer("nio", Transport.TCP, workload, Tuning.of(1));
    requireModel(modelId, Transport.TCP);
    for (Credentials.Trust trust :
        List.of(
            SelfSignedCertificate.generateCertificate().trust(),
            new Credentials.Trust("other.example", CERTIFICATE.trust().certificates()))) {
      clientTls = trust.toTls(false);
      assertThatIOException()
          .isThrownBy(() ->
              startClient(
                  modelId, address, new Load(workload, Limit.ofExchanges(1), 1), Tuning.of(1)))
          .withStackTraceContaining(
              trust.serverName().equals("localhost") ? "PKIX" : "other.example");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "blocking, true",
    "blocking, false",
    "nio, true",
    "nio, false",
    "netty openssl, true",
    "netty openssl, false"
  })
  void sessionIsResumedOnlyWhenEnabled(String serverModel, boolean resumptionEnabled)
      throws Exception {
    SocketAddress address =
        startTlsServer(serverModel, Transport.TCP, Workload.echo(1), Tuning.of(1));
    clientTls = CERTIFICATE.trust().toTls(resumptionEnabled);
    List<Long> creationTimes = new ArrayList<>();
    for (int i = 0; i < 2; i++) {
      SSLSocket socket = openTlsConnection(address, new Socket());
      socket.getOutputStream().write(7);
      assertThat(socket.getInputStream().read()).isEqualTo(7);
      creationTimes.add(socket.getSession().getCreationTime());
      waitUntil(() -> System.currentTimeMillis() > socket.getSession().getCreationTime() + 50);
    }
    // A resumed session keeps the age of the first.
    assertThat(creationTimes.get(1) - creationTimes.get(0) < 50).isEqualTo(resumptionEnabled);
  }

  @ParameterizedTest
  @MethodSource("tlsModels")
  void resumedHandshakesAreCountedAndFullOnesAreNot(String modelId) throws Exception {
    Workload workload = new Workload(10, false, Workload.Reply.ECHO, 1, 1, 0, Optional.empty());
    SocketAddress serverAddress = startTlsServer("nio", Transport.TCP, workload, Tuning.of(10));
    assertLoadFinishes(
        startClient(
            modelId, serverAddress, new Load(workload, Limit.ofExchanges(3), 1), Tuning.of(10)),
        3);
    assertThat(clientTls.resumedHandshakes()).isZero();

    clientTls = CERTIFICATE.trust().toTls(true);
    assertLoadFinishes(
        startClient(
            modelId, serverAddress, new Load(workload, Limit.ofExchanges(3), 1), Tuning.of(10)),
        3);
    // The connection that is opened before the start may or may not read its ticket.
    assertThat(clientTls.resumedHandshakes()).isBetween(2L, 3L);
  }
}
