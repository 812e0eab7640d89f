package dev.socketbench.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.WallClock;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class ClientControllerTest {
  private static final long NANOS_PER_MILLI = 1_000_000;

  /** Echoes one connection, and sleeps once for 1.2 s when {@code shouldStall} is set. */
  private static void runEchoServer(ServerSocket listener, AtomicBoolean shouldStall)
      throws IOException, InterruptedException {
    try (Socket socket = listener.accept()) {
      socket.setTcpNoDelay(true);
      byte[] buffer = new byte[1024];
      for (int readByteCount; (readByteCount = socket.getInputStream().read(buffer)) > 0; ) {
        if (shouldStall.getAndSet(false)) {
          Thread.sleep(1200);
        }
        socket.getOutputStream().write(buffer, 0, readByteCount);
      }
    }
  }

  @Test
  void declaredBlockingIsNullWithoutOverride() {
    class Silent implements IoModel {
      @Override
      public String id() {
        return "blocking-silent";
      }

      @Override
      public String description() {
        return "";
      }

      @Override
      public Optional<String> whyUnavailable(Transport transport) {
        return Optional.empty();
      }

      @Override
      public Server serve(SocketAddress bindAddress, Tuning tuning, Service service) {
        throw new UnsupportedOperationException();
      }

      @Override
      public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows) {
        throw new UnsupportedOperationException();
      }
    }
    assertThat(ClientSession.findDeclaredBlocking(new Silent())).isNull();
    assertThat(IoModel.all())
        .isNotEmpty()
        .allSatisfy(model ->
            assertThat(ClientSession.findDeclaredBlocking(model)).isEqualTo(model.blocks()));
  }

  @Test
  void transientServerStallDuringScheduleIsReported() throws Exception {
    AtomicBoolean shouldStall = new AtomicBoolean();
    ClientController clientController = new ClientController();
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      DaemonThreads.startThread("echo", () -> runEchoServer(listener, shouldStall));
      Cell cell = Cell.DEFAULT.with(Axis.CLIENT, "nio").with(Axis.BUFFER, 64L);
      clientController.openConnections(
          new Message.Connect(
              0,
              cell,
              Endpoint.of(listener.getLocalSocketAddress()),
              1,
              0,
              Limit.ofExchanges(1),
              true,
              500 * NANOS_PER_MILLI,
              500 * NANOS_PER_MILLI,
              20_000 * NANOS_PER_MILLI,
              null,
              null,
              false));
      assertThat(clientController.monitorTraffic(0)).isInstanceOf(Message.ClientMeasurement.class);

      shouldStall.set(true);
      SliceSchedule schedule =
          new SliceSchedule(List.of(0, 1), 40, 20 * NANOS_PER_MILLI, 0, false, 0);
      clientController.runSchedule(
          new Message.RunSchedule(
              schedule,
              new Limit(Limit.NONE, schedule.sliceNanos(), 0),
              WallClock.getEpochNanos(InstantSource.system())));

      assertThat(clientController.monitorTraffic(0))
          .isEqualTo(new Message.StallReport(null, 0, true, 1, 0));
    } finally {
      clientController.closeSession(0);
    }
  }
}
