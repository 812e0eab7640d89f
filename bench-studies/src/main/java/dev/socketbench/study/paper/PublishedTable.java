package dev.socketbench.study.paper;

import dev.socketbench.experiment.plan.Link;
import dev.socketbench.experiment.text.Units;
import dev.socketbench.experiment.value.Cores;
import dev.socketbench.report.analysis.Groups;
import dev.socketbench.report.document.Table;
import dev.socketbench.report.sections.DisplayValues;
import dev.socketbench.study.evidence.Networks;
import dev.socketbench.study.evidence.PublishedDataReader;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** One of the paper's Tables I to VI. */
record PublishedTable(
    String name, String model, long cores, List<PublishedTable.TableCell> entries) {
  static final List<Long> CORE_COUNTS = List.of(1L, 2L, 4L);

  /**
   * The table for two cores, the lowest core count at which the paper's machines saturated the
   * link.
   */
  static final String MAIN_TABLE_NAME = "III";

  /** The paper's network, with only the parameters that it specifies. */
  static final Link LAN_LINK = new Link(Networks.GIGABIT, 0, 0);

  static final List<PublishedTable> ALL_TABLES =
      Groups.groupByKey(PublishedDataReader.readRows("paper-tables.csv"), row -> row.path("table"))
          .values()
          .stream()
          .map(PublishedTable::parseRows)
          .toList();

  /**
   * A table cell. {@code outcome} is ok, DL (deadlock) or UP (unpredictable); only ok cells have
   * times.
   */
  record TableCell(
      long bufferBytes, long threads, String outcome, long perThreadMillis, long totalMillis) {
    boolean isOk() {
      return outcome.equals("ok");
    }

    Table.Value formatTime() {
      return isOk()
          ? Table.Value.of(String.valueOf(perThreadMillis))
          : DisplayValues.getStatusValue(outcome);
    }

    Table.Value formatTimeWithTotal() {
      return isOk() ? Table.Value.of(perThreadMillis + " (" + totalMillis + ")") : formatTime();
    }
  }

  private static PublishedTable parseRows(List<JsonNode> rows) {
    JsonNode firstRow = rows.getFirst();
    return new PublishedTable(
        firstRow.path("table").asString(),
        firstRow.path("model").asString(),
        firstRow.path("cores").asLong(),
        rows.stream()
            .map(row ->
                new TableCell(
                    row.path("buffer_bytes").asLong(),
                    row.path("threads").asLong(),
                    row.path("outcome").asString(),
                    // Both times are empty for a run that did not finish.
                    row.path("per_thread_ms").asLong(0),
                    row.path("total_ms").asLong(0)))
            .toList());
  }

  static Optional<PublishedTable> findTable(String model, long coreCount) {
    return listTablesByModel(model).stream().filter(table -> table.cores == coreCount).findFirst();
  }

  /** Returns the three tables for {@code model}, in ascending order of core count. */
  static List<PublishedTable> listTablesByModel(String model) {
    return ALL_TABLES.stream().filter(table -> table.model.equals(model)).toList();
  }

  /** Returns the published core count nearest to {@code measuredCores}, or 2 for unpinned runs. */
  static long findNearestCoreCount(Cores measuredCores) {
    long coreCount = measuredCores.findCount().orElse(2);
    return coreCount >= 4 ? 4 : Math.min(coreCount, 2);
  }

  /** Returns the tables for {@code model} with the nearest core count and with two cores. */
  static List<PublishedTable> listComparableTables(String model, Cores measuredCores) {
    return Stream.of(findNearestCoreCount(measuredCores), 2L)
        .distinct()
        .flatMap(coreCount -> findTable(model, coreCount).stream())
        .toList();
  }

  Optional<TableCell> findCell(long bufferBytes, long threadCount) {
    return entries.stream()
        .filter(entry -> entry.bufferBytes == bufferBytes && entry.threads == threadCount)
        .findFirst();
  }

  /** Returns the time per thread. The cell must exist. */
  double getPerThreadMillis(long bufferBytes, long threadCount) {
    return (double) findCell(bufferBytes, threadCount).orElseThrow().perThreadMillis();
  }

  /**
   * Formats the minimum and maximum of {@code metric} over the tables for {@code model}, such as
   * "5,228 to 5,692".
   */
  static String formatRange(String model, ToDoubleFunction<PublishedTable> metric) {
    DoubleSummaryStatistics statistics =
        listTablesByModel(model).stream().mapToDouble(metric).summaryStatistics();
    return Units.formatCount(Math.round(statistics.getMin()))
        + " to "
        + Units.formatCount(Math.round(statistics.getMax()));
  }

  /** Returns whether {@code entry} was used to fit the wire's delay or the socket buffer size. */
  boolean isUsedForFit(TableCell entry) {
    return name.equals(MAIN_TABLE_NAME) && (entry.threads == 1 || entry.bufferBytes >= 131_072);
  }
}
