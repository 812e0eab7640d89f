package dev.socketbench.cli;

import static dev.socketbench.cli.MockHttpServer.CLOSE_MARKER;
import static dev.socketbench.cli.MockHttpServer.OK_REPLY;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Flow;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Protocol;
import dev.socketbench.core.Tls;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What every model's client must do under a protocol. */
class ProtocolContractTest extends ModelTest {
  private static final Protocol GET_PROTOCOL =
      Protocol.http(
          "GET / HTTP/1.1\r\nHost: a\r\n\r\n".getBytes(US_ASCII), OptionalInt.empty(), new byte[0]);

  private static final int UPLOAD_BYTES = 500 * 1024;
  private static final SelfSignedCertificate CERTIFICATE =
      SelfSignedCertificate.generateCertificate();

  /** The ways in which a server announces the end of a connection, each after its fifth reply. */
  enum CloseMode {
    ANNOUNCED(OK_REPLY.replace("OK", "OK\r\nConnection: close")),
    END_OF_BODY("HTTP/1.0 200 OK\r\n\r\nok");

    final String reply;

    CloseMode(String reply) {
      this.reply = reply + CLOSE_MARKER;
    }
  }

  static Stream<Arguments> endings() {
    return models()
        .flatMap(modelId ->
            Stream.of(CloseMode.values()).map(closeMode -> Arguments.of(modelId, closeMode)));
  }

  private MockHttpServer startMockServer(MockHttpServer.RequestHandler handler) throws IOException {
    MockHttpServer server = new MockHttpServer(handler);
    resources.add(server);
    return server;
  }

  private Load startHttpClient(
      String modelId, MockHttpServer server, int pipelineDepth, Limit limit) throws IOException {
    return startClient(
        modelId,
        server.getAddress(),
        Load.following(GET_PROTOCOL, pipelineDepth, limit, 2, false),
        Tuning.of(1));
  }

  @ParameterizedTest
  @MethodSource("endings")
  void reconnectsAfterServerClose(String modelId, CloseMode closeMode) throws Exception {
    MockHttpServer server =
        startMockServer(
            (requestNumber, request) -> requestNumber == 5 ? closeMode.reply : OK_REPLY);

    // Paced, so that some closes come while the flow waits.
    Load load = startHttpClient(modelId, server, 1, new Limit(16, Limit.NONE, 1_000_000));

    assertLoadFinishes(load, 16);
    assertThat(load.replyCounts().reconnects()).isEqualTo(2 * 3);
    assertThat(server.replyCount).hasValue(2 * 16);
  }

  @ParameterizedTest
  @MethodSource("endings")
  void resendsPipelinedRequestsAfterClose(String modelId, CloseMode closeMode) throws Exception {
    MockHttpServer server =
        startMockServer(
            (requestNumber, request) -> requestNumber == 5 ? closeMode.reply : OK_REPLY);

    Load load = startHttpClient(modelId, server, 8, Limit.ofExchanges(60));

    assertThat(load.awaitEnd(TIMEOUT)).isTrue();
    assertThat(load.failure()).isEmpty();
    assertThat(load.replyCounts().resent()).isPositive();
    assertThat(server.replyCount).hasValue(2 * 60);
    // A reset in place of the end of the stream leaves a close-delimited reply incomplete.
    long droppedCount = closeMode == CloseMode.END_OF_BODY ? load.replyCounts().dropped() : 0;
    assertThat(load.replyCounts().total()).isEqualTo(2 * 60 - droppedCount);
  }

  @ParameterizedTest
  @MethodSource("models")
  void failsOnTruncatedReply(String modelId) throws Exception {
    MockHttpServer server =
        startMockServer((requestNumber, request) -> OK_REPLY.replace("ok", "o") + CLOSE_MARKER);

    Load load = startHttpClient(modelId, server, 1, Limit.ofExchanges(1));

    assertThat(load.awaitEnd(TIMEOUT)).isTrue();
    assertThat(load.failure().orElseThrow()).hasMessageContaining("in the middle of a reply");
  }

  @ParameterizedTest
  @MethodSource("models")
  void requestHandledWithoutReplyIsDroppedAndNotResent(String modelId) throws Exception {
    MockHttpServer server =
        startMockServer((requestNumber, request) -> requestNumber == 5 ? CLOSE_MARKER : OK_REPLY);

    Load load = startHttpClient(modelId, server, 1, Limit.ofExchanges(16));

    assertLoadFinishes(load, 13);
    assertThat(server.replyCount).hasValue(2 * 16);
    assertThat(load.replyCounts().dropped()).isEqualTo(2 * 3);
  }

  static Stream<Arguments> listIdleCloses() {
    return models()
        .flatMap(modelId ->
            Stream.of("", "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n")
                .map(closeNotice -> Arguments.of(modelId, closeNotice)));
  }

  @ParameterizedTest
  @MethodSource("listIdleCloses")
  void closeOfIdleConnectionDropsNoRequest(String modelId, String closeNotice) throws Exception {
    MockHttpServer server = startMockServer((requestNumber, request) -> OK_REPLY);
    Load load = Load.following(GET_PROTOCOL, 1, Limit.ofExchanges(1), 2, true);
    client =
        requireModel(modelId, Transport.TCP)
            .connect(server.getAddress(), Tuning.of(1024), load.flows());
    resources.add(client);
    // The nio client reads nothing before its start, and a blocking one only when it polls.
    boolean isBlocking = requireModel(modelId, Transport.TCP).blocks();

    waitUntil(() -> server.getConnectionCount() == 2);
    server.closeConnections(closeNotice);
    waitUntil(() ->
        isBlocking
            || modelId.equals("nio")
            || load.flows().stream().allMatch(Flow::connectionEnded));
    load.start(client::start);
    assertLoadFinishes(load, 1);

    server.closeConnections(closeNotice);
    waitUntil(() -> isBlocking || load.flows().stream().allMatch(Flow::connectionEnded));
    load.proceed(Limit.ofExchanges(3), load.elapsedNanos() + 50_000_000);
    assertLoadFinishes(load, 3);
    assertThat(load.replyCounts().reconnects()).isEqualTo(2);
  }

  private interface ConnectionHandler {
    void handleConnection(Socket socket) throws IOException, InterruptedException;
  }

  /** Starts a server for one connection, with a small receive buffer. */
  private SocketAddress startSingleConnectionServer(ConnectionHandler handler) throws IOException {
    ServerSocket listener = new ServerSocket();
    resources.add(listener);
    listener.setReceiveBufferSize(8192);
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    DaemonThreads.startThread(
        "mock",
        () -> {
          try (Socket socket = listener.accept()) {
            handler.handleConnection(socket);
          }
        });
    return listener.getLocalSocketAddress();
  }

  /** Replies to an upload after its first byte, and reads the rest when the latch opens. */
  private Load startUpload(
      String modelId, String reply, CountDownLatch readLatch, AtomicLong replyNanos)
      throws IOException {
    resources.add(readLatch::countDown);
    SocketAddress address =
        startSingleConnectionServer(socket -> {
          socket.getInputStream().skipNBytes(1);
          socket.getOutputStream().write(reply.getBytes(US_ASCII));
          replyNanos.set(System.nanoTime());
          readLatch.await();
          var _ = socket.getInputStream().readAllBytes();
        });
    Protocol uploadProtocol =
        Protocol.http(new byte[UPLOAD_BYTES], OptionalInt.empty(), new byte[0]);
    return startClient(
        modelId,
        address,
        Load.following(uploadProtocol, 1, Limit.ofExchanges(1), 1, false),
        SMALL_SOCKET_BUFFERS);
  }

  @ParameterizedTest
  @MethodSource("models")
  void latencyIncludesUploadThatOutlastsReply(String modelId) throws Exception {
    CountDownLatch readLatch = new CountDownLatch(1);
    AtomicLong replyNanos = new AtomicLong();
    Load load = startUpload(modelId, OK_REPLY, readLatch, replyNanos);

    waitUntil(() -> replyNanos.get() != 0);
    assertThat(load.awaitEnd(Duration.ofMillis(100))).isFalse();
    long blockedNanos = System.nanoTime() - replyNanos.get();
    readLatch.countDown();

    assertLoadFinishes(load, 1);
    assertThat(load.latencies().getMaxValue()).isGreaterThanOrEqualTo(blockedNanos);
  }

  static Stream<String> listEventDrivenModels() {
    return models().filter(modelId -> !IoModel.named(modelId).orElseThrow().blocks());
  }

  @ParameterizedTest
  @MethodSource("listEventDrivenModels")
  void earlyReplyThatAnnouncesCloseEndsUpload(String modelId) throws Exception {
    String reply = CloseMode.ANNOUNCED.reply.replace(CLOSE_MARKER, "");

    assertLoadFinishes(startUpload(modelId, reply, new CountDownLatch(1), new AtomicLong()), 1);
  }

  static Stream<Arguments> listTlsEndings() {
    return TlsContractTest.tlsModels()
        .flatMap(modelId ->
            Stream.of(
                Arguments.of(modelId, CloseMode.END_OF_BODY, true, true),
                Arguments.of(modelId, CloseMode.END_OF_BODY, false, false),
                Arguments.of(modelId, CloseMode.ANNOUNCED, false, true)));
  }

  @ParameterizedTest
  @MethodSource("listTlsEndings")
  void onlyCloseDelimitedReplyNeedsCloseNotify(
      String modelId, CloseMode closeMode, boolean sendsCloseNotify, boolean expectsSuccess)
      throws Exception {
    Tls tls = CERTIFICATE.identity().toTls(Tls.Provider.JDK);
    clientTls = CERTIFICATE.trust().toTls(false);
    SocketAddress address =
        startSingleConnectionServer(socket -> {
          Socket tlsSocket = tls.layer(socket);
          tlsSocket.getInputStream().skipNBytes(GET_PROTOCOL.requestBytes());
          tlsSocket
              .getOutputStream()
              .write(closeMode.reply.replace(CLOSE_MARKER, "").getBytes(US_ASCII));
          (sendsCloseNotify ? tlsSocket : socket).shutdownOutput();
          var _ = socket.getInputStream().readAllBytes();
        });

    Load load =
        startClient(
            modelId,
            address,
            Load.following(GET_PROTOCOL, 1, Limit.ofExchanges(1), 1, false),
            Tuning.of(1));

    if (expectsSuccess) {
      assertLoadFinishes(load, 1);
    } else {
      assertThat(load.awaitEnd(TIMEOUT)).isTrue();
      assertThat(load.failure().orElseThrow())
          .hasMessageContainingAll("in the middle of a reply", "without close_notify");
    }
  }
}
