package dev.socketbench.worker;

import static dev.socketbench.worker.NetworkProbe.TIMEOUT_MILLIS;

import dev.socketbench.core.Flow;
import dev.socketbench.core.Limit;
import dev.socketbench.core.Load;
import dev.socketbench.core.ProtocolMix;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.RequestSpec;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Readiness checks for an external server program. */
final class ReadinessProbe {

  private static final int IDLE_PROBE_MILLIS = 1000;

  /** Gives each probe its own values of {@code {{sequence}}}, below those of the later traffic. */
  private static final AtomicLong SEQUENCE_OFFSET = new AtomicLong();

  private ReadinessProbe() {}

  /** Sends the {@code --ready} request once. Returns the error message, or empty on success. */
  static Optional<String> probeRequest(
      InetSocketAddress address, RequestSpec requestSpec, Credentials.@Nullable Trust trust) {
    ProtocolMix mix =
        requestSpec.toMix(address.getPort(), 1).rewindSequence(SEQUENCE_OFFSET.addAndGet(100));
    Load load = Load.following(mix, 1, Limit.ofExchanges(1), false);
    try {
      return Endpoint.of(address)
          .openConnection(targetAddress -> sendRequest(load, targetAddress, trust));
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns why an idle connection does not stay open, if it does not. A port forwarder accepts
   * connections before its server listens, and closes them at once.
   */
  static Optional<String> probeConnection(InetSocketAddress address) {
    try (Socket socket = NetworkProbe.openSocket(address, TIMEOUT_MILLIS)) {
      socket.setSoTimeout(IDLE_PROBE_MILLIS);
      return socket.getInputStream().read() < 0
          ? Optional.of("it closes each connection at once")
          : Optional.empty();
    } catch (SocketTimeoutException e) {
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static Optional<String> sendRequest(
      Load load, SocketAddress address, Credentials.@Nullable Trust trust) throws IOException {
    try (Socket socket = NetworkProbe.openSocket(address, TIMEOUT_MILLIS)) {
      Socket dataSocket = trust == null ? socket : trust.toTls(false).layer(socket);
      Flow flow = load.flows().getFirst();
      byte[] replyBuffer = new byte[load.readBytes()];
      load.start(flow::next);
      dataSocket
          .getOutputStream()
          .write(flow.payload().array(), flow.writeOffset(), flow.writeLength());
      flow.wrote(flow.writeLength());
      while (flow.next() == Flow.Step.READ && load.elapsedNanos() / 1_000_000 < TIMEOUT_MILLIS) {
        int readByteCount = dataSocket.getInputStream().read(replyBuffer);
        if (readByteCount < 0) {
          flow.peerClosed();
        } else {
          flow.received(replyBuffer, readByteCount);
        }
      }
      return load.state(0).exchanges() > 0
          ? Optional.empty()
          : Optional.of(load.failure().map(Throwable::getMessage).orElse("no whole reply came"));
    }
  }
}
