package dev.socketbench.core;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A model that supports TLS. Other models are skipped in cases with TLS.
 *
 * <p>Bytes are reported to the {@link Flow} and the {@link Responder} as plaintext. A connection
 * ends with a close_notify if that can be sent without blocking.
 */
public interface TlsModel extends IoModel {
  /**
   * Returns the reason that {@code model} cannot serve with {@code provider}, or empty if it can.
   */
  static Optional<String> whyNot(IoModel model, Tls.Provider provider) {
    return model instanceof TlsModel tlsModel
        ? tlsModel.whyNoServerWith(provider)
        : Optional.of("it has no TLS, for it does not implement TlsModel");
  }

  /** Why the server cannot use this provider here, or empty if it can. Clients use the JDK's. */
  default Optional<String> whyNoServerWith(Tls.Provider provider) {
    return provider == Tls.Provider.JDK
        ? Optional.empty()
        : Optional.of("only Netty's servers can use BoringSSL; use --tls jdk");
  }

  /**
   * Like the plain {@code serve}. A failed handshake counts as a client disconnect.
   *
   * @param tls null for plaintext, unless the model overrides the plain {@code serve}
   */
  Server serve(SocketAddress bindAddress, Tuning tuning, Service service, @Nullable Tls tls)
      throws IOException;

  @Override
  default Server serve(SocketAddress bindAddress, Tuning tuning, Service service)
      throws IOException {
    return serve(bindAddress, tuning, service, null);
  }

  /**
   * Like the plain {@code connect}. It returns when every handshake is done, and reports each with
   * {@link Tls#established}. A flow has reconnected only once its new handshake is done.
   *
   * @param tls null for plaintext, unless the model overrides the plain {@code connect}
   */
  Client connect(SocketAddress target, Tuning tuning, List<Flow> flows, @Nullable Tls tls)
      throws IOException;

  @Override
  default Client connect(SocketAddress target, Tuning tuning, List<Flow> flows) throws IOException {
    return connect(target, tuning, flows, null);
  }
}
