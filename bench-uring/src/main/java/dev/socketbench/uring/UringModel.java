package dev.socketbench.uring;

import dev.socketbench.core.Client;
import dev.socketbench.core.Flow;
import dev.socketbench.core.ProtocolModel;
import dev.socketbench.core.Server;
import dev.socketbench.core.Service;
import dev.socketbench.core.Transport;
import dev.socketbench.core.Tuning;
import java.io.IOException;
import java.net.SocketAddress;
import java.util.List;
import java.util.Optional;

/** A few threads, each with an io_uring instance, and no library between them and the kernel. */
public final class UringModel implements ProtocolModel {
  @Override
  public String id() {
    return "uring";
  }

  @Override
  public String description() {
    return "io_uring driven directly from Java, through the FFM API";
  }

  @Override
  public Optional<String> whyUnavailable(Transport transport) {
    // Other processors have other values for some of the constants.
    if (!System.getProperty("os.name").equals("Linux")
        || !List.of("amd64", "aarch64").contains(System.getProperty("os.arch"))) {
      return Optional.of("it needs Linux on x86-64 or ARM64");
    }
    try {
      new Ring().close();
      return Optional.empty();
    } catch (IOException e) {
      return Optional.of(
          "it needs Linux 6.1, kernel.io_uring_disabled=0, and in Docker a seccomp profile that"
              + " allows io_uring (%s)".formatted(e.getMessage()));
    }
  }

  @Override
  public boolean blocks() {
    return false;
  }

  @Override
  public Server serve(SocketAddress bindAddress, Tuning tuning, Service service)
      throws IOException {
    return new UringServer(bindAddress, tuning, service);
  }

  @Override
  public Client connect(SocketAddress target, Tuning tuning, List<Flow> flows) throws IOException {
    return new UringClient(target, tuning, flows);
  }
}
