package dev.socketbench.runner;

import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.value.HostPort;
import dev.socketbench.linux.CpuPinning;
import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.ServerProcesses;
import dev.socketbench.runner.host.TrialFailure;
import dev.socketbench.runner.host.Worker;
import dev.socketbench.runner.placement.Placement;
import dev.socketbench.worker.ProcessMeter;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import java.io.IOException;
import java.math.BigInteger;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** An external server that is already running. If it is local, the coordinator meters it. */
final class AddressServer implements ContenderServer {
  private final HostPort address;
  private final int contenderIndex;
  private final Optional<ServerProcesses> serverProcesses;
  private final boolean sharesProcesses;
  private final BigInteger cpuMask;
  private final CpuPinning cpuPinning = new CpuPinning();
  private Optional<ProcessMeter> meter = Optional.empty();
  private CountDownLatch meterCompletionLatch = new CountDownLatch(0);

  /**
   * Creates the server of {@code contenders.get(index)}. The local addresses of a comparison are
   * pinned only if all of them can be, because an unpinned one would have more CPUs.
   */
  AddressServer(
      HostPort address, int contenderIndex, List<Cell> contenderCells, Placement placement) {
    List<Optional<ServerProcesses>> processesByContender =
        contenderCells.stream().map(placement::findServerProcesses).toList();
    List<ProcessHandle> serverMembers = listMembers(processesByContender.get(contenderIndex));
    BigInteger cpuMask =
        CpuPinning.toMask(placement.getServerCpus(contenderCells.get(contenderIndex)));
    boolean sharesProcesses = false;
    boolean isPinnable = true;
    for (int otherIndex = 0; otherIndex < processesByContender.size(); otherIndex++) {
      if (processesByContender.get(otherIndex).isPresent()) {
        List<ProcessHandle> memberProcesses = listMembers(processesByContender.get(otherIndex));
        sharesProcesses |=
            otherIndex != contenderIndex && !Collections.disjoint(serverMembers, memberProcesses);
        isPinnable &=
            cpuMask.equals(
                    CpuPinning.toMask(placement.getServerCpus(contenderCells.get(otherIndex))))
                && CpuPinning.canPinProcesses(memberProcesses, cpuMask);
      }
    }
    this.address = address;
    this.contenderIndex = contenderIndex;
    this.serverProcesses = processesByContender.get(contenderIndex);
    this.sharesProcesses = sharesProcesses;
    this.cpuMask = isPinnable ? cpuMask : BigInteger.ZERO;
  }

  private static List<ProcessHandle> listMembers(Optional<ServerProcesses> processTree) {
    return processTree
        .filter(ServerProcesses::identifyProcesses)
        .map(ServerProcesses::listMembers)
        .orElse(List.of());
  }

  @Override
  public void awaitStart(Cell cell) throws TrialFailure {
    try {
      cpuPinning.pinProcesses(listMembers(serverProcesses), cpuMask);
    } catch (IOException e) {
      throw new TrialFailure(Outcome.ERROR, "cannot pin " + address + ": " + e.getMessage());
    }
  }

  @Override
  public void releaseResources() {
    cpuPinning.close();
  }

  @Override
  public Optional<ServerProcesses> getLocalProcesses() {
    return serverProcesses;
  }

  @Override
  public Optional<Worker> findWorker() {
    return Optional.empty();
  }

  @Override
  public boolean isExternallyMetered() {
    return serverProcesses.filter(ServerProcesses::isRunning).isPresent();
  }

  @Override
  public Endpoint openListener(Cell cell) {
    return new Endpoint(address.host(), address.port());
  }

  @Override
  public void beginTiming(Cell cell) {
    meter =
        serverProcesses.flatMap(
            processTree -> ProcessMeter.startIfIdentified(contenderIndex, processTree));
  }

  @Override
  public void runSchedule(Message.RunSchedule request) {
    ProcessMeter activeMeter = meter.orElse(null);
    if (sharesProcesses && request.schedule().isAlternating()) {
      discardMeter(); // Its CPU time would be that of all the contenders that it serves.
    } else if (activeMeter != null) {
      CountDownLatch completionLatch = new CountDownLatch(1);
      meterCompletionLatch = completionLatch;
      DaemonThreads.startThread(
          "meter",
          () -> {
            try {
              activeMeter.measureOffSliceUsage(request);
            } finally {
              completionLatch.countDown();
            }
          });
    }
  }

  @Override
  public Optional<Message.ServerMeasurement> collectUsage(Cell cell, long streamBytes)
      throws InterruptedException {
    meterCompletionLatch.await();
    return meter.flatMap(ProcessMeter::readUsage);
  }

  @Override
  public void endSession(Cell cell) {
    discardMeter();
  }

  private void discardMeter() {
    meter.ifPresent(ProcessMeter::close);
    meter = Optional.empty();
  }
}
