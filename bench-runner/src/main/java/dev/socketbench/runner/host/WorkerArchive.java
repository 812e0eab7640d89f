package dev.socketbench.runner.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.core.IoModel;
import dev.socketbench.core.Limit;
import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.trial.Environment;
import dev.socketbench.worker.protocol.ChildJvm;
import dev.socketbench.worker.protocol.ClassPath;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Endpoint;
import dev.socketbench.worker.protocol.Message;
import dev.socketbench.worker.protocol.SliceSchedule;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * The class data sharing (CDS) archive that makes local workers start faster. It holds parsed
 * classes, but no profiles or compiled code, so rounds stay independent. It is not an AOT cache,
 * which would load every model's classes into every worker and so change what the JIT can inline.
 */
final class WorkerArchive {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final Timeouts.RpcTimeout RPC_TIMEOUT = new Timeouts.RpcTimeout(TIMEOUT, TIMEOUT);

  private WorkerArchive() {}

  /**
   * Returns the JVM options for the archive, or none without one. May block for several seconds.
   */
  static List<String> prepareOptions() {
    // The archive extends the JDK's own, and options from the environment could conflict with it.
    if (!System.getProperty("java.vm.info", "").contains("sharing")
        || WorkerCommand.hasInheritedOptions()) {
      return List.of();
    }
    return ArchiveCache.ofCurrentUser()
        .findOrCreateArchive(ClassPath.listEntries(), WorkerArchive::writeArchive)
        .map(ChildJvm::listArchiveOptions)
        .orElse(List.of());
  }

  /** Runs every built-in model in one worker, which writes {@code file} when it exits. */
  private static void writeArchive(Path file) throws IOException {
    List<String> command =
        WorkerCommand.buildLocalCommand(
            Cell.DEFAULT.get(Axis.JAVA),
            List.of("-XX:ArchiveClassesAtExit=" + file, "-XX:TieredStopAtLevel=1"));
    Process process =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    try {
      Worker worker =
          new Worker(
              Environment.SERVER_SIDE,
              Environment.LOCAL,
              ControlChannel.openToChild(process),
              new ProcessTransport(process));
      for (IoModel model : IoModel.all()) {
        runSession(worker, model.id());
      }
      process.getOutputStream().close();
      if (!process.waitFor(TIMEOUT.toSeconds(), SECONDS)
          || process.exitValue() != 0
          || Files.size(file) == 0) {
        throw new IOException("the worker did not write " + file);
      }
    } catch (TrialFailure e) {
      throw new IOException(e);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      process.destroyForcibly().onExit().join();
    }
  }

  /** Makes one exchange over loopback, with {@code modelId} as both server and client. */
  private static void runSession(Worker worker, String modelId)
      throws TrialFailure, InterruptedException {
    Cell cell = Cell.DEFAULT.with(Axis.SERVER, modelId).with(Axis.CLIENT, modelId);
    if (worker
        .queryCapabilities(List.of(modelId))
        .unavailableReasons()
        .containsKey(Message.HostInfo.formatKey(modelId, cell.get(Axis.TRANSPORT)))) {
      return;
    }
    String host = InetAddress.getLoopbackAddress().getHostAddress();
    Endpoint endpoint =
        worker
            .sendRequest(
                new Message.Listen(0, cell, host, 0, 0, null, 0),
                Message.Listening.class,
                RPC_TIMEOUT)
            .endpoint();
    Limit limit = Limit.ofExchanges(1);
    long timeoutNanos = TIMEOUT.toNanos();
    for (Message request :
        List.of(
            new Message.Connect(
                0,
                cell,
                endpoint,
                1,
                0,
                limit,
                false,
                timeoutNanos,
                timeoutNanos,
                timeoutNanos,
                null,
                null,
                false),
            new Message.AwaitConnections(1, timeoutNanos),
            new Message.MonitorTraffic(0),
            new Message.RunSchedule(SliceSchedule.ofSingleContender(0, 1), limit, 0),
            new Message.CollectUsage(0, timeoutNanos),
            new Message.Close(0))) {
      worker.sendRequest(request, Message.class, RPC_TIMEOUT);
    }
  }
}
