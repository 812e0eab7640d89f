package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.JAVA;
import static dev.socketbench.experiment.plan.Axis.LINK;
import static dev.socketbench.experiment.plan.Axis.RTT;
import static dev.socketbench.experiment.plan.Axis.SERVER_JAVA;
import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Hosts;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.PlanValidator;
import dev.socketbench.experiment.text.BadInputException;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.runner.host.Timeouts;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Starts a worker on every host, to detect setup errors before the first trial. */
public final class HostCheck {
  private static final Timeouts.RpcTimeout RPC_TIMEOUT =
      new Timeouts.RpcTimeout(Duration.ofSeconds(30), Duration.ofSeconds(30));

  /**
   * One worker's environment and capabilities.
   *
   * @param environment includes the MTU and idle round trip, for a client in a multi-host run
   */
  public record HostReport(Environment environment, Message.HostInfo capabilities) {}

  private HostCheck() {}

  /** Checks the hosts of a run that uses other machines, with each of its JDKs. */
  public static List<Environment> checkRemoteHosts(Placement placement, Plan plan)
      throws TrialFailure, InterruptedException {
    List<Environment> hostEnvironments = new ArrayList<>();
    if (placement.getHosts().hasRemoteHost()) {
      for (Cell cell :
          plan.streamCells()
              .map(cell -> cell.retainAxes(Set.of(JAVA, SERVER_JAVA)::contains))
              .distinct()
              .toList()) {
        for (HostReport hostReport :
            queryHosts(placement, cell.with(CORES, Cores.Keyword.SHARED), List.of())) {
          checkMemory(plan, hostReport);
          hostEnvironments.add(hostReport.environment());
        }
      }
    }
    return hostEnvironments;
  }

  static void checkMemory(Plan plan, HostReport hostReport) {
    boolean isServer = hostReport.environment().side().equals(Environment.SERVER_SIDE);
    try {
      PlanValidator.checkMemory(
          plan,
          hostReport.capabilities().memoryBytes(),
          isServer ? 1 : Hosts.of(plan).clients().size());
    } catch (BadInputException e) {
      throw e.withLocation(hostReport.environment().formatWorkerName());
    }
  }

  /** Measures the idle round trip of one byte across each network emulator of {@code plan}. */
  public static List<Environment> checkEmulators(Placement placement, Plan plan)
      throws TrialFailure, InterruptedException {
    List<Environment> emulatorEnvironments = new ArrayList<>();
    for (Cell cell :
        plan.streamCells()
            .filter(
                cell -> cell.getLink().requiresWire() && placement.findSkipReason(cell).isEmpty())
            .map(cell -> cell.retainAxes(Set.of(LINK, RTT, CORES)::contains))
            .filter(cell -> cell.getLink().requiresWire())
            .distinct()
            .toList()) {
      Map<String, String> properties = new LinkedHashMap<>();
      properties.put("wire", cell.getLink().toString());
      Map<String, String> clientProperties =
          queryHosts(placement, cell, List.of()).get(1).environment().facts();
      properties.put(
          Environment.IDLE_ROUND_TRIP,
          requireNonNull(clientProperties.get(Environment.IDLE_ROUND_TRIP)));
      properties.put(
          "wireCpu",
          placement.getLocalHost().findEmulator(cell).orElseThrow().hasDedicatedCpu()
              ? "its own"
              : "shared");
      emulatorEnvironments.add(new Environment(Environment.WIRE, Environment.LOCAL, properties));
    }
    return emulatorEnvironments;
  }

  /**
   * Checks the hosts with the JDK at {@code javaHome}, and queries their support for {@code
   * models}.
   */
  public static List<HostReport> checkHosts(
      Placement placement, String javaHome, List<String> modelIds)
      throws TrialFailure, InterruptedException {
    return queryHosts(
        placement, Cell.DEFAULT.with(JAVA, javaHome).with(CORES, Cores.Keyword.SHARED), modelIds);
  }

  static List<HostReport> queryHosts(Placement placement, Cell cell, List<String> modelIds)
      throws TrialFailure, InterruptedException {
    List<Worker> workers = new ArrayList<>();
    try {
      if (!placement.getHosts().clientsOnly()) {
        workers.add(placement.startServer(cell));
      }
      placement.startClients(cell, workers::add);
      List<HostReport> hostReports = new ArrayList<>();
      Optional<Endpoint> serverEndpoint = Optional.empty();
      for (Worker worker : workers) {
        Message.HostInfo capabilities = worker.queryCapabilities(modelIds);
        Map<String, String> environmentProperties = new LinkedHashMap<>(capabilities.environment());
        if (serverEndpoint.isPresent()) {
          environmentProperties.putAll(pingServer(worker, serverEndpoint.get()));
        } else if (worker.getSide().equals(Environment.SERVER_SIDE)
            && (placement.getHosts().hasRemoteHost() || cell.getLink().requiresWire())) {
          Message.Listening listenReply =
              worker.sendRequest(
                  placement.createListenRequest(0, cell, 0), Message.Listening.class, RPC_TIMEOUT);
          serverEndpoint = Optional.of(placement.resolveClientTarget(listenReply.endpoint()));
        }
        hostReports.add(
            new HostReport(
                new Environment(worker.getSide(), worker.getHost(), environmentProperties),
                capabilities));
      }
      return hostReports;
    } finally {
      workers.forEach(Worker::close);
    }
  }

  private static Map<String, String> pingServer(Worker client, Endpoint serverEndpoint)
      throws TrialFailure, InterruptedException {

    try {
      return client
          .sendRequest(new Message.Ping(serverEndpoint), Message.PingResult.class, RPC_TIMEOUT)
          .properties();
    } catch (TrialFailure e) {
      throw new TrialFailure(
          Outcome.ERROR,
          e.getMessage()
              + "; check --server-address, and give --data-ports a range that the firewall lets"
              + " through");
    }
  }
}
