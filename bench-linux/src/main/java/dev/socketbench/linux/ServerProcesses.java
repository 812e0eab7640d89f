package dev.socketbench.linux;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The processes that serve a TCP port of this machine: those that hold its listening socket and
 * their descendants, or else their whole cgroup if it is dedicated to them. Not thread-safe.
 */
public final class ServerProcesses {
  private final ProcFs procFs = ProcFs.forCurrentSystem();
  private final ListeningSockets listeningSockets = new ListeningSockets(procFs);
  private final String host;
  private final int port;
  private final Supplier<List<ProcessHandle>> launchedProcesses;

  /** The holders of the socket that do not descend from another holder. */
  private List<ProcessHandle> listeners = List.of();

  private Set<Long> socketInodes = Set.of();
  private List<ProcessHandle> forwarders = List.of();
  private List<ProcessHandle> launchers = List.of();
  private Optional<DedicatedCgroup> cgroup = Optional.empty();

  /**
   * Reads nothing until {@link #identifyProcesses} is called.
   *
   * @param launchedProcesses the processes of the command that was run to start the server, if any.
   *     If they include a listener, they all belong to the server, except for the listener's
   *     launchers.
   */
  public ServerProcesses(String host, int port, Supplier<List<ProcessHandle>> launchedProcesses) {
    this.host = host;
    this.port = port;
    this.launchedProcesses = launchedProcesses;
  }

  /** Finds the listeners unless they are known and running. Returns whether there are any. */
  public boolean identifyProcesses() {
    if (isRunning()) {
      // Another server may have been started in the cgroup since.
      cgroup = cgroup.flatMap(_ -> findDedicatedCgroup());
      return true;
    }
    ListeningSockets.Holders socketHolders = listeningSockets.findHolders(host, port);
    socketInodes = listeningSockets.findSockets("self", host, port);
    forwarders = toHandles(socketHolders.forwarders());
    List<ProcessHandle> holderProcesses = new ArrayList<>(toHandles(socketHolders.servers()));
    // The descendants of this JVM and of its ancestors include the benchmark's own workers.
    holderProcesses.remove(ProcessHandle.current());
    holderProcesses.removeAll(streamAncestors(ProcessHandle.current()).toList());
    listeners =
        holderProcesses.stream()
            .filter(holderProcess ->
                streamAncestors(holderProcess).noneMatch(holderProcesses::contains))
            .toList();
    // An ancestor that listens too is a backend, as after "nginx & exec backend".
    launchers =
        listeners.stream()
            .flatMap(ServerProcesses::streamAncestors)
            .filter(launchedProcesses.get()::contains)
            .filter(ancestor -> !listeningSockets.isListening(ancestor.pid()))
            .toList();
    cgroup = findDedicatedCgroup();
    return !listeners.isEmpty();
  }

  /** A container on the host's network may also run another contender, which listens too. */
  private Optional<DedicatedCgroup> findDedicatedCgroup() {
    List<Long> treePids = toPids(streamProcessTrees().toList());
    return DedicatedCgroup.findForServer(procFs, toPids(listeners), treePids)
        .filter(candidateCgroup ->
            candidateCgroup.listPids().stream()
                .allMatch(pid -> treePids.contains(pid) || !listeningSockets.isListening(pid)));
  }

  /** Returns whether listeners have been found, and all of them are still running. */
  public boolean isRunning() {
    return !listeners.isEmpty() && listeners.stream().allMatch(this::isRunning);
  }

  /** Returns whether {@code process} is alive and is not a zombie. */
  public boolean isRunning(ProcessHandle process) {
    String statusPath = "proc/" + process.pid() + "/status";
    return process.isAlive() && !procFs.readField(statusPath, "State:").orElse("").startsWith("Z");
  }

  /** Returns whether listeners have been found, and all of them have exited since. */
  public boolean hasExited() {
    return !listeners.isEmpty() && listeners.stream().noneMatch(this::isRunning);
  }

  /** Lists the server's current processes: none if it has not been identified. */
  public List<ProcessHandle> listMembers() {
    if (cgroup.isPresent()) {
      return toHandles(cgroup.get().listPids());
    }
    List<ProcessHandle> commandProcesses = launchedProcesses.get();
    return Stream.concat(
            streamProcessTrees(),
            listeners.stream().anyMatch(commandProcesses::contains)
                ? commandProcesses.stream()
                : Stream.empty())
        .filter(process -> !launchers.contains(process))
        .distinct()
        .toList();
  }

  /** Lists the members that hold the listening socket, including prefork worker processes. */
  public List<ProcessHandle> listSocketHolders() {
    return toHandles(listeningSockets.filterHolders(toPids(listMembers()), socketInodes));
  }

  public Stream<ProcessHandle> streamMembersAndForwarders() {
    return Stream.concat(listMembers().stream(), forwarders.stream());
  }

  public Optional<DedicatedCgroup> getDedicatedCgroup() {
    return cgroup;
  }

  /** Returns the cgroup whose CPU quota applies to the identified server. */
  public ControlGroup getControlGroup() {
    return new ControlGroup(procFs, String.valueOf(listeners.getFirst().pid()));
  }

  private Stream<ProcessHandle> streamProcessTrees() {
    return listeners.stream()
        .flatMap(rootProcess ->
            Stream.concat(Stream.of(rootProcess), Descendants.of(rootProcess).stream()));
  }

  private static Stream<ProcessHandle> streamAncestors(ProcessHandle process) {
    return Stream.iterate(process, Objects::nonNull, child -> child.parent().orElse(null)).skip(1);
  }

  private static List<ProcessHandle> toHandles(Collection<Long> pids) {
    return pids.stream().flatMap(pid -> ProcessHandle.of(pid).stream()).toList();
  }

  private static List<Long> toPids(List<ProcessHandle> processes) {
    return processes.stream().map(ProcessHandle::pid).toList();
  }
}
