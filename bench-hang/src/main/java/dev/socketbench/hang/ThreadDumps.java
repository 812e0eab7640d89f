package dev.socketbench.hang;

import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;

/** Takes thread dumps of JVMs, and caches them by pid. */
final class ThreadDumps {
  private final boolean isEnabled;
  private final Map<Long, List<JavaThread>> platformThreadsByPid = new HashMap<>();
  private final Map<Long, List<JavaThread>> writerThreadsByPid = new HashMap<>();
  private final Map<Long, List<JavaThread>> distinctWriterThreadsByPid = new HashMap<>();
  private final List<String> failureMessages = new ArrayList<>();

  ThreadDumps(boolean isEnabled) {
    this.isEnabled = isEnabled;
  }

  /**
   * Returns the thread of {@code owner} that is blocked writing. A virtual thread cannot be mapped
   * to its socket, so in that case it returns one thread for each distinct stack in a socket write.
   */
  List<JavaThread> findBlockedThreads(SocketOwner owner) {
    for (JavaThread thread : getPlatformThreads(owner)) {
      // A virtual thread blocks in the kernel on a carrier, whose stack may not show the write.
      if (owner.writer() != 0
          && thread.nativeId() == owner.writer()
          && (thread.isInSocketWrite() || !thread.isCarrierOrPoller())) {
        return List.of(thread);
      }
    }
    return distinctWriterThreadsByPid.computeIfAbsent(
        owner.pid(),
        _ -> {
          Set<List<String>> seenStacks = new HashSet<>();
          return getWriterThreads(owner).stream()
              .filter(thread -> seenStacks.add(thread.frames()))
              .toList();
        });
  }

  /** All the owner's threads that are in a socket write. */
  List<JavaThread> getWriterThreads(SocketOwner owner) {
    return writerThreadsByPid.computeIfAbsent(
        owner.pid(),
        _ -> {
          List<JavaThread> platformThreads = getPlatformThreads(owner);
          boolean hasCarriers = platformThreads.stream().anyMatch(JavaThread::isCarrierOrPoller);
          List<JavaThread> allThreads =
              hasCarriers ? takeDump(owner, new JvmAttach(owner.pid())::dumpAllThreads) : List.of();
          return (allThreads.isEmpty() ? platformThreads : allThreads)
              .stream().filter(JavaThread::isInSocketWrite).toList();
        });
  }

  /** Whether a cached dump of {@code pid} shows the thread {@code nativeId} in Thread.sleep. */
  boolean isSleeping(long pid, long nativeId) {
    return platformThreadsByPid.getOrDefault(pid, List.of()).stream()
        .filter(thread -> thread.nativeId() == nativeId)
        .flatMap(thread -> thread.frames().stream().limit(1))
        .anyMatch(frame -> frame.startsWith("java.lang.Thread.sleep"));
  }

  /** Returns one message for each thread dump that failed. */
  List<String> getFailureMessages() {
    return failureMessages;
  }

  private List<JavaThread> getPlatformThreads(SocketOwner owner) {
    return platformThreadsByPid.computeIfAbsent(
        owner.pid(),
        pid -> {
          JvmAttach jvmAttach = new JvmAttach(pid);
          return isEnabled && jvmAttach.isJvm()
              ? takeDump(owner, jvmAttach::dumpPlatformThreads)
              : List.of();
        });
  }

  private interface DumpSource {
    String dumpThreads() throws IOException;
  }

  private List<JavaThread> takeDump(SocketOwner owner, DumpSource dumpSource) {
    try {
      return JavaThread.parseDump(dumpSource.dumpThreads());
    } catch (IOException e) {
      String errorMessage =
          TextUtils.toSingleLine(SecretSyntax.hideSecrets(String.valueOf(e.getMessage())));
      failureMessages.add(
          "Could not get a thread dump from %s: %s."
              .formatted(owner.formatName(), StringUtils.abbreviate(errorMessage, 250)));
      return List.of();
    }
  }
}
