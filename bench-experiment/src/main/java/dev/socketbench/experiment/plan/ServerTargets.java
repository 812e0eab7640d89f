package dev.socketbench.experiment.plan;

import static dev.socketbench.experiment.plan.Axis.SERVER;
import static dev.socketbench.experiment.plan.Axis.TLS;
import static dev.socketbench.experiment.plan.Axis.WORKLOAD;

import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.experiment.value.Program;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.ServerTarget;
import dev.socketbench.experiment.value.TlsChoice;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Resolves the values of the server axis.
 *
 * @param declaredServers the servers that {@code --program} and {@code --connect} declare
 * @param unixSocket the socket file that replaces the host and port of each URL
 */
public record ServerTargets(List<ServerTarget> declaredServers, Optional<String> unixSocket) {
  /** Under http and raw, these concern only the client. */
  static final List<Axis<?>> PROTOCOL_AXES = List.of(WORKLOAD, Axis.TLS_RESUMPTION);

  public static ServerTargets of(Plan plan) {
    List<ServerTarget> declaredServers =
        new ArrayList<>(plan.getValues().listValues(Options.PROGRAM));
    declaredServers.addAll(plan.getValues().listValues(Options.CONNECT));
    return new ServerTargets(declaredServers, plan.getValues().findValue(Options.UNIX_SOCKET));
  }

  List<String> listDeclaredNames() {
    return declaredServers.stream().map(ServerTarget::name).toList();
  }

  public ServerTarget resolveServer(Cell cell) {
    return resolveServer(cell.get(SERVER));
  }

  /** A program's name shadows a model's, so that a new model cannot break an existing plan. */
  public ServerTarget resolveServer(String serverName) {
    return declaredServers.stream()
        .filter(server -> server.name().equals(serverName))
        .findFirst()
        .or(() -> ServerAddress.fromUrl(serverName).map(this::applyUnixSocket))
        .orElse(new ServerTarget.Model(serverName));
  }

  private ServerAddress applyUnixSocket(ServerAddress server) {
    return unixSocket
        .map(
            path -> new ServerAddress(server.name(), new HostPort(path, HostPort.UNIX_SOCKET_PORT)))
        .orElse(server);
  }

  /**
   * Returns why the server cannot run {@code cell}: models support neither http nor raw, and other
   * servers accept no server settings.
   */
  public Optional<String> findSkipReason(Cell cell) {
    ServerTarget server = resolveServer(cell);
    if (server instanceof ServerTarget.Model) {
      return cell.usesExternalProtocol()
          ? Optional.of(
              "%s is one of our models, which do not serve the %s workload; give a --program or an address"
                  .formatted(server.name(), WORKLOAD.formatCellValue(cell)))
          : Optional.empty();
    }
    return Axis.ALL.stream()
        .filter(axis -> !cell.isDefault(axis) && !isApplicable(axis, server, cell))
        .findFirst()
        .map(axis ->
            "%s cannot apply to %s, which is not one of our models"
                .formatted(axis.getOptionName(), server.name()));
  }

  private boolean isApplicable(Axis<?> axis, ServerTarget server, Cell cell) {
    if (axis.equals(TLS)) {
      return cell.get(TLS) == TlsChoice.JDK && !server.name().startsWith("http://");
    } else if (axis.equals(Axis.TRANSPORT)) {
      return unixSocket.isPresent();
    } else if (PROTOCOL_AXES.contains(axis)) {
      return cell.usesExternalProtocol();
    }
    return !axis.hasTrait(Axis.Trait.REQUIRES_MODEL_SERVER)
        || List.of(SERVER, Axis.SERVER_JVM, Axis.SERVER_JAVA).contains(axis)
        || (server instanceof Program && List.of(Axis.LINK, Axis.RTT, Axis.LOSS).contains(axis));
  }
}
