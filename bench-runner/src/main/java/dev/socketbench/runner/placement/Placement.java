package dev.socketbench.runner.placement;

import static dev.socketbench.experiment.plan.Axis.CORES;
import static dev.socketbench.experiment.plan.Axis.JAVA;
import static dev.socketbench.experiment.plan.Axis.TRANSPORT;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.ProtocolModel;
import dev.socketbench.core.Transport;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Hosts;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.plan.Options;
import dev.socketbench.experiment.plan.Plan;
import dev.socketbench.experiment.plan.ServerTargets;
import dev.socketbench.experiment.plan.SettingValues;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.experiment.value.HostSpec;
import dev.socketbench.experiment.value.PortRange;
import dev.socketbench.experiment.value.ServerAddress;
import dev.socketbench.experiment.value.ServerTarget;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.runner.host.LocalHost;
import dev.socketbench.runner.host.RemoteHost;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.host.WorkerCommand;
import dev.socketbench.runner.host.WorkerJvm;
import dev.socketbench.worker.protocol.Credentials;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.PemFiles;
import dev.socketbench.worker.protocol.SelfSignedCertificate;
import dev.socketbench.worker.protocol.UserClassPath;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides where each side of a cell runs, and how the clients reach the server. */
public final class Placement implements AutoCloseable {
  private final SettingValues settingValues;
  private final Hosts hosts;
  private final ServerTargets serverTargets;
  private final LocalHost localHost;
  private final Map<HostSpec, RemoteHost> remoteHosts = new HashMap<>();

  private final Launcher launcher;
  private final List<String> trustedCertificates;
  private final RequestSpecFactory requestSpecFactory;
  private final List<IoModel> models;
  private @Nullable SelfSignedCertificate certificate;

  /** Starts a worker on this machine. */
  public interface Launcher {
    Worker startWorker(LocalHost host, String side, Cell cell) throws TrialFailure;
  }

  /** Creates a placement without starting workers or contacting hosts. */
  public Placement(Plan plan) {
    this(plan, LocalHost::startWorker);
  }

  public Placement(Plan plan, Launcher launcher) {
    this.launcher = launcher;
    settingValues = plan.getValues();
    hosts = Hosts.of(plan);
    serverTargets = ServerTargets.of(plan);
    requestSpecFactory = new RequestSpecFactory(plan, serverTargets);
    trustedCertificates =
        settingValues
            .findValue(Options.TRUST)
            .map(trustFile -> PemFiles.readTrust("", Path.of(trustFile)).certificates())
            .orElse(List.of());
    List<String> jvmOptions = settingValues.listValues(Options.JVM_OPTION);
    Optional<UserClassPath> classPath = UserClassPath.of(plan);
    models = classPath.map(UserClassPath::loadModels).orElseGet(IoModel::all);
    localHost =
        new LocalHost(
            Stream.concat(jvmOptions.stream(), classPath.map(UserClassPath::toJvmOption).stream())
                .toList(),
            settingValues.findValue(Options.SEED).orElse(0L));
    if (plan.streamCells().allMatch(WorkerJvm::isDefault)) {
      localHost.enableClassArchive();
    }
    if (hosts.server().equals(HostSpec.LOCAL)) {
      plan.listSweeps().forEach(sweep -> WorkerCommand.checkJava(sweep.values(), Axis.SERVER_JAVA));
    }
    for (HostSpec hostSpec : hosts.listWorkerHosts()) {
      if (hostSpec.equals(HostSpec.LOCAL)) {
        plan.listSweeps().forEach(sweep -> WorkerCommand.checkJava(sweep.values(), JAVA));
      } else {
        remoteHosts.put(
            hostSpec,
            hostSpec instanceof HostSpec.Agent agentSpec
                ? new AgentHost(agentSpec)
                : new ShellHost(hostSpec, jvmOptions, classPath));
      }
    }
  }

  public Hosts getHosts() {
    return hosts;
  }

  public ServerTargets getServerTargets() {
    return serverTargets;
  }

  public RequestSpecFactory getRequestSpecFactory() {
    return requestSpecFactory;
  }

  public LocalHost getLocalHost() {
    return localHost;
  }

  /** Returns why {@code cell} cannot run, if so. Call this before starting its workers. */
  public Optional<String> findSkipReason(Cell cell) {
    if (cell.get(TRANSPORT) == Transport.UNIX
        && (hosts.hasRemoteHost() || !cell.getLink().equals(Link.LOOPBACK))) {
      return Optional.of("a Unix-domain socket cannot cross a network");
    }
    if (cell.findHandOff().isPresent() && cell.getWorkload().replyBytes() == 0) {
      return Optional.of("a server that hands requests off needs a workload with replies");
    }
    if (cell.usesExternalProtocol()
        && models.stream()
            .noneMatch(model ->
                model instanceof ProtocolModel && model.id().equals(cell.get(Axis.CLIENT)))) {
      return Optional.of(
          "%s cannot be the client of the %s workload, for it does not implement ProtocolModel"
              .formatted(cell.get(Axis.CLIENT), Axis.WORKLOAD.formatCellValue(cell)));
    }
    return serverTargets
        .findSkipReason(cell)
        .or(() -> localHost.getCpuPlan().findUnsupportedReason(cell.get(CORES)))
        .or(() -> localHost.findLinkSkipReason(cell));
  }

  /** The CPUs of this machine that the cell runs on: none if all its workers are elsewhere. */
  public List<Integer> listLocalCpus(Cell cell) {
    return hosts.listWorkerHosts().contains(HostSpec.LOCAL)
        ? localHost.listCpus(resolveCores(cell))
        : List.of();
  }

  /** Automatic CPU partitioning applies only if both sides run on this machine. */
  private Cell resolveCores(Cell cell) {
    return mayUseRealNetwork() && cell.get(CORES).equals(Cores.Keyword.AUTO)
        ? cell.with(CORES, Cores.Keyword.SHARED)
        : cell;
  }

  /** Whether {@code hostName} may be this machine. */
  private boolean mayBeLocal(String hostName) {
    try {
      InetAddress address = InetAddress.getByName(hostName);
      // To a client on another host, a loopback address means that host.
      return (address.isLoopbackAddress() || address.isAnyLocalAddress())
          ? !hosts.hasRemoteHost()
          : NetworkInterface.getByInetAddress(address) != null;
    } catch (IOException e) {
      return true;
    }
  }

  /** Returns the processes behind the cell's address, if that may be served from this machine. */
  public Optional<ServerProcesses> findServerProcesses(Cell cell) {
    return serverTargets.resolveServer(cell) instanceof ServerAddress serverAddress
            && mayBeLocal(serverAddress.address().host())
        ? Optional.of(
            new ServerProcesses(
                serverAddress.address().host(), serverAddress.address().port(), List::of))
        : Optional.empty();
  }

  /** Returns the CPUs for a local server on loopback: none if the sides are not pinned. */
  public List<Integer> getServerCpus(Cell cell) {
    return findSkipReason(cell).isPresent()
        ? List.of()
        : localHost.getCpuPlan().splitCpus(resolveCores(cell).get(CORES)).server();
  }

  /** Whether the two sides compete for the same CPUs. */
  public boolean sharesCpus(Cell cell) {
    return !mayUseRealNetwork() && localHost.getCpuPlan().splitCpus(cell.get(CORES)).isShared();
  }

  /** Whether the traffic may cross a real network, whose speed is not known. */
  public boolean mayUseRealNetwork() {
    return hosts.hasRemoteHost() || hosts.clientsOnly();
  }

  public Worker startServer(Cell cell) throws TrialFailure, InterruptedException {
    return startWorker(Environment.SERVER_SIDE, hosts.server(), cell);
  }

  /**
   * Starts a worker on each client host, and passes it to {@code workerSink} immediately so that it
   * can be closed after a later failure.
   */
  public void startClients(Cell cell, Consumer<Worker> workerSink)
      throws TrialFailure, InterruptedException {
    for (HostSpec hostSpec : hosts.clients()) {
      workerSink.accept(startWorker(Environment.CLIENT_SIDE, hostSpec, cell));
    }
  }

  private Worker startWorker(String side, HostSpec host, Cell cell)
      throws TrialFailure, InterruptedException {
    RemoteHost remoteHost = remoteHosts.get(host);
    if (remoteHost != null) {
      return remoteHost.startWorker(side, cell);
    }
    return launcher.startWorker(localHost, side, resolveCores(cell));
  }

  /** Creates the request that makes the server listen on an address that its clients can reach. */
  public Message.Listen createListenRequest(int contenderIndex, Cell cell, long workSteps)
      throws TrialFailure {
    PortRange portRange = settingValues.findValue(Options.DATA_PORTS).orElse(PortRange.ANY);
    return new Message.Listen(
        contenderIndex,
        cell,
        hosts.hasRemoteHost() ? resolveServerAddress() : localHost.getServerAddress(cell),
        portRange.from(),
        portRange.to(),
        cell.usesTls() ? getCertificate().identity() : null,
        workSteps);
  }

  /** Returns the clients' trust settings, if {@code cell} uses TLS. */
  public Optional<Credentials.Trust> findTrustSettings(Cell cell) {
    if (!cell.usesTls()) {
      return Optional.empty();
    }
    return Optional.of(
        serverTargets.resolveServer(cell) instanceof ServerTarget.Model
            ? getCertificate().trust()
            : new Credentials.Trust(
                requestSpecFactory.getTlsServerName(cell),
                trustedCertificates,
                true,
                settingValues.get(Options.INSECURE)));
  }

  private SelfSignedCertificate getCertificate() {
    if (certificate == null) {
      certificate = SelfSignedCertificate.generateCertificate();
    }
    return certificate;
  }

  /** Returns the endpoint that clients use to reach a server bound to {@code listenEndpoint}. */
  public Endpoint resolveClientTarget(Endpoint listenEndpoint) throws TrialFailure {
    return hosts.hasRemoteHost()
        ? new Endpoint(resolveServerAddress(), listenEndpoint.port())
        : listenEndpoint;
  }

  private String resolveServerAddress() throws TrialFailure {
    RemoteHost serverHost = remoteHosts.get(hosts.server());
    return settingValues
        .findValue(Options.SERVER_ADDRESS)
        .or(() ->
            serverHost != null
                ? serverHost.getAddress()
                : remoteHosts.values().stream()
                    .flatMap(clientHost -> clientHost.getCoordinatorAddress().stream())
                    .findFirst())
        .orElseThrow(() ->
            new TrialFailure(
                Outcome.ERROR,
                "the address of the server on "
                    + hosts.server()
                    + " is not known; give it with --server-address"));
  }

  @Override
  public void close() {
    localHost.close();
    remoteHosts.values().forEach(RemoteHost::close);
  }
}
