package dev.socketbench.uring;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.Protocol;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import java.io.File;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.net.BindException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edge cases specific to io_uring. {@code ContractTest} covers the contract of every model. */
class UringModelTest extends AbstractUringTest {
  private static final InetSocketAddress LOOPBACK_ADDRESS =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
  private static final Workload CONNECT_ONLY_WORKLOAD =
      new Workload(1, false, Workload.Reply.ACK, 1, 0, 0);
  private static final Limit UNBOUNDED_LIMIT = Limit.ofExchanges(Integer.MAX_VALUE);

  private final UringModel model = new UringModel();
  private final Deque<AutoCloseable> openResources = new ArrayDeque<>();
  private final List<Throwable> serverFailures = new CopyOnWriteArrayList<>();
  private Service service;

  private <T extends AutoCloseable> T closeAfterTest(T resource) {
    openResources.push(resource);
    return resource;
  }

  private Server startServer(SocketAddress bindAddress, Workload workload, Tuning tuning)
      throws IOException {
    service = new Service(workload, tuning, serverFailures::add);
    return closeAfterTest(model.serve(bindAddress, tuning, service));
  }

  private Client startClient(SocketAddress target, Load load, Tuning tuning) throws IOException {
    Client client = closeAfterTest(model.connect(target, tuning, load.flows()));
    load.start(client::start);
    return client;
  }

  private static void assertLoadFinishes(Load load) throws InterruptedException {
    assertThat(load.awaitEnd(Duration.ofSeconds(60))).isTrue();
    assertThat(load.failure()).isEmpty();
  }

  private static int countOpenDescriptors() {
    return new File("/proc/self/fd").list().length;
  }

  private static long getDirectMemoryBytes() {
    return ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
        .mapToLong(BufferPoolMXBean::getMemoryUsed)
        .sum();
  }

  @AfterEach
  void closeResources() throws Exception {
    while (!openResources.isEmpty()) {
      openResources.pop().close();
    }
    assertThat(serverFailures).isEmpty();
  }

  /** The wait makes each connection hold a buffer, and the client checks every byte. */
  @Test
  void servesMoreConcurrentConnectionsThanQueueEntries() throws Exception {
    Workload delayedEchoWorkload =
        new Workload(
            300, false, Workload.Reply.ECHO, 1, Workload.KEEP_ALIVE, MILLISECONDS.toNanos(50));
    Load load = new Load(delayedEchoWorkload, Limit.ofExchanges(3), Ring.CQ_ENTRY_COUNT + 200);
    startClient(
        startServer(LOOPBACK_ADDRESS, delayedEchoWorkload, Tuning.of(300)).address(),
        load,
        Tuning.of(300));
    assertLoadFinishes(load);
  }

  /** With this read size, client and server each provide only one buffer. */
  @Test
  void connectionsShareSingleProvidedBuffer() throws Exception {
    Workload echoWorkload = Workload.echo(5000);
    Tuning largeReadTuning = Tuning.of(5 << 20);
    Load load = new Load(echoWorkload, Limit.ofExchanges(50), 20);
    startClient(
        startServer(LOOPBACK_ADDRESS, echoWorkload, largeReadTuning).address(),
        load,
        largeReadTuning);
    assertLoadFinishes(load);
  }

  @Test
  void idleConnectionHoldsNoBuffer() throws Exception {
    int readBytes = 1 << 20;
    SocketAddress address =
        startServer(LOOPBACK_ADDRESS, Workload.echo(1), Tuning.of(readBytes)).address();
    long initialDirectBytes = getDirectMemoryBytes();
    for (int i = 0; i < 100; i++) {
      SocketChannel socket = closeAfterTest(SocketChannel.open(address));
      socket.write(ByteBuffer.allocate(1));
      assertThat(socket.read(ByteBuffer.allocate(1))).isOne();
    }
    assertThat(getDirectMemoryBytes() - initialDirectBytes).isLessThan(5L * readBytes);
  }

  /** Small sockets keep sends pending, and each round reuses the descriptors of the last. */
  @Test
  void closingUnderLoadEndsEveryOperationAndFreesEveryDescriptor() throws Exception {
    Tuning smallBufferTuning = new Tuning(65_536, 8192, true, 2, Tuning.DEFAULT_BACKLOG);
    int initialDescriptorCount = countOpenDescriptors();
    for (int round = 0; round < 20; round++) {
      Workload workload = round % 4 < 2 ? Workload.echo(200_000) : CONNECT_ONLY_WORKLOAD;
      Server server = startServer(LOOPBACK_ADDRESS, workload, smallBufferTuning);
      Load load = new Load(workload, UNBOUNDED_LIMIT, 30);
      Client client = startClient(server.address(), load, smallBufferTuning);
      waitUntil(() -> load.state(0).receivedBytes() + load.state(0).exchanges() > 0);

      if (round % 2 == 0) {
        client.close();
        assertThat(load.failure()).isEmpty();
      }
      server.close();
      client.close();
      assertThat(service.connections()).isEmpty();
    }
    assertThat(countOpenDescriptors()).isLessThanOrEqualTo(initialDescriptorCount);
  }

  @Test
  void resetDuringReplyReleasesBufferAndDescriptor() throws Exception {
    Tuning smallBufferTuning = new Tuning(1 << 20, 4096, true, 1, Tuning.DEFAULT_BACKLOG);
    SocketAddress address =
        startServer(LOOPBACK_ADDRESS, Workload.echo(1), smallBufferTuning).address();
    SocketChannel.open().close(); // The JDK keeps a descriptor of its own from here on.
    int initialDescriptorCount = countOpenDescriptors();
    long initialDirectBytes = getDirectMemoryBytes();
    ByteBuffer payload = ByteBuffer.allocateDirect(100_000);
    for (int i = 0; i < 20; i++) {
      try (SocketChannel resettingClient = SocketChannel.open()) {
        smallBufferTuning.applyTo(resettingClient);
        resettingClient.setOption(StandardSocketOptions.SO_LINGER, 0).connect(address);
        resettingClient.configureBlocking(false);
        waitUntil(() ->
            resettingClient.write(payload.clear()) == 0
                && service.connections().stream()
                    .anyMatch(connection -> connection.owedBytes() > 0));
      }
      waitUntil(() -> service.connections().isEmpty());
    }
    assertThat(countOpenDescriptors()).isLessThanOrEqualTo(initialDescriptorCount);
    assertThat(getDirectMemoryBytes() - initialDirectBytes)
        .isLessThan(5L * smallBufferTuning.readBytes());
  }

  @Test
  void connectWaitsOnFullUnixBacklogAndIsCancellable(@TempDir Path directory) throws Exception {
    SocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
    ServerSocketChannel listener = closeAfterTest(new Tuning(1, 0, true, 1, 1).listen(address));
    Load load = new Load(CONNECT_ONLY_WORKLOAD, UNBOUNDED_LIMIT, 1);
    Client client = startClient(address, load, Tuning.of(1));
    for (int acceptedCount = 0; acceptedCount < 3; acceptedCount++) {
      long expectedExchanges = acceptedCount + 1L; // Linux queues one more than the backlog.
      waitUntil(() ->
          load.state(0).exchanges() == expectedExchanges
              && load.state(0).step() == Flow.Step.RECONNECT);
      Thread.sleep(20);
      listener.accept().close();
    }
    client.close();
    assertThat(load.failure()).isEmpty();
  }

  @Test
  void earlyReplyWithCloseCancelsPendingSend() throws Exception {
    Tuning smallBufferTuning = new Tuning(100, 4096, true, 1, Tuning.DEFAULT_BACKLOG);
    ServerSocketChannel listener = closeAfterTest(smallBufferTuning.listen(LOOPBACK_ADDRESS));
    Protocol uploadProtocol = Protocol.http(new byte[1 << 20], OptionalInt.empty(), new byte[0]);
    Load load = Load.following(uploadProtocol, 1, Limit.ofExchanges(3), 1, false);
    startClient(listener.getLocalAddress(), load, smallBufferTuning);
    for (int i = 0; i < 3; i++) {
      SocketChannel socket = closeAfterTest(listener.accept());
      socket.read(ByteBuffer.allocate(1));
      socket.write(US_ASCII.encode("HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n"));
    }
    assertLoadFinishes(load);
  }

  @Test
  void supportsIpv6() throws Exception {
    InetAddress loopbackAddress = InetAddress.getAllByName("::1")[0];
    assumeTrue(NetworkInterface.getByInetAddress(loopbackAddress) != null, "needs IPv6");
    Workload echoWorkload = Workload.echo(100);
    Load load = new Load(echoWorkload, Limit.ofExchanges(3), 1);
    Server server =
        startServer(new InetSocketAddress(loopbackAddress, 0), echoWorkload, Tuning.of(100));
    startClient(server.address(), load, Tuning.of(100));

    assertLoadFinishes(load);
    assertThat(service.connections().get(0).peerPort()).isEqualTo(load.state(0).localPort());
  }

  @Test
  void bindAndConnectFailuresThrowJdkExceptionTypes() throws Exception {
    Workload echoWorkload = Workload.echo(1);
    Server server = startServer(LOOPBACK_ADDRESS, echoWorkload, Tuning.of(1));
    assertThatExceptionOfType(BindException.class)
        .isThrownBy(() -> startServer(server.address(), echoWorkload, Tuning.of(1)));

    SocketAddress nonListeningAddress =
        closeAfterTest(SocketChannel.open().bind(LOOPBACK_ADDRESS)).getLocalAddress();
    assertThatExceptionOfType(ConnectException.class)
        .isThrownBy(() ->
            startClient(
                nonListeningAddress, new Load(echoWorkload, UNBOUNDED_LIMIT, 1), Tuning.of(1)));
  }
}
