package dev.socketbench.linux;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the processes that hold a listening socket, as far as the current user may see them. */
final class ListeningSockets {
  /** Processes that hold a port for a server which runs elsewhere, by their names in procfs. */
  private static final Pattern FORWARDER_NAME_PATTERN =
      Pattern.compile(
          "docker-proxy|dockerd|com\\.docker\\..*|vpnkit.*|rootless(kit|port).*|slirp4netns|pasta.*"
              + "|conmon|gvproxy|limactl|OrbStack.*|kubectl|ssh|sshd.*|systemd|systemd-socket-.*");

  /** socat forwards if one of its addresses is an outgoing connection. */
  private static final Pattern SOCAT_FORWARDER_PATTERN =
      Pattern.compile("(?is)\\S*socat\\s(.*\\s)?(tcp[46]?|unix|openssl)(-connect|-client)?:.*");

  private static final Pattern DOCKER_PROXY_PATTERN =
      Pattern.compile(
          "\\S*docker-proxy -proto tcp -host-ip (\\S+) -host-port (\\d+)"
              + " -container-ip (\\S+) -container-port (\\d+).*");

  /**
   * A row of /proc/net/unix with the flag __SO_ACCEPTCON. The groups are the inode and the path.
   */
  private static final Pattern UNIX_LISTENER_PATTERN =
      Pattern.compile("(?m)^\\S+ \\S+ \\S+ 00010000 \\S+ \\S+ +(\\d+) ?(.*)");

  private final ProcFs procFs;

  /** The pids behind a port: those that serve it, and those that only forward it. */
  record Holders(List<Long> servers, List<Long> forwarders) {}

  ListeningSockets(ProcFs procFs) {
    this.procFs = procFs;
  }

  /** Finds the holders of a local address, and follows Docker's port mapping into the container. */
  Holders findHolders(String host, int port) {
    List<Long> pids = procFs.listPids();
    List<Long> serverPids = new ArrayList<>();
    List<Long> forwarderPids = new ArrayList<>();
    for (long pid :
        pids.isEmpty() && port > 0
            ? runLsof(port)
            : filterHolders(pids, findSockets("self", host, port))) {
      (isForwarder(pid) ? forwarderPids : serverPids).add(pid);
    }
    if (!serverPids.isEmpty()) {
      return new Holders(serverPids, forwarderPids);
    }
    // Only root may list docker-proxy's descriptors, but every user may read its arguments.
    for (long pid : pids) {
      Matcher proxyMatcher = DOCKER_PROXY_PATTERN.matcher(readCommandLine(pid));
      if (proxyMatcher.matches()
          && Integer.parseInt(proxyMatcher.group(2)) == port
          && acceptsHost(proxyMatcher.group(1), host)) {
        serverPids.addAll(
            findContainerPids(
                pids, proxyMatcher.group(3), Integer.parseInt(proxyMatcher.group(4))));
        forwarderPids.add(pid);
      }
    }
    return new Holders(serverPids.stream().distinct().toList(), forwarderPids);
  }

  /** Returns whether the process listens on any TCP port or Unix-domain socket. */
  boolean isListening(long pid) {
    Set<Long> inodes = new HashSet<>();
    readListeningRows("self").forEach(row -> inodes.add(row.inode()));
    streamUnixListeners("self").forEach(row -> inodes.add(Long.valueOf(row.group(1))));
    return !filterHolders(List.of(pid), inodes).isEmpty();
  }

  /**
   * Returns the listeners in the one network namespace that has {@code address}, or all of that
   * namespace's processes if their descriptors are unreadable.
   */
  private List<Long> findContainerPids(List<Long> pids, String address, int port) {
    Pattern localRoutePattern =
        Pattern.compile(" " + Pattern.quote(address) + "\\s+/32 host LOCAL");
    List<Long> containerPids =
        pids.stream()
            .filter(pid ->
                localRoutePattern
                    .matcher(procFs.readFile("proc/" + pid + "/net/fib_trie").orElse(""))
                    .find())
            .toList();
    Set<Set<Long>> socketsByNamespace =
        containerPids.stream()
            .map(pid -> findSockets(pid.toString(), address, port))
            .collect(toSet());
    if (socketsByNamespace.size() != 1 || socketsByNamespace.contains(Set.<Long>of())) {
      return List.of();
    }
    List<Long> holderPids = filterHolders(containerPids, socketsByNamespace.iterator().next());
    return holderPids.isEmpty() ? containerPids : holderPids;
  }

  private boolean isForwarder(long pid) {
    String commandName =
        procFs
            .readFile("proc/" + pid + "/comm")
            .or(() -> ProcessHandle.of(pid).flatMap(process -> process.info().command()))
            .orElse("");
    return FORWARDER_NAME_PATTERN
            .matcher(commandName.substring(commandName.lastIndexOf('/') + 1))
            .matches()
        || SOCAT_FORWARDER_PATTERN.matcher(readCommandLine(pid)).matches();
  }

  private String readCommandLine(long pid) {
    return procFs.readFile("proc/" + pid + "/cmdline").orElse("").replace('\0', ' ');
  }

  List<Long> filterHolders(List<Long> pids, Set<Long> inodes) {
    Set<String> linkTargets =
        inodes.stream().map(inode -> "socket:[" + inode + "]").collect(toSet());
    return pids.stream()
        .filter(pid ->
            !linkTargets.isEmpty()
                && !Collections.disjoint(linkTargets, procFs.readLinks("proc/" + pid + "/fd")))
        .toList();
  }

  /**
   * Returns the inodes that listen at an address in the network namespace of {@code procEntryName}.
   * With a negative {@code port}, {@code host} is the path of a Unix-domain socket.
   */
  Set<Long> findSockets(String procEntryName, String host, int port) {
    if (port < 0) {
      return streamUnixListeners(procEntryName)
          .filter(row -> row.group(2).startsWith("/") && isSameFile(row.group(2), host))
          .map(row -> Long.valueOf(row.group(1)))
          .collect(toSet());
    }
    return readListeningRows(procEntryName)
        .filter(row ->
            row.local().getPort() == port
                && acceptsHost(row.local().getAddress().getHostAddress(), host))
        .map(TcpTable.Row::inode)
        .collect(toSet());
  }

  private Stream<MatchResult> streamUnixListeners(String procEntryName) {
    return UNIX_LISTENER_PATTERN
        .matcher(procFs.readFile("proc/" + procEntryName + "/net/unix").orElse(""))
        .results();
  }

  private static boolean isSameFile(String path, String otherPath) {
    try {
      return Files.isSameFile(Path.of(path), Path.of(otherPath));
    } catch (IOException | InvalidPathException e) {
      return false;
    }
  }

  private Stream<TcpTable.Row> readListeningRows(String procEntryName) {
    return TcpTable.readRows(procFs, procEntryName).filter(TcpTable.Row::isListening);
  }

  private static boolean acceptsHost(String boundIp, String host) {
    try {
      InetAddress boundAddress = InetAddress.ofLiteral(boundIp);
      return boundAddress.isAnyLocalAddress()
          || List.of(InetAddress.getAllByName(host)).contains(boundAddress);
    } catch (UnknownHostException | IllegalArgumentException e) {
      return false;
    }
  }

  /** For systems without procfs. */
  private static List<Long> runLsof(int port) {
    try {
      List<String> command = List.of("lsof", "-wnPt", "-iTCP:" + port, "-sTCP:LISTEN");
      return SystemCommands.runCommand(command, Optional.empty(), Duration.ofSeconds(10))
          .lines()
          .map(Long::valueOf)
          .toList();
    } catch (IOException | NumberFormatException e) {
      return List.of();
    }
  }
}
