package dev.socketbench.report.sections;

import dev.socketbench.core.Replies;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.report.analysis.CellSummary;
import dev.socketbench.report.analysis.Grid;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.document.TableBuilder;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Builds the table of reply sizes, statuses and reconnects for an http or raw sweep. */
final class ReplySummary {
  private ReplySummary() {}

  static Table buildTable(Grid grid) {
    List<CellSummary> cells =
        grid.getCells().stream()
            .flatMap(cell ->
                cell.listRequests().isEmpty() ? Stream.of(cell) : cell.listRequests().stream())
            .filter(cell -> cell.sumReplies().isPresent())
            .toList();
    TableBuilder<CellSummary> tableBuilder = GridTables.createKeyedBuilder(grid, cells);
    if (cells.stream().anyMatch(cell -> cell.findRequestName().isPresent())) {
      tableBuilder.keyColumn("Request", cell -> cell.findRequestName().orElse(Table.MISSING));
    }
    return tableBuilder
        .optionalColumn(
            "Mean size", cell -> cell.getMeanReplyBytes().map(Units::formatApproximateSize))
        .column("Statuses", cell -> formatStatusCounts(cell.sumReplies().orElseThrow()))
        .column("Reconnects", cell -> formatCount(cell, Replies::reconnects))
        .column("Sent again", cell -> formatCount(cell, Replies::resent))
        .build(
            "Replies in the measured time of all rounds. A size includes the headers. When"
                + " a server closes a connection, the client reconnects and sends the"
                + " unanswered requests again, and their latency includes that.");
  }

  private static String formatCount(CellSummary cell, ToLongFunction<Replies> countExtractor) {
    return Units.formatCount(countExtractor.applyAsLong(cell.sumReplies().orElseThrow()));
  }

  private static String formatStatusCounts(Replies replies) {
    StringJoiner statusCountJoiner = new StringJoiner("; ").setEmptyValue(Table.MISSING);
    replies
        .statuses()
        .forEach(
            (status, count) -> statusCountJoiner.add(status + ": " + Units.formatCount(count)));
    return statusCountJoiner.toString();
  }
}
