package dev.socketbench.linux;

import static java.util.stream.Collectors.toSet;

import java.math.BigInteger;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Detects CPU time that Linux discards: that of an exited child whose parent ignores SIGCHLD. No
 * counter records such a child, so new pids are sampled while any such parent exists. Children that
 * escape every sample were alive for a correspondingly small fraction of the time.
 */
public final class DiscardedChildDetector implements AutoCloseable {
  private static final int SIGCHLD_BIT = 16;
  private static final long SAMPLE_INTERVAL_MILLIS = 5;
  private static final int MAX_PIDS_PER_SAMPLE = 16;

  private final ProcFs procFs = ProcFs.forCurrentSystem();
  private final Set<Long> parentPids;
  private final Set<Long> childPids = ConcurrentHashMap.newKeySet();
  private volatile boolean isClosed;

  /** Starts to watch those of {@code processes} that ignore SIGCHLD. */
  public DiscardedChildDetector(List<ProcessHandle> processes) {
    parentPids =
        processes.stream().map(ProcessHandle::pid).filter(this::ignoresSigchld).collect(toSet());
    if (!parentPids.isEmpty()) {
      processes.forEach(process -> recordPidIfChild(process.pid()));
      DaemonThreads.startThread("children", this::sampleNewPids);
    }
  }

  private boolean ignoresSigchld(long pid) {
    return new BigInteger(procFs.readField("proc/" + pid + "/status", "SigIgn:").orElse("0"), 16)
        .testBit(SIGCHLD_BIT);
  }

  private void sampleNewPids() throws InterruptedException {
    long previousPid = 0;
    while (!isClosed) {
      String loadAverage = procFs.readFile("proc/loadavg").orElse("0");
      long lastPid = Long.parseLong(loadAverage.substring(loadAverage.lastIndexOf(' ') + 1));
      for (long pid = lastPid; pid > Math.max(previousPid, lastPid - MAX_PIDS_PER_SAMPLE); pid--) {
        recordPidIfChild(pid);
      }
      previousPid = lastPid;
      Thread.sleep(SAMPLE_INTERVAL_MILLIS);
    }
  }

  private void recordPidIfChild(long pid) {
    String statusText = procFs.readFile("proc/" + pid + "/status").orElse("");
    if (parentPids.contains(ProcFs.parseCounter(statusText, "PPid").orElse(0L))) {
      ProcFs.parseCounter(statusText, "Tgid").ifPresent(childPids::add);
    }
  }

  /** Returns whether a child of a watched process has exited since the start. */
  public boolean hasDiscardedChild() {
    return childPids.stream().anyMatch(pid -> ProcessHandle.of(pid).isEmpty());
  }

  @Override
  public void close() {
    isClosed = true;
  }
}
