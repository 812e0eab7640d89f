package dev.socketbench.api;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.IoModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A user's model, which only the test class path holds. */
public final class CustomModel implements IoModel {
  /** Registers this model as a service in {@code directory}, for use as a class path entry. */
  static Path registerService(Path directory) throws IOException {
    Path servicesDirectory = Files.createDirectories(directory.resolve("META-INF/services"));
    Files.writeString(
        servicesDirectory.resolve(IoModel.class.getName()), CustomModel.class.getName());
    return directory;
  }

  @Override
  public String id() {
    return "own";
  }

  @Override
  public String description() {
    return "The nio model under another name";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    return Optional.empty();
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service)
      throws IOException {
    return IoModel.named("nio").orElseThrow().serve(bindAddress, tuning, service);
  }

  @Override
  public Client connect(SocketAddress serverAddress, Tuning tuning, List<Flow> flows)
      throws IOException {
    return IoModel.named("nio").orElseThrow().connect(serverAddress, tuning, flows);
  }
}
