package dev.socketbench.linux;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/**
 * A command and its descendants, which are terminated when this JVM exits. Every descendant of the
 * JVM is treated as a member, so a JVM can have only one instance.
 */
public final class ProcessTree {
  private static final boolean IS_SUBREAPER = ProcFs.isLinux();
  private static final int PR_SET_CHILD_SUBREAPER = 36;
  private static final int WNOHANG = 1;

  /** Terminates a process group when stdin closes, which also happens if this JVM is killed. */
  private static final String GUARD_SCRIPT =
      "read _; kill -s TERM -- -$1 && sleep 1 && kill -s KILL -- -$1";

  private final Process process;
  private final Optional<Process> guardProcess;

  /** The maximum delay between SIGTERM and SIGKILL. */
  private final Duration gracePeriod;

  private ProcessTree(
      ProcessBuilder processBuilder, Optional<String> setsidPath, Duration gracePeriod)
      throws IOException {
    if (IS_SUBREAPER) {
      // As a subreaper, this JVM becomes the parent of orphaned descendants.
      Libc.PRCTL.call(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    }
    this.gracePeriod = gracePeriod;
    process = processBuilder.start();
    String pid = String.valueOf(process.pid());
    guardProcess =
        setsidPath.isEmpty()
            ? Optional.empty()
            : Optional.of(
                new ProcessBuilder(setsidPath.get(), "sh", "-c", GUARD_SCRIPT, "guard", pid)
                    .start());
    Runtime.getRuntime().addShutdownHook(new Thread(this::stop));
  }

  /**
   * Starts the shell command in a new session, and appends its stdout and stderr to {@code
   * outputFile}.
   */
  public static ProcessTree startInBackground(String command, File outputFile) throws IOException {
    Optional<String> setsidPath = SystemCommands.findExecutable("setsid");
    List<String> arguments = new ArrayList<>(setsidPath.stream().toList());
    arguments.addAll(
        File.separator.equals("/") ? List.of("sh", "-c", command) : List.of("cmd", "/c", command));
    return new ProcessTree(
        new ProcessBuilder(arguments)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(outputFile)),
        setsidPath,
        Duration.ofSeconds(1));
  }

  /**
   * Starts {@code command} with inherited I/O. It has no guard process, so it survives if this JVM
   * is killed.
   */
  public static ProcessTree startInForeground(List<String> command) throws IOException {
    return new ProcessTree(
        new ProcessBuilder(command).inheritIO(), Optional.empty(), Duration.ofSeconds(3));
  }

  /** Returns the shell process, or the program that the shell has exec'd. */
  public Process getProcess() {
    return process;
  }

  /**
   * Returns the pid of the guard, the only descendant that is not a member, or 0 if there is none.
   */
  public long getGuardPid() {
    return guardProcess.map(Process::pid).orElse(0L);
  }

  private List<ProcessHandle> listMembers() {
    return ProcessHandle.current()
        .descendants()
        .filter(descendant -> descendant.pid() != getGuardPid())
        .toList();
  }

  /** Reaps reparented zombie processes, which a script would otherwise consider alive. */
  public void reapOrphans() {
    if (IS_SUBREAPER) {
      ProcessHandle.current()
          .children()
          .filter(
              descendant -> descendant.pid() != process.pid() && descendant.pid() != getGuardPid())
          .forEach(descendant -> Libc.WAITPID.call(descendant.pid(), 0, WNOHANG));
    }
  }

  /** Sends SIGTERM to every member, and SIGKILL to those that outlast {@code gracePeriod}. */
  public void stop() {
    List<ProcessHandle> signaledProcesses = listMembers();
    signaledProcesses.forEach(ProcessHandle::destroy);
    awaitExit();
    guardProcess.ifPresent(guardProcess -> guardProcess.destroyForcibly().onExit().join());
    signaledProcesses.forEach(ProcessHandle::destroyForcibly);
    // A process may have forked since the members were listed.
    long deadlineNanos = System.nanoTime() + SECONDS.toNanos(2);
    for (List<ProcessHandle> remainingProcesses = listMembers();
        !remainingProcesses.isEmpty() && System.nanoTime() - deadlineNanos < 0;
        remainingProcesses = listMembers()) {
      remainingProcesses.forEach(ProcessHandle::destroyForcibly);
      if (IS_SUBREAPER) {
        // A container's init process may never reap the zombies that this JVM leaves.
        remainingProcesses.forEach(descendant -> Libc.WAITPID.call(descendant.pid(), 0, WNOHANG));
      }
    }
  }

  private void awaitExit() {
    long deadlineNanos = System.nanoTime() + gracePeriod.toNanos();
    while (!listMembers().isEmpty() && System.nanoTime() - deadlineNanos < 0) {
      LockSupport.parkNanos(MILLISECONDS.toNanos(10));
      reapOrphans();
    }
  }
}
