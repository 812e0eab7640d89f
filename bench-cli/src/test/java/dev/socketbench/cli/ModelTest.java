package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Backend;
import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Load;
import dev.socketbench.core.ReplySizes;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Tls;
import dev.socketbench.core.TlsModel;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.support.HandOffVariant;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.provider.Arguments;

/** Runs models on real sockets, and closes them after each test. */
@Execution(ExecutionMode.CONCURRENT)
abstract class ModelTest {
  static final Tuning SMALL_SOCKET_BUFFERS =
      new Tuning(98_304, 8192, true, 1, Tuning.DEFAULT_BACKLOG);
  static final Duration TIMEOUT = Duration.ofSeconds(60);

  final List<AutoCloseable> resources = new ArrayList<>();
  final List<Throwable> serverFailures = new CopyOnWriteArrayList<>();
  @TempDir Path tempDirectory;
  Service service;
  Client client;

  // The per-request handler, or null for none.
  Runnable work;

  // Null disables TLS.
  Tls serverTls;
  Tls clientTls;

  static Stream<String> models() {
    return IoModel.all().stream().map(IoModel::id);
  }

  static Stream<Arguments> pairings() {
    return models().flatMap(server -> models().map(client -> Arguments.of(server, client)));
  }

  /** Small replies, and some that overflow small socket buffers and take several TLS records. */
  static Workload createRpcWorkload(int pipelineDepth, long waitNanos) {
    return new Workload(
        101,
        false,
        Workload.Reply.ACK,
        pipelineDepth,
        Workload.KEEP_ALIVE,
        waitNanos,
        Optional.of(
            new ReplySizes(
                List.of(new ReplySizes.Choice(33, 3), new ReplySizes.Choice(70_001, 1)))));
  }

  static IoModel requireModel(String modelId, Transport transport) {
    IoModel model = HandOffVariant.findModel(modelId, IoModel.all()).orElseThrow();
    model
        .whyUnavailable(Transport.TCP)
        .ifPresent(
            reason -> Prerequisites.skipOrFailTest(reason, !modelId.startsWith("netty-kqueue")));
    model.whyUnavailable(transport).ifPresent(Assumptions::abort);
    return model;
  }

  SocketAddress startServer(String modelId, Transport transport, Workload workload, Tuning tuning)
      throws IOException {
    Backend backend =
        new Backend(ServiceWaits.of(workload.serviceWaitNanos()), Backend.NO_POOL, work);
    service = new Service(workload, tuning, backend, serverFailures::add);
    SocketAddress bindAddress =
        transport == Transport.UNIX
            ? UnixDomainSocketAddress.of(tempDirectory.resolve("s"))
            : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    IoModel ioModel = requireModel(modelId, transport);
    Server server =
        serverTls == null
            ? ioModel.serve(bindAddress, tuning, service)
            : ((TlsModel) ioModel).serve(bindAddress, tuning, service, serverTls);
    resources.add(server);
    if (ioModel instanceof HandOffVariant handOffVariant) {
      resources.add(handOffVariant);
    }
    return server.address();
  }

  Load startClient(String modelId, SocketAddress targetAddress, Load load, Tuning tuning)
      throws IOException {
    IoModel ioModel = requireModel(modelId, Transport.of(targetAddress));
    Tuning clientTuning =
        new Tuning(load.readBytes(), tuning.socketBufferBytes(), tuning.noDelay(), 2, 1);
    client =
        clientTls == null
            ? ioModel.connect(targetAddress, clientTuning, load.flows())
            : ((TlsModel) ioModel).connect(targetAddress, clientTuning, load.flows(), clientTls);
    resources.add(client);
    load.start(client::start);
    return load;
  }

  static void assertLoadFinishes(Load load, long exchangeCount) throws InterruptedException {
    assertThat(load.awaitEnd(TIMEOUT)).isTrue();
    assertThat(load.failure()).isEmpty();
    for (int i = 0; i < load.flows().size(); i++) {
      assertThat(load.state(i).exchanges()).isEqualTo(exchangeCount);
    }
  }

  /**
   * Waits until {@code condition} holds and {@code progressSupplier} is constant for 1.5 s, well
   * above TCP's 200 ms timer. A thread that only waits for a CPU does not satisfy {@code
   * condition}.
   */
  static void awaitNoProgress(LongSupplier progressSupplier, Callable<Boolean> condition) {
    AtomicLong previousProgress = new AtomicLong(-1);
    Awaitility.await()
        .dontCatchUncaughtExceptions()
        .during(Duration.ofMillis(1500))
        .atMost(TIMEOUT)
        .until(() -> {
          long currentProgress = progressSupplier.getAsLong();
          return previousProgress.getAndSet(currentProgress) == currentProgress && condition.call();
        });
  }

  boolean isServerBlockedInWrite() {
    return service.connections().stream()
        .anyMatch(connectionState -> connectionState.owedBytes() > 0);
  }

  /** Waits until both ends of the first connection stay blocked in a write. */
  void awaitDeadlock(Load load) {
    awaitNoProgress(
        this::getBytesRead,
        () ->
            isServerBlockedInWrite()
                && load.state(0).step() == Flow.Step.WRITE
                && client.unreadBytes(0).getAsInt() > 0);
  }

  long getBytesRead() {
    return service.connections().stream().mapToLong(Service.ConnectionState::readBytes).sum();
  }

  static void waitUntil(Callable<Boolean> condition) {
    Awaitility.await()
        .dontCatchUncaughtExceptions()
        .pollInterval(Duration.ofMillis(10))
        .atMost(TIMEOUT)
        .until(condition);
  }

  @AfterEach
  void closeResources() throws Exception {
    for (AutoCloseable resource : resources) {
      resource.close();
    }
    assertThat(serverFailures).isEmpty();
  }
}
