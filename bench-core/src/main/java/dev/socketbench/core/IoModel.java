package dev.socketbench.core;

import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;

/**
 * A socket I/O strategy, with a server and a client. Models are loaded by {@link ServiceLoader}, so
 * the constructor must be cheap and must work on every platform.
 */
public interface IoModel {
  /** The lower-case name that {@code --server} and {@code --client} take. */
  String id();

  /** One line for {@code doctor}. */
  String description();

  /** Why this model cannot use the transport in this JVM, with the remedy, or empty if it can. */
  Optional<String> whyUnavailable(Transport transport);

  /**
   * Whether each connection has a thread that blocks in read and write. Such a client does not read
   * while it writes, so it can deadlock, and it ignores {@link Tuning#loops()}. Always override it:
   * otherwise the model is run as non-blocking, but reports do not classify it as event-driven.
   */
  default boolean blocks() {
    return false;
  }

  /**
   * Metadata that affects the measurement, such as a library version, to store with the results.
   */
  default Map<String, String> facts() {
    return Map.of();
  }

  /** Binds, and serves every connection in the background until the server is closed. */
  Server serve(SocketAddress bindAddress, Tuning tuning, Service service) throws IOException;

  /** Opens a connection for each flow, and sends nothing before {@link Client#start()}. */
  Client connect(SocketAddress target, Tuning tuning, List<Flow> flows) throws IOException;

  /** Every model on the class path. */
  static List<IoModel> all() {
    return ServiceLoader.load(IoModel.class).stream().map(ServiceLoader.Provider::get).toList();
  }

  /** The model with this id. */
  static Optional<IoModel> named(String id) {
    return all().stream().filter(model -> model.id().equals(id)).findFirst();
  }
}
