package dev.socketbench.hang;

import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;

/**
 * Indexes by pid the blocked connections that a process may be waiting to write to. In a proxy, one
 * of these can block another connection, which then resembles a deadlock.
 */
final class BlockedWriteIndex {
  private static final Comparator<Finding> VERDICT_ORDER =
      Comparator.comparing(Finding::getVerdict);

  /** The least certain finding, keyed by pid and then by server address. */
  private final Map<Long, Map<InetSocketAddress, Finding>> findingsByPid = new HashMap<>();

  BlockedWriteIndex(List<Finding> findings) {
    for (Finding finding : findings) {
      for (Endpoint endpoint : finding.endpoints()) {
        if (endpoint.owner().isPresent()
            && endpoint.hasUnsentBytes()
            && endpoint.getWaitState().mayBeWriting()) {
          findingsByPid
              .computeIfAbsent(endpoint.getPid(), _ -> new LinkedHashMap<>())
              .merge(
                  finding.connection().getServerAddress(),
                  finding,
                  BinaryOperator.maxBy(VERDICT_ORDER));
        }
      }
    }
  }

  /**
   * Downgrades each finding that another could explain. A cycle through a proxy stays a deadlock.
   */
  static List<Finding> downgradeFindings(List<Finding> findings) {
    List<Finding> downgradedFindings =
        findings.stream().map(new BlockedWriteIndex(findings)::downgradeFinding).toList();
    // Each pass propagates a downgrade by one connection along a chain of proxies.
    return downgradedFindings.equals(findings) ? findings : downgradeFindings(downgradedFindings);
  }

  /**
   * Whether the process of {@code endpoint} is waiting to write to another connection, as in a
   * single-threaded proxy.
   */
  boolean isBlockedElsewhere(Endpoint endpoint, Connection connection) {
    return getOtherFindings(endpoint, connection).stream()
        .flatMap(otherFinding -> otherFinding.endpoints().stream())
        .anyMatch(otherEndpoint ->
            otherEndpoint.getPid() == endpoint.getPid()
                && otherEndpoint.getWaitState() == WaitState.WRITING);
  }

  private Finding downgradeFinding(Finding finding) {
    for (Endpoint endpoint : finding.endpoints()) {
      List<Finding> otherFindings = getOtherFindings(endpoint, finding.connection());
      if (!otherFindings.isEmpty() && otherFindings.getLast().getVerdict() != Verdict.DEADLOCK) {
        // If the other verdicts differ, it is unknown which one this connection depends on.
        Finding leastCertainFinding = otherFindings.getLast();
        Cause cause =
            otherFindings.getFirst().getVerdict() == Verdict.OTHER
                    && isRelaying(endpoint, finding.connection(), leastCertainFinding)
                    && !mayBeAnOrdinaryClient(endpoint, finding.connection())
                ? Cause.BLOCKED_BY_OTHER_CONNECTION
                : Cause.POSSIBLY_BLOCKED_BY_OTHER_CONNECTION;
        if (cause.verdict.compareTo(finding.getVerdict()) > 0) {
          Connection otherConnection = leastCertainFinding.connection();
          String clientAddress = TcpSocket.formatAddress(otherConnection.getClientAddress());
          String serverAddress = TcpSocket.formatAddress(otherConnection.getServerAddress());
          List<String> templateArguments =
              List.of(endpoint.formatName(), clientAddress, serverAddress);
          return new Finding(finding.connection(), finding.endpoints(), cause, templateArguments);
        }
      }
    }
    return finding;
  }

  /** Connections to one server, such as its clients or a pool, are taken to be independent. */
  private List<Finding> getOtherFindings(Endpoint endpoint, Connection connection) {
    return findingsByPid.getOrDefault(endpoint.getPid(), Map.of()).values().stream()
        .filter(otherFinding ->
            !otherFinding.connection().getServerAddress().equals(connection.getServerAddress()))
        .sorted(VERDICT_ORDER)
        .toList();
  }

  /**
   * A web application that is deadlocked with its database and also serves a slow download is
   * indistinguishable from a proxy that its client blocks, so the deadlock stays suspected.
   */
  private static boolean mayBeAnOrdinaryClient(Endpoint endpoint, Connection connection) {
    return connection.isClient(endpoint.socket()) && endpoint.getWaitState().mayBeWriting();
  }

  /** Whether the process accepted one of the two connections, and opened the other. */
  private static boolean isRelaying(
      Endpoint endpoint, Connection connection, Finding otherFinding) {
    boolean isClient = connection.isClient(endpoint.socket());
    return otherFinding.endpoints().stream()
        .anyMatch(otherEndpoint ->
            otherEndpoint.getPid() == endpoint.getPid()
                && otherFinding.connection().isClient(otherEndpoint.socket()) != isClient);
  }
}
