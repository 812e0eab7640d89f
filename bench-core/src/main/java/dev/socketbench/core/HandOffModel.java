package dev.socketbench.core;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * An event-driven model whose server can hand each request to another thread. It is then also
 * offered as {@code ID+pool:N} and {@code ID+virtual}.
 */
public interface HandOffModel extends IoModel {
  /**
   * Like the plain {@code serve}, with a service that {@linkplain Service#handsOff() hands off}.
   * After each read for which {@link Responder#hasRequests()} is true, the server runs {@link
   * Responder#runRequests()} on the executor, and then writes the reply. It does not read from that
   * connection in the meantime, which keeps the replies in order.
   *
   * @param tls null for plaintext, and always null if the model is not a {@link TlsModel}
   * @param executor owned by the caller; it may still run a task after the server is closed
   */
  Server serve(
      SocketAddress bindAddress,
      Tuning tuning,
      Service service,
      @Nullable Tls tls,
      Executor executor)
      throws IOException;
}
