package dev.socketbench.report.sections;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingInt;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.socketbench.experiment.plan.Axis;
import dev.socketbench.experiment.plan.Cell;
import dev.socketbench.experiment.text.TextUtils;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.trial.Deadlock;
import dev.socketbench.experiment.trial.Deadlock.EndpointState;
import dev.socketbench.experiment.trial.Measurement;
import dev.socketbench.experiment.trial.Outcome;
import dev.socketbench.experiment.trial.Trial;
import dev.socketbench.experiment.trial.Warning;
import dev.socketbench.experiment.trial.WarningType;
import dev.socketbench.report.analysis.Analysis;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.document.Block;
import dev.socketbench.report.document.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the sections on deadlocks, other unsuccessful trials, warnings and caveats. */
public final class ProblemSections {
  private static final int MAX_ITEMS = 12;

  private ProblemSections() {}

  public static List<Block> buildBlocks(Analysis analysis) {
    List<Trial> trials = analysis.getResults().trials();
    List<String> warnings =
        groupWarnings(trials).stream()
            .map(group -> describeMostSevereWarning(group, Cell::toString))
            .toList();
    List<Block> blocks = new ArrayList<>(buildDeadlockSection(analysis.listCells()));
    blocks.addAll(buildListSection("Trials that did not finish", describeCauses(trials)));
    blocks.addAll(buildListSection("Warnings", warnings));
    blocks.addAll(buildListSection("Caveats", describeCaveats(analysis.listCells())));
    return blocks;
  }

  private static List<Block> buildDeadlockSection(List<CellSummary> cells) {
    List<Trial> deadlockedTrials = new ArrayList<>();
    for (CellSummary cell : cells) {
      cell.getTrials().stream()
          .filter(ProblemSections::isDeadlock)
          .findFirst()
          .ifPresent(deadlockedTrials::add);
    }
    deadlockedTrials.sort(
        comparing(
            Trial::cell,
            comparingInt(Cell::getBufferBytes).thenComparingInt(Cell::getConnectionCount)));
    if (deadlockedTrials.isEmpty()) {
      return List.of();
    }
    List<Block> blocks = new ArrayList<>();
    blocks.add(new Block.Heading("Deadlocks"));
    blocks.add(
        new Block.Paragraph(
            "A deadlock occurred in %s. The client writes its whole request before it reads. The server replies as it reads, until the unread replies fill the socket buffers. The server then stops reading, so each side waits for the other to read."
                .formatted(TextUtils.formatCount(deadlockedTrials.size(), "configuration"))));
    blocks.add(
        new Block.Paragraph(
            "To avoid it, read while you write: use a second thread, or an event-driven client such"
                + " as --client nio. Otherwise keep the unanswered bytes (--buffer times"
                + " --pipeline) within the send and receive buffers."));
    for (Trial trial : deadlockedTrials) {
      Deadlock evidence = trial.result().getDeadlock();
      if (evidence != null) {
        blocks.add(buildEvidenceTable(trial.cell(), evidence));
        break;
      }
    }
    return blocks;
  }

  private static boolean isDeadlock(Trial trial) {
    return trial.result().getOutcome() == Outcome.DEADLOCK;
  }

  private static Table buildEvidenceTable(Cell cell, Deadlock deadlock) {
    Map<String, Function<EndpointState, String>> formattersByRowLabel = new LinkedHashMap<>();
    formattersByRowLabel.put("State", EndpointState::state);
    formattersByRowLabel.put(
        "Bytes in finished writes", endpoint -> formatByteCount(endpoint.writtenBytes()));
    formattersByRowLabel.put("Bytes read", endpoint -> formatByteCount(endpoint.readBytes()));
    formattersByRowLabel.put(
        "Bytes it must write first", endpoint -> formatByteCount(endpoint.pendingBytes()));
    formattersByRowLabel.put(
        "Kernel send queue", endpoint -> formatByteCount(endpoint.sendQueueBytes()));
    formattersByRowLabel.put(
        "Kernel receive queue", endpoint -> formatByteCount(endpoint.receiveQueueBytes()));
    var tableBuilder =
        Table.builder(formattersByRowLabel.entrySet()).keyColumn("Evidence", Map.Entry::getKey);
    tableBuilder.column("Client", row -> row.getValue().apply(deadlock.client()));
    String hungConnectionsText = TextUtils.formatCount(deadlock.connections(), "connection");
    String caption =
        "Both ends of the smallest deadlock (%s). %s hung, and the one shown had %s bytes in flight."
            .formatted(cell, hungConnectionsText, Units.formatCount(deadlock.inFlightBytes()));
    EndpointState serverState = deadlock.server();
    return serverState == null
        ? tableBuilder.build(
            caption + " The server is someone else's, so only the client's side is known.")
        : tableBuilder.column("Server", row -> row.getValue().apply(serverState)).build(caption);
  }

  private static String formatByteCount(@Nullable Long count) {
    return count == null ? "unknown" : Units.formatCount(count);
  }

  /** Lists the trials that neither finished nor deadlocked, grouped by cause, failures first. */
  static List<String> describeCauses(List<Trial> trials) {
    List<Trial> unfinishedTrials =
        trials.stream()
            .filter(trial -> !trial.result().isOk() && !isDeadlock(trial))
            .sorted(comparing(trial -> !trial.result().getOutcome().isFailure()))
            .toList();
    List<String> causes = new ArrayList<>();
    Groups.groupByKey(unfinishedTrials, ProblemSections::describeCause)
        .forEach((cause, group) -> causes.add(cause + " " + describeTrials(group)));
    return causes;
  }

  private static String describeCause(Trial trial) {
    String message = requireNonNullElse(trial.result().getMessage(), "no cause is stored");
    return trial.result().getOutcome() + ": " + message;
  }

  /** Lists the conditions that reduce a cell's accuracy but cause no trial warning. */
  private static List<String> describeCaveats(List<CellSummary> cells) {
    List<CellSummary> mixedCells =
        cells.stream().filter(ProblemSections::hasSlicedAndUnslicedTrials).toList();
    if (mixedCells.isEmpty()) {
      return List.of();
    }
    String cellCount = TextUtils.formatCount(cells.size(), "configuration");
    return List.of(
        "Sliced and unsliced trials are pooled, since some rounds could not be sliced."
            + " Those rounds are more exposed to the machine's drift, and their"
            + " latencies may differ. Use --slice off to measure every round alike."
            + " (%s of %s, first: %s)"
                .formatted(mixedCells.size(), cellCount, mixedCells.getFirst().getCell()));
  }

  private static boolean hasSlicedAndUnslicedTrials(CellSummary cell) {
    Stream<Measurement> results =
        cell.getTrials().stream().map(Trial::result).filter(Measurement::isOk);
    return results.map(result -> result.sessions().slices() == null).distinct().count() > 1;
  }

  /**
   * Describes the warning groups of {@code type}, omitting settings common to all {@code trials}.
   */
  static List<String> describeWarnings(WarningType type, List<Trial> trials) {
    List<Axis<?>> axes =
        Axis.ALL.stream()
            .filter(axis -> axis.equals(Axis.SERVER) || isVarying(axis, trials))
            .toList();
    Function<Cell, String> cellFormatter =
        cell -> axes.stream().map(axis -> axis.describeCellValue(cell)).collect(joining(", "));
    return groupWarnings(trials).stream()
        .filter(group -> group.getFirst().warning().hasType(type))
        .map(group -> describeMostSevereWarning(group, cellFormatter))
        .toList();
  }

  private static boolean isVarying(Axis<?> axis, List<Trial> trials) {
    return trials.stream().map(trial -> trial.cell().get(axis)).distinct().limit(2).count() > 1;
  }

  /** Groups the warnings that differ only in their values, with {@code busy-machine} first. */
  private static List<List<CellWarning>> groupWarnings(List<Trial> trials) {
    Map<String, List<CellWarning>> warningsByKey = new TreeMap<>();
    for (Trial trial : trials) {
      for (Warning warning : trial.result().warnings()) {
        WarningFormatter formatter = new WarningFormatter(warning, trial.cell());
        warningsByKey
            .computeIfAbsent(formatter.computeGroupKey(), _ -> new ArrayList<>())
            .add(new CellWarning(warning, trial.cell(), formatter));
      }
    }
    return warningsByKey.values().stream()
        .sorted(comparing(group -> !group.getFirst().warning().hasType(WarningType.BUSY_MACHINE)))
        .toList();
  }

  private record CellWarning(Warning warning, Cell cell, WarningFormatter formatter) {}

  private static String describeMostSevereWarning(
      List<CellWarning> group, Function<Cell, String> cellFormatter) {
    CellWarning mostSevereWarning =
        Collections.max(
            group, comparingDouble(cellWarning -> cellWarning.formatter().getSeverity()));
    return "%s: %s (%s%s: %s)"
        .formatted(
            mostSevereWarning.warning().code(),
            mostSevereWarning.formatter().formatMessage(),
            TextUtils.formatCount(group.size(), "trial"),
            group.size() == 1
                ? ""
                : mostSevereWarning.warning().metrics().isEmpty()
                    ? ", first"
                    : "; figures from the worst",
            cellFormatter.apply(mostSevereWarning.cell()));
  }

  private static String describeTrials(List<Trial> trials) {
    return "("
        + TextUtils.formatCount(trials.size(), "trial")
        + (trials.size() == 1 ? ": " : ", first: ")
        + trials.getFirst().cell()
        + ")";
  }

  private static List<Block> buildListSection(String heading, List<String> items) {
    if (items.isEmpty()) {
      return List.of();
    }
    List<String> visibleItems =
        new ArrayList<>(items.subList(0, Math.min(items.size(), MAX_ITEMS)));
    if (items.size() > MAX_ITEMS) {
      visibleItems.add(Units.formatCount(items.size() - MAX_ITEMS) + " more are in trials.jsonl.");
    }
    return List.of(new Block.Heading(heading), new Block.BulletList(visibleItems));
  }
}
