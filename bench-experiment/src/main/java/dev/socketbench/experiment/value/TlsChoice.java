package dev.socketbench.experiment.value;

import dev.socketbench.core.Tls;
import java.util.Optional;

/** A value of {@code --tls}. */
public enum TlsChoice {
  OFF,
  JDK,
  OPENSSL;

  /** Returns the server's TLS provider, or empty for {@code OFF}. */
  public Optional<Tls.Provider> findProvider() {
    return this == OFF ? Optional.empty() : Optional.of(Tls.Provider.valueOf(name()));
  }
}
