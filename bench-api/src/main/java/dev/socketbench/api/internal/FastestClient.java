package dev.socketbench.api.internal;

import static dev.socketbench.experiment.plan.Axis.CLIENT;
import static dev.socketbench.experiment.plan.Axis.FASTEST;
import static dev.socketbench.experiment.plan.Axis.URING;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Hosts;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.value.HostSpec;
import java.util.List;
import java.util.Optional;

/** Replaces {@code --client fastest} with one model for the whole run, which the result stores. */
final class FastestClient {
  private FastestClient() {}

  /** Chooses uring, or else nio with a note that says why. */
  static Plan resolveClientModel(Plan plan, List<String> notes) {
    List<Cell> cells = plan.streamCells().filter(cell -> cell.get(CLIENT).equals(FASTEST)).toList();
    if (cells.isEmpty()) {
      return plan;
    }
    Optional<String> unavailableReason = findUringUnavailableReason(plan, cells);
    unavailableReason.ifPresent(reason -> notes.add("The client is nio, because " + reason + "."));
    String clientModelId = unavailableReason.isPresent() ? "nio" : URING;
    return plan.mapAxisValues(
        CLIENT,
        clientNames ->
            clientNames.stream()
                .map(clientName -> clientName.equals(FASTEST) ? clientModelId : clientName)
                .toList());
  }

  private static Optional<String> findUringUnavailableReason(Plan plan, List<Cell> cells) {
    if (cells.stream().anyMatch(Cell::usesTls)) {
      return Optional.of("the faster uring client has no TLS");
    }
    if (!Hosts.of(plan).clients().equals(List.of(HostSpec.LOCAL))) {
      return Optional.of(
          "the clients run on other hosts. If doctor finds that uring can run there, --client"
              + " uring needs less CPU");
    }
    return IoModel.named(URING)
        .map(uringModel -> uringModel.whyUnavailable(Transport.TCP))
        .orElse(Optional.of("it is not on the class path"))
        .map(reason -> "the faster uring client cannot run here: " + reason);
  }
}
