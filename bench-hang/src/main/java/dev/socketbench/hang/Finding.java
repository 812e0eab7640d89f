package dev.socketbench.hang;

import java.util.List;

/**
 * Why a connection is blocked or backlogged.
 *
 * @param endpoints in the order of the connection's sockets
 * @param templateArguments the process names and addresses for the cause's template
 */
record Finding(
    Connection connection, List<Endpoint> endpoints, Cause cause, List<String> templateArguments) {
  Verdict getVerdict() {
    return cause.verdict;
  }

  String formatExplanation() {
    return String.format(cause.messageTemplate, templateArguments.toArray())
        .replaceFirst("^the process", "The process");
  }
}
