package dev.socketbench.linux;

import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Confines a server that this JVM did not start to some CPUs, until {@link #close} or the JVM's
 * exit. Not thread-safe.
 */
public final class CpuPinning implements AutoCloseable {
  /**
   * Pins the processes in its arguments, and restores them and their descendants when its input
   * closes, which also happens if this JVM is killed. It skips a process whose mask has changed.
   */
  private static final String GUARD_SCRIPT =
      """
      trap '' HUP INT TERM PIPE
      pinned=$1 original=$2; shift 2
      restore() {
        case $(LC_ALL=C taskset -p $1) in *": $pinned") taskset -ap $original $1;; esac
        for child in $(grep -l "^PPid:.$1\\$" /proc/[0-9]*/status | cut -d/ -f3); do restore $child; done
      }
      for pid; do taskset -ap $pinned $pid >/dev/null; done
      echo; exec >/dev/null
      read _
      for pid; do restore $pid; done
      """;

  private @Nullable Process guardProcess;

  /** Returns the CPUs that any thread of {@code processes} may use, as a mask: 0 off Linux. */
  public static BigInteger readMask(List<ProcessHandle> processes) {
    return readThreadMasks(processes).stream().reduce(BigInteger.ZERO, BigInteger::or);
  }

  public static BigInteger toMask(List<Integer> cpus) {
    return cpus.stream().reduce(BigInteger.ZERO, BigInteger::setBit, BigInteger::or);
  }

  private static List<BigInteger> readThreadMasks(List<ProcessHandle> processes) {
    ProcFs procFs = ProcFs.forCurrentSystem();
    return processes.stream()
        .flatMap(process -> procFs.listTasks(process.pid()).stream())
        .flatMap(
            taskDirectory -> procFs.readField(taskDirectory + "/status", "Cpus_allowed:").stream())
        .map(mask -> new BigInteger(mask.replace(",", ""), 16))
        .distinct()
        .toList();
  }

  /**
   * Returns whether {@code processes} are confined to exactly {@code mask}, or may be: the current
   * user has permission, and all their threads have one mask that contains it.
   */
  public static boolean canPinProcesses(List<ProcessHandle> processes, BigInteger mask) {
    List<BigInteger> threadMasks = readThreadMasks(processes);
    if (mask.signum() == 0
        || threadMasks.size() != 1
        || mask.andNot(threadMasks.getFirst()).signum() != 0) {
      return false;
    }
    return threadMasks.contains(mask)
        || processes.stream().allMatch(process -> trySetMask(process, threadMasks.getFirst()));
  }

  private static boolean trySetMask(ProcessHandle process, BigInteger mask) {
    try {
      SystemCommands.runCommand(
          List.of("taskset", "-p", mask.toString(16), Long.toString(process.pid())));
      return true;
    } catch (IOException e) {
      return !process.isAlive();
    }
  }

  /** Confines {@code processes} to {@code mask}, if {@link #canPinProcesses} allows it. */
  public void pinProcesses(List<ProcessHandle> processes, BigInteger mask) throws IOException {
    BigInteger originalMask = readMask(processes);
    if (originalMask.equals(mask) || !canPinProcesses(processes, mask)) {
      return;
    }
    close();
    List<String> command = new ArrayList<>(List.of("setsid", "sh", "-c", GUARD_SCRIPT, "guard"));
    command.addAll(List.of(mask.toString(16), originalMask.toString(16)));
    processes.forEach(process -> command.add(Long.toString(process.pid())));
    guardProcess =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
    guardProcess.getInputStream().read(); // The guard prints a line once it has pinned them.
  }

  /** Restores the original mask, and waits until that is done. */
  @Override
  public void close() {
    if (guardProcess != null) {
      guardProcess.destroy(); // Closes its input. The script ignores the SIGTERM.
      guardProcess.onExit().join();
    }
  }
}
