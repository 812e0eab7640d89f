package dev.socketbench.linux;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Caches {@link ProcessHandle#descendants()}, which reads a file of every process on the machine. A
 * result stays valid until a process starts or ends. Thread-safe.
 */
public final class Descendants {
  private static final Map<ProcessHandle, List<ProcessHandle>> descendantsByRoot = new HashMap<>();
  private static List<String> cachedProcEntries = List.of();

  private Descendants() {}

  /** Lists the descendants of {@code rootProcess}, including zombies. */
  public static synchronized List<ProcessHandle> of(ProcessHandle rootProcess) {
    List<String> procEntries = ProcFs.forCurrentSystem().listDirectory("proc");
    if (procEntries.isEmpty() || !procEntries.equals(cachedProcEntries)) {
      descendantsByRoot.clear();
      cachedProcEntries = procEntries;
    }
    return descendantsByRoot.computeIfAbsent(rootProcess, _ -> rootProcess.descendants().toList());
  }
}
