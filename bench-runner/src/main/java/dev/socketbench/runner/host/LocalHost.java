package dev.socketbench.runner.host;

import static dev.socketbench.experiment.plan.Axis.CORES;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.experiment.trial.Outcome;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Starts local workers with the CPU pinning and emulated link that each cell specifies. */
public final class LocalHost implements AutoCloseable {
  private List<String> jvmOptions;
  private final long seed;
  private final CpuPlan cpuPlan = CpuPlan.createForLocalHost();
  private final Map<LinkKey, EmulatedLink> links = new HashMap<>();

  /** The result of creating the first link of each kind, keyed by whether it needs an emulator. */
  private final Map<Boolean, Optional<String>> linkSkipReasons = new HashMap<>();

  /** Whether the next worker must first find or create the {@link WorkerArchive}. */
  private boolean isArchivePending;

  private record LinkKey(Link link, List<Integer> emulatorCpus) {}

  /** Creates a host whose network emulators use {@code seed} for packet loss. */
  public LocalHost(List<String> jvmOptions, long seed) {
    this.jvmOptions = jvmOptions;
    this.seed = seed;
  }

  /**
   * Makes all workers start from a class archive, unless they have JVM options, which could
   * invalidate it. Call this before the first worker starts, so that no trial runs while the
   * archive is created, and only if every cell {@link WorkerJvm#isDefault has the default JVMs}, so
   * that either all contenders use it or none does.
   */
  public synchronized void enableClassArchive() {
    isArchivePending = jvmOptions.isEmpty();
  }

  private synchronized List<String> prepareJvmOptions() {
    if (isArchivePending) {
      isArchivePending = false;
      jvmOptions = WorkerArchive.prepareOptions();
    }
    return jvmOptions;
  }

  public CpuPlan getCpuPlan() {
    return cpuPlan;
  }

  /**
   * Returns why the cell's link cannot be created, if so. Tests this by creating the first of each
   * kind.
   */
  public Optional<String> findLinkSkipReason(Cell cell) {
    if (cell.getLink().equals(Link.LOOPBACK)) {
      return Optional.empty();
    }
    return linkSkipReasons.computeIfAbsent(
        cell.getLink().requiresWire(),
        _ -> {
          try {
            openLink(cell);
            return Optional.empty();
          } catch (IOException e) {
            return Optional.of(String.valueOf(e.getMessage()));
          }
        });
  }

  /** Returns the CPUs of the cell's workers and network emulator. */
  public List<Integer> listCpus(Cell cell) {
    CpuPlan.Split cpuSplit = splitCpus(cell);
    return cpuSplit.isShared()
        ? cpuPlan.listCpus()
        : Stream.of(cpuSplit.server(), cpuSplit.client(), cpuSplit.wire())
            .flatMap(List::stream)
            .toList();
  }

  private CpuPlan.Split splitCpus(Cell cell) {
    return cell.getLink().requiresWire()
        ? cpuPlan.splitCpusForWire(cell.get(CORES))
        : cpuPlan.splitCpus(cell.get(CORES));
  }

  private LinkKey toLinkKey(Cell cell) {
    return new LinkKey(
        cell.getLink(), cell.getLink().requiresWire() ? splitCpus(cell).wire() : List.of());
  }

  private EmulatedLink openLink(Cell cell) throws IOException {
    LinkKey linkKey = toLinkKey(cell);
    EmulatedLink link = links.get(linkKey);
    if (link == null) {
      link = EmulatedLink.openLink(linkKey.link(), seed, linkKey.emulatorCpus());
      links.put(linkKey, link);
    } else if (link.findEmulator().isPresent()) {
      link.findEmulator().get().ensureWorkerRunning();
    }
    return link;
  }

  /** Starts a worker. The cores and link of {@code cell} must be available. */
  public Worker startWorker(String side, Cell cell) throws TrialFailure {
    boolean isServer = side.equals(Environment.SERVER_SIDE);
    List<String> command =
        new ArrayList<>(
            CpuPlan.buildTasksetPrefix(
                isServer ? splitCpus(cell).server() : splitCpus(cell).client()));
    if (!cell.getLink().equals(Link.LOOPBACK)) {
      try {
        command.addAll(
            openLink(cell).getCommandPrefix(isServer ? LinkSide.SERVER : LinkSide.CLIENT));
      } catch (IOException e) {
        throw new TrialFailure(Outcome.ERROR, String.valueOf(e.getMessage()));
      }
    }
    WorkerJvm jvm = WorkerJvm.of(side, cell, prepareJvmOptions());
    command.addAll(WorkerCommand.buildLocalCommand(jvm.javaHome(), jvm.options()));
    return Worker.startProcess(side, Environment.LOCAL, command);
  }

  /** Returns the cell's network emulator, if any. The cell's workers must have started. */
  public Optional<NetworkEmulator> findEmulator(Cell cell) {
    return Optional.ofNullable(links.get(toLinkKey(cell))).flatMap(EmulatedLink::findEmulator);
  }

  /** The server's address, as a client on this machine sees it. */
  public String getServerAddress(Cell cell) {
    return cell.getLink().equals(Link.LOOPBACK)
        ? InetAddress.getLoopbackAddress().getHostAddress()
        : LinkSide.SERVER.getAddress();
  }

  @Override
  public void close() {
    links.values().forEach(EmulatedLink::close);
  }
}
