package dev.socketbench.runner.host;

import static java.util.Objects.requireNonNull;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.worker.protocol.ChildJvm;
import dev.socketbench.worker.protocol.ClassPath;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.WireCounters;
import dev.socketbench.worker.wire.WireMain;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The coordinator's handle to the process that forwards, delays and drops a link's packets. */
public final class NetworkEmulator {
  private static final Timeouts.RpcTimeout RPC_TIMEOUT =
      new Timeouts.RpcTimeout(Duration.ofSeconds(20), Duration.ofSeconds(20));
  private static final String SERVER_DEVICE = "wire";
  private static final String CLIENT_DEVICE = "wire-client";
  private static final long MAX_OFFLOAD_BYTES = 65_536;

  /**
   * The device queues packets while the process waits for a CPU, and must not drop any uncounted.
   */
  private static final int DEVICE_QUEUE_PACKETS = 20_000;

  private final Namespaces namespaces;
  private final Link link;
  private final long seed;
  private final List<Integer> cpus;
  private @Nullable Worker worker;

  NetworkEmulator(Namespaces namespaces, Link link, long seed, List<Integer> cpus) {
    this.namespaces = namespaces;
    this.link = link;
    this.seed = seed;
    this.cpus = cpus;
  }

  public boolean hasDedicatedCpu() {
    return !cpus.isEmpty();
  }

  /** Starts or restarts the process and configures its devices, unless it is running. */
  void ensureWorkerRunning() throws IOException {
    try {
      if (worker != null) {
        worker.detectExit();
        if (!worker.isDisconnected()) {
          return;
        }
        stopWorker();
      }
      worker = Worker.startProcess(Environment.WIRE, Environment.LOCAL, buildCommand());
      sendRequest(new Message.StartEmulator(link, seed, SERVER_DEVICE, CLIENT_DEVICE));
      configureDevices();
    } catch (IOException | TrialFailure e) {
      stopWorker();
      throw new IOException(e.getMessage(), e);
    } catch (InterruptedException e) {
      stopWorker();
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  private List<String> buildCommand() {
    List<String> command = new ArrayList<>(List.of("/usr/bin/env"));
    // A collector or a heap size for the measured JVMs would conflict with this JVM's own.
    WorkerCommand.JVM_OPTION_VARIABLES.forEach(
        variableName -> command.addAll(List.of("-u", variableName)));
    command.addAll(CpuPlan.buildTasksetPrefix(cpus));
    command.addAll(namespaces.getCommandPrefix(LinkSide.SERVER));
    command.addAll(
        ChildJvm.buildAuxiliaryCommand(
            ClassPath.formatEntries(), WireMain.class, "-XX:+UseSerialGC", "-Xmx32m"));
    return command;
  }

  private void configureDevices() throws IOException {
    long clientPid = namespaces.getHolderPid(LinkSide.CLIENT);
    namespaces.runCommand(
        LinkSide.SERVER, "ip", "link set " + CLIENT_DEVICE + " netns " + clientPid);
    // An offloaded packet is delivered at once, so its size is limited to the token bucket's burst.
    long offloadBytes =
        link.bitsPerSecond().stream()
            .map(EmulatedLink::computeBurstBytes)
            .reduce(MAX_OFFLOAD_BYTES, Math::min);
    String deviceSettings =
        " gso_max_size %s txqueuelen %s".formatted(offloadBytes, DEVICE_QUEUE_PACKETS);
    namespaces.configureDevice(LinkSide.SERVER, SERVER_DEVICE, deviceSettings);
    namespaces.configureDevice(LinkSide.CLIENT, CLIENT_DEVICE, deviceSettings);
  }

  /** Requests the process's counters. Stops the process if it does not respond. */
  public WireCounters readCounters() throws IOException, InterruptedException {
    return sendRequest(new Message.GetEmulatorStatus()).counters();
  }

  /** Disables or re-enables delay and loss. */
  public void setBypassed(boolean bypassed) {
    try {
      sendRequest(new Message.BypassEmulator(bypassed));
    } catch (IOException e) {
      // The next readCounts() reports the cause.
    } catch (InterruptedException e) {
      stopWorker();
      Thread.currentThread().interrupt();
    }
  }

  private Message.EmulatorStatus sendRequest(Message.EmulatorRequest request)
      throws IOException, InterruptedException {
    try {
      return requireNonNull(worker).sendRequest(request, Message.EmulatorStatus.class, RPC_TIMEOUT);
    } catch (TrialFailure e) {
      stopWorker();
      throw new IOException("the network emulator's process has ended: " + e.getMessage(), e);
    }
  }

  void stopWorker() {
    if (worker != null) {
      worker.close();
    }
  }
}
