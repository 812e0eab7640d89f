package dev.socketbench.hang;

import dev.socketbench.experiment.text.SecretSyntax;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.linux.ProcFs;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;

/** The processes that this user can see, and the sockets that they hold. */
final class ProcessTable {
  private final Map<Long, Set<Long>> holderPidsByInode = new HashMap<>();
  private final Map<Long, Map<Integer, String>> descriptorsByPid = new HashMap<>();
  private final Set<Long> inaccessiblePids = new HashSet<>();

  private ProcessTable(Stream<ProcessHandle> processes) {
    for (long pid : processes.map(ProcessHandle::pid).toList()) {
      long threadId = findLiveThread(pid);
      try {
        Map<Integer, String> openDescriptors = readDescriptors(threadId);
        descriptorsByPid.put(pid, openDescriptors);
        for (long inode : SocketWaits.parseInodes(openDescriptors)) {
          holderPidsByInode.computeIfAbsent(inode, _ -> new TreeSet<>()).add(pid);
        }
      } catch (AccessDeniedException e) {
        // Kernel threads and zombies have no memory, and no sockets either.
        if (hasAddressSpace(threadId)) {
          inaccessiblePids.add(pid);
        }
      } catch (IOException | DirectoryIteratorException _) {
        // The process has exited.
      }
    }
  }

  static ProcessTable readAllProcesses() {
    return new ProcessTable(ProcessHandle.allProcesses());
  }

  static ProcessTable readDescendants() {
    return new ProcessTable(ProcessHandle.current().descendants());
  }

  /**
   * Returns the id under which /proc shows the descriptors, memory and namespaces of {@code pid}.
   * That is another thread's id if the main thread has called {@code pthread_exit}.
   */
  static long findLiveThread(long pid) {
    return hasAddressSpace(pid)
        ? pid
        : ProcFs.forCurrentSystem().listDirectory("proc/" + pid + "/task").stream()
            .map(Long::valueOf)
            .filter(ProcessTable::hasAddressSpace)
            .findFirst()
            .orElse(pid);
  }

  private static boolean hasAddressSpace(long threadId) {
    return ProcFs.forCurrentSystem()
        .readField("proc/" + threadId + "/status", "VmSize")
        .isPresent();
  }

  /**
   * Returns the process name on one line and redacted, because a process can set it to any text.
   */
  static String readProcessName(long pid) {
    return TextUtils.toSingleLine(
        SecretSyntax.hideSecrets(
            ProcFs.forCurrentSystem().readFile("proc/" + pid + "/comm").orElse("a program")));
  }

  private static Map<Integer, String> readDescriptors(long pid) throws IOException {
    Map<Integer, String> targetsByDescriptor = new HashMap<>();
    try (DirectoryStream<Path> descriptorLinks =
        Files.newDirectoryStream(Path.of("/proc/" + pid + "/fd"))) {
      for (Path link : descriptorLinks) {
        try {
          targetsByDescriptor.put(
              Integer.valueOf(link.getFileName().toString()),
              Files.readSymbolicLink(link).toString());
        } catch (NoSuchFileException _) {
          // The descriptor was closed after the directory was listed.
        }
      }
    }
    return targetsByDescriptor;
  }

  /** One thread in each network namespace, if possible one whose namespace this user may enter. */
  Map<Long, Long> findThreadsByNamespace() {
    Map<Long, Long> threadIdsByNamespace = new HashMap<>();
    Stream.concat(descriptorsByPid.keySet().stream().sorted(), inaccessiblePids.stream())
        .map(ProcessTable::findLiveThread)
        .forEach(pid ->
            TcpSocket.readNamespaceId(pid)
                .ifPresent(namespace -> threadIdsByNamespace.putIfAbsent(namespace, pid)));
    return threadIdsByNamespace;
  }

  boolean isAccessible(long pid) {
    return descriptorsByPid.containsKey(pid);
  }

  /** The processes whose descriptors this user may not read. */
  Set<Long> getInaccessiblePids() {
    return inaccessiblePids;
  }

  Stream<Long> getHolderPids(Connection connection) {
    return connection.endpoints().stream().flatMap(endpoint -> getHolderPids(endpoint.inode()));
  }

  boolean hasHolderForEachSocket(Connection connection) {
    return connection.endpoints().stream()
        .allMatch(endpoint -> holderPidsByInode.containsKey(endpoint.inode()));
  }

  Stream<Long> getHolderPids(long inode) {
    return holderPidsByInode.getOrDefault(inode, Set.of()).stream();
  }

  /** Returns the accessible owners of the sockets of {@code connections}, keyed by inode. */
  Map<Long, SocketOwner> readOwners(List<Connection> connections) {
    Map<Long, SocketOwner> ownersByInode = new HashMap<>();
    BinaryOperator<SocketOwner> priorityMerger =
        BinaryOperator.minBy(Comparator.comparing(SocketOwner::waitState));
    for (long pid : connections.stream().flatMap(this::getHolderPids).distinct().toList()) {
      SocketWaits socketWaits = new SocketWaits(pid, descriptorsByPid.getOrDefault(pid, Map.of()));
      socketWaits
          .readOwners()
          .forEach((inode, owner) -> ownersByInode.merge(inode, owner, priorityMerger));
    }
    return ownersByInode;
  }
}
