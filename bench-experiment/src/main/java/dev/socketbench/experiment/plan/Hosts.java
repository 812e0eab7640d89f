package dev.socketbench.experiment.plan;

import dev.socketbench.experiment.value.HostSpec;
import java.util.List;
import java.util.stream.Stream;

/**
 * The hosts of a run.
 *
 * @param clientsOnly whether {@code --connect} is set, so that there is no server worker
 */
public record Hosts(HostSpec server, List<HostSpec> clients, boolean clientsOnly) {

  public static Hosts of(Plan plan) {
    SettingValues values = plan.getValues();
    return new Hosts(
        values.get(Options.SERVER_HOST),
        values.listValues(Options.CLIENT_HOSTS),
        values.hasSetting(Options.CONNECT));
  }

  /** Every host that runs a worker. */
  public List<HostSpec> listWorkerHosts() {
    return Stream.concat(clientsOnly ? Stream.empty() : Stream.of(server), clients.stream())
        .toList();
  }

  /** Whether any worker runs elsewhere. */
  public boolean hasRemoteHost() {
    return listWorkerHosts().stream().anyMatch(host -> !host.equals(HostSpec.LOCAL));
  }
}
