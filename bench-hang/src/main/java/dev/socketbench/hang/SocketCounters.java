package dev.socketbench.hang;

import dev.socketbench.linux.NamespaceCommands;
import dev.socketbench.linux.SystemCommands;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * A socket's counters from {@code ss}, which {@code /proc} lacks. Queue sizes alone cannot prove
 * that nothing moved, because a slow connection refills them to the same level.
 *
 * @param bufferBytes the larger of its send and receive buffers
 * @param idleMillis the time since it last received data
 */
record SocketCounters(long sentBytes, long receivedBytes, long bufferBytes, long idleMillis) {
  private static final Pattern SOCKET_PATTERN =
      Pattern.compile(" ino:(\\d+) .*\\s+skmem:\\(r\\d+,rb(\\d+),t\\d+,tb(\\d+)(.*)");

  /**
   * Returns counters by inode for the network namespace of {@code pid}, or none if access is
   * denied.
   */
  static Map<Long, SocketCounters> readNamespaceCounters(long pid) {
    boolean isSameNamespace =
        TcpSocket.readNamespaceId(pid)
            .equals(TcpSocket.readNamespaceId(ProcessHandle.current().pid()));
    List<List<String>> commandPrefixes =
        isSameNamespace
            ? List.of(List.of())
            : List.of(
                NamespaceCommands.buildNsenterPrefix(pid, false),
                NamespaceCommands.buildNsenterPrefix(pid, true));
    for (List<String> commandPrefix : commandPrefixes) {
      try {
        String arguments = "--tcp --numeric --extended --memory --info state all exclude time-wait";
        return parseCounters(
            SystemCommands.runCommand(
                NamespaceCommands.buildCommand(commandPrefix, "ss", arguments)));
      } catch (IOException _) {
        // Try the next prefix. Without counters, the finding is NO_BYTE_COUNTERS.
      }
    }
    return Map.of();
  }

  private static Map<Long, SocketCounters> parseCounters(String output) {
    Map<Long, SocketCounters> countersByInode = new HashMap<>();
    for (Matcher matcher = SOCKET_PATTERN.matcher(output); matcher.find(); ) {
      countersByInode.put(
          Long.valueOf(matcher.group(1)),
          new SocketCounters(
              parseCounter(matcher.group(4), " bytes_acked:"),
              parseCounter(matcher.group(4), " bytes_received:"),
              Math.max(Long.parseLong(matcher.group(2)), Long.parseLong(matcher.group(3))),
              parseCounter(matcher.group(4), " lastrcv:")));
    }
    countersByInode.remove(0L);
    return countersByInode;
  }

  /** Returns 0 if {@code counterName} is absent, because ss omits counters that are zero. */
  private static long parseCounter(String line, String counterName) {
    return NumberUtils.toLong(StringUtils.substringBetween(line + " ", counterName, " "));
  }
}
