package dev.socketbench.hang;

import static java.util.stream.Collectors.toSet;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.linux.ProcFs;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Detects programs under {@link Squeeze} that set larger socket buffers than {@code bufferBytes}.
 */
final class BufferCheck {
  private static final Pattern PASSIVE_OPENS = Pattern.compile("Tcp: (?:-?\\d+ ){5}(\\d+)");

  private final long bufferBytes;

  private final Map<String, Long> maxBufferBytesByProgram = new TreeMap<>();

  private Set<Long> oversizedInodes = Set.of();
  private Set<InetSocketAddress> clientAddresses = Set.of();
  private long checkedConnectionCount;

  BufferCheck(long bufferBytes) {
    this.bufferBytes = bufferBytes;
  }

  /** Records the open {@code connections}, and returns whether any is new since the last call. */
  boolean recordNewConnections(List<Connection> connections) {
    Set<InetSocketAddress> previousAddresses = clientAddresses;
    clientAddresses = connections.stream().map(Connection::getClientAddress).collect(toSet());
    long newConnectionCount =
        clientAddresses.stream()
            .filter(clientAddress -> !previousAddresses.contains(clientAddress))
            .count();
    checkedConnectionCount += newConnectionCount;
    return newConnectionCount > 0;
  }

  void checkBufferSizes(Map<Long, SocketCounters> countersByInode) {

    Map<Long, SocketCounters> oversizedSockets = new HashMap<>(countersByInode);
    oversizedSockets
        .values()
        .removeIf(socketCounters -> socketCounters.bufferBytes() <= bufferBytes);
    if (!oversizedInodes.containsAll(oversizedSockets.keySet())) {
      ProcessTable processTable = ProcessTable.readDescendants();
      oversizedSockets.forEach((inode, socketCounters) ->
          processTable
              .getHolderPids(inode)
              .forEach(pid ->
                  maxBufferBytesByProgram.merge(
                      ProcessTable.readProcessName(pid), socketCounters.bufferBytes(), Math::max)));
    }
    oversizedInodes = oversizedSockets.keySet();
  }

  /**
   * Returns notes on sockets that were oversized or not checked. {@code pid} is in the namespace.
   */
  List<String> createNotes(long pid) {
    List<String> notes = new ArrayList<>();
    maxBufferBytesByProgram.forEach((programName, maxBufferBytes) ->
        notes.add(
            "%s set its own socket buffers, of up to %s, so those sockets were not squeezed."
                .formatted(programName, Units.formatApproximateSize(maxBufferBytes))));
    Matcher passiveOpensMatcher =
        PASSIVE_OPENS.matcher(
            ProcFs.forCurrentSystem().readFile("proc/" + pid + "/net/snmp").orElse(""));
    long connectionCount =
        passiveOpensMatcher.find()
            ? Long.parseLong(passiveOpensMatcher.group(1))
            : checkedConnectionCount;
    if (connectionCount == 0) {
      notes.add(
          "The command made no TCP connection. Its servers must start inside it, since nothing"
              + " outside can be reached.");
    } else if (connectionCount > checkedConnectionCount) {
      notes.add(
          "%s (of %s) ended too quickly to check whether a program had set its own buffers."
              .formatted(
                  TextUtils.formatCount(connectionCount - checkedConnectionCount, "connection"),
                  Units.formatCount(connectionCount)));
    }
    return notes;
  }
}
