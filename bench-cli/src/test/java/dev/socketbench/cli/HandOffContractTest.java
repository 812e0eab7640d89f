package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.HandOffModel;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Tls;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What every server that hands requests to other threads must do, in plain text and under TLS. */
class HandOffContractTest extends ModelTest {
  private static final SelfSignedCertificate CERTIFICATE =
      SelfSignedCertificate.generateCertificate();

  static Stream<Arguments> variants() {
    return IoModel.all().stream()
        .filter(model -> model instanceof HandOffModel)
        .flatMap(model -> Stream.of(model.id() + "+pool:2", model.id() + "+virtual"))
        .flatMap(
            modelName -> Stream.of(Arguments.of(modelName, false), Arguments.of(modelName, true)));
  }

  private SocketAddress startHandOffServer(
      String modelName, boolean usesTls, Workload workload, Tuning tuning) throws IOException {
    if (usesTls) {
      serverTls = CERTIFICATE.identity().toTls(Tls.Provider.JDK);
      clientTls = CERTIFICATE.trust().toTls(false);
    }
    return startServer(modelName, Transport.TCP, workload, tuning);
  }

  private Socket openConnection(SocketAddress address) throws IOException {
    Socket socket = new Socket();
    resources.add(socket);
    SMALL_SOCKET_BUFFERS.applyTo(socket);
    socket.connect(address);
    return clientTls == null ? socket : clientTls.layer(socket);
  }

  @ParameterizedTest(name = "{0}, TLS {1}")
  @MethodSource("variants")
  void requestsRunOnceOffEventLoopWithOrderedReplies(String modelName, boolean usesTls)
      throws Exception {
    Queue<String> threads = new ConcurrentLinkedQueue<>();
    work = () -> threads.add(Thread.currentThread().getName());
    for (Workload workload :
        List.of(
            new Workload(3001, false, Workload.Reply.ECHO, 4, Workload.KEEP_ALIVE, 100_000),
            new Workload(101, true, Workload.Reply.ACK, 1, 2, 0),
            createRpcWorkload(4, 100_000))) {
      threads.clear();
      int exchangeCount = workload.reconnects() ? 1 : 12;
      Tuning tuning = Tuning.of(2000);
      assertLoadFinishes(
          startClient(
              "nio",
              startHandOffServer(modelName, usesTls, workload, tuning),
              new Load(workload, Limit.ofExchanges(exchangeCount), 3),
              tuning),
          exchangeCount);

      assertThat(threads)
          .hasSize(workload.reconnects() ? 6 : 36)
          .containsOnly(modelName.endsWith("virtual") ? "" : "socketbench-pool");
    }
  }

  @ParameterizedTest(name = "{0}, TLS {1}")
  @MethodSource("variants")
  void halfClosedClientReceivesPendingReplies(String modelName, boolean usesTls) throws Exception {
    Workload slowWorkload =
        new Workload(1000, false, Workload.Reply.ECHO, 1, Workload.KEEP_ALIVE, 10_000_000);
    byte[] payload = new byte[3000];
    new Random(1).nextBytes(payload);
    Socket socket =
        openConnection(startHandOffServer(modelName, usesTls, slowWorkload, Tuning.of(1000)));

    socket.getOutputStream().write(payload);
    socket.shutdownOutput();

    assertThat(socket.getInputStream().readAllBytes()).isEqualTo(payload);
  }

  @ParameterizedTest(name = "{0}, TLS {1}")
  @MethodSource("variants")
  void runningRequestAppliesBackpressureAndStopsOnServerClose(String modelName, boolean usesTls)
      throws Exception {
    Queue<Thread> threads = new ConcurrentLinkedQueue<>();
    work =
        () -> {
          if (threads.isEmpty() && threads.add(Thread.currentThread())) {
            try {
              new Semaphore(0).acquire();
            } catch (InterruptedException e) {
              Thread.currentThread().interrupt();
            }
          }
        };
    SocketAddress address =
        startHandOffServer(modelName, usesTls, Workload.echo(1000), SMALL_SOCKET_BUFFERS);
    List<AutoCloseable> serverResources = List.copyOf(resources);
    Socket nonReadingClient = openConnection(address);
    DaemonThreads.startThread(
        "greedy", () -> nonReadingClient.getOutputStream().write(new byte[16 << 20]));
    waitUntil(() -> !threads.isEmpty());
    long initialBytesRead = getBytesRead();

    assertLoadFinishes(
        startClient(
            "nio",
            address,
            new Load(Workload.echo(1000), Limit.ofExchanges(20), 1),
            SMALL_SOCKET_BUFFERS),
        20);
    assertThat(getBytesRead()).isEqualTo(initialBytesRead + 20_000);

    for (AutoCloseable resource : serverResources) {
      resource.close();
    }
    resources.removeAll(serverResources);
    waitUntil(() -> !threads.element().isAlive());
  }
}
