package dev.socketbench.jmh;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import dev.socketbench.core.Workload;
import dev.socketbench.support.TemporaryDirectories;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Runs an I/O model as a server in this JVM, with the benchmark thread as its blocking client. */
final class LoopbackFixture implements AutoCloseable {
  /** Exceeds the duration of any operation, and is well below JMH's 10-minute timeout. */
  private static final long STALL_TIMEOUT_SECONDS = 10;

  private final Transport transport;
  private final Tuning tuning;
  private final Server server;
  private final Timer watchdog = new Timer("socketbench-jmh-watchdog", true);
  private final AtomicLong operationCount = new AtomicLong();
  private volatile @Nullable SocketChannel channel;

  LoopbackFixture(String modelId, Transport transport, Workload workload, int readBytes)
      throws IOException {
    IoModel model =
        IoModel.named(modelId)
            .orElseThrow(() ->
                new IllegalArgumentException(
                    "no model is named "
                        + modelId
                        + "; use one of "
                        + IoModel.all().stream().map(IoModel::id).toList()));
    model
        .whyUnavailable(transport)
        .ifPresent(reason -> {
          throw new UnsupportedOperationException(modelId + " cannot run here: " + reason);
        });
    this.transport = transport;
    tuning = Tuning.of(readBytes);
    server =
        model.serve(
            createBindAddress(transport),
            tuning,
            new Service(workload, tuning, Throwable::printStackTrace));
    watchdog.schedule(new WatchdogTask(), SECONDS.toMillis(1), SECONDS.toMillis(1));
  }

  private static SocketAddress createBindAddress(Transport transport) throws IOException {
    if (transport == Transport.TCP) {
      return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }
    return UnixDomainSocketAddress.of(TemporaryDirectories.createSocketPath());
  }

  /** Opens the connection that {@code read} and {@code write} use. */
  SocketChannel openConnection() throws IOException {
    SocketChannel newChannel = transport.openChannel();
    channel = newChannel;
    tuning.applyTo(newChannel);
    newChannel.connect(server.address());
    return newChannel;
  }

  void writeRequest(ByteBuffer buffer) throws IOException {
    operationCount.lazySet(2 * (operationCount.getPlain() / 2) + 1);
    while (buffer.hasRemaining()) {
      requireNonNull(channel).write(buffer);
    }
  }

  /** Reads until the buffer is full. */
  void readReply(ByteBuffer buffer) throws IOException {
    while (buffer.hasRemaining()) {
      if (requireNonNull(channel).read(buffer) < 0) {
        throw new EOFException("the server closed the connection");
      }
    }
    operationCount.lazySet(2 * (operationCount.getPlain() / 2) + 2);
  }

  /** Returns the number of completely read replies. */
  long getReplyCount() {
    return operationCount.get() / 2;
  }

  /** Closes the channel if an exchange stalls, as an echo larger than the socket buffers does. */
  private final class WatchdogTask extends TimerTask {
    private long lastOperationCount;
    private int stalledSeconds;

    @Override
    public void run() {
      long currentOperationCount = operationCount.get();
      // The count is odd from a write until its reply has been read.
      stalledSeconds =
          currentOperationCount == lastOperationCount && currentOperationCount % 2 == 1
              ? stalledSeconds + 1
              : 0;
      if (stalledSeconds == STALL_TIMEOUT_SECONDS) {
        System.err.println(
            "An exchange hangs: a blocking client deadlocks when its message exceeds the socket"
                + " buffers. Use a smaller size.");
        try {
          requireNonNull(channel).close();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      lastOperationCount = currentOperationCount;
    }
  }

  @Override
  public void close() throws IOException {
    watchdog.cancel();
    server.close();
    SocketChannel currentChannel = channel;
    if (currentChannel != null) {
      currentChannel.close();
    }
    if (server.address() instanceof UnixDomainSocketAddress unixAddress) {
      Files.deleteIfExists(unixAddress.getPath());
    }
  }
}
