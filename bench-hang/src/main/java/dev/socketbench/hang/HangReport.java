package dev.socketbench.hang;

import static dev.socketbench.hang.TcpSocket.formatAddress;
import static java.util.stream.Collectors.toCollection;

import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Conclusion;
import dev.socketbench.report.document.Document;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TextRenderer;
import dev.socketbench.report.document.TextStyle;
import dev.socketbench.report.export.JsonExport;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Renders a diagnosis as text or JSON. */
public final class HangReport {
  private static final int MAX_DETAILED_COUNT = 3;
  private static final int MAX_LISTED_COUNT = 10;
  private static final List<String> EVIDENCE_LABELS =
      List.of("Process", "State", "Kernel send queue", "Kernel receive queue");
  private static final List<String> REMEDIATION =
      List.of(
          "To avoid it, make one side read while it writes: use a second thread, or non-blocking"
              + " I/O.",
          "Or send less before reading the replies, for example in smaller batches.",
          "Larger socket buffers only raise the size at which it hangs.");

  private final Diagnosis diagnosis;
  private final boolean isComplete;
  private final String noDeadlockMessage;

  /**
   * Creates a report of {@code diagnosis}.
   *
   * @param isComplete whether every process that the user requested was accessible
   * @param noDeadlockMessage the conclusion if no deadlock is proven or suspected
   */
  HangReport(Diagnosis diagnosis, boolean isComplete, String noDeadlockMessage) {
    this.diagnosis = diagnosis;
    this.isComplete = isComplete;
    this.noDeadlockMessage = noDeadlockMessage;
  }

  public boolean hasProvenDeadlock() {
    return diagnosis.countFindings(Verdict.DEADLOCK) > 0;
  }

  /** Whether a deadlock is suspected, or a requested process was inaccessible. */
  public boolean isInconclusive() {
    return !isComplete || diagnosis.countFindings(Verdict.SUSPECTED) > 0;
  }

  public String renderText(TextStyle style) {
    List<Finding> allFindings = diagnosis.findings();
    List<Finding> detailedFindings =
        allFindings.stream()
            .filter(finding -> finding.getVerdict() != Verdict.OTHER)
            .limit(MAX_DETAILED_COUNT)
            .toList();
    StringBuilder reportText = new StringBuilder();
    for (Finding finding : detailedFindings) {
      reportText.append(TextRenderer.renderDocument(createEvidence(finding), style)).append('\n');
      finding.endpoints().forEach(endpoint -> appendStacks(endpoint, reportText));
    }
    List<String> summaryLines =
        allFindings.stream()
            .skip(detailedFindings.size())
            .limit(MAX_LISTED_COUNT)
            .map(finding -> formatTitle(finding) + ". " + finding.formatExplanation())
            .collect(toCollection(ArrayList::new));
    int unlistedCount = allFindings.size() - detailedFindings.size() - summaryLines.size();
    if (unlistedCount > 0) {
      summaryLines.add(
          "And " + Units.formatCount(unlistedCount) + " more, which --format json lists.");
    }
    List<Block> bodyBlocks =
        summaryLines.isEmpty() ? List.of() : List.of(new Block.BulletList(summaryLines));
    Document summaryDocument =
        new Document("", createConclusion(), diagnosis.notes(), bodyBlocks, List.of(), "");
    return reportText + TextRenderer.renderConclusionLast(summaryDocument, style);
  }

  private Conclusion createConclusion() {
    long provenCount = diagnosis.countFindings(Verdict.DEADLOCK);
    long suspectedCount = diagnosis.countFindings(Verdict.SUSPECTED);
    if (provenCount > 0) {
      String suffix =
          suspectedCount > 0 ? ", and " + Units.formatCount(suspectedCount) + " suspected." : ".";
      return new Conclusion(
          "Found " + TextUtils.formatCount(provenCount, "deadlocked connection") + suffix,
          REMEDIATION);
    }
    return Conclusion.of(
        suspectedCount > 0
            ? "A deadlock is suspected in "
                + TextUtils.formatCount(suspectedCount, "connection")
                + ", but not proven."
            : noDeadlockMessage);
  }

  private static String formatTitle(Finding finding) {
    Connection connection = finding.connection();
    return "%s: %s to %s"
        .formatted(
            finding.cause().headline,
            formatAddress(connection.getClientAddress()),
            formatAddress(connection.getServerAddress()));
  }

  /** Returns the client's endpoint and then the server's. An endpoint on another host is empty. */
  private static List<Optional<Endpoint>> getBothEndpoints(Finding finding) {
    Endpoint firstEndpoint = finding.endpoints().getFirst();
    if (finding.endpoints().size() == 2) {
      return List.of(Optional.of(firstEndpoint), Optional.of(finding.endpoints().getLast()));
    }
    return firstEndpoint.socket().accepted()
        ? List.of(Optional.empty(), Optional.of(firstEndpoint))
        : List.of(Optional.of(firstEndpoint), Optional.empty());
  }

  private static Document createEvidence(Finding finding) {
    List<String> clientColumn = describeEndpoint(getBothEndpoints(finding).getFirst());
    List<String> serverColumn = describeEndpoint(getBothEndpoints(finding).getLast());
    List<List<String>> rows =
        IntStream.range(0, EVIDENCE_LABELS.size())
            .mapToObj(
                i -> List.of(EVIDENCE_LABELS.get(i), clientColumn.get(i), serverColumn.get(i)))
            .toList();
    List<Block> bodyBlocks = new ArrayList<>();
    bodyBlocks.add(
        Table.of(finding.formatExplanation(), List.of("Evidence", "Client", "Server"), 1, rows));
    if (finding.endpoints().size() == 1) {
      String peerAddress = formatAddress(finding.endpoints().getFirst().socket().remote());
      int port = finding.connection().getServerAddress().getPort();
      bodyBlocks.add(
          new Block.Paragraph(
              "Run this on the host of %s. If both ends are waiting to write and not reading, it is a deadlock."
                  .formatted(peerAddress)));
      bodyBlocks.add(new Block.Command("socketbench hang --port " + port));
    }
    return new Document("", formatTitle(finding), List.of(), bodyBlocks);
  }

  /** Returns one value for each of {@code EVIDENCE_LABELS}. */
  private static List<String> describeEndpoint(Optional<Endpoint> visibleEndpoint) {
    if (visibleEndpoint.isEmpty()) {
      return Collections.nCopies(EVIDENCE_LABELS.size(), "unknown");
    }
    Endpoint endpoint = visibleEndpoint.get();
    return List.of(
        endpoint.owner().map(SocketOwner::formatName).orElse("unknown"),
        endpoint.getWaitState().description,
        TextUtils.formatCount(endpoint.socket().sendQueueBytes(), "byte"),
        TextUtils.formatCount(endpoint.socket().receiveQueueBytes(), "byte"));
  }

  /** Frames are never wrapped, so that an IDE can follow them. */
  private void appendStacks(Endpoint endpoint, StringBuilder reportText) {
    List<JavaThread> threads = diagnosis.getBlockedThreads(endpoint);
    for (JavaThread thread : threads.stream().limit(MAX_DETAILED_COUNT).toList()) {
      reportText.append(
          threads.size() == 1
              ? "%s is stuck in %s:\n".formatted(endpoint.formatName(), thread.name())
              : "%s may be stuck in %s, one of %s different stacks in a socket write:\n"
                  .formatted(endpoint.formatName(), thread.name(), threads.size()));
      for (String frame : thread.abbreviateFrames()) {
        reportText.append(frame.startsWith("...") ? "    " : "    at ").append(frame).append('\n');
      }
      reportText.append('\n');
    }
  }

  public String renderJson() throws IOException {
    ObjectNode rootNode = JsonNodeFactory.instance.objectNode();
    ArrayNode connectionsNode = rootNode.putArray("connections");
    for (Finding finding : diagnosis.findings()) {
      ArrayNode endpointsNode =
          connectionsNode
              .addObject()
              .put("verdict", finding.getVerdict().name().toLowerCase(Locale.ROOT))
              .put("cause", finding.cause().headline + ": " + finding.formatExplanation())
              .putArray("ends");
      for (Optional<Endpoint> endpoint : getBothEndpoints(finding)) {
        Optional<SocketOwner> owner = endpoint.flatMap(Endpoint::owner);
        Optional<TcpSocket> socket = endpoint.map(Endpoint::socket);
        List<String> stack =
            endpoint.map(diagnosis::getBlockedThreads).orElse(List.of()).stream()
                .flatMap(
                    thread -> Stream.concat(Stream.of(thread.name()), thread.frames().stream()))
                .toList();
        InetSocketAddress remoteAddress = finding.endpoints().get(0).socket().remote();
        endpointsNode
            .addObject()
            .put("address", formatAddress(socket.map(TcpSocket::local).orElse(remoteAddress)))
            .put("pid", owner.map(SocketOwner::pid).orElse(null))
            .put("command", owner.map(SocketOwner::command).orElse(null))
            .put(
                "state", owner.map(socketOwner -> socketOwner.waitState().description).orElse(null))
            .put("sendQueueBytes", socket.map(TcpSocket::sendQueueBytes).orElse(null))
            .put("receiveQueueBytes", socket.map(TcpSocket::receiveQueueBytes).orElse(null))
            .putPOJO("stack", stack.isEmpty() ? null : stack);
      }
    }
    return JsonExport.serializeJson(rootNode.putPOJO("notes", diagnosis.notes()));
  }
}
