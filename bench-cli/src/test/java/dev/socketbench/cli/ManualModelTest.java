package dev.socketbench.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.socketbench.core.Backend;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.ServiceWaits;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ManualModelTest {
  @Test
  @InCi
  @Timeout(60)
  void documentedModelReportsHandlerException(@TempDir Path tempDirectory) throws Exception {
    Path coreClassPath =
        Path.of(IoModel.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Javac.compileDocumentedModel(coreClassPath, tempDirectory);
    RuntimeException handlerException = new IllegalStateException("the handler's fault");
    CompletableFuture<Throwable> reportedFailure = new CompletableFuture<>();
    Tuning tuning = Tuning.of(1024);
    Workload workload = Cell.DEFAULT.with(Axis.BUFFER, 1L).getWorkload();
    Service service =
        new Service(
            workload,
            tuning,
            new Backend(
                ServiceWaits.NONE,
                Backend.NO_POOL,
                () -> {
                  throw handlerException;
                }),
            reportedFailure::complete);

    try (URLClassLoader classLoader =
            new URLClassLoader(
                new URL[] {tempDirectory.toUri().toURL()}, IoModel.class.getClassLoader());
        Server server =
            classLoader
                .loadClass("example.PlainModel")
                .asSubclass(IoModel.class)
                .getConstructor()
                .newInstance()
                .serve(
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), tuning, service);
        SocketChannel client = SocketChannel.open(server.address())) {
      client.write(ByteBuffer.allocate(1));
      assertThat(reportedFailure.get()).isSameAs(handlerException);
    }
  }
}
