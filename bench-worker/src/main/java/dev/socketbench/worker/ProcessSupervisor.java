package dev.socketbench.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.socketbench.linux.DaemonThreads;
import dev.socketbench.linux.Descendants;
import dev.socketbench.linux.ProcessTree;
import dev.socketbench.linux.SystemCommands;
import dev.socketbench.worker.protocol.ChildJvm;
import dev.socketbench.worker.protocol.ControlChannel;
import dev.socketbench.worker.protocol.Message;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A small JVM that is the program's parent, and terminates its process tree after the worker exits.
 * It runs in a separate session, so it does not receive signals sent to the run's process group.
 * The worker cannot do this itself, because it must stay in that group to be suspended with the
 * run.
 */
final class ProcessSupervisor {
  private final Process supervisorProcess;
  private final long guardPid;
  private final BlockingQueue<Integer> exitCodeQueue = new LinkedBlockingQueue<>();
  private Optional<Integer> exitCode = Optional.empty();

  /** Starts the supervisor JVM, and blocks until it has started {@code command}. */
  ProcessSupervisor(String command, Path outputPath) throws IOException {
    List<String> arguments =
        new ArrayList<>(SystemCommands.findExecutable("setsid").stream().toList());
    arguments.addAll(
        ChildJvm.buildAuxiliaryCommand(System.getProperty("java.class.path"), getClass()));
    supervisorProcess = new ProcessBuilder(arguments).redirectErrorStream(true).start();
    ControlChannel channel = ControlChannel.openToChild(supervisorProcess);
    channel.sendMessage(new Message.RunCommand(command, outputPath.toString()));
    try {
      guardPid = channel.receiveMessage(Message.CommandStarted.class).guardPid();
    } catch (EOFException e) {
      throw new IOException("the JVM that starts the program has ended: " + e.getMessage(), e);
    }
    DaemonThreads.startThread(
        "program",
        () -> exitCodeQueue.add(channel.receiveMessage(Message.CommandExited.class).exitCode()));
  }

  /** Returns the command's exit code, or empty if it does not exit within {@code timeoutMillis}. */
  Optional<Integer> awaitExitCode(long timeoutMillis) throws InterruptedException {
    if (exitCode.isEmpty()) {
      exitCode = Optional.ofNullable(exitCodeQueue.poll(timeoutMillis, MILLISECONDS));
    }
    return exitCode;
  }

  /** Returns the program's processes, including zombies. */
  List<ProcessHandle> listMembers() {
    return Descendants.of(supervisorProcess.toHandle()).stream()
        .filter(process -> process.pid() != guardPid)
        .toList();
  }

  void stop() throws IOException, InterruptedException {
    supervisorProcess.getOutputStream().close();
    supervisorProcess.waitFor(4, SECONDS);
  }

  /** Exits on EOF only: a suspended worker sends no heartbeats, and its program must survive. */
  public static void main(String[] args) throws IOException {
    ControlChannel channel = ControlChannel.openToParent();
    Message.RunCommand request = channel.receiveMessage(Message.RunCommand.class);
    File outputFile = new File(request.outputFile());
    outputFile.deleteOnExit();
    ProgramOutput.startTruncator(outputFile.toPath());
    ProcessTree processTree = ProcessTree.startInBackground(request.command(), outputFile);
    outputFile.delete(); // All users have it open. On Windows this fails until they close it.
    channel.sendMessage(new Message.CommandStarted(processTree.getGuardPid()));
    DaemonThreads.startThread(
        "exit",
        () -> channel.sendMessage(new Message.CommandExited(processTree.getProcess().waitFor())));
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }
}
